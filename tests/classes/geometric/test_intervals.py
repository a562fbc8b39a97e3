import math
from itertools import combinations_with_replacement

import numpy as np
import pytest

import atmost as am
from atmost.classes import intervals
from atmost.errors import AtmostWarning, InputError
from tests.classes.twins.interval import labelings


def best_by_trying_all(x, y, count):
    """The least (errors, rows covered) of any union with its ends on sample values."""
    found = [(y.sum(), 0)]
    for size in range(1, count + 1):
        for ends in combinations_with_replacement(np.unique(x), 2 * size):
            pairs = list(zip(ends[::2], ends[1::2], strict=True))
            inside = np.any([(low <= x) & (x <= high) for low, high in pairs], axis=0)
            found.append(((inside != y).sum(), inside.sum()))
    return min(found)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_ties_go_to_the_smallest_region(count, seed):
    random = np.random.default_rng(seed)
    x, y = random.choice(2.0 ** np.arange(8), 18), random.random(18) < 0.6
    fit = am.Intervals(count).erm(x, y)
    errors, covered = best_by_trying_all(x, y, count)
    assert (fit.errors, fit.errors_lower, fit.hypothesis.predict(x).sum()) == (errors, errors, covered)
    assert {end for ends in fit.hypothesis.intervals for end in ends} <= set(x[y])


def test_spare_intervals_leave_out_the_widest_gaps():
    x, y = [0.0, 1.0, 2.0, 7.0, 9.0, 10.0], [0, 1, 1, 1, 1, 0]
    assert am.Intervals().erm(x, y).hypothesis.intervals == ((1, 9),)
    assert str(am.Intervals(3).erm(x, y).hypothesis) == "if 1 <= x0 <= 2\nor x0 == 7\nor x0 == 9\nthen 1\nelse 0"
    assert am.Intervals(3).erm([1, 2, 3, 4], [0, 1, 1, 1]).hypothesis.intervals == ((2, 4),)


def test_without_a_count_it_memorises_and_says_so():
    x, fresh = np.random.default_rng(0).random((2, 200))
    with pytest.warns(AtmostWarning, match="cannot be learned"):
        fit = am.Intervals(None).erm(x, x > 0.5)
    assert fit.errors == 0
    assert not fit.hypothesis.predict(fresh).any()
    assert am.Intervals(None).vc_bounds()[1] is None
    assert not am.Intervals(10)._contains(fit.hypothesis)


def test_many_intervals_compare_exactly_with_values_of_another_type():
    x = 2**53 + np.arange(80)
    found = am.Intervals(40).erm(x, x % 2).hypothesis
    assert (found.predict(x) == x % 2).all()
    assert not found.predict(np.append(x.astype(float), 0.5)).any()


def test_a_search_that_is_cut_short_keeps_a_true_bound(monkeypatch):
    monkeypatch.setattr(intervals, "_FREE_CELLS", 1)
    random = np.random.default_rng(0)
    x, y = random.integers(0, 100, 300), random.integers(0, 2, 300)
    short, whole = am.Intervals(5).erm(x, y, time_limit=0), am.Intervals(5).erm(x, y)
    assert 0 < short.errors_lower < whole.errors_lower == whole.errors < short.errors


@pytest.mark.parametrize("count", [1, 2, 3])
def test_growth_on_a_line_is_exact(count):
    cls = am.Intervals(count)
    counted = len(labelings(cls, np.arange(8)[:, None]))
    assert cls._exact_growth(8, 1) == counted
    assert cls.log_growth(8) == pytest.approx(math.log(counted))
    assert cls.vc_bounds() == (2 * count, 2 * count)


@pytest.mark.parametrize(("count", "columns"), [(1, 2), (1, 40), (2, 10), (3, 10**6)])
def test_more_columns_raise_the_vc_bounds(count, columns):
    lower, upper = am.Intervals(count).vc_bounds(columns)
    assert 2 * count < lower <= upper
    assert columns * sum(math.comb(upper + 1, size) for size in range(2 * count + 1)) < 2 ** (upper + 1)


def test_overlapping_saved_intervals_are_refused():
    text = am.Intervals(2).erm([1, 3, 5], [1, 0, 1]).hypothesis.to_json()
    with pytest.raises(InputError, match="disjoint"):
        am.Hypothesis.from_json(text.replace("5", "1"))
