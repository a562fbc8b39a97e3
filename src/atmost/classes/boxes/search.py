"""The box with the fewest errors: the closure if that fits, else a local search and then branch-and-bound.

A box's gain is the positive rows in it less the negative ones, so its errors are all the positive rows less its gain.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import progress
from atmost.classes.base import Budget
from atmost.classes.cuts import CutValue
from atmost.classes.stopping import load_search, run_stoppable, stop_flag
from atmost.tables import Column

Integers = NDArray[np.int64]
Ranges = tuple[tuple[CutValue, CutValue], ...]

# Rounds that forgive these shares of the errors end far sooner than the exact one, and each proves a higher bound.
_FORGIVEN = (0.95, 0.85, 0.7, 0.5, 0.3, 0.15, 0.05)


def load_kernel() -> Any:
    """The compiled search. Separable data never needs it."""
    return load_search("boxes.kernel").improve


def closure(columns: Sequence[Column], rows: NDArray[Any]) -> tuple[Ranges, NDArray[np.bool_]]:
    """The smallest box around some rows, and which rows lie in it."""
    ranges, inside = [], np.ones(len(columns[0].values), dtype=bool)
    for column in columns:
        chosen = column.values[rows]
        if not len(chosen):
            return (), ~inside
        low, high = chosen.min(), chosen.max()
        inside &= (low <= column.values) & (column.values <= high)
        ranges.append((low.item() + 0, high.item() + 0))
    return tuple(ranges), inside


def best_box(columns: Sequence[Column], target: NDArray[np.bool_], budget: Budget) -> tuple[Ranges, int]:
    """The best box found, and a proved lower bound on the errors of every box."""
    ranges, inside = closure(columns, target)
    if (inside == target).all():
        return ranges, 0
    rows = np.flatnonzero(inside)
    positive = target[rows]
    ranks = _rank_rows([column.values[rows] for column in columns], positive)
    sides, most_gain = _best_sides(*_merge(ranks, positive), int(positive.sum()), budget)
    return closure(columns, rows[positive & (ranks <= sides).all(axis=1)])[0], int(positive.sum()) - most_gain


def _rank_rows(columns: Sequence[NDArray[Any]], positive: NDArray[np.bool_]) -> Integers:
    """Two ranks for each column, such that a box is `ranks <= sides`.

    Only positive rows' values are worth a side. They are counted from below for the upper side, and from above for the
    lower one.
    """
    ranks = np.empty((len(positive), 2 * len(columns)), np.int64)
    for at, values in enumerate(columns):
        edges = np.unique(values[positive])
        ranks[:, 2 * at] = edges.searchsorted(values, "left")
        ranks[:, 2 * at + 1] = len(edges) - edges.searchsorted(values, "right")
    return ranks


def _merge(ranks: Integers, positive: NDArray[np.bool_]) -> tuple[Integers, Integers]:
    """One point for the rows that no box can part, with their gain."""
    order = np.lexsort((ranks[:, ::2] - ranks[:, 1::2]).T)
    ranks = ranks[order]
    starts = np.flatnonzero(np.concatenate(([True], (ranks[1:] != ranks[:-1]).any(axis=1))))
    gains = np.add.reduceat(np.where(positive[order], 1, -1), starts)
    return ranks[starts[gains != 0]], gains[gains != 0]


def _best_sides(ranks: Integers, gains: Integers, positives: int, budget: Budget) -> tuple[Integers, int]:
    """The sides of the best box found, and a proved upper bound on the gain of every box."""

    def gain_of(sides: Integers) -> int:
        return int(gains[(ranks <= sides).all(axis=1)].sum())

    sides, most_gain = np.full(ranks.shape[1], -1), int(gains[gains > 0].sum())
    if not most_gain:
        return sides, 0
    # So small a search surely ends within a few hundredths of a second, so it runs in this thread, unwatched.
    quick = ranks.size <= (4000 if ranks.shape[1] <= 4 else 600)
    if not quick:
        sides = max(sides, _climb(ranks, gains, ranks.max(axis=0), budget), key=gain_of)
    for share in (0,) if quick else (*_FORGIVEN, 0):
        before = gain_of(sides)
        slack = int(share * (positives - before))
        if before + slack >= most_gain:
            continue
        progress(detail=f"the best box makes {positives - most_gain:,} to {positives - before:,} errors")
        search = partial(load_kernel(), ranks, gains, sides, slack, stop := stop_flag())
        finished = search() if quick else run_stoppable([search], stop, budget)[0]
        after = gain_of(sides)
        if finished:
            most_gain = min(most_gain, after + slack)
        if before < after < most_gain:
            sides = _climb(ranks, gains, sides, budget)
        if not finished:
            break
    return sides, most_gain


def _climb(ranks: Integers, gains: Integers, start: Integers, budget: Budget) -> Integers:
    """Move one side after another to its best place, until none moves or, after one turn each, time is up."""
    sides, by_side = start.copy(), np.ascontiguousarray(ranks.T)
    excluding = (ranks > sides).sum(axis=1)
    while True:
        moved = False
        for side, rank in enumerate(by_side):
            excluding -= rank > sides[side]
            free = excluding == 0
            totals = np.bincount(rank[free], gains[free], sides[side] + 1).cumsum()
            if totals.max() > totals[sides[side]]:
                sides[side], moved = totals.argmax(), True
            excluding += rank > sides[side]
        if not moved or not budget.seconds_left:
            return sides
