"""Bisection that returns only a point that passed its test."""

import struct
from collections.abc import Callable


def least(passes: Callable[[int], bool], failing: int, passing: int) -> int:
    """The least integer in (failing, passing] that passes a monotone test. Neither end is tested."""
    while passing - failing > 1:
        middle = (failing + passing) // 2
        failing, passing = (failing, middle) if passes(middle) else (middle, passing)
    return passing


def least_above(passes: Callable[[int], bool], failing: int, most: int) -> int | None:
    """As `least`, doubling to find a pass first. None if `most` fails too."""
    while failing < most:
        candidate = min(most, 2 * failing + 1)
        if passes(candidate):
            return least(passes, failing, candidate)
        failing = candidate
    return None


def last_safe(is_safe: Callable[[float], bool], unsafe: float, safe: float) -> float:
    """The safe double nearest to `unsafe`, for a monotone test between two ends that are not negative."""
    sign = 1 if safe > unsafe else -1

    def number(place: int) -> float:
        return float(struct.unpack("d", struct.pack("q", sign * place))[0])

    # Doubles that are not negative are ordered as their bit patterns.
    failing, passing = (sign * struct.unpack("q", struct.pack("d", abs(end)))[0] for end in (unsafe, safe))
    return number(least(lambda place: is_safe(number(place)), failing, passing))
