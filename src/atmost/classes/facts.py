"""What follows from the facts that a class states about itself. No search runs here.

A class that a user wrote may state any of the facts, or none. All of them are for two labels.
"""

import math
from numbers import Real

from atmost._support.numbers import whole
from atmost.bounds import log_sauer_sum
from atmost.bounds.rounding import LN2
from atmost.bounds.search import least_above
from atmost.classes.counting import WIDE_ROUND_UP
from atmost.errors import InputError

_MOST_POINTS = 2**40


def log_growth_bound(hypothesis_class: object, n: int, n_features: int = 1) -> float:
    """The best upper bound on ln τ(n), the logarithm of the most labelings of any `n` points, rounded up.

    It is the least of n ln 2, the stated log size, the stated log growth, and Sauer's sum at the stated upper bound on
    the VC dimension. These are all sure bounds on one number, so taking the least costs no confidence.
    """
    n, n_features = whole(n, "n"), whole(n_features, "n_features", least=1)
    if n == 0:
        return 0.0
    bounds = [
        n * LN2,
        stated_log_size(hypothesis_class, n_features),
        _stated_logarithm(hypothesis_class, "log_growth", n, n_features),
    ]
    if (dimension := _stated_vc_bounds(hypothesis_class, n_features)[1]) is not None and dimension < n:
        bounds.append(float(log_sauer_sum(n, dimension)))
    return min(bound for bound in bounds if bound is not None) * WIDE_ROUND_UP


def vc_bounds(hypothesis_class: object, n_features: int = 1) -> tuple[int, int | None]:
    """The stated lower bound on the VC dimension, and the best upper bound that follows from any stated fact.

    A class that shatters d points has at least 2^d members and 2^m labelings of m points for every m <= d. So
    d <= log2 of its size, and d < m for any m at which its growth is below 2^m.
    """
    n_features = whole(n_features, "n_features", least=1)
    lower, stated = _stated_vc_bounds(hypothesis_class, n_features)
    uppers = [stated, _below_first_shortfall(hypothesis_class, n_features)]
    if (log_size := stated_log_size(hypothesis_class, n_features)) is not None:
        uppers.append(math.floor(log_size / LN2 * WIDE_ROUND_UP))
    upper = min((bound for bound in uppers if bound is not None), default=None)
    if upper is not None and lower > upper:
        raise InputError(
            f"the facts that {type(hypothesis_class).__name__} states contradict each other:"
            f" they put its VC dimension at {lower:,} or more, and at {upper:,} or less"
        )
    return lower, upper


def stated_log_size(hypothesis_class: object, n_features: int) -> float | None:
    """The class's own upper bound on ln of its size, checked; None if it states no finite one."""
    return _stated_logarithm(hypothesis_class, "log_size", n_features)


def _stated_logarithm(hypothesis_class: object, fact: str, *arguments: int) -> float | None:
    value = getattr(hypothesis_class, fact)(*arguments) if hasattr(hypothesis_class, fact) else None
    if value is None:
        return None
    if not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(
            f"{type(hypothesis_class).__name__}.{fact} must return a logarithm of at least 0, or None, not {value!r}"
        )
    return float(value) if math.isfinite(value) else None


def _stated_vc_bounds(hypothesis_class: object, n_features: int) -> tuple[int, int | None]:
    if not hasattr(hypothesis_class, "vc_bounds"):
        return 0, None
    stated, name = hypothesis_class.vc_bounds(n_features), f"{type(hypothesis_class).__name__}.vc_bounds"
    if not isinstance(stated, tuple | list) or len(stated) != 2:
        raise InputError(f"{name} must return a pair (lower, upper), not {stated!r}")
    lower, upper = stated
    unbounded = upper is None or upper == math.inf
    return whole(lower, f"the lower end of {name}"), None if unbounded else whole(upper, f"the upper end of {name}")


def _below_first_shortfall(hypothesis_class: object, n_features: int) -> int | None:
    """m - 1 for a small m at which the stated growth is below 2^m. Any such m will do, so bisection is safe."""

    def falls_short(m: int) -> bool:
        log_growth = _stated_logarithm(hypothesis_class, "log_growth", m, n_features)
        return log_growth is not None and log_growth * WIDE_ROUND_UP < m * LN2

    short = least_above(falls_short, 0, _MOST_POINTS)
    return None if short is None else short - 1
