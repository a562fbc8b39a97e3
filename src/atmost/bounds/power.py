"""How many rows a binomial test needs.

The chance of passing is a sawtooth in the number of rows: it jumps whenever one more error is allowed, and decays
in between, so it cannot be bisected. A test that tosses a coin at the boundary count has no teeth: it is the most
powerful one, so more rows never hurt it. The real test is behind it by at most the chance of one count, and the
largest such chance only falls. These two curves fence in the teeth that matter, and each of those is examined.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.numbers import Number, proportion
from atmost.bounds.arguments import MOST_ROWS
from atmost.bounds.binomial import binomial_log_tail, binomial_rows, binomial_upper
from atmost.bounds.concentration import chernoff_rows, hoeffding_rows
from atmost.bounds.rounding import chance_up, down, log_share_down
from atmost.bounds.search import least
from atmost.bounds.tails import log_peak
from atmost.errors import InputError

Counts = NDArray[np.int64]

DEFAULT_POWER = Fraction(4, 5)
MOST_PLANNED_ROWS = 10**13
_MOST_TEETH = 50_000  # about half a second's work
_FEW_TEETH = 500  # quicker to examine than to fence in
_DOUBT = 1e-8  # keeps the fences outside their own rounding errors


def _normal_score(tail: Fraction) -> float:
    """The z that a normal variable exceeds with this chance."""
    return -NormalDist().inv_cdf(min(max(float(tail), 1e-300), 1 - 1e-16))


def _log_miss(allowed: Any, rows: Any, rate: Fraction) -> Any:
    """ln of the chance of more errors than are allowed, rounded up."""
    tail = binomial_log_tail(np.minimum(allowed + 1, rows), rows, float(rate), at_least=True)
    return np.where(allowed >= rows, -math.inf, tail)


def passing_chance(allowed: int, rows: int, rate: Fraction) -> float:
    """The chance of at most `allowed` errors, rounded down."""
    log_miss = float(_log_miss(allowed, rows, rate))
    return 1.0 if log_miss == -math.inf else down(1 - chance_up(log_miss))


def likely_errors(rows: int, rate: Fraction, power: Fraction) -> int:
    """The least count that the errors stay within, with chance `power`."""
    return least(lambda k: bool(_log_miss(k, rows, rate) <= log_share_down(1 - power)), -1, rows)


def _gallop(passes: Callable[[Counts, NDArray[np.bool_]], Any], guess: Any, failing: Counts, most: int) -> Counts:
    """`least` for many monotone tests at once, in strides that double from a guess. It affects the speed only."""
    passing, probe, stride = np.full_like(failing, most), np.clip(guess, failing + 1, most - 1).astype(np.int64), 1
    while (unsettled := passing - failing > 1).any():
        passed = np.zeros_like(unsettled)
        passed[unsettled] = passes(probe[unsettled], unsettled)
        passing, failing = np.where(passed, probe, passing), np.where(unsettled & ~passed, probe, failing)
        probe, stride = probe + np.where(passed, -stride, stride), min(2 * stride, MOST_ROWS)
        probe = np.where((failing < probe) & (probe < passing), probe, (failing + passing) // 2)
    return passing


@dataclass(frozen=True)
class _PlannedTest:
    """A test of "at most `limit`" at level `delta`, which should pass with chance `power` at the true `rate`."""

    rate: Fraction
    limit: Fraction
    delta: Fraction
    power: Fraction

    def rough_rows(self) -> int:
        """The size by the normal approximation, with one more error's worth of rows for the sawtooth."""
        tails = ((self.delta, self.limit), (1 - self.power, self.rate))
        spread = sum(_normal_score(tail) * math.sqrt(p * (1 - p)) for tail, p in tails)
        room = self.limit - self.rate
        return math.ceil((Fraction(max(0.0, spread)) / room) ** 2 + 1 / room)

    def always_enough(self) -> int:
        """A size from which on Chernoff's bound proves the power, allowing a share of errors between the two rates."""
        cuts = (self.rate + (self.limit - self.rate) * Fraction(step, 8) for step in range(1, 8))
        tails = ((self.limit, self.delta), (self.rate, 1 - self.power))
        return min(max(chernoff_rows(p, cut, tail) for p, tail in tails) for cut in cuts) + 1

    def _normal_terms(self) -> tuple[float, float, float]:
        """p, s and t such that about n p - s sqrt(n) + t errors are allowed in n rows."""
        p, z = float(self.limit), _normal_score(self.delta)
        return p, z * math.sqrt(p * (1 - p)), (z * z - 1) * (1 - 2 * p) / 6 - 0.5

    def allowed(self, rows: int) -> int:
        """The most errors that pass, or -1."""
        (p, s, t), level = self._normal_terms(), log_share_down(self.delta)
        guess = rows * p - s * math.sqrt(rows) + t + 1
        too_many = _gallop(lambda k, _: binomial_log_tail(k, rows, p) > level, guess, np.array([-1]), rows)
        return int(too_many[0]) - 1

    def teeth(self, errors: Counts) -> Counts:
        """The least size at which each count passes."""
        (p, s, t), level = self._normal_terms(), log_share_down(self.delta)
        guess = ((s + np.sqrt(np.maximum(0, s * s + 4 * p * (errors - t)))) / (2 * p)) ** 2 + 1
        return _gallop(lambda n, which: binomial_log_tail(errors[which], n, p) <= level, guess, errors, MOST_ROWS)

    def has_power(self, allowed: Counts, rows: Counts) -> Any:
        return _log_miss(allowed, rows, self.rate) <= log_share_down(1 - self.power)

    def coin_miss(self, rows: int) -> float:
        """How often the test fails if a coin lets the next count pass, often enough to use up δ."""
        c, p = self.allowed(rows), float(self.limit)
        used, with_next = (binomial_log_tail(k, rows, p) if k >= 0 else -math.inf for k in (c, c + 1))
        coin = 1 - math.expm1(log_share_down(self.delta) - with_next) / math.expm1(used - with_next)
        return (1 - coin) * math.exp(_log_miss(c, rows, self.rate)) + coin * math.exp(_log_miss(c + 1, rows, self.rate))

    def fences(self, enough: int) -> tuple[int, int]:
        """A size up to which none has the power, and one from which on all have."""
        miss = float(1 - self.power)

        def surely_enough(rows: int) -> bool:
            likeliest_count = math.exp(log_peak(math.floor((rows + 1) * self.rate), rows))
            return self.coin_miss(rows) + likeliest_count <= miss * (1 - _DOUBT)

        short = least(lambda rows: self.coin_miss(rows) <= miss * (1 + _DOUBT), 0, enough) - 1
        return short, least(surely_enough, short, enough)

    def sizes(self) -> tuple[int, int] | None:
        """What `rows_for_power` returns, or None if finding it would take too long."""
        if self.rough_rows() > MOST_PLANNED_ROWS or (enough := self.always_enough()) > MOST_ROWS // 2:
            return None
        short, enough = self.fences(enough) if enough * self.limit > _FEW_TEETH else (0, enough)
        fewest, most = self.allowed(short) + 1, self.allowed(enough)
        if most - fewest > _MOST_TEETH:
            return None
        errors = np.arange(fewest, most + 1)
        starts = self.teeth(errors)
        # A tooth is highest at its start, and lowest just before the next one starts.
        ends_short = ~self.has_power(errors[:-1], starts[1:] - 1)
        return int(starts[self.has_power(errors, starts)][0]), int(starts[1:][ends_short].max(initial=starts[0]))


