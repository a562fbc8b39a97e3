"""The range of a bounded value, as certify, select and watch all take it."""

from collections.abc import Iterable
from typing import Any

from atmost._options import option
from atmost._support.numbers import exact
from atmost._support.text import printable
from atmost.certificate import Requirement
from atmost.certificate.methods.values import LARGEST_VALUE
from atmost.errors import InputError

Range = tuple[float, float]


def read_range(ends: Any) -> Range:
    pair = list(ends) if isinstance(ends, Iterable) and not isinstance(ends, str) else [ends]
    if len(pair) != 2:
        raise InputError(f"the range is a pair such as (0, 1), not {ends!r}")
    low, high = (exact(end, "each end of the range") for end in pair)
    if max(abs(low), abs(high)) > LARGEST_VALUE:
        raise InputError(f"each end of {option('value_range')} must be within {LARGEST_VALUE:g} of zero")
    check_range(float(low), float(high))
    return float(low), float(high)


def check_range(low: float, high: float) -> None:
    if not (max(abs(low), abs(high)) <= LARGEST_VALUE and high - low >= 1 / LARGEST_VALUE):
        raise InputError(
            f"{option('value_range')} takes the least possible value and then a greater one, not {low:g} and {high:g}"
        )


def check_limit(requirement: Requirement, low: float, high: float) -> None:
    """Refuse a limit on a mean that the range alone would settle."""
    least, most, limit = exact(low), exact(high), requirement.limit
    if requirement.text.endswith("%") and max(-low, high) > 1:
        raise InputError(
            f"{printable(requirement.text)} would mean {float(limit):g} on a scale from {low:g} to {high:g}; write the"
            " limit in the values' own units, without %"
        )
    vacuous = most if requirement.side == "upper" else least
    if not least <= limit <= most or limit == vacuous:
        raise InputError(
            f"{printable(requirement.text)} says nothing about the model, since every value lies from {low:g} to"
            f" {high:g}; give a limit inside that range"
        )
