"""Frames of any library that narwhals knows. The frame's own engine counts, and only the counts are collected.

Engines disagree on comparisons, casts and NaN, so they are asked to group by the raw columns and nothing more.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw

from atmost._options import option
from atmost._support.text import quote
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.cells import Cells, compound_values
from atmost.tables.features import outside_range
from atmost.tables.frames import frame_cells, numbered, wrap_frame
from atmost.tables.memory import BATCH_ROWS, MANY_ROWS
from atmost.tables.options import ReadOptions
from atmost.tables.reader import Grid, GridTally, Reader, Tally, grid_tally_of, tally_of


class FrameReader(Reader):
    name = "the frame"

    def __init__(self, native: Any, options: ReadOptions) -> None:
        self._frame, self.options = wrap_frame(native), options
        self.given = {self.name: native}
        self._types = dict(self._frame.collect_schema())
        self.names, self.remote = list(self._types), isinstance(self._frame, nw.LazyFrame)
        # A look at the first rows of a lazy frame may cost as much as all of them.
        self.large = not self.remote and len(self._frame) > MANY_ROWS

    def cells(self, columns: Sequence[str]) -> Iterator[Cells]:
        return iter(frame_cells(self._frame, columns))

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        if self.remote:
            yield frame_cells(self._frame, columns)
            return
        for start in range(0, len(self._frame), BATCH_ROWS):
            yield frame_cells(self._frame[start : start + BATCH_ROWS], columns)

    def _in_engine(self, columns: Sequence[str]) -> bool:
        """Object columns may hold anything, so no engine is trusted to group them."""
        for name in columns:
            if self._types[name].is_nested():
                raise compound_values(name)
        if not self.remote and self._frame.implementation.is_pandas_like():
            return self.large and all(self._frame.to_native()[name].dtype != object for name in columns)
        if self._frame.implementation.is_pyarrow() and any(self._types[name] == nw.Categorical for name in columns):
            # Arrow cannot group chunks whose dictionaries differ.
            return False
        return self.remote or all(self._types[name] != nw.Object for name in columns)

    def _collect(self, frame: Any, names: Sequence[str]) -> list[tuple[Any, ...]]:
        frame = frame.head(limits.MAX_COMBINATIONS + 1)
        columns = []
        for cells in frame_cells(frame, names):
            values, codes = cells.distinct()
            columns.append([values[code] for code in codes.tolist()])
        return list(zip(*columns, strict=True))

    def count(self, columns: Sequence[str], first: int | None = None) -> Tally:
        if not self._in_engine(columns):
            return super().count(columns, first)
        frame = numbered(self._frame, columns)
        keys = frame.columns
        frame = frame if first is None else frame.head(first)
        return tally_of(self._collect(frame.group_by(*keys).agg(rows=nw.len()), [*keys, "rows"]), columns)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally:
        numeric = self._types[value].is_numeric() or self._types[value] == nw.Boolean
        if not self.remote:
            return super().count_grid(columns, value, grid)
        if not numeric or not self._in_engine(columns):
            raise InputError(f"{quote(value)} has the type {self._types[value]}; cast it to a number in the frame")
        frame, x = numbered(self._frame, [*columns, value]), nw.col("x")
        *keys, last = frame.columns
        frame = frame.select(*keys, x=nw.col(last).cast(nw.Float64))
        # Cell -1 gathers the missing values, since engines differ on grouping by NaN.
        cell = ((x.clip(grid.low, grid.high) - grid.low) * grid.scale).floor().clip(0, grid.steps)
        frame = frame.with_columns(cell=nw.when(x.is_null() | x.is_nan()).then(-1.0).otherwise(cell))
        counts = frame.group_by(*keys, "cell").agg(rows=nw.len(), least=x.min(), most=x.max())
        rows = self._collect(counts, [*keys, "cell", "rows", "least", "most"])
        tally = grid_tally_of([(*row[:-4], None if row[-4] < 0 else row[-4], *row[-3:]) for row in rows], columns)
        for key, (_, least, most) in tally.items():
            if key[-1] is None and self.options.missing not in ("drop", "error"):
                raise InputError(
                    f"{quote(value)} has missing values (null or NaN). Leave such rows out with"
                    f" {option('missing', 'drop')}, or give them the worst value in the range with"
                    f" {option('missing', 'error')}"
                )
            if key[-1] is not None and not grid.low <= least <= most <= grid.high:
                worst = least if least < grid.low else most
                raise InputError(f"{quote(value)} has the value {worst}, {outside_range(grid.low, grid.high)}")
        return tally

    def spread(self, column: str, first: int) -> tuple[int, int]:
        if not self._in_engine([column]):
            return super().spread(column, first)
        counts = numbered(self._frame, [column]).head(first).drop_nulls().group_by("k0").agg(rows=nw.len())
        totals = counts.select(rows=nw.col("rows").sum(), distinct=nw.col("rows").count())
        ((rows, distinct),) = self._collect(totals, ["rows", "distinct"])
        return int(rows or 0), int(distinct)
