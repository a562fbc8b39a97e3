"""Whether what was measured contradicts a theorem, or only differs from it by chance."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from atmost import bounds
from atmost.certificate import Verdict

# The chance that one comparison calls a true theorem false.
FALSE_ALARM = Fraction(1, 10**6)


def may_be_at_most(events: int, trials: int, promised: float | Fraction) -> bool:
    """Whether so many events in independent trials fit a chance of at most `promised`."""
    return bool(bounds.binomial_lower(int(events), trials, FALSE_ALARM) <= promised)


def may_be_at_least(mean: float, trials: int, promised: float) -> bool:
    """Whether this mean of independent values in [0, 1] fits an expectation of at least `promised`."""
    return bounds.chernoff_upper(float(mean), trials, FALSE_ALARM) >= promised


def upper_quantile(values: NDArray[np.float64], delta: Fraction) -> float:
    """The least of the values that all but a share δ of them stay within."""
    return float(np.quantile(values, float(1 - delta), method="inverted_cdf"))


def verdict_of(agreements: Iterable[bool]) -> Verdict | None:
    """None if there was no theorem to compare with."""
    found = list(agreements)
    return ("pass" if all(found) else "fail") if found else None
