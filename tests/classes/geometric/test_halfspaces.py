import json
import math
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import atmost as am
from atmost.classes.base import Budget
from atmost.classes.halfspaces import search, sweep
from atmost.classes.halfspaces.blas import one_blas_thread
from atmost.classes.halfspaces.conflicts import ConflictSearch, prove_conflict
from atmost.classes.halfspaces.plane import Plane
from atmost.classes.halfspaces.points import WeightedPoints
from atmost.errors import InputError
from tests.classes.twins.halfspace import labelings


def noisy(rows, columns, noise, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, (X @ random.normal(size=columns) > 0.3) ^ (random.random(rows) < noise)


def fewest_errors_in_general_position(X, y):
    """Some best plane can be moved onto f points, and then tilted to get those right."""
    Z, fewest = np.column_stack([X, np.ones(len(X))]), len(y)
    for chosen in map(list, combinations(range(len(X)), X.shape[1])):
        wrong = np.delete((Z @ np.linalg.svd(Z[chosen])[2][-1] > 0) != y, chosen)
        fewest = min(fewest, wrong.sum(), (~wrong).sum())
    return fewest


def saved(weights, threshold):
    columns = [{"name": f"x{at}", "type": "real"} for at in range(len(weights))]
    document = {"kind": "halfspace", "columns": columns, "labels": [0, 1], "weights": weights, "threshold": threshold}
    return am.Hypothesis.from_json(json.dumps(document))


def test_the_sign_is_exact_where_doubles_cancel():
    found = saved(["1", "1", "1"], "0.5")
    assert found.predict([[1e17, 1, -1e17], [-1e17, 1, 1e17], [0, 1, 0], [1e17, 0.5, -1e17]]).tolist() == [1, 1, 1, 0]


decimals = st.builds(lambda digits, power: Decimal(f"{digits}e{power}"), st.integers(-99, 99), st.integers(-400, 400))


@given(
    st.tuples(decimals, decimals) | st.just((Decimal("0.1"), Decimal("-0.3"))),
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(-(2**63), 2**63 - 1)), min_size=1),
)
def test_the_sign_equals_that_of_fractions(weights, rows):
    sums = [sum(Fraction(w) * Fraction(x) for w, x in zip(weights, row, strict=True)) for row in rows]
    threshold = Decimal(sums[0].numerator) / sums[0].denominator
    above = Plane(weights, threshold).above([np.array(column) for column in zip(*rows, strict=True)])
    assert above.tolist() == [total > Fraction(threshold) for total in sums]


def test_the_rule_prints_every_digit():
    assert str(saved(["-1", "0", "2.50000000000000000001"], "1E+3")) == (
        "if -x0 + 2.50000000000000000001 * x2 > 1000\nthen 1\nelse 0"
    )
    assert [str(saved(["0"], threshold)) for threshold in ("-1", "0")] == ["always 1", "always 0"]


@pytest.mark.parametrize("weight", ["NaN", "Infinity", "1e999999999", "one"])
def test_impossible_weights_are_refused(weight):
    with pytest.raises(InputError):
        saved([weight], "0")


def test_only_a_zero_threshold_passes_through_the_origin():
    assert am.Halfspaces(intercept=False)._contains(saved(["1"], "0"))
    assert not am.Halfspaces(intercept=False)._contains(saved(["1"], "1e-500"))


def test_negative_rows_may_lie_on_a_plane_through_the_origin():
    fit = am.Halfspaces(intercept=False).erm([[1, 2], [-1, -2], [0, 0], [1, 0]], [0, 0, 0, 1])
    assert (fit.errors, str(fit.hypothesis)) == (0, "if 2 * x0 - x1 > 0\nthen 1\nelse 0")


@pytest.mark.parametrize("noise", [0.1, 0.5])
@pytest.mark.parametrize(("rows", "columns"), [(300, 1), (60, 2), (22, 3), (15, 4), (13, 6)])
def test_the_search_equals_trying_every_plane(rows, columns, noise):
    X, y = noisy(rows, columns, noise)
    fit = am.Halfspaces().erm(X, y)
    assert fit.errors == fit.errors_lower == fewest_errors_in_general_position(X, y)
    assert max(len(weight.as_tuple().digits) for weight in fit.hypothesis.weights) <= 6


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("step", [1, 0.1])
def test_ties_and_near_ties_equal_exhaustive_search(intercept, step):
    random, cls = np.random.default_rng(0), am.Halfspaces(intercept=intercept)
    for rows, columns in [(12, 2), (9, 3)]:
        X = random.integers(-2, 4, (rows, columns)) * step
        possible = np.array(list(labelings(cls, X)))
        for y in random.integers(0, 2, (12, rows)):
            fit = cls.erm(X, y)
            assert fit.errors == fit.errors_lower == (possible != y).sum(axis=1).min()


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("rows", "levels"), [(90, (2, 999)), (90, (9, 9)), (36, (2, 2, 999)), (18, (2, 3, 99, 99))])
def test_screening_loses_nothing_on_columns_of_few_values(monkeypatch, intercept, rows, levels):
    random, cls = np.random.default_rng(rows), am.Halfspaces(intercept=intercept)
    monkeypatch.setattr(sweep, "_BATCH_CELLS", 200)
    samples = [(random.integers(0, levels, (rows, len(levels))), random.integers(0, 2, rows)) for _ in range(3)]
    screened = [cls.erm(X, y).errors_lower for X, y in samples]
    monkeypatch.setattr(sweep, "least_costs", lambda units, gains, axes, settled: np.zeros(len(axes)))
    monkeypatch.setattr(sweep, "_nonzero_rows", len)
    assert screened == [cls.erm(X, y).errors for X, y in samples]


