"""Counting in a large CSV file with DuckDB.

Each method gives None wherever DuckDB objects or a row may be odd. The plain reader then has the last word, and
it is the one that words every refusal.
"""

import codecs
import csv
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from atmost.errors import InputError
from atmost.tables import engine, limits
from atmost.tables.columns import fold
from atmost.tables.delimited import Dialect
from atmost.tables.layout import data_width, refuse_totals
from atmost.tables.names import cell_text
from atmost.tables.reader import Grid, GridTally, Tally, grid_tally_of, tally_of
from atmost.tables.streams import BLOCK_BYTES, Origin

_TAIL_BYTES = 2**16


@dataclass
class _Survey:
    """What a pass over the bytes shows."""

    quotes: bool = True
    tail: bytes = b""
    enough: bool = False


class LargeCsv:
    def __init__(self, origin: Origin, dialect: Dialect) -> None:
        self._origin, self._dialect, self._layout = origin, dialect, dialect.layout
        self._width = data_width(dialect.layout)
        self._direct = True

    def count(self, columns: Sequence[str], first: int | None) -> Tally | None:
        rows = self._answer(lambda table: engine.count_query(self._keys(columns), table, first), columns, first)
        return None if rows is None else tally_of(rows, columns)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally | None:
        (key,) = self._keys([value])
        # DuckDB reads 1_000 as a number, and the plain reader does not.
        number = f"CASE WHEN NOT contains({key}, '_') THEN try_cast({key} AS DOUBLE) END"
        rows = self._answer(lambda table: engine.grid_query(self._keys(columns), number, table, grid), columns, None)
        tally = None if rows is None else grid_tally_of(rows, [*columns, value])
        return tally if tally is not None and engine.all_within(tally, grid) else None

    def spread(self, column: str, first: int) -> tuple[int, int] | None:
        key = f"nullif({self._keys([column])[0]}, '')"
        rows = self._answer(lambda table: engine.spread_query(key, table, first), [], first)
        return None if rows is None else (rows[0][0], rows[0][1])

    def _keys(self, columns: Sequence[str]) -> list[str]:
        return [f"c{self._layout.positions[name]}" for name in columns]

    def _answer(self, query: Callable[[str], str], columns: Sequence[str], first: int | None) -> list[Any] | None:
        rows = self._run(query, columns, first, skip_blank=False)
        if rows is not None and columns and any(not any(map(cell_text, row[: len(columns)])) for row in rows):
            # These may be blank rows. Telling takes every column, which is too slow to do unasked.
            rows = self._run(query, columns, first, skip_blank=True)
        titles = set(map(fold, filter(None, self._layout.header or ())))
        for values in ([cell_text(value) for value in row[: len(columns)]] for row in (rows or ()) if columns):
            if any(value.startswith('"') for value in values) or all(fold(value) in titles for value in values):
                return None
        return rows

    def _run(
        self, query: Callable[[str], str], columns: Sequence[str], first: int | None, *, skip_blank: bool
    ) -> list[Any] | None:
        direct = self._survey if self._direct else None
        survey = direct or _Survey()
        if not direct and not Path("/dev/fd").is_dir():
            return None
        try:
            with self._origin.engine_path() if direct else self._piped(survey) as path:
                table = self._table(path, direct=bool(direct), quotes=survey.quotes, skip_blank=skip_blank)
                rows = engine.grouped(query(table), columns)
        except (duckdb.Error, UnicodeError):
            if not direct:
                return None
            # Mixed line ends, for one, are mended on the way through the pipe.
            self._direct = False
            return self._run(query, columns, first, skip_blank=skip_blank)
        return rows if first is not None or not self._ends_oddly(survey.tail) else None

    def _table(self, path: str, *, direct: bool, quotes: bool, skip_blank: bool) -> str:
        columns = [f"c{at}" for at in range(self._width)]
        types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
        delimiter = engine.literal(self._dialect.delimiter)
        # No value is null, because DuckDB would pass over surplus fields that are.
        table = (
            f"read_csv({engine.literal(path)}, auto_detect = false, strict_mode = true, hive_partitioning = false,"
            f" compression = 'none', header = {direct and self._layout.header is not None}, delim = {delimiter},"
            f" quote = '\"', escape = '\"', nullstr = chr(0), max_line_size = {limits.MAX_LINE_BYTES},"
            f" buffer_size = {4 * limits.MAX_LINE_BYTES}, columns = {{{types}}})"
        )
        tests = []
        if quotes and not self._dialect.options.as_is:
            # A value that has swallowed rows holds a row's worth of separators.
            swallowed = (
                f"CASE WHEN contains({c}, chr(10)) THEN (strlen({c}) - strlen(replace({c}, {delimiter}, '')))"
                f" % {self._width - 1} = 0 AND contains({c}, {delimiter}) ELSE false END"
                for c in columns
            )
            tests.append(f"CASE WHEN {' OR '.join(swallowed)} THEN error('rows in a value') ELSE true END")
        if skip_blank:
            tests.append(f"regexp_matches(concat({', '.join(columns)}), '[^ ]')")
        return f"(SELECT * FROM {table} WHERE {' AND '.join(tests)})" if tests else table

    @cached_property
    def _survey(self) -> _Survey | None:
        """None unless the file is plain UTF-8 that starts with the table, which DuckDB can read as it is."""
        even = self._layout.start == 1 and self._width == self._layout.width
        if self._origin.packed or self._dialect.options.encoding or not even:
            return None
        survey, decoder = _Survey(quotes=False), codecs.getincrementaldecoder("utf-8")()
        with self._origin.open() as file, suppress(UnicodeDecodeError):
            while block := file.read(BLOCK_BYTES):
                if 0 in block:
                    return None
                if not block.isascii() or decoder.getstate()[0]:
                    decoder.decode(block)
                survey.quotes = survey.quotes or b'"' in block
            file.seek(max(0, self._origin.size - _TAIL_BYTES))
            survey.tail = file.read()
            return None if survey.tail.endswith(b"\x1a") else survey
        return None

    @contextmanager
    def _piped(self, survey: _Survey) -> Iterator[str]:
        """A pipe that carries the rows below the header, unpacked and in UTF-8."""
        outlet, inlet = os.pipe()
        with ThreadPoolExecutor(1) as pool:
            feeding = pool.submit(self._feed, inlet, survey)
            try:
                yield f"/dev/fd/{outlet}"
            finally:
                # The feeder is stopped by a flag, not by a broken pipe, whose signal may end the process.
                survey.enough = True
                while os.read(outlet, BLOCK_BYTES):
                    pass
                os.close(outlet)
                feeding.result()

    def _feed(self, inlet: int, survey: _Survey) -> None:
        header = self._layout.header
        above = self._layout.start - 1 if header is None else self._layout.start + "".join(header).count("\n")
        with os.fdopen(inlet, "wb") as pipe:
            for block in self._origin.blocks(self._dialect.options.encoding):
                if above:
                    lines = block.split(b"\n", above)
                    block, above = lines[-1], above - (len(lines) - 1)
                if survey.enough:
                    return
                pipe.write(block)
                survey.tail = (survey.tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]

    def _ends_oddly(self, tail: bytes) -> bool:
        delimiter = self._dialect.delimiter
        last = tail.decode(errors="replace").rstrip(f'{delimiter} "\r\n').rpartition("\n")[2].rpartition("\r")[2]
        fields = next(csv.reader([last], delimiter=delimiter, skipinitialspace=True), [])
        try:
            if self._dialect.options.skip_footer is None:
                refuse_totals(fields + [""] * (self._width - len(fields)), self._layout, "")
        except InputError:
            return True
        return False
