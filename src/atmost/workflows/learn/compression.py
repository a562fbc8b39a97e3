"""Rules whose edges are sample values, written as a short message and pointers to a few rows.

The bound holds only if the rule that is shipped can be rebuilt from those rows and the message alone, with no other
row, not even an unlabelled one. So `check_rebuilds` does that before any such certificate is issued.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from atmost.bounds import log_choice_cost
from atmost.classes.base import Hypothesis
from atmost.classes.boxes import Box, Boxes
from atmost.classes.intervals import Intervals, IntervalUnion
from atmost.classes.thresholds import Threshold, Thresholds, halfway_out
from atmost.tables import Column, Label, Table

COMPRESSIBLE = (Thresholds, Intervals, Boxes)
_NUMERIC_KINDS = 3


@dataclass(frozen=True)
class Message:
    """All that the decoder gets besides the rows, whose number it is told too. Labels are paid for separately."""

    column: int | None = None
    direction: Any = None


def log_messages(hypothesis_class: Any, n_features: int, slots: int) -> float:
    """ln(1 / weight) of a message with so many slots. Over all messages the weights sum to at most 1."""
    if isinstance(hypothesis_class, Thresholds):
        # A midpoint is rounded by its column's type, which was read from all the rows.
        kinds = _NUMERIC_KINDS if hypothesis_class.midpoint else 1
        return math.log(n_features * len(hypothesis_class._directions) * kinds + 1)
    if isinstance(hypothesis_class, Intervals):
        if hypothesis_class.count is None:
            return math.log(n_features) + log_choice_cost(slots // 2)
        return math.log(n_features * hypothesis_class.count + 1)
    return math.log(2)


def slots_used(hypothesis_class: Any, hypothesis: Any) -> int:
    if isinstance(hypothesis, Threshold):
        return 0 if hypothesis.cut is None else most_slots(hypothesis_class, 1, 1)
    return 2 * len(hypothesis.intervals if isinstance(hypothesis, IntervalUnion) else hypothesis.ranges)


def most_slots(hypothesis_class: Any, rows: int, n_features: int) -> int:
    if isinstance(hypothesis_class, Thresholds):
        return 2 if hypothesis_class.midpoint else 1
    if isinstance(hypothesis_class, Intervals):
        return 2 * (hypothesis_class.count or rows)
    return 2 * n_features


def compress(hypothesis_class: Any, hypothesis: Any, table: Table) -> tuple[list[int], Message]:
    """The row that each slot points at, and the message. The encoder may look at everything."""
    if isinstance(hypothesis, Box):
        sides = zip(table.columns, hypothesis.ranges, strict=False)
        return [row for column, ends in sides for row in _rows_holding(column, ends)], Message()
    if hypothesis.column is None:
        return [], Message()
    position = [column.name for column in table.columns].index(hypothesis.column)
    column = table.columns[position]
    if isinstance(hypothesis, IntervalUnion):
        return _rows_holding(column, [end for ends in hypothesis.intervals for end in ends]), Message(position)
    inside = hypothesis._decide(table).astype(bool)
    inner, outer = (np.min, np.max) if hypothesis.direction == "above" else (np.max, np.min)
    ends = [inner(column.values[inside])]
    if hypothesis_class.midpoint:
        ends.append(ends[0] if inside.all() else outer(column.values[~inside]))
    return _rows_holding(column, ends), Message(position, hypothesis.direction)


def rebuild(hypothesis_class: Any, kept: Table, message: Message, labels: tuple[Label, ...]) -> Hypothesis:
    """The decoder. Row i of `kept` is the one that slot i points at."""
    common: dict[str, Any] = {"columns": kept.types, "labels": labels}
    if isinstance(hypothesis_class, Boxes):
        ranges = [tuple(column.values[2 * at : 2 * at + 2].tolist()) for at, column in enumerate(kept.columns)]
        return Box(**common, ranges=tuple(ranges) if len(kept) else ())
    if message.column is None:
        return Threshold(**common, column=None, direction=None, cut=None)
    column = kept.columns[message.column]
    ends = column.values.tolist()
    if isinstance(hypothesis_class, Intervals):
        return IntervalUnion(**common, column=column.name, intervals=tuple(zip(ends[::2], ends[1::2], strict=True)))
    cut = halfway_out(column, message.direction, ends[0]) if hypothesis_class.midpoint else ends[0]
    return Threshold(**common, column=column.name, direction=message.direction, cut=cut)


def check_rebuilds(hypothesis_class: Any, hypothesis: Hypothesis, table: Table) -> None:
    rows, message = compress(hypothesis_class, hypothesis, table)
    rebuilt = rebuild(hypothesis_class, table.take(np.array(rows, np.intp)), message, hypothesis.labels)
    if rebuilt != hypothesis or len(rows) != slots_used(hypothesis_class, hypothesis):
        raise AssertionError(f"{hypothesis!r} cannot be rebuilt from the rows that it points at")


def _rows_holding(column: Column, values: Any) -> list[int]:
    order = np.argsort(column.values, kind="stable")
    places = np.searchsorted(column.values[order], np.array(values, column.values.dtype))
    rows: list[int] = order[places.clip(max=len(order) - 1)].tolist()
    return rows
