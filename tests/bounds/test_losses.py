import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from atmost.bounds.concentration import chernoff_upper
from atmost.bounds.losses import (
    betting_lower,
    betting_upper,
    empirical_bernstein_upper,
    hoeffding_bentkus_tail,
    hoeffding_bentkus_upper,
    row_error_lower,
    row_error_upper,
)
from atmost.errors import InputError


def wealth(values, counts, mean):
    """The definition, to 50 digits."""
    halvings = 1 + math.ceil(math.log2(sum(counts)) / 2)
    stakes = [mpmath.mpf("0.95"), *(mpmath.mpf(2) ** -j for j in range(1, halvings + 1))]
    products = (
        mpmath.fprod((1 + c * (mean - x) / (1 - mean)) ** n for x, n in zip(values, counts, strict=True))
        for c in stakes
    )
    return mpmath.fsum(products) / len(stakes)


def three_way_samples(rows, chances):
    for first, second in itertools.product(range(rows + 1), repeat=2):
        if first + second <= rows:
            counts = [first, second, rows - first - second]
            yield counts, stats.multinomial.pmf(counts, rows, chances)


@pytest.mark.parametrize(
    ("values", "counts", "log_delta"),
    [
        ([0.1, 0.2, 0.3], [500, 300, 200], -3),
        ([0], [10], -3),
        ([0], [10**9], -3),
        ([0, 1], [10**9, 10**7], -1e4),
        ([0.5], [16], -0.7),
        ([0.5], [17], -0.7),
        ([0.25, 0.999], [3, 400], -20),
    ],
)
def test_betting_is_safe_and_tight(values, counts, log_delta):
    with mpmath.workdps(50):
        goal, points = mpmath.exp(-log_delta), [mpmath.mpf(str(value)) for value in values]
        upper = mpmath.mpf(betting_upper(values, counts=counts, log_delta=log_delta))
        assert wealth(points, counts, upper) >= goal > wealth(points, counts, upper * (1 - 1e-9))
        lower = mpmath.mpf(betting_lower([float(1 - x) for x in points], counts=counts, log_delta=log_delta))
        assert wealth(points, counts, 1 - lower) >= goal > wealth(points, counts, 1 - lower * (1 + 1e-9))


def test_betting_says_nothing_without_grounds():
    assert (betting_lower([]), betting_upper([])) == (0, 1)
    assert betting_upper([1] * 50) == 1
    assert betting_lower([0] * 50) == 0


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.randoms())
def test_betting_ignores_order_and_brackets_the_mean(values, random):
    shuffled = random.sample(values, len(values))
    assert betting_upper(values) == betting_upper(shuffled)
    assert betting_lower(values) <= np.mean(values) <= betting_upper(values)


def test_a_sorted_file_does_not_fool_the_bet():
    assert 0.5 < betting_upper([0] * 500 + [1] * 500) < 0.56


@pytest.mark.parametrize("chances", [(0.9, 0.05, 0.05), (0.3, 0.4, 0.3), (0.0, 0.85, 0.15)])
def test_betting_covers_exactly(chances):
    values, mean = [0, 0.3, 1], np.dot([0, 0.3, 1], chances)
    samples = list(three_way_samples(14, chances))
    missed = sum(chance for counts, chance in samples if betting_upper(values, 0.2, counts=counts) < mean)
    assert missed <= 0.2


def test_row_error_is_the_scan_over_shifted_values():
    errors, sizes, counts, cap = [0, 1, 4, 0], [1, 3, 5, 5], [200, 40, 5, 90], 6
    with mpmath.workdps(50):

        def rejects(alpha):
            shifted = [alpha + (k - alpha * size) / cap for k, size in zip(errors, sizes, strict=True)]
            return wealth(shifted, counts, alpha) >= 20

        upper = mpmath.mpf(row_error_upper(errors, sizes, cap, counts=counts))
        assert all(rejects(alpha) for alpha in mpmath.linspace(upper, 0.999, 30))
        assert not rejects(upper * (1 - 1e-9))
    right = np.subtract(sizes, errors)
    assert row_error_lower(right, sizes, cap, counts=counts) == pytest.approx(1 - float(upper))


