"""Logarithms of binomial tails in doubles, and their inversion, erring only outwards.

A tail is its last term times a continued fraction. The term comes from Stirling remainders and deviances,
which do not cancel. The fraction has positive parts only, so its convergents fall on alternate sides of the
truth and the last step bounds what was left out. A margin, far above the rounding error, is then added.

Every function takes plain floats or flat arrays of one length. Plain floats are several times quicker for
one value, so the few operations that differ are chosen here and the formulas are written once.
"""

import math
from typing import Any

import numpy as np

TINY = 1e-305
_BELOW_ONE = 1 - 2.0**-53
_ABSOLUTE_MARGIN, _RELATIVE_MARGIN = 1e-11, 1e-13
_SMALL_RESTS = np.array([math.log(math.factorial(j) / j**j * math.exp(j)) for j in range(16)])
_MOST_NEWTON_STEPS = 1000  # about 5 are usual; δ = 1 - 1e-300 takes 700


def _maths(value: Any) -> Any:
    return np if isinstance(value, np.ndarray) else math


def _where(condition: Any, yes: Any, no: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def _clip(value: Any, low: float, high: float) -> Any:
    return value.clip(low, high) if isinstance(value, np.ndarray) else min(max(value, low), high)


def margin(log_value: Any) -> Any:
    """More than the rounding error of a log probability computed here."""
    return _ABSOLUTE_MARGIN + _RELATIVE_MARGIN * abs(log_value)


def stirling_rest(j: Any) -> Any:
    """ln j! - j ln j + j."""
    large = _clip(j, 16.0, math.inf)
    r = 1 / (large * large)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / large
    small = _SMALL_RESTS[j.clip(0, 15).astype(int)] if isinstance(j, np.ndarray) else _SMALL_RESTS.item(min(int(j), 15))
    return _where(j < 16, small, 0.5 * _maths(j).log(math.tau * large) + series)


def deviance(x: Any, mean: Any, gap: Any) -> Any:
    """x ln(x / mean) - gap, where the caller gives gap = x - mean free of cancellation."""
    v = gap / (x + mean)
    square, series = v * v, 0.0
    for odd in range(27, 1, -2):
        series = (series + 1 / odd) * square
    direct = x * _maths(v).log(_where(x > 0, x, mean) / mean) - gap
    return _where(abs(v) < 0.25, v * (gap + 2 * x * series), direct)


def _halves(x: Any) -> tuple[Any, Any]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _mean_minus(n: Any, p: Any, k: Any) -> Any:
    """n p - k, with the product's rounding error put back (Dekker's method)."""
    (n_high, n_low), (p_high, p_low), product = _halves(n), _halves(p), n * p
    lost = ((n_high * p_high - product) + n_high * p_low + n_low * p_high) + n_low * p_low
    return (product - k) + lost


def _fraction_steps(first: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
    """Six more terms of the incomplete beta function's continued fraction, summed by Steed's method."""
    total, step, ratio, a, b, x, lead = state
    for m in range(first, first + 6):
        width = a + (2 * m - 1)
        # Zero at m = b, which ends the fraction; abs keeps the idle terms after it from dividing by zero.
        part = abs(b - m) * m * x / width
        numerator = (a + (m - 1)) * (a + b + (m - 1)) * x / width * part * ratio
        ratio = 1 / (m + part + (a + m) * (lead + m * (2 - x)) / (width + 2) + numerator)
        step = -step * numerator * ratio
        total = total + step
    return total, step, ratio, a, b, x, lead


def tail_over_term(k: Any, n: Any, p: Any, q: Any, lead: Any) -> Any:
    """P(X <= k) / P(X = k), for lead = (n + 1) p - k of about 1 or more."""
    a = n - k
    ratio = (a + 1) / (a * lead)
    state, first = (ratio, ratio, ratio, a, k + 1, q, lead), 1
    if not isinstance(k, np.ndarray):
        while abs(state[1]) > 1e-15 * state[0]:
            state, first = _fraction_steps(first, state), first + 6
        return state[0] * a * p
    totals, places = np.empty_like(k), np.arange(len(k))
    while len(places):
        state, first = _fraction_steps(first, state), first + 6
        totals[places] = state[0]
        unfinished = abs(state[1]) > 1e-15 * state[0]
        places, state = places[unfinished], tuple(column[unfinished] for column in state)
    return totals * a * p


def log_peak(k: Any, n: Any) -> Any:
    """ln P(X = k) at the rate k / n."""
    return stirling_rest(n) - stirling_rest(k) - stirling_rest(n - k)


def log_tail(k: Any, n: Any, rate: Any, peak: Any, *, at_least: bool) -> tuple[Any, Any]:
    """ln P(X <= k), or ln P(X >= k), rounded up; and ln of the size of its slope in the log odds of the rate.

    The tail must leave out some count, and the rate must lie in [TINY, 1). `peak` is `log_peak(k, n)`.
    """
    maths, p, q, gap = _maths(rate), rate, 1 - rate, _mean_minus(n, rate, k)
    if at_least:
        k, p, q, gap = n - k, q, p, -gap
    log_term = peak - deviance(k, n * p, -gap) - deviance(n - k, n * q, gap)
    log_flow = log_term + maths.log((n - k) * p)
    # A tail that holds the mean is one minus the opposite tail, which starts at k + 1.
    direct = gap + p >= 1
    ratio = tail_over_term(
        _where(direct, k, n - k - 1),
        n,
        _where(direct, p, q),
        _where(direct, q, p),
        _where(direct, gap + p, 1 - gap + q),
    )
    smaller = _where(direct, log_term, log_flow - maths.log((k + 1) * q)) + maths.log(ratio)
    value = _where(direct, smaller + margin(smaller), maths.log1p(-maths.exp(smaller - margin(smaller))))
    return value, log_flow - value


def _first_guess(k: Any, n: Any, log_delta: Any, *, at_least: bool) -> Any:
    """The end of a score interval. It affects the speed only."""
    maths = _maths(k)
    t = maths.sqrt(-2 * _clip(log_delta, -1e30, 0.0))
    z = _clip(t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)), 0.0, math.inf)
    a, b = (n - k + 1, k) if at_least else (k + 1, n - k)
    spread = z * z / 2 + z * maths.sqrt(a * b / (n + 1) + z * z / 4)
    odds = (a + spread) * (b + spread) / (b * b * (1 + z * z / (n + 1)))
    return _clip((1 if at_least else odds) / (1 + odds), TINY, _BELOW_ONE)


