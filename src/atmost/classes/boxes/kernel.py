"""Branch-and-bound for the box with the greatest gain.

A box is `ranks <= sides`. A node confines each side to a range from `low` to `high`, so each point is surely inside,
surely outside or open. An open point lies beyond `low` on one side, or on several: in a corner.

The bound charges each open point to one side, which makes the sides independent. A point beyond one side counts exactly
when that side passes it. A positive corner counts as soon as one chosen side passes it, and a negative corner never
does. Both overstate the gain, and without corners the bound is exact.
"""

import numpy as np
from numpy.typing import NDArray

from atmost.classes.compiled import StopFlag, kernel, stop_requested

Integers = NDArray[np.int64]


@kernel(no_cpython_wrapper=True)
def _charge(
    ranks: Integers,
    gains: Integers,
    points: Integers,
    count: int,
    low: Integers,
    high: Integers,
    charged: Integers,
    corners: Integers,
) -> tuple[int, int]:
    """Move the open points among the first `count` to the front, and tally them by side and rank.

    Returns how many are open, and the gain of those that are now surely inside.
    """
    for side in range(len(low)):
        for rank in range(low[side], high[side] + 1):
            charged[side, rank] = corners[side, rank] = 0
    still_open = inside = 0
    for at in range(count):
        point = points[at]
        beyond = outside = 0
        for side in range(len(low)):
            beyond += ranks[point, side] > low[side]
            outside += ranks[point, side] > high[side]
        if outside:
            continue
        if not beyond:
            inside += gains[point]
            continue
        points[at], points[still_open] = points[still_open], point
        still_open += 1
        deepest, depth, span = 0, 0, 1
        for side in range(len(low)):
            excess = ranks[point, side] - low[side]
            if excess > 0:
                corners[side, ranks[point, side]] += beyond > 1
                if excess * span > depth * (high[side] - low[side]):
                    deepest, depth, span = side, excess, high[side] - low[side]
        if beyond == 1 or gains[point] > 0:
            charged[deepest, ranks[point, deepest]] += gains[point]
    return still_open, inside


@kernel(no_cpython_wrapper=True)
def _peaks(charged: Integers, low: Integers, high: Integers, peaks: Integers) -> int:
    """Turn the charges into running totals and find each side's peak. Returns the sum of the peaks."""
    total = 0
    for side in range(len(low)):
        peaks[side] = low[side]
        for rank in range(low[side] + 1, high[side] + 1):
            charged[side, rank] += charged[side, rank - 1]
            if charged[side, rank] > charged[side, peaks[side]]:
                peaks[side] = rank
        total += charged[side, peaks[side]]
    return total


@kernel(no_cpython_wrapper=True)
def _gain(ranks: Integers, gains: Integers, points: Integers, count: int, sides: Integers) -> int:
    total = 0
    for at in range(count):
        outside = 0
        for side in range(len(sides)):
            outside += ranks[points[at], side] > sides[side]
        total += gains[points[at]] * (outside == 0)
    return total


@kernel(no_cpython_wrapper=True)
def _narrow(charged: Integers, low: Integers, high: Integers, peaks: Integers, lead: int) -> None:
    """Drop the ends of each range that lose all of the bound's `lead` over the gain to beat."""
    for side in range(len(low)):
        hopeless = charged[side, peaks[side]] - lead
        while charged[side, low[side]] <= hopeless:
            low[side] += 1
        while charged[side, high[side]] <= hopeless:
            high[side] -= 1


@kernel(no_cpython_wrapper=True)
def _split(corners: Integers, low: Integers, high: Integers) -> tuple[int, int]:
    """The side with the most corners and a rank below `high` that halves them, or side -1 if there are none."""
    chosen, most = -1, 0
    for side in range(len(low)):
        total = 0
        for rank in range(low[side] + 1, high[side] + 1):
            total += corners[side, rank]
        if total > most:
            chosen, most = side, total
    if chosen < 0:
        return -1, 0
    rank, passed = low[chosen], 0
    while 2 * (passed + corners[chosen, rank + 1]) <= most:
        rank += 1
        passed += corners[chosen, rank]
    return chosen, rank


@kernel("boolean(int64[:, ::1], int64[::1], int64[::1], int64, int64[::1])")
def improve(ranks: Integers, gains: Integers, best_sides: Integers, slack: int, stop: StopFlag) -> bool:
    """Improve `best_sides` in place. True means that no box gains over `slack` more; False, that it was stopped."""
    count, width = ranks.shape
    # Each split halves the corners on its side, and there are fewer than 2^40.
    capacity = 42 * width
    lows, highs = np.empty((capacity, width), np.int64), np.empty((capacity, width), np.int64)
    for side in range(width):
        lows[0, side] = highs[0, side] = 0
    states, points = np.empty((capacity, 2), np.int64), np.empty(count, np.int64)
    top_rank = 0
    for point in range(count):
        points[point] = point
        for side in range(width):
            highs[0, side] = max(highs[0, side], ranks[point, side])
            top_rank = max(top_rank, ranks[point, side])
    charged, corners = np.zeros((width, top_rank + 1), np.int64), np.zeros((width, top_rank + 1), np.int64)
    peaks = np.zeros(width, np.int64)
    best = _gain(ranks, gains, points, count, best_sides)
    states[0, 0], states[0, 1], top = count, 0, 0
    while top >= 0:
        if stop_requested(stop):
            return False
        low, high = lows[top], highs[top]
        count, inside = _charge(ranks, gains, points, states[top, 0], low, high, charged, corners)
        inside += states[top, 1]
        bound = inside + _peaks(charged, low, high, peaks)
        if bound > best + slack:
            gain = inside + _gain(ranks, gains, points, count, peaks)
            if gain > best:
                best = gain
                for side in range(width):
                    best_sides[side] = peaks[side]
        if bound <= best + slack:
            top -= 1
            continue
        states[top, 0], states[top, 1] = count, inside
        _narrow(charged, low, high, peaks, bound - best - slack)
        chosen, rank = _split(corners, low, high)
        if chosen < 0:
            continue
        for side in range(width):
            lows[top + 1, side], highs[top + 1, side] = low[side], high[side]
        states[top + 1, 0], states[top + 1, 1] = count, inside
        # The half that holds the peak goes first.
        lower_half, upper_half = (top + 1, top) if peaks[chosen] <= rank else (top, top + 1)
        highs[lower_half, chosen], lows[upper_half, chosen] = rank, rank + 1
        top += 1
    return True
