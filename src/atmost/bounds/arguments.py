"""Checking what the theorems are given. They call these as `given.count(rows, "rows")`."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.numbers import DEFAULT_DELTA, Number, exact, proportion, whole
from atmost.bounds.rounding import SLACK, log_share_down
from atmost.errors import InputError

Floats = NDArray[np.float64]

MOST_ROWS = 2**53 - 1  # beyond this a double no longer holds every count


def is_array(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (hasattr(value, "__array__") and np.asarray(value).ndim > 0)


def _single(value: object) -> object:
    return value[()] if isinstance(value, np.ndarray) else value


def real(value: object, name: str, *, least: float = -math.inf, above: float = -math.inf) -> float:
    """Read a finite number."""
    try:
        number = float(value if isinstance(value, float) else exact(_single(value), name))
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if number < least or number <= above:
        limit = f"at least {least:g}" if number < least else f"above {above:g}"
        raise InputError(f"{name} must be {limit}, not {value}")
    return number


def share(value: object, name: str, *, closed: bool = False) -> float:
    """Read a number inside (0, 1), or with `closed` inside [0, 1]."""
    given = proportion(_single(value), name, allow_zero=closed, allow_one=closed)
    number = float(given)
    if number in (0, 1) and number != given:
        raise InputError(f"{name} is too close to {number:g} to tell the two apart in floating point")
    return number


def count(value: object, name: str, *, least: int = 0) -> int:
    """Read a whole number that a double holds exactly."""
    number = whole(_single(value), name, least=least)
    if number > MOST_ROWS:
        raise InputError(f"{name} must be at most {MOST_ROWS:,}, the largest count that floating point holds exactly")
    return number


def floats(values: object, name: str) -> Floats:
    """Read an array of numbers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "iufO" and not np.ma.is_masked(values):
            return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a number or a rectangular array of numbers")


def require(holds: Any, values: Floats, message: str) -> Floats:
    """Refuse an array by naming its first entry for which `holds` is false."""
    if not np.all(holds):
        place = np.argwhere(~holds)[0]
        raise InputError(f"{message}, not {values[tuple(place)]:.16g} at position {', '.join(map(str, place))}")
    return values


def counts(values: object, name: str) -> Any:
    """Read a count as a float, or an array of counts as an array of floats."""
    if not is_array(values):
        return float(count(values, name))
    array = floats(values, name)
    holds = (array >= 0) & (array <= MOST_ROWS) & (array == np.floor(array))
    return require(holds, array, f"{name} must be whole numbers from 0 to {MOST_ROWS:,}")


def shares(values: object, name: str) -> Any:
    """Read a number in [0, 1], or an array of them."""
    if not is_array(values):
        return share(values, name, closed=True)
    array = floats(values, name)
    return require((array >= 0) & (array <= 1), array, f"{name} must lie between 0 and 1")


def errors_among(errors: object, rows: object) -> tuple[int, int]:
    """Read one count of errors and the rows it was counted on."""
    k, n = count(errors, "errors"), count(rows, "rows")
    if k > n:
        raise InputError(f"errors cannot exceed rows, but there are {k:,} errors in {n:,} rows")
    return k, n


def flag(value: object, name: str) -> bool:
    """Read a switch. Text such as "no" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def sides(value: object) -> int:
    """Read how many tails share δ."""
    return whole(value, "sides", least=1, most=2)


def exact_delta(delta: Number | None) -> Fraction:
    """Read δ, anywhere in (0, 1). The default is 1/20."""
    return DEFAULT_DELTA if delta is None else proportion(_single(delta), "delta")


def log_delta_down(delta: Number | None, log_delta: float | None) -> float:
    """ln δ, rounded down, from whichever of the two was given."""
    if log_delta is None:
        return min(log_share_down(exact_delta(delta)), -math.ulp(0.0))
    if delta is not None:
        raise InputError("give delta or log_delta, not both")
    value = real(log_delta, "log_delta")
    if value >= 0:
        raise InputError(f"log_delta is ln δ, so it must be negative, not {log_delta}")
    return value


def log_deltas_down(delta: Any, log_delta: Any) -> Any:
    """As `log_delta_down`, where either may be an array."""
    if delta is None and is_array(log_delta):
        logs = floats(log_delta, "log_delta")
        return require((logs < 0) & np.isfinite(logs), logs, "log_delta is ln δ, so it must be negative and finite")
    if log_delta is None and is_array(delta):
        deltas = floats(delta, "delta")
        require((deltas > 0) & (deltas < 1), deltas, "delta must lie between 0 and 1")
        return np.log(np.maximum(np.nextafter(deltas, 0), math.ulp(0.0))) * (1 + SLACK)
    return log_delta_down(delta, log_delta)
