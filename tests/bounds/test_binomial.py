import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from atmost import bounds
from atmost.errors import InputError
from tests.bounds.precise import assert_above, assert_below, binomial_at_most, binomial_between, mp, number


def seeded_cases(count, seed):
    """Few errors, so that the sum has few terms, in up to 9e15 rows and down to ln δ = -1e5."""
    generator = np.random.default_rng(seed)
    for _ in range(count):
        rows = int(10 ** generator.uniform(0, 15.95))
        yield min(rows - 1, int(10 ** generator.uniform(-0.5, 2.2))), rows, -(10 ** generator.uniform(-3, 5))


def test_the_ceiling_is_safe_and_tight_far_beyond_the_reference_values():
    for errors, rows, log_delta in seeded_cases(150, seed=0):
        upper, delta = mp.mpf(bounds.binomial_upper(errors, rows, log_delta=log_delta)), mp.exp(number(log_delta))
        assert upper == 1 or binomial_at_most(errors, rows, upper) <= delta
        assert binomial_at_most(errors, rows, upper * (1 - 1e-9)) > delta


def test_a_floor_near_one_is_safe_and_tight():
    for misses, rows, log_delta in seeded_cases(150, seed=1):
        lower = mp.mpf(bounds.binomial_lower(rows - misses, rows, log_delta=log_delta))
        delta, higher = mp.exp(number(log_delta)), max(lower * (1 + 1e-9), mp.mpf("1e-300"))
        assert lower == 0 or binomial_between(rows - misses, rows, rows, lower) <= delta
        assert higher >= 1 or binomial_between(rows - misses, rows, rows, higher) > delta


def test_a_floor_near_zero_is_safe_and_tight():
    for errors, rows, log_delta in seeded_cases(150, seed=2):
        log_delta = max(log_delta, -60.0)  # the complement below must keep its digits
        lower, delta = mp.mpf(bounds.binomial_lower(errors + 1, rows, log_delta=log_delta)), mp.exp(number(log_delta))
        assert 1 - binomial_at_most(errors, rows, lower) <= delta
        assert 1 - binomial_at_most(errors, rows, min(lower * (1 + 1e-9), 1 - mp.mpf("1e-30"))) > delta


