"""Rules whose edges are sample values, written as a short message and pointers to a few rows.

The bound holds only if the rule that is shipped can be rebuilt from those rows and the message alone, with no other
row, not even an unlabelled one. So `check_rebuilds` does that before any such certificate is issued.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from atmost.classes.base import Hypothesis
from atmost.tables import Column, Label, Table


@dataclass(frozen=True)
class Message:
    """All that the decoder gets besides the rows, whose number it is told too. Labels are paid for separately."""

    column: int | None = None
    direction: Any = None


class Compression(ABC):
    """How one hypothesis class writes its members. A slot is a pointer to a row."""

    @abstractmethod
    def log_messages(self, n_features: int, slots: int) -> float:
        """ln(1 / weight) of a message with so many slots. Over all messages the weights sum to at most 1."""

    @abstractmethod
    def most_slots(self, rows: int, n_features: int) -> int: ...

    @abstractmethod
    def slots_used(self, hypothesis: Any) -> int: ...

    @abstractmethod
    def compress(self, hypothesis: Any, table: Table) -> tuple[list[int], Message]:
        """The row that each slot points at, and the message. The encoder may look at everything."""

    @abstractmethod
    def rebuild(self, kept: Table, message: Message, labels: tuple[Label, ...]) -> Hypothesis:
        """The decoder. Row i of `kept` is the one that slot i points at."""

    def check_rebuilds(self, hypothesis: Any, table: Table) -> None:
        rows, message = self.compress(hypothesis, table)
        rebuilt = self.rebuild(table.take(np.array(rows, np.intp)), message, hypothesis.labels)
        if rebuilt != hypothesis or len(rows) != self.slots_used(hypothesis):
            raise AssertionError(f"{hypothesis!r} cannot be rebuilt from the rows that it points at")


def rows_holding(column: Column, values: Any) -> list[int]:
    order = np.argsort(column.values, kind="stable")
    places = np.searchsorted(column.values[order], np.array(values, column.values.dtype))
    rows: list[int] = order[places.clip(max=len(order) - 1)].tolist()
    return rows
