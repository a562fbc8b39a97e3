import math
from itertools import permutations, product

import numpy as np
import pytest

import atmost as am
from tests.classes.twins.threshold import labelings


def test_separable_rows_get_the_smallest_region_or_the_midpoint():
    X, y = [0.1, 0.1, 0.2, 0.9], [0, 0, 1, 1]
    assert str(am.Thresholds().erm(X, y).hypothesis) == "if x0 >= 0.2\nthen 1\nelse 0"
    assert am.Thresholds(midpoint=True).erm(X, y).hypothesis.cut == 0.15
    assert str(am.Thresholds().erm([1, 4, 9], [1, 1, 0]).hypothesis).startswith("if x0 <= 4\n")
    assert am.Thresholds(midpoint=True).erm([1, 4, 9], [1, 1, 0]).hypothesis.cut == 6.5
    assert am.Thresholds().erm(X, [1, 1, 1, 1]).hypothesis.cut == 0.1
    assert str(am.Thresholds().erm(X, [0, 0, 0, 0]).hypothesis) == "always 0"


def test_times_print_as_times():
    days = np.array(["2024-01-01", "2024-01-03", "2024-01-04"], "datetime64[D]")
    assert "day >= 2024-01-03\n" in str(am.Thresholds().erm({"day": days}, [0, 1, 1]).hypothesis)
    found = am.Thresholds(midpoint=True).erm({"day": days}, [0, 0, 1]).hypothesis
    assert "day >= 2024-01-03 12:00:00\n" in str(found)
    assert found.predict({"day": days}).tolist() == [0, 0, 1]


def test_a_rule_from_whole_numbers_reads_fractions():
    assert am.Thresholds().erm([1, 4], [0, 1]).hypothesis.predict([3.9, 4.0]).tolist() == [0, 1]


@pytest.mark.parametrize("levels", [7, 3000])
@pytest.mark.parametrize("noise", [0, 0.2, 0.5])
def test_skipping_blocks_loses_neither_the_best_nor_the_smallest(levels, noise):
    random = np.random.default_rng(levels)
    X = random.integers(0, levels, (4000, 2))
    y = (X[:, 1] < 0.6 * levels) ^ (random.random(4000) < noise)
    regions = (sign * column >= sign * cut for column in X.T for cut in np.unique(column) for sign in (1, -1))
    fit = am.Thresholds().erm(X, y)
    assert (fit.errors, fit.hypothesis.predict(X).sum()) == min(
        ((inside != y).sum(), inside.sum()) for inside in regions
    )


def test_one_direction_holds_no_rule_of_the_other():
    falling = am.Thresholds().erm([1, 2], [1, 0]).hypothesis
    assert am.Thresholds(direction="below")._contains(falling)
    assert not am.Thresholds(direction="above")._contains(falling)


@pytest.mark.parametrize("direction", ["both", "above", "below"])
@pytest.mark.parametrize("columns", [1, 2, 3, 5, 6, 10, 18, 35, 63])
def test_the_vc_dimension_is_met(direction, columns):
    cls = am.Thresholds(direction=direction)
    lower, upper = cls.vc_bounds(columns)
    assert len(labelings(cls, cls._shattered_points(columns))) == 2**lower == 2**upper
    assert cls.log_growth(upper + 1, columns) < (upper + 1) * math.log(2)


@pytest.mark.parametrize("direction", ["both", "above"])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (5, 1), (2, 2), (3, 2), (4, 2), (5, 2), (4, 3)])
def test_the_growth_function_is_the_most_over_all_orders(direction, rows, columns):
    cls = am.Thresholds(direction=direction)
    others = product(permutations(range(rows)), repeat=columns - 1)
    most = max(len(labelings(cls, np.array([range(rows), *orders]).T)) for orders in others)
    assert cls._exact_growth(rows, columns) == most