def _newton_step(state: tuple[Any, ...], *, at_least: bool) -> tuple[tuple[Any, ...], Any]:
    """Test one rate, keep it if it is safe, and propose the next. Also says whether the search goes on.

    The log tail is concave in the log odds, so from the second step on the rates close in from the safe side.
    """
    best, rate, k, n, peak, log_delta = state
    maths, trivial = _maths(rate), 0.0 if at_least else 1.0
    value, log_slope = log_tail(k, n, rate, peak, at_least=at_least)
    safe = value <= log_delta
    # Aiming just past the target keeps rounding noise from landing a step on its wrong side.
    aim = log_delta * (1 + 2e-14) + 1e-13 * _clip(log_delta, -1.0, 0.0)
    outwards = _clip(_clip(value - aim, -1e200, 1e200) * _exp_of_minus(log_slope), -700.0, 700.0)
    grown = rate * maths.exp(-outwards if at_least else outwards)
    proposed = _clip(grown / (1 - rate + grown) * (1 - 2.0**-51 if at_least else 1 + 2.0**-51), TINY, _BELOW_ONE)
    inwards = proposed > rate if at_least else proposed < rate
    unfinished = _where(safe, inwards & (outwards < -1e-11), proposed != rate)
    best = _where(safe, maths.nextafter(rate, trivial), best)
    return (best, proposed, k, n, peak, log_delta), unfinished


def _exp_of_minus(log_slope: Any) -> Any:
    return _maths(log_slope).exp(_clip(-log_slope, -700.0, 200.0))


def invert(k: Any, n: Any, log_delta: Any, *, at_least: bool) -> Any:
    """The rate at which the tail falls to δ. Only a rate that passed the test, or the trivial bound, is returned."""
    trivial = k * 0 + (0.0 if at_least else 1.0)
    state = (trivial, _first_guess(k, n, log_delta, at_least=at_least), k, n, log_peak(k, n), log_delta)
    if not isinstance(k, np.ndarray):
        for _ in range(_MOST_NEWTON_STEPS):
            state, unfinished = _newton_step(state, at_least=at_least)
            if not unfinished:
                break
        return state[0]
    bounds, places = trivial.copy(), np.arange(len(k))
    for _ in range(_MOST_NEWTON_STEPS):
        state, unfinished = _newton_step(state, at_least=at_least)
        bounds[places] = state[0]
        places, state = places[unfinished], tuple(column[unfinished] for column in state)
        if not len(places):
            break
    return bounds