def test_row_error_covers_when_rare_large_groups_hold_the_mistakes():
    errors, sizes, chances = [0, 1, 10], [1, 2, 10], [0.85, 0.1, 0.05]
    truth = np.dot(errors, chances) / np.dot(sizes, chances)
    samples = list(three_way_samples(20, chances))
    assert sum(p for counts, p in samples if row_error_upper(errors, sizes, 10, counts=counts) < truth) <= 0.05


@pytest.mark.parametrize(
    ("total", "rows", "limit"), [(1, 47, "0.1"), (0, 29, "0.1"), (30, 1000, "0.05"), (9, 10, "0.5")]
)
def test_hoeffding_bentkus_matches_its_definition(total, rows, limit):
    with mpmath.workdps(50):
        rate = mpmath.mpf(limit)
        q = min(mpmath.mpf(total) / rows, rate)
        kl = (q * mpmath.log(q / rate) if q else 0) + (1 - q) * mpmath.log((1 - q) / (1 - rate))
        tail = mpmath.fsum(mpmath.binomial(rows, k) * rate**k * (1 - rate) ** (rows - k) for k in range(total + 1))
        truth = min(mpmath.exp(-rows * kl), mpmath.e * tail)
        assert truth <= hoeffding_bentkus_tail(Fraction(total, rows), rows, limit) <= truth * (1 + 1e-9)


@pytest.mark.parametrize(("mean", "rows"), [(0, 30), (0.0305, 1000), (0.5, 10**6)])
def test_hoeffding_bentkus_upper_inverts_the_tail(mean, rows):
    upper = hoeffding_bentkus_upper(mean, rows)
    assert hoeffding_bentkus_tail(mean, rows, upper) <= 0.05 * (1 + 1e-9)
    assert hoeffding_bentkus_tail(mean, rows, upper * (1 - 1e-8)) > 0.05
    assert upper <= chernoff_upper(mean, rows)


def test_the_closed_forms_cover_exactly():
    values, chances, rows = np.array([0, 0.5, 1]), (0.8, 0.1, 0.1), 30
    missed = np.zeros(2)
    for counts, chance in three_way_samples(rows, chances):
        mean = Fraction(counts[1] + 2 * counts[2], 2 * rows)
        variance = np.var(np.repeat(values, counts), ddof=1)
        bounds = hoeffding_bentkus_upper(mean, rows), empirical_bernstein_upper(mean, variance, rows)
        missed += chance * (np.array(bounds) < 0.15)
    assert missed[0] > 0
    assert missed.max() <= 0.05


def test_empirical_bernstein_is_safe_and_tight():
    with mpmath.workdps(50):
        cost = mpmath.log(40)
        truth = mpmath.mpf("0.1") + mpmath.sqrt(2 * mpmath.mpf("0.01") * cost / 1000) + 7 * cost / (3 * 999)
        assert mpmath.nstr(truth, 20) == "0.11720538956126159613"
        assert truth <= empirical_bernstein_upper(0.1, 0.01, 1000, 0.05) <= truth * (1 + 1e-9)


@pytest.mark.parametrize(
    "call",
    [
        lambda: betting_upper([0.5, 1.01]),
        lambda: betting_upper([0.5, math.nan]),
        lambda: betting_upper([[0.5]]),
        lambda: betting_upper([0.5], counts=[1, 2]),
        lambda: betting_upper([0.5], counts=[1.5]),
        lambda: betting_lower([0.5], 1),
        lambda: row_error_upper([0], [4], 3),
        lambda: row_error_upper([3], [2], 3),
        lambda: empirical_bernstein_upper(0.1, 0.01, 1),
        lambda: hoeffding_bentkus_tail(1.2, 10, 0.5),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(InputError):
        call()
