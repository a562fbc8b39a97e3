"""Slow, obvious definitions at 60 digits, and the two assertions that every bound must pass."""

import math
from fractions import Fraction

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60
NEGLIGIBLE = mp.mpf("1e-300")
# The references are themselves rounded, at their 30th digit or later.
_THEIR_ERROR = mp.mpf("1e-28")


def number(value):
    """A float stands for its shortest decimal, as it does everywhere in atmost."""
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return mp.mpf(str(value) if isinstance(value, float) else value)


def assert_above(bound, truth, within=1e-9):
    """Safe and tight, whether the float is read as its binary value or as its shortest decimal."""
    for reading in (mp.mpf(bound), number(bound)):
        assert reading >= truth - abs(truth) * _THEIR_ERROR, f"{bound} is below {truth}"
        assert reading <= truth + abs(truth) * within + NEGLIGIBLE, f"{bound} is far above {truth}"


def assert_below(bound, truth, within=1e-9):
    assert_above(-bound, -truth, within)


def binomial_between(first, last, rows, rate):
    """P(first <= Binomial(rows, rate) <= last), term by term."""
    if first > last:
        return mp.mpf(0)
    term = total = mp.binomial(rows, first) * rate**first * mp.exp((rows - first) * mp.log1p(-rate))
    odds = rate / (1 - rate)
    for k in range(first, last):
        term *= odds * (rows - k) / (k + 1)
        total += term
    return total


def binomial_at_most(errors, rows, rate):
    return binomial_between(0, min(errors, rows), rows, rate)


def hypergeometric_at_most(k, rows, marked, total):
    ways = sum(math.comb(marked, j) * math.comb(total - marked, rows - j) for j in range(k + 1))
    return Fraction(ways, math.comb(total, rows))


def kl(q, p):
    return (q * mp.log(q / p) if q else 0) + ((1 - q) * (mp.log1p(-q) - mp.log1p(-p)) if q < 1 else 0)


def root(rising, low, high):
    """Where an increasing function crosses 0, by bisection."""
    low, high = mp.mpf(low), mp.mpf(high)
    for _ in range(130):
        middle = (low + high) / 2
        low, high = (low, middle) if rising(middle) > 0 else (middle, high)
    return low


def binomial_upper(errors, rows, delta):
    return root(lambda p: delta - binomial_at_most(errors, rows, p), 0, 1)


def kl_upper(q, divergence):
    return root(lambda p: kl(q, p) - divergence, q, 1)


def kl_lower(q, divergence):
    return mp.exp(root(lambda log_p: divergence - kl(q, mp.exp(log_p)), -1000, mp.log(q))) if q else mp.mpf(0)


def sauer(points, vc):
    return sum(math.comb(points, i) for i in range(min(points, vc) + 1))