@pytest.mark.parametrize("rows", [10**12, 2**53 - 1])
def test_huge_counts_agree_with_the_normal_limit(rows):
    radius = stats.norm.isf(0.05) * 0.5 / math.sqrt(rows)
    assert bounds.binomial_upper(rows // 2, rows) - 0.5 == pytest.approx(radius, rel=1e-5)
    assert 0.5 - bounds.binomial_lower(rows // 2, rows) == pytest.approx(radius, rel=1e-5)


@pytest.mark.parametrize("delta", ["0.5", "0.9", "0.999999", "0.999999999999999999"])
def test_a_delta_near_one_is_inverted_too(delta):
    assert_above(bounds.binomial_upper(0, 50, delta), -mp.expm1(mp.log(mp.mpf(delta)) / 50))
    assert_below(bounds.binomial_lower(50, 50, delta), mp.root(mp.mpf(delta), 50))


@pytest.mark.parametrize("rows", [1, 2, 7, 60, 1000])
@pytest.mark.parametrize("delta", [0.4, 0.05, 1e-6])
def test_coverage_is_exact_and_none_is_wasted(rows, delta):
    """A bound is missed most often by a rate just beyond it, so those rates are the only ones to try."""
    errors = np.arange(rows + 1)
    uppers, lowers = bounds.binomial_upper(errors, rows, delta), bounds.binomial_lower(errors, rows, delta)
    too_high, too_low = np.nextafter(uppers[:-1], 1)[:, None], np.nextafter(lowers[1:], 0)[:, None]
    missed_above = (stats.binom.pmf(errors, rows, too_high) * (uppers < too_high)).sum(axis=1)
    missed_below = (stats.binom.pmf(errors, rows, too_low) * (lowers > too_low)).sum(axis=1)
    for missed in (missed_above, missed_below):
        assert missed.max() <= delta
        assert missed.min() >= delta * (1 - 1e-5)


@pytest.mark.parametrize("rate", [1e-12, 0.003, 0.3, 0.5, 0.97])
@pytest.mark.parametrize(("errors", "rows"), [(0, 1), (1, 2), (0, 40), (12, 40), (39, 40), (1, 400), (200, 400)])
def test_both_log_tails_are_safe_and_tight(errors, rows, rate):
    below = binomial_at_most(errors, rows, number(rate))
    above = binomial_between(errors + 1, rows, rows, number(rate))
    for found, tail, rest in [
        (bounds.binomial_log_tail(errors, rows, rate), below, above),
        (bounds.binomial_log_tail(errors + 1, rows, rate, at_least=True), above, below),
    ]:
        assert_above(found, mp.log(tail) if tail < 0.5 else mp.log1p(-rest))


def test_log_tails_at_the_ends():
    tail = bounds.binomial_log_tail
    assert [tail(3, 10, 0), tail(3, 10, 1), tail(10, 10, 1), tail(0, 0, 0.5)] == [0, -math.inf, 0, 0]
    assert [tail(k, 10, rate, at_least=True) for k, rate in [(3, 0), (3, 1), (0, 0)]] == [-math.inf, 0, 0]
    assert tail(np.full(20, 3), 10, np.tile([0, 1], 10)).tolist() == [0, -math.inf] * 10


def test_no_evidence_gives_the_trivial_bounds():
    assert [bounds.binomial_upper(0, 0), bounds.binomial_upper(9, 9)] == [1, 1]
    assert [bounds.binomial_lower(0, 0), bounds.binomial_lower(0, 9)] == [0, 0]


@given(st.integers(1, 10**7), st.floats(0, 1), st.floats(1e-30, 0.49))
def test_the_exact_bound_beats_chernoff_which_beats_hoeffding(rows, share, delta):
    errors = int(rows * share)
    mean = Fraction(errors, rows)
    radius = bounds.hoeffding_radius(rows, delta, sides=1)
    uppers = [bounds.binomial_upper(errors, rows, delta), bounds.chernoff_upper(mean, rows, delta)]
    lowers = [bounds.binomial_lower(errors, rows, delta), bounds.chernoff_lower(mean, rows, delta)]
    ladder = [mean - radius, lowers[1], lowers[0], float(mean), uppers[0], uppers[1], mean + radius]
    assert np.diff(ladder).min() >= -1e-10


@pytest.mark.parametrize("bound", [bounds.binomial_upper, bounds.binomial_lower])
def test_arrays_broadcast_and_match_single_calls(bound):
    errors, rows, deltas = np.arange(0, 31, 3)[:, None, None], np.array([30, 977, 10**9])[:, None], [0.3, 1e-40]
    one_by_one = np.vectorize(lambda k, n, delta: bound(k, n, float(delta)))(errors, rows, deltas)
    np.testing.assert_allclose(bound(errors, rows, deltas), one_by_one, rtol=1e-10)
    assert bound([], 10).shape == (0,)
    assert bound([3], 10).tolist() == [bound(3, 10)]
    assert type(bound(np.int32(3), np.array(10), np.float64(0.05))) is float


def test_a_long_array_increases_with_the_errors():
    errors = np.arange(20_001)
    assert (np.diff(bounds.binomial_upper(errors, 20_000)) > 0).all()
    assert (np.diff(bounds.binomial_lower(errors, 20_000)) > 0).all()


def test_every_spelling_of_delta_agrees():
    assert len({bounds.binomial_upper(12, 1000, delta) for delta in (None, 0.05, "5%", "1/20", Fraction(1, 20))}) == 1
    tiny = bounds.binomial_upper(12, 10**5, Fraction(1, 10**2000))
    assert tiny == pytest.approx(bounds.binomial_upper(12, 10**5, log_delta=-2000 * math.log(10)), rel=1e-10)


@pytest.mark.parametrize(("errors", "epsilon"), [(0, 0.3), (2, 0.01), (40, 0.2), (1, 1e-7)])
def test_the_rows_and_the_allowed_errors_invert_the_bound(errors, epsilon):
    rows = bounds.binomial_rows(epsilon, errors=errors)
    tails = [binomial_at_most(errors, size, number(epsilon)) for size in (rows, rows - 1)]
    assert tails[0] <= 0.05 < tails[1]
    assert bounds.binomial_allowed_errors(rows, epsilon) == errors
    assert bounds.binomial_allowed_errors(rows - 1, epsilon) == (errors - 1 if errors else None)


@pytest.mark.parametrize("bound", [bounds.binomial_upper, bounds.binomial_lower])
@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((11, 10), {}, "11 errors in 10 rows"),
        (([1, 11], 10), {}, "at most rows, not 11 at position 1"),
        (([1, 10_000_001], 10**7), {}, "not 10000001 at position 1"),
        (([[1, 2], [3, -4]], 10), {}, "not -4 at position 1, 1"),
        (([1, 2.5], 10), {}, "whole numbers"),
        (([1, math.nan], 10), {}, "not nan"),
        (([True, False], 10), {}, "array of numbers"),
        (([[1], [2, 3]], 10), {}, "rectangular"),
        ((np.ma.array([1, 2], mask=[0, 1]), 10), {}, "array of numbers"),
        (([1, 2], [10, 10, 10]), {}, "broadcast"),
        ((1, 2**53), {}, "at most"),
        ((1, 10, [0.05, 1]), {}, "between 0 and 1"),
        ((1, 10, 5), {}, "write 5%"),
        ((1, 10), {"log_delta": [-1, 0]}, "negative"),
        ((1, 10, 0.05), {"log_delta": -3}, "not both"),
        ((1, 10, [0.05]), {"log_delta": [-3]}, "not both"),
    ],
)
def test_bad_arguments_are_named(bound, arguments, options, message):
    with pytest.raises(InputError, match=message):
        bound(*arguments, **options)
