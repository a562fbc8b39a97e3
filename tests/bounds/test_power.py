"""The planner's short cuts against trying every size."""

import itertools
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import stats

from atmost.bounds import power as planning


def powers(sizes, rate, limit, delta):
    allowed = stats.binom.ppf(delta, sizes, limit)
    allowed -= stats.binom.cdf(allowed, sizes, limit) > delta
    return stats.binom.cdf(allowed, sizes, rate)


def by_every_size(rate, limit, delta, power, most):
    enough = powers(np.arange(1, most + 1), rate, limit, delta) >= power
    return enough.argmax() + 1, (0 if enough.all() else np.flatnonzero(~enough)[-1] + 1) + 1


def seeded_tests(count):
    generator = np.random.default_rng(0)
    for _ in range(count):
        limit = round(generator.uniform(0.03, 0.97), 3)
        rate = max(0, round(limit - generator.uniform(0.08, 0.6) * (limit * (1 - limit)) ** 0.5, 3))
        yield rate, limit, *(float(generator.choice(each)) for each in ([0.001, 0.05, 0.31], [0.11, 0.51, 0.8, 0.99]))


@pytest.mark.parametrize("few_teeth", [0, 10**9], ids=["fenced", "unfenced"])
def test_the_first_and_the_stable_size(few_teeth, monkeypatch):
    monkeypatch.setattr(planning, "_FEW_TEETH", few_teeth)
    for case in [*seeded_tests(24), (0, 0.05, 0.05, 0.8), (0.001, 0.99, 0.05, 0.8)]:
        sizes = planning._PlannedTest(*(Fraction(str(value)) for value in case)).sizes()
        assert sizes == by_every_size(*case, most=2 * sizes[1] + 200), case


def test_the_sawtooth():
    chances = [
        planning.passing_chance(errors, rows, Fraction(1, 20)) for errors, rows in [(11, 179), (11, 190), (12, 202)]
    ]
    assert np.round(chances, 3).tolist() == [0.813, 0.756, 0.787]


def test_a_plan_for_hundreds_of_millions_of_rows_is_exact():
    case = (0.000099, 0.0001, 0.05, 0.8)
    first, stable = planning.rows_for_power(*(Fraction(str(value)) for value in case))
    assert (powers(np.array([first - 1, first, stable - 1, stable]), *case[:3]) >= 0.8).tolist() == [0, 1, 0, 1]
    assert (powers(stable + np.arange(0, 10**6, 499), *case[:3]) >= 0.8).all()
    assert (powers(first - np.arange(1, 10**6, 499), *case[:3]) < 0.8).all()


def test_rows_needed_always_has_an_answer():
    needed = partial(planning.rows_needed, delta=Fraction(1, 20))
    assert needed(0.01, 0.02) == 1091
    assert [needed(*pair) for pair in [(0.02, 0.02), (0.5, 0.1), (0, 0), (0.5, 1)]] == [None] * 3 + [1]
    planned = planning.rows_for_power(Fraction("0.199"), Fraction("0.2"), Fraction("0.05"), Fraction("0.8"))[1]
    assert needed(0.199, 0.2) == pytest.approx(planned, rel=0.01)
    assert needed("0.2", "0.2000000000000000001") > 10**37
    assert needed(0, 1e-20) > 10**20


def test_rows_needed_allows_for_rows_that_do_not_count_and_for_a_small_batch():
    needed = partial(planning.rows_needed, 0.01, 0.02, Fraction(1, 20))
    assert (needed(counted=2, of=7), needed(population=1092), needed(population=5)) == (3819, 546, 5)


def widest_margin(rows, delta):
    errors = np.arange(rows)
    return (stats.beta.isf(delta / 2, errors + 1, rows - errors) - errors / rows).max()


@pytest.mark.parametrize("delta", [0.001, 0.1, 0.49])
def test_a_margin_holds_at_every_count_and_every_larger_size(delta):
    sizes = np.arange(1, 151)
    margins = np.array([widest_margin(rows, delta) for rows in sizes])
    assert (np.diff(margins) < 0).all()
    for rows in itertools.chain(sizes[:12], sizes[12::23]):
        just_wide_enough = Fraction(margins[rows - 1] + 1e-9)
        assert planning.rows_for_margin(just_wide_enough, Fraction(str(delta))) == rows
    for rows in (1, 2, 150, 257, 3001):
        truth = widest_margin(rows, delta)
        assert truth <= planning.binomial_margin(rows, Fraction(str(delta))) <= truth + 1e-9
