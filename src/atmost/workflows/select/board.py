"""Every model's result on every row, and the counts that are taken from them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.bounds import binomial_log_tail
from atmost.certificate.methods.counts import Mistakes
from atmost.certificate.methods.paired import Disagreements
from atmost.certificate.methods.values import values_of
from atmost.workflows.ranges import Range
from atmost.workflows.select.contest import Gap, Pair, Score


@dataclass(frozen=True, eq=False)
class Board:
    """
    Attributes:
        cells: One line for each model: true where it is wrong or, with a `value_range`, its values.
        assumptions: Sentences for the certificate, on how the cells were made.
        known_losses: Whether the data itself says that lower values are better.
        sole_classes: For each model that predicts only one class, though the labels have several, that class.
    """

    names: Sequence[str]
    cells: NDArray[Any]
    value_range: Range | None = None
    assumptions: Sequence[str] = ()
    known_losses: bool = False
    sole_classes: Mapping[str, str] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return int(self.cells.shape[1])

    @property
    def data_sha256(self) -> str:
        """A hash that the order of neither the rows nor the models changes."""
        lines = self.cells[sorted(range(len(self.names)), key=self.names.__getitem__)]
        rows = np.packbits(lines, axis=0).T if self.value_range is None else (lines.T + 0.0).astype("<f8")
        whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
        return hashlib.sha256(np.sort(whole_rows, axis=0).tobytes()).hexdigest()

    def scores(self) -> dict[str, Score]:
        return {name: self._score(line) for name, line in zip(self.names, self.cells, strict=True)}

    def _score(self, line: NDArray[Any]) -> Score:
        if self.value_range is None:
            return Mistakes(self.rows, int(np.count_nonzero(line)))
        return values_of(line, *self.value_range)

    def gaps(self) -> dict[Pair, Gap]:
        """The counts for any pair, taken when it is first asked for."""
        return _Counted(self._gap)

    def _gap(self, pair: Pair) -> Gap:
        first, second = (self.cells[self.names.index(name)] for name in pair)
        if self.value_range is None:
            return Disagreements(
                self.rows, int(np.count_nonzero(first > second)), int(np.count_nonzero(second > first))
            )
        low, high = self.value_range
        return values_of(first - second, low - high, high - low)

    def rivals(self, ranking: Sequence[str]) -> dict[str, str]:
        """For each model but the best, the one to test it against."""
        if self.value_range is not None:
            return dict.fromkeys(ranking[1:], ranking[0])
        order = [self.names.index(name) for name in ranking]
        only_first = self._wrong_alone()[np.ix_(order, order)]
        # Only a model with fewer errors can beat another, and those stand earlier in the ranking.
        earlier = np.triu_indices(len(order), 1)
        log_p = np.full(only_first.shape, np.inf)
        log_p[earlier] = binomial_log_tail(only_first[earlier], (only_first + only_first.T)[earlier], 0.5)
        return {name: ranking[rival] for name, rival in zip(ranking[1:], log_p.argmin(axis=0)[1:], strict=True)}

    def _wrong_alone(self) -> NDArray[np.int64]:
        """At [j, i], the rows that model j gets wrong and model i gets right."""
        packed = np.packbits(self.cells, axis=1)
        words = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)
        return np.array([np.bitwise_count(wrong & ~words).sum(axis=1, dtype=np.int64) for wrong in words])


class _Counted(dict[Pair, Gap]):
    def __init__(self, count: Callable[[Pair], Gap]) -> None:
        self._count = count

    def __missing__(self, pair: Pair) -> Gap:
        return self.setdefault(pair, self._count(pair))
