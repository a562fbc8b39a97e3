"""Branch-and-bound for the box with the greatest gain.

A box is `ranks <= sides`. A node confines each side to a range from `low` to `high`, so each point is surely inside,
surely outside or open. An open point lies beyond `low` on one side, or on several: in a corner.

The bound charges each open point to one side, which makes the sides independent. A point beyond one side counts exactly
when that side passes it. A positive corner counts as soon as one chosen side passes it, and a negative corner never
does. Both overstate the gain, and without corners the bound is exact.
"""

import numpy as np

from atmost._kernels.intrinsics import is_set
from atmost._kernels.linking import entry_point, routine
from atmost._kernels.structs import Struct
from atmost._kernels.views import Longs, Longs2


class _BoxSearch(Struct):
    stop: Longs
    ranks: Longs2  # By (point, side).
    gains: Longs
    best_sides: Longs
    points: Longs  # The open ones come first.

    # A stack of nodes: their ranges, how many of their points are open, and the gain of those surely inside.
    lows: Longs2
    highs: Longs2
    states: Longs2

    # For the top node, by (side, rank).
    charged: Longs2
    corners: Longs2
    peaks: Longs


def improve(ranks: Longs2, gains: Longs, best_sides: Longs, slack: int, stop: Longs) -> bool:
    """Improve `best_sides` in place. True means that no box gains over `slack` more; False, that it was stopped."""
    count, width = ranks.shape
    # Each split halves the corners on its side, and there are fewer than 2^40.
    capacity, by_rank = 42 * width, (width, int(ranks.max()) + 1)
    search = _BoxSearch(
        stop=stop,
        ranks=ranks,
        gains=gains,
        best_sides=best_sides,
        points=np.arange(count, dtype=np.int64),
        lows=(capacity, width),
        highs=(capacity, width),
        states=(capacity, 2),
        charged=by_rank,
        corners=by_rank,
        peaks=(width,),
    )
    return _branch_and_bound(search, slack)


@routine
def _charge(search: _BoxSearch, count: int, low: Longs, high: Longs) -> tuple[int, int]:
    """Move the open points among the first `count` to the front, and tally them by side and rank.

    Returns how many are open, and the gain of those that are now surely inside.
    """
    ranks, gains, points, charged, corners = search.ranks, search.gains, search.points, search.charged, search.corners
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


@routine
def _find_peaks(charged: Longs2, low: Longs, high: Longs, peaks: Longs) -> int:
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


@routine
def _sum_gains(search: _BoxSearch, count: int, sides: Longs) -> int:
    total = 0
    for point in search.points[:count]:
        outside = 0
        for side in range(len(sides)):
            outside += search.ranks[point, side] > sides[side]
        total += search.gains[point] * (outside == 0)
    return total


@routine
def _narrow(charged: Longs2, low: Longs, high: Longs, peaks: Longs, lead: int) -> None:
    """Drop the ends of each range that lose all of the bound's `lead` over the gain to beat."""
    for side in range(len(low)):
        hopeless = charged[side, peaks[side]] - lead
        while charged[side, low[side]] <= hopeless:
            low[side] += 1
        while charged[side, high[side]] <= hopeless:
            high[side] -= 1


@routine
def _split(corners: Longs2, low: Longs, high: Longs) -> tuple[int, int]:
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


@entry_point
def _branch_and_bound(search: _BoxSearch, slack: int) -> bool:
    lows, highs, states, charged, peaks = search.lows, search.highs, search.states, search.charged, search.peaks
    count, width = len(search.points), len(peaks)
    for side in range(width):
        lows[0, side] = highs[0, side] = 0
        for point in range(count):
            highs[0, side] = max(highs[0, side], search.ranks[point, side])
    best = _sum_gains(search, count, search.best_sides)
    states[0, 0], states[0, 1], top = count, 0, 0
    while top >= 0:
        if is_set(search.stop):
            return False
        low, high = lows[top], highs[top]
        count, inside = _charge(search, states[top, 0], low, high)
        inside += states[top, 1]
        bound = inside + _find_peaks(charged, low, high, peaks)
        if bound > best + slack:
            gain = inside + _sum_gains(search, count, peaks)
            if gain > best:
                best = gain
                for side in range(width):
                    search.best_sides[side] = peaks[side]
        if bound <= best + slack:
            top -= 1
            continue
        states[top, 0], states[top, 1] = count, inside
        _narrow(charged, low, high, peaks, bound - best - slack)
        chosen, rank = _split(search.corners, low, high)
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
