import json
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from atmost.bounds.anytime import (
    anytime_lower,
    anytime_mean_limit,
    anytime_upper,
    log_gains,
    log_mean_wealth,
    log_rate_wealth,
    sequential_lower,
    sequential_upper,
)
from atmost.errors import InputError
from tests.paths import OWN_DATA

CASES = [(0, 1), (1, 1), (0, 300), (8, 792), (3, 7), (40, 40), (50, 100), (30, 10**9), (2, 10**12)]
DELTAS = [Fraction(1, 20), Fraction(1, 10**40)]


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(80):
        yield


def likelihood(k, n, rate):
    return rate**k * (1 - rate) ** (n - k)


def one_sided_wealth(k, n, rate, aim, upper):
    """The integral of the likelihood up to the rate, as the finite sum that integration by parts gives."""
    below = mpmath.fsum(mpmath.binomial(n + 1, j) * likelihood(j, n + 1, rate) for j in range(k + 1))
    mass = (1 - below) / rate if upper else below / (1 - rate)
    uniform = mass * mpmath.beta(k + 1, n - k + 1) / likelihood(k, n, rate)
    if aim is None:
        return uniform
    point = (min if upper else max)(mpmath.mpf(aim), rate)
    return (4 * likelihood(k, n, point) / likelihood(k, n, rate) + uniform) / 5


def assert_safe_and_tight(wealth, bound, delta, upper):
    goal = mpmath.mpf(delta.denominator) / delta.numerator
    if bound not in (0, 1):
        assert wealth(mpmath.mpf(repr(bound))) >= goal
    inner = mpmath.mpf(bound) * (1 - mpmath.mpf("1e-9")) if upper else mpmath.mpf(bound) * (1 + mpmath.mpf("1e-9"))
    if inner < 1:
        assert wealth(max(inner, mpmath.mpf("1e-300"))) < goal


def test_reference_values():
    rows = json.loads((OWN_DATA / "reference_values.json").read_text())
    rows = [row for row in rows if row["kind"] == "anytime_uniform_mixture_upper"]
    assert rows
    for row in rows:
        bound, truth = Fraction(anytime_upper(row["k"], row["n"], row["delta"])), Fraction(row["value"])
        assert truth <= bound <= truth * (1 + Fraction(1, 10**9))


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize(("k", "n"), CASES)
def test_the_confidence_sequence_is_safe_and_tight(k, n, delta):
    def wealth(rate):
        return mpmath.beta(k + 1, n - k + 1) / likelihood(k, n, rate)

    lower, upper = anytime_lower(k, n, delta), anytime_upper(k, n, delta)
    assert lower <= k / n <= upper
    assert_safe_and_tight(wealth, upper, delta, upper=True)
    assert_safe_and_tight(wealth, lower, delta, upper=False)


@pytest.mark.parametrize("aim", [None, 0.0, 0.01, 0.6])
@pytest.mark.parametrize(("k", "n"), CASES)
def test_the_one_sided_bounds_are_safe_and_tight(k, n, aim):
    for delta in DELTAS:
        for upper, bound in ((True, sequential_upper), (False, sequential_lower)):

            def wealth(rate, upper=upper):
                return one_sided_wealth(k, n, rate, aim, upper)

            assert_safe_and_tight(wealth, bound(k, n, delta, aim=aim), delta, upper)


def test_the_closed_form_is_the_average_of_the_likelihood_ratio():
    rate = mpmath.mpf("0.3")
    for upper, ends in ((True, [0, rate]), (False, [rate, 1])):
        average = mpmath.quad(lambda p: likelihood(4, 20, p), ends) / (ends[1] - ends[0]) / likelihood(4, 20, rate)
        assert log_rate_wealth(4.0, 20.0, 0.3, None, upper=upper) == pytest.approx(float(mpmath.log(average)), abs=1e-8)


def test_no_rows_say_nothing():
    assert (anytime_lower(0, 0), anytime_upper(0, 0)) == (0, 1)
    assert (sequential_lower(0, 0, aim=0.5), sequential_upper(0, 0, aim=0.5)) == (0, 1)
    with pytest.raises(InputError, match="cannot exceed"):
        sequential_upper(3, 2)


def chance_of_ever(missed, rate, rows):
    """Exactly, by carrying the law of the count along the paths that have not missed yet."""
    alive, lost = np.ones(1), 0.0
    for n in range(1, rows + 1):
        alive = np.convolve(alive, [1 - rate, rate])
        gone = missed(n)
        lost += alive[gone].sum()
        alive[gone] = 0
    return lost


def test_the_confidence_sequence_covers_at_every_time_together():
    ends = [np.array([(anytime_lower(k, n, 0.2), anytime_upper(k, n, 0.2)) for k in range(n + 1)]) for n in range(21)]
    misses = [
        chance_of_ever(lambda n, rate=rate: (rate < ends[n][:, 0]) | (rate > ends[n][:, 1]), rate, 20)
        for rate in np.linspace(0.01, 0.99, 50)
    ]
    assert 0.05 < max(misses) <= 0.2


@pytest.mark.parametrize("upper", [True, False])
@pytest.mark.parametrize("mean", [0.02, 0.5, 0.97])
def test_the_bet_on_a_mean_covers_values_at_the_two_ends(mean, upper):
    gains = log_gains(np.array([0.0, 1.0]), mean, upper=upper)

    def missed(n):
        ones = np.arange(n + 1)
        return log_mean_wealth(np.column_stack([n - ones, ones]) @ gains) >= np.log(20)

    assert 0.005 < chance_of_ever(missed, mean, 400) <= 0.05


@pytest.mark.parametrize("upper", [True, False])
def test_the_bound_on_a_mean_is_safe_and_tight(upper):
    points, weights = [0.1, 0.25, 0.9], [300, 150, 7]
    stakes = [mpmath.mpf(0.95)] + [mpmath.mpf(2) ** -j for j in range(1, 21)]

    def wealth(mean):
        gaps = [(mean - x) / (1 - mean) if upper else (x - mean) / mean for x in points]
        products = [mpmath.fprod((1 + c * gap) ** w for gap, w in zip(gaps, weights, strict=True)) for c in stakes]
        return mpmath.fdot(map(mpmath.sqrt, stakes), products) / mpmath.fsum(map(mpmath.sqrt, stakes))

    bound = anytime_mean_limit(np.array(points), np.array(weights, float), -np.log(20), upper=upper)
    assert_safe_and_tight(wealth, bound, Fraction(1, 20), upper)
