"""Models compared on the same rows. Only the rows on which exactly one of two models is wrong tell them apart."""

import math
from fractions import Fraction

from atmost._support.numbers import Number, float_up
from atmost.bounds import arguments as given
from atmost.bounds.binomial import binomial_log_tail, binomial_lower, binomial_upper
from atmost.bounds.rounding import LN2, chance_up, down
from atmost.errors import InputError

_EXACT_UP_TO = 53  # a double holds every tail of so few fair coins


def paired_tail(only_first: int, only_second: int) -> float:
    """The exact one-sided p-value against "the first model's true error is at least the second's". Rounded up.

    Under that hypothesis each disagreement goes against the first model with a chance of at least 1/2, so the p-value
    is P(Binomial(only_first + only_second, 1/2) <= only_first). It is 1 if they never disagree. Assumes that both
    models were fixed before the rows were seen, and that the rows are independent draws.

    Args:
        only_first: The rows that only the first model gets wrong.
        only_second: The rows that only the second gets wrong.

    Examples:
        >>> paired_tail(0, 6)
        0.015625
    """
    first, second = given.count(only_first, "only_first"), given.count(only_second, "only_second")
    if (total := first + second) <= _EXACT_UP_TO:
        return float_up(Fraction(sum(math.comb(total, k) for k in range(first + 1)), 2**total))
    return chance_up(binomial_log_tail(first, total, 0.5))


def paired_difference_upper(
    only_first: int, only_second: int, rows: int, delta: Number | None = None, *, log_delta: float | None = None
) -> float:
    """A ceiling on the first model's true error minus the second's. Rounded up.

    The difference is the chance that only the first is wrong minus the chance that only the second is. Each gets an
    exact binomial bound at δ/2, so models that never disagreed on the sample are not declared equal. For a floor,
    swap the two counts and negate the result. It makes the assumptions of `paired_tail`.
    """
    first, second = given.count(only_first, "only_first"), given.count(only_second, "only_second")
    if first + second > (n := given.count(rows, "rows")):
        raise InputError(f"the models cannot disagree on {first + second:,} of {n:,} rows")
    half = down(given.log_delta_down(delta, log_delta) - LN2)
    gap = binomial_upper(first, n, log_delta=half) - binomial_lower(second, n, log_delta=half)
    return min(1.0, math.nextafter(gap, math.inf))
