"""A stored CSV file. DuckDB parses it. The rows are read one at a time where it declines, and to name a line."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from atmost._support.notices import progress
from atmost.tables.cells import Cells
from atmost.tables.delimited import CsvDialect, lines_of
from atmost.tables.layout import Record
from atmost.tables.reader import Grid, GridTally, RecordReader, Tally, count_batches, objects
from atmost.tables.streams import FileOrigin

if TYPE_CHECKING:
    from atmost.tables.csv_engine import CsvEngine

# So many lines are read in less time than it takes to plan a query, let alone to import DuckDB.
FEW_LINES = 2000
_MOST_COLUMNS_IN_A_QUERY = 1000


class CsvReader(RecordReader):
    """`lines` is the file's length, or None if it is too large to have been counted."""

    def __init__(self, origin: FileOrigin, dialect: CsvDialect, lines: int | None) -> None:
        self._origin, self._dialect = origin, dialect
        self.name, self.options = dialect.name, dialect.options
        self.positions, self.has_header = dialect.layout.all_positions, dialect.layout.header is not None
        self.names, self.has_index = list(dialect.layout.positions), dialect.layout.has_index
        unusual = self.options.skip_footer or self.options.quotes or dialect.delimiter == " "
        self._suits_engine = not unusual and dialect.layout.data_width > 1 and (lines is None or lines > FEW_LINES)
        self.large = self._suits_engine and lines is None

    def records(self) -> Iterator[Record]:
        return self._dialect.rows(lines_of(self._origin.blocks(self.options.encoding)), arriving=False)

    @cached_property
    def _engine(self) -> "CsvEngine":
        from atmost.tables.csv_engine import CsvEngine

        # DuckDB skips the header, so any fault in it must be met here.
        next(self.records(), None)
        return CsvEngine(self._origin, self._dialect, large=self.large)

    def decimal(self) -> str | None:
        return self._dialect.decimal

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        is_one_batch = self._suits_engine and not self.large
        return iter([list(self.cells(columns))]) if is_one_batch else super().batches(columns)

    def cells(self, columns: Sequence[str]) -> Iterator[Cells]:
        return self._cells(columns, as_numbers=self.large)

    def _cells(self, columns: Sequence[str], *, as_numbers: bool) -> Iterator[Cells]:
        texts: dict[str, Cells] = {}

        def written(at: int) -> Cells:
            # Columns are used in order, so fetching some of the next ones too keeps the passes few.
            if columns[at] not in texts:
                ahead = columns[at : at + 1 + len(columns) // 4]
                texts.clear()
                texts.update(zip(ahead, self._cells(ahead, as_numbers=False), strict=True))
            return texts[columns[at]]

        by_engine = self._suits_engine and 0 < len(columns) <= _MOST_COLUMNS_IN_A_QUERY
        if by_engine and (quick := self._engine.cells(columns, written if as_numbers else None)):
            yield from quick
            return
        # Joined text takes a tenth of the memory of its cells. A zero byte cannot be in it.
        packed = [["\0".join(cells.values.tolist()) for cells in batch] for batch in super().batches(columns)]
        for at, name in enumerate(columns):
            yield Cells(name, objects("\0".join(batch[at] for batch in packed).split("\0") if packed else []))

    def count(self, columns: Sequence[str], first: int | None = None) -> Tally:
        if self._suits_engine and first is not None and first <= FEW_LINES:
            return count_batches(self.batches_of(islice(self.records(), first), columns), columns)
        if self.large and (quick := self._engine.count(columns, first)) is not None:
            return quick
        if self.large and first is None:
            self._dialect.refuse_odd_lines(self._origin.blocks(self.options.encoding))
            progress(f"Reading {self.name} row by row")
        return super().count(columns, first)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally:
        plain = (self.options.decimal or self.decimal() or ".") == "." and not self.options.na
        quick = self._engine.count_grid(columns, value, grid) if self.large and plain else None
        return super().count_grid(columns, value, grid) if quick is None else quick

    def spread(self, column: str, first: int) -> tuple[int, int]:
        quick = self._engine.spread(column, first) if self.large else None
        return quick or super().spread(column, first)
