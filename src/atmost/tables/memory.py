"""Columns that the caller holds in memory."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from atmost.tables.arrays import array_cells, common_length, named_columns
from atmost.tables.cells import Cells
from atmost.tables.options import ReadOptions
from atmost.tables.pairing import note_unpaired
from atmost.tables.reader import Reader

BATCH_ROWS = 2**20
MANY_ROWS = 100_000


class MemoryReader(Reader):
    """Series are matched by position, never by index."""

    name = "the data"

    def __init__(self, columns: Mapping[Any, Any], options: ReadOptions) -> None:
        self._cells = {name: array_cells(name, values) for name, values in named_columns(columns).items()}
        self.names, self.options = list(self._cells), options
        self._n_rows = common_length(list(self._cells.values()))
        self.large = self._n_rows > MANY_ROWS
        self.given = columns
        note_unpaired(columns)

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        for start in range(0, self._n_rows, BATCH_ROWS):
            yield [self._cells[name].take(slice(start, start + BATCH_ROWS)) for name in columns]

    def cells(self, columns: Sequence[str]) -> Iterator[Cells]:
        return (self._cells[name] for name in columns)
