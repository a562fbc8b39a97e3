import subprocess
import sys

import numpy as np
import pytest

import atmost as am
from atmost.classes.boxes import search


def fewest_errors(X, y):
    """Try every range of every column but the last, whose best range has a closed form."""

    def most_gain(rows, column):
        values, gains = X[rows, column], np.where(y[rows], 1, -1)
        if column == X.shape[1] - 1:
            sums = np.append(0, np.bincount(values, gains).cumsum())
            return (sums - np.minimum.accumulate(sums)).max()
        ends = np.unique(values[y[rows]])
        inside = ((low <= values) & (values <= high) for low in ends for high in ends if low <= high)
        return max((most_gain(rows[chosen], column + 1) for chosen in inside), default=0)

    return y.sum() - most_gain(np.arange(len(y)), 0)


def noisy_box(rows, columns, levels, noise):
    random = np.random.default_rng(rows)
    X = random.integers(0, levels, (rows, columns))
    return X, (abs(X / levels - 0.45) < 0.38).all(axis=1) ^ (random.random(rows) < noise)


@pytest.mark.parametrize("noise", [0.1, 0.3, 0.5, 0.7])
@pytest.mark.parametrize("shape", [(3000, 1, 5000), (120, 2, 999), (3000, 2, 50), (30, 3, 99), (400, 3, 9), (90, 4, 5)])
def test_branch_and_bound_equals_trying_every_range(shape, noise):
    X, y = noisy_box(*shape, noise)
    fit = am.Boxes().erm(X, y)
    assert fit.errors == fit.errors_lower == fewest_errors(X, y)
    covered = X[y & fit.hypothesis.predict(X)]
    assert fit.hypothesis.ranges == (tuple(zip(covered.min(0), covered.max(0), strict=True)) if len(covered) else ())


def test_every_round_that_finishes_proves_a_true_bound(monkeypatch):
    X, y = noisy_box(400, 3, 9, 0.3)
    fewest, improve, bounds = fewest_errors(X, y), search.load_kernel(), []
    for rounds in range(9):
        calls = iter(range(rounds))

        def stopping(ranks, gains, sides, slack, stop, calls=calls):
            return improve(ranks, gains, sides, slack, np.array([next(calls, None) is None], np.int64))

        monkeypatch.setattr(search, "load_kernel", lambda stopping=stopping: stopping)
        fit = am.Boxes().erm(X, y)
        assert fit.errors_lower <= fewest <= fit.errors
        bounds.append(fit.errors_lower)
    assert bounds == sorted(bounds)
    assert len(set(bounds)) > 3
    assert bounds[-1] == fewest


def test_a_hard_search_stops_at_its_time_limit():
    X, y = noisy_box(3000, 12, 1000, 0.5)
    fit = am.Boxes().erm(X, y, time_limit=0.05)
    assert fit.errors_lower < fit.errors < y.sum()


def test_separable_rows_get_their_closure():
    frame = {"age": [20, 35, 50, 35, 70], "dose": [1.5, 2.0, 2.5, 9.0, 2.0]}
    found = am.Boxes().erm(frame, [0, 1, 1, 0, 0]).hypothesis
    assert str(found) == "if 35 <= age <= 50\nand 2 <= dose <= 2.5\nthen 1\nelse 0"


def test_numba_loads_only_for_noise_and_its_cache_serves_a_new_process():
    search.load_kernel()
    script = (
        "import sys, atmost as am\n"
        "print(am.Boxes().erm([1, 2, 3], [0, 1, 0]).errors, 'numba' in sys.modules)\n"
        "print(am.Boxes().erm([1, 2, 3], [1, 0, 1]).errors)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0 False\n1\n"