_sizes = lru_cache(maxsize=256)(_PlannedTest.sizes)


def rows_for_power(rate: Fraction, limit: Fraction, delta: Fraction, power: Fraction) -> tuple[int, int]:
    """The first size that proves `limit` with chance `power` at a lower true rate, and the first from which all do."""
    test = _PlannedTest(rate, limit, delta, power)
    if (sizes := _sizes(test)) is None:
        size = f"about {test.rough_rows():.2g}" if test.rough_rows() < 10**300 else "over 1e300"
        raise InputError(f"the test would need {size} rows, too many to plan exactly; loosen the limit or the power")
    return sizes


def rows_needed(
    rate: Number, limit: Number, delta: Fraction, *, counted: float = 1, of: int = 1, population: int | None = None
) -> int | None:
    """About how many rows a fresh test needs to prove "at most `limit`" at this true rate. None if no size will do.

    Every verb's estimate is this one. It is a plan's `rows`, or the normal approximation to it for a test that would
    count over 100,000 errors. The test counts `counted` in every `of` rows, and may draw them from a `population`.
    """
    truth = proportion(rate, "rate", allow_zero=True, allow_one=True)
    ceiling = proportion(limit, "limit", allow_zero=True, allow_one=True)
    if truth >= ceiling:
        return None
    if ceiling == 1:
        rows = 1
    elif truth == 0 and ceiling > 1e-12:
        rows = binomial_rows(ceiling, delta)
    else:
        test = _PlannedTest(truth, ceiling, delta, DEFAULT_POWER)
        sizes = _sizes(test) if test.rough_rows() * ceiling < 10**5 else None
        rows = test.rough_rows() if sizes is None else sizes[1]
    if population is not None:
        rows = math.ceil(Fraction(rows * population, rows + population - 1))
    return math.ceil(of * (Fraction(rows) / counted))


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
    if enough > MOST_PLANNED_ROWS:
        raise InputError("that margin takes too many rows to plan exactly; widen it, or use the bound hoeffding")

    def is_enough(rows: int) -> bool:
        def log_tail(errors: int) -> float:
            return binomial_log_tail(errors, rows, min(1.0, errors / rows + float(margin)))

        # With every row wrong the interval ends at the observed rate, so that count is left out.
        worst = least(lambda k: log_tail(k + 1) <= log_tail(k), -1, rows - 1)
        return log_tail(worst) <= log_share_down(delta / 2)

    return least(is_enough, 0, enough)