def test_dependent_and_distant_columns_change_nothing():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 50, (40, 2)), random.integers(0, 2, 40)
    wider = {"a": X[:, 0] + 2**60, "b": X[:, 1] * 2.0**-900, "sum": X.sum(axis=1), "same": np.ones(40)}
    fit = am.Halfspaces().erm(wider, y)
    assert fit.errors == fit.errors_lower == am.Halfspaces().erm(X, y).errors


@pytest.mark.parametrize("size", [1, 10**6, 10**15, 10**30])
def test_the_filter_never_exceeds_the_exact_cost_of_a_circle(size):
    """The larger sizes put the points ever closer to a degenerate grid, and in the end closer than doubles can see."""
    random, tight = np.random.default_rng(0), 0
    grid, jitter = random.integers(-2, 3, (2, 40, 3)).astype(object)
    rows = (grid * size + jitter)[(grid * size + jitter).any(axis=1).astype(bool)]
    gains = random.choice([-2, -1, 1, 3], len(rows))
    units = (rows / np.abs(rows).max(axis=1)[:, None]).astype(float)
    for axis, bound in zip(rows, sweep.least_costs(units, gains, np.arange(len(rows))), strict=True):
        edges = [edge for row in rows for edge in (np.cross(axis, row), np.cross(row, axis)) if any(edge)]
        exact = min(np.abs(gains[rows @ edge * gains < 0]).sum() for edge in edges)
        assert bound <= exact
        tight += bound == exact
    assert size > 1 or tight > len(rows) / 2


def test_a_conflict_counts_only_if_it_is_exact():
    def conflict(X, y, intercept=True):
        points = WeightedPoints(list(np.array(X).T), np.array(y, bool), intercept)
        return prove_conflict(points, tuple(range(len(points))), Budget())

    assert conflict([[0.0, 0], [1, 1], [2, 2]], [1, 0, 1]) == (0, 1, 2)
    assert conflict([[0.0, 0], [1, math.nextafter(1, 2)], [2, 2]], [1, 0, 1]) is None
    assert conflict([[0], [1], [2]], [0, 1, 1]) is None
    assert conflict([[-1], [1]], [1, 1], intercept=False) == (0, 1)
    assert conflict([[-1], [1]], [0, 0], intercept=False) is None


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_conflicts_prove_the_minimum_and_never_more(intercept, seed):
    X, y = noisy(40, 3, 0.15, seed)
    X = X.round() if seed % 2 else X
    fewest, points = am.Halfspaces(intercept=intercept).erm(X, y).errors, WeightedPoints(list(X.T), y, intercept)
    # With no good plane to cap it, the bound has to stop at the minimum by itself.
    suspects = np.ones(len(points), bool)
    bounds = [
        points.unavoidable + ConflictSearch(points, suspects, lambda _: fewest + 1, Budget()).lower_bound(solves)
        for solves in (0, 30, math.inf)
    ]
    assert 0 < bounds[0] <= bounds[1] <= bounds[2] <= fewest
    assert seed % 2 or bounds[2] == fewest


@pytest.mark.parametrize("quick_steps", [0, 10**9])
def test_the_bound_is_true_wherever_the_clock_stops(monkeypatch, quick_steps):
    X, y = noisy(24, 3, 0.3)
    fewest = fewest_errors_in_general_position(X, y)
    monkeypatch.setattr(search, "_QUICK_STEPS", quick_steps or 10**4)
    fits = []
    for reads in (0, 3, 10, 30, 60, 100, 150, 10**9):
        clock = count(reads, -1)
        monkeypatch.setattr(Budget, "seconds_left", property(lambda _, clock=clock: float(next(clock) > 0)))
        fits.append(am.Halfspaces().erm(X, y))
        assert fits[-1].errors_lower <= fewest <= fits[-1].errors
    assert fits[-1].optimal
    assert not fits[1].optimal


def test_few_errors_are_proved_in_many_dimensions():
    X, y = noisy(200, 10, 0)
    y[np.abs(X).sum(axis=1).argsort()[:3]] ^= True
    fit = am.Halfspaces().erm(X, y)
    assert fit.optimal
    assert 0 < fit.errors <= 3


@pytest.mark.parametrize("margin", [1e-3, 1e-9])
def test_separable_rows_are_separated_in_many_dimensions(margin):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2500, 15)), random.integers(0, 2, 2500)
    X[:, 0] = X[:, 1:].sum(axis=1) + margin * (2 * y - 1)
    assert am.Halfspaces().erm(X, y).errors == 0


def test_overlapping_searches_leave_blas_as_they_found_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == before


def test_growth_in_general_position_is_covers_count():
    X = noisy(12, 2, 0)[0]
    assert len(labelings(am.Halfspaces(), X)) == am.Halfspaces()._exact_growth(12, 2) == 134
