"""Cuts on numbers and times: choosing a short one, comparing with it exactly, and printing it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.errors import InputError
from atmost.tables.table import Kind

CutValue = int | float

_SECOND = 10**9
_TIME_STEPS = (86_400 * _SECOND, 3_600 * _SECOND, 60 * _SECOND, *(10**power for power in range(9, -1, -1)))
_INTEGER_STEPS = tuple(10**power for power in range(19, -1, -1))


def cut_between(low: Any, high: Any, kind: Kind) -> CutValue:
    """A short cut c with low <= c < high, so that `x <= c` parts two neighbouring values of a column.

    It is the shortest decimal in the middle half of the gap, and `low` where the gap has no room. It is a float for
    a real column and an int otherwise. For times, midnight is shorter than a full hour, and so on.
    """
    if kind == "real":
        low, high = float(low), float(high)
        # Whole numbers get one cut however they are stored: pandas makes floats of them if one is missing.
        if low.is_integer() and high.is_integer() and -(2**53) <= low < high - 1 < 2**53:
            return float(_whole_between(int(low), int(high), _INTEGER_STEPS))
        return _real_between(low, high)
    return _whole_between(int(low), int(high), _TIME_STEPS if kind == "time" else _INTEGER_STEPS)


def _real_between(low: float, high: float) -> float:
    # Dividing first keeps the widest gaps from overflowing.
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    candidates = []
    if reach > 0:
        # The middle half holds at most one multiple of the first power of ten, and at least one of the second.
        power = math.floor(math.log10(2 * reach))
        candidates = [float(f"{round(middle / 10.0**p)}e{p}") for p in (power + 1, power) if abs(p) <= 308]
    for cut in (*candidates, middle):
        if low < cut < high and middle - reach <= cut <= middle + reach:
            return cut + 0.0
    return low + 0.0


def _whole_between(low: int, high: int, steps: tuple[int, ...]) -> int:
    for step in steps:
        cut = (low + high + step - 1) // (2 * step) * step
        if 3 * low + high <= 4 * cut <= low + 3 * high:
            return cut
    return low


def at_most(values: NDArray[Any], cut: CutValue) -> NDArray[np.bool_]:
    """`values <= cut`, exactly. NumPy alone would round integers beyond 2^53 when the two types differ."""
    if values.dtype.kind != "f":
        return values <= math.floor(cut)
    nearest = float(cut)
    return values <= nearest if nearest <= cut else values < nearest


def at_least(values: NDArray[Any], cut: CutValue) -> NDArray[np.bool_]:
    """`values >= cut`, exactly."""
    if values.dtype.kind != "f":
        return values >= math.ceil(cut)
    nearest = float(cut)
    return values >= nearest if nearest >= cut else values > nearest


def check_cut(cut: object, kind: Kind) -> None:
    """Refuse a saved cut that no column of this kind could have given."""
    is_whole = type(cut) is int and -(2**63) <= cut < 2**63
    is_real = type(cut) is float and math.isfinite(cut)
    if kind == "category" or not (is_whole or (is_real and kind != "time")):
        raise InputError(f"{cut!r} is not a cut on a column of type {kind}")


def cut_text(cut: CutValue, kind: Kind) -> str:
    """A cut with every digit that it has: 2.5, 40, 2024-03-01 or 2024-03-01 12:30:00."""
    if kind != "time":
        return repr(cut).removesuffix(".0")
    seconds, nanoseconds = divmod(int(cut), _SECOND)
    text = str(np.datetime64(seconds, "s")).replace("T", " ")
    return f"{text}.{nanoseconds:09}".rstrip("0") if nanoseconds else text.removesuffix(" 00:00:00")


def range_text(name: str, low: CutValue, high: CutValue, kind: Kind) -> str:
    """A closed range of the column `name` as a condition."""
    if low == high:
        return f"{name} == {cut_text(low, kind)}"
    return f"{cut_text(low, kind)} <= {name} <= {cut_text(high, kind)}"
