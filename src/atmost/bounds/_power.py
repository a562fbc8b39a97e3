"""How many rows a binomial test needs.

The chance of passing is a sawtooth in the number of rows n: it jumps whenever one more error is allowed, and decays
in between. So it cannot be bisected. But the errors allowed, c(n), and the successes needed, n - c(n), never fall,
and that bounds the chance over a whole block of sizes. Blocks are split only where their bounds leave doubt.
"""

import math
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.numbers import Number, proportion
from atmost.bounds._arguments import MOST_ROWS, chance, down, exact_delta, log_share
from atmost.bounds._binomial import binomial_log_tail, binomial_upper
from atmost.bounds._concentration import chernoff_rows, hoeffding_rows
from atmost.bounds._search import least
from atmost.errors import InputError

Counts = NDArray[np.int64]

# The search takes time in proportion to the standard deviation of the count of errors.
_WIDEST_SPREAD, _WIDEST_QUICK_SPREAD = 3000, 60
_MOST_PLANNED_ROWS = MOST_ROWS // 100
_PIECES = 8


def _normal_score(tail: Fraction) -> float:
    """The z that a normal variable exceeds with this chance."""
    return -NormalDist().inv_cdf(min(max(float(tail), 1e-300), 1 - 1e-16))


def _allowed_errors(rows: Counts, limit: float, delta: Fraction) -> Counts:
    """c(n), or -1 where even no errors prove nothing. It gallops from a guess, which affects the speed only."""
    z = _normal_score(delta)
    guess = rows * limit - z * np.sqrt(rows * limit * (1 - limit)) + (z * z - 1) * (1 - 2 * limit) / 6 - 0.5
    passing, failing, probe, stride = np.full_like(rows, -1), rows.copy(), guess.clip(0, rows - 1).astype(np.int64), 1
    while (unsettled := failing - passing > 1).any():
        passes = np.zeros_like(unsettled)
        passes[unsettled] = binomial_log_tail(probe[unsettled], rows[unsettled], limit) <= log_share(delta)
        passing, failing = np.where(passes, probe, passing), np.where(unsettled & ~passes, probe, failing)
        probe, stride = probe + np.where(passes, stride, -stride), min(2 * stride, MOST_ROWS)
        probe = np.where((passing < probe) & (probe < failing), probe, (passing + failing) // 2)
    return passing


def _log_miss(allowed: Any, rows: Any, rate: float) -> Any:
    """ln of the chance of more errors than are allowed, rounded up."""
    tail = binomial_log_tail(np.clip(allowed + 1, 0, rows), rows, rate, at_least=True)
    return np.where(allowed >= rows, -math.inf, tail)


def passing_chance(allowed: int, rows: int, rate: Fraction) -> float:
    """The chance of at most `allowed` errors, rounded down."""
    log_miss = float(_log_miss(allowed, rows, float(rate)))
    return 1.0 if log_miss == -math.inf else down(1 - chance(log_miss))


def likely_errors(rows: int, rate: Fraction, power: Fraction) -> int:
    """The least count that the errors stay within, with chance `power`."""
    return least(lambda k: bool(_log_miss(k, rows, float(rate)) <= log_share(1 - power)), -1, rows)


def _rough_rows(rate: Fraction, limit: Fraction, delta: Fraction, power: Fraction) -> int:
    """The size by the normal approximation, with one more error's worth of rows for the sawtooth."""
    spreads = (_normal_score(tail) * math.sqrt(p * (1 - p)) for tail, p in ((delta, limit), (1 - power, rate)))
    return math.ceil((Fraction(max(0.0, sum(spreads))) / (limit - rate)) ** 2 + 1 / (limit - rate))


def _is_within(rows: int, limit: Fraction, widest_spread: int) -> bool:
    return rows <= _MOST_PLANNED_ROWS and rows * limit * (1 - limit) <= widest_spread**2


def _always_enough(rate: Fraction, limit: Fraction, delta: Fraction, power: Fraction) -> int:
    """A size from which on Chernoff's bound proves the power, by allowing a share of errors between the two rates."""
    cuts = (rate + (limit - rate) * Fraction(step, 8) for step in range(1, 8))
    return min(max(chernoff_rows(limit, cut, delta), chernoff_rows(rate, cut, 1 - power)) for cut in cuts) + 1


@lru_cache(maxsize=64)
def rows_for_power(rate: Fraction, limit: Fraction, delta: Fraction, power: Fraction) -> tuple[int, int]:
    """The first size that proves `limit` with chance `power` at this true rate, and the first from which all do."""
    rough = _rough_rows(rate, limit, delta, power)
    if (
        not _is_within(rough, limit, _WIDEST_SPREAD)
        or (enough := _always_enough(rate, limit, delta, power)) > MOST_ROWS
    ):
        size = f"about {rough:.2g}" if rough < 10**300 else "over 1e300"
        raise InputError(f"the test would need {size} rows, too many to plan exactly; leave more room below the limit")
    log_miss, p = log_share(1 - power), float(rate)
    first, last_short = enough, 0
    starts, ends = np.array([1]), np.array([enough])
    while len(starts):
        pieces = _PIECES if len(starts) < 500 else 2
        edges = starts[:, None] + (ends - starts)[:, None] * np.arange(pieces + 1) // pieces
        sizes, places = np.unique(edges, return_inverse=True)
        allowed = _allowed_errors(sizes, float(limit), delta)
        has_power = _log_miss(allowed, sizes, p) <= log_miss
        first = int(sizes[has_power].min(initial=first))
        last_short = int(sizes[~has_power].max(initial=last_short))
        places = places.reshape(edges.shape)
        left, right = places[:, :-1].ravel(), places[:, 1:].ravel()
        a, b = sizes[left], sizes[right]
        # Whichever of errors and successes is rarer changes least across a block, and so bounds it best.
        if p <= 0.5:
            best, worst = (allowed[right], a), (allowed[left], b)
        else:
            best, worst = (allowed[left] + b - a, b), (allowed[right] - (b - a), a)
        early, late, doubtful = (b - a > 1) & (a < first), (b - a > 1) & (b > last_short), np.zeros(len(a), bool)
        doubtful[early] = _log_miss(best[0][early], best[1][early], p) <= log_miss
        doubtful[late] |= _log_miss(worst[0][late], worst[1][late], p) > log_miss
        starts, ends = a[doubtful], b[doubtful]
    return first, last_short + 1


def rows_to_prove(rate: Number, limit: Number, delta: Number | None = None, power: Number = 0.8) -> int | None:
    """About how many rows a fresh test needs to prove "at most `limit`" at this true rate. None if no size will do.

    Where the plan is quick this is its `rows`. Larger sizes are approximated, to within about 2%.
    """
    truth = proportion(rate, "rate", allow_zero=True, allow_one=True)
    ceiling = proportion(limit, "limit", allow_zero=True, allow_one=True)
    if truth >= ceiling:
        return None
    if ceiling == 1:
        return 1
    question = (truth, ceiling, exact_delta(delta), proportion(power, "power"))
    rough = _rough_rows(*question)
    return rows_for_power(*question)[1] if _is_within(rough, ceiling, _WIDEST_QUICK_SPREAD) else rough


def binomial_margin(rows: int, delta: Fraction) -> float:
    """How far an end of the exact two-sided interval can lie from the observed rate, at the worst count."""
    errors = np.unique(rows * np.arange(257) // 256)
    while True:
        margins = binomial_upper(errors, rows, delta / 2) - errors / rows
        if errors[-1] - errors[0] < len(errors):
            return math.nextafter(float(margins.max()), 1)
        # The margin rises and then falls with the count, so its peak lies beside the best point of a grid.
        peak = int(margins.argmax())
        low, high = errors[max(peak - 1, 0)], errors[min(peak + 1, len(errors) - 1)]
        errors = np.unique(low + (high - low) * np.arange(257) // 256)


def rows_for_margin(margin: Fraction, delta: Fraction) -> int:
    """The least size at which `binomial_margin` is at most `margin`."""
    enough = hoeffding_rows(margin, delta)
    if enough > _MOST_PLANNED_ROWS:
        raise InputError("that margin takes too many rows to plan exactly; widen it, or use the bound hoeffding")

    def is_enough(rows: int) -> bool:
        def log_tail(errors: int) -> float:
            return binomial_log_tail(errors, rows, min(1.0, errors / rows + float(margin)))

        worst = least(lambda k: log_tail(k + 1) <= log_tail(k), -1, rows)
        return log_tail(worst) <= log_share(delta / 2)

    return least(is_enough, 0, enough)
