"""Counts and whole columns of a CSV file, from DuckDB.

Each method gives None wherever DuckDB objects or a row may be odd. The plain reader then has the last word, and
it is the one that words every refusal.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import duckdb
import numpy as np

from atmost.errors import InputError
from atmost.tables import engine, limits
from atmost.tables.blanks import FEW_AT_END, blanks_are_rows, note_skipped
from atmost.tables.cells import Cells
from atmost.tables.columns import fold
from atmost.tables.csv_columns import CsvColumn
from atmost.tables.delimited import CsvDialect
from atmost.tables.feeding import ByteSurvey, can_pipe, in_place, is_plain_text, piped
from atmost.tables.layout import refuse_totals
from atmost.tables.names import cell_text
from atmost.tables.reader import Grid, GridTally, Tally, tally_of
from atmost.tables.streams import FileOrigin

T = TypeVar("T")


class _Pass(NamedTuple):
    """What one query found, the rows that it covers, and whether some may be blank in the columns that it read."""

    found: Any
    rows: int
    has_blanks: bool


class CsvEngine:
    def __init__(self, origin: FileOrigin, dialect: CsvDialect, *, large: bool) -> None:
        # In a smaller file, plain text comes in less time than it takes to plan for numbers and codes.
        self._sample = dialect.layout.sample if large else []
        self._origin, self._dialect, self._layout = origin, dialect, dialect.layout
        self._width = dialect.layout.data_width
        self._columns = [f"c{at}" for at in range(self._width)]
        even = self._layout.start == 1 and not self._layout.rule and self._width == self._layout.width
        self._in_place = even and not dialect.options.encoding and is_plain_text(origin)
        header_lines = 0 if self._layout.header is None else 1 + dialect.header_breaks
        self._lines_above = self._layout.rule or self._layout.start - 1 + header_lines

    def count(self, columns: Sequence[str], first: int | None) -> Tally | None:
        """A look at the `first` rows is unchecked, since all of them are read too."""
        query = partial(engine.count_query, self._keys(columns))
        if first is None:
            rows = self._grouped(query, columns, -1)
        else:
            rows = self._ask(lambda table: engine.grouped(query(f"(FROM {table} LIMIT {first})"), columns), None)
        return None if rows is None else tally_of(rows, columns)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally | None:
        (key,) = self._keys([value])
        # DuckDB reads 1_000 as a number, and the plain reader does not.
        number = f"CASE WHEN NOT contains({key}, '_') THEN try_cast({key} AS DOUBLE) END"
        rows = self._grouped(lambda table: engine.grid_query(self._keys(columns), number, table, grid), columns, -3)
        return None if rows is None else engine.grid_tally(rows, [*columns, value], grid)

    def spread(self, column: str, first: int) -> tuple[int, int] | None:
        (key,) = self._keys([column])
        return self._ask(lambda table: engine.spread(f"nullif({key}, '')", f"(FROM {table} LIMIT {first})"), None)

    def _keys(self, columns: Sequence[str]) -> list[str]:
        return [self._columns[self._layout.all_positions[name]] for name in columns]

    def cells(self, columns: Sequence[str], written: Callable[[int], Cells] | None) -> list[Cells] | None:
        """Columns may come as numbers if `written` is there to give their text, by their place in `columns`."""
        chosen = [self._column(name, as_numbers=written is not None) for name in columns]
        expressions = [column.for_arrays() for column in chosen]
        last = self._columns[self._layout.last_named]
        titles = engine.literal("|".join(map(re.escape, {"", *self._layout.title_forms})))
        # Null marks what may be a second header.
        is_blank = (
            f"CASE WHEN NOT regexp_full_match(trim({last}), {titles}) THEN false"
            f" WHEN trim({last}) = '' THEN trim(concat({', '.join(self._keys(columns))})) < '!' END"
        )

        def run(table: str) -> _Pass | None:
            blank, *arrays = engine.arrays([is_blank, *chain(*expressions)], table)
            return None if np.ma.is_masked(blank) else _Pass(iter(arrays), len(blank), bool(blank.any()))

        def finish(arrays: Iterator[Any], blank_rows: int, survey: ByteSurvey) -> list[Cells] | None:
            whole = []
            for at, column in enumerate(chosen):
                own = [next(arrays) for _ in expressions[at]]
                if column.pattern and written:
                    whole.append(column.numbers(own[0], partial(written, at)) or written(at))
                elif texts := column.texts(own, has_quotes=survey.quotes):
                    whole.append(texts)
                else:
                    return None
            if self._in_place and not survey.ascii:
                # DuckDB checks the encoding only of the columns that it is asked for.
                deque(self._origin.blocks(None), maxlen=0)
            # Nothing tells where the empty lines were.
            return None if blank_rows else whole

        return self._checked(run, finish)

    def _column(self, name: str, *, as_numbers: bool) -> CsvColumn:
        at = self._layout.all_positions[name]
        sample = [fields[at] for fields in self._sample if at < len(fields)]
        return CsvColumn.suited_to(sample, name, self._columns[at], as_numbers=as_numbers)

    def _grouped(self, query: Callable[[str], str], columns: Sequence[str], count_at: int) -> list[Any] | None:
        """The query's rows, each of which starts with these columns and has a count of rows at `count_at`."""

        def run(table: str) -> _Pass | None:
            rows = engine.grouped(query(table), columns)
            keys = [row[: max(1, len(columns))] for row in rows]
            texts = {value: cell_text(value) for value in set(chain.from_iterable(keys))}
            if columns and self._are_odd(keys, texts):
                return None
            blanks = {value for value, text in texts.items() if not text}
            return _Pass(rows, sum(row[count_at] for row in rows), any(map(blanks.issuperset, keys)))

        def finish(rows: list[Any], blank_rows: int, _: ByteSurvey) -> list[Any]:
            if blank_rows:
                rows.append([None] * len(rows[0]))
                rows[-1][count_at] = blank_rows
            return rows

        return self._checked(run, finish)

    def _checked(
        self, run: Callable[[str], _Pass | None], finish: Callable[[Any, int, ByteSurvey], T | None]
    ) -> T | None:
        """Run a query on the rows of data. `finish` gets what it found, and the empty lines that count as rows too."""
        # Either test reads every column, which is too slow to do unless something calls for it.
        tests = [self._no_rows_in_values()] if self._dialect.has_line_breaks else []
        survey = ByteSurvey(self._dialect.delimiter)

        def tested(table: str) -> _Pass | None:
            return run(f"(FROM {table} WHERE {' AND '.join(tests)})" if tests else table)

        if (first := self._ask(tested, survey)) is None or survey.is_odd or self._ends_oddly(survey.tail):
            return None
        done, as_rows = len(tests), blanks_are_rows(self._dialect.options)
        spare_lines = survey.filled_lines - self._lines_above * self._in_place - first.rows
        if (empty := self._empty_lines(spare_lines, first.rows, survey)) is None:
            return None
        if not tests and survey.quotes and spare_lines:
            tests.append(self._no_rows_in_values())
        if first.has_blanks and not as_rows:
            tests.append(f"regexp_matches(concat({', '.join(self._columns)}), '[^\\s\\pZ]')")
        if (final := self._ask(tested, None) if len(tests) > done else first) is None:
            return None
        answer = finish(final.found, empty if as_rows else 0, survey)
        if answer is not None and not as_rows:
            last = survey.final_blank_lines
            excused = sum(map(bool, last)) if len(last) <= FEW_AT_END else 0
            note_skipped(empty + first.rows - final.rows - excused, self._dialect.options)
        return answer

    def _empty_lines(self, spare_lines: int, rows: int, survey: ByteSurvey) -> int | None:
        """How many empty lines, which DuckDB passes over, are blank rows. `spare_lines` are those that start no row."""
        if spare_lines and survey.quotes:
            text = f"concat({', '.join(self._columns)})"
            query = f"SELECT coalesce(sum(strlen({text}) - strlen(replace({text}, chr(10), ''))), 0) FROM "
            if (breaks := self._ask(lambda table: engine.grouped(query + table, []), None)) is None:
                return None
            spare_lines -= breaks[0][0]
        if spare_lines < 0 or not rows:
            return None
        last = survey.final_blank_lines
        if spare_lines and self._dialect.double_spaced:
            is_regular = spare_lines == rows - (self._layout.header is None) and last in ([], [b""])
            return 0 if is_regular else None
        empty = spare_lines + max(0, survey.final_line_feeds - 1)
        return empty - last.count(b"") if len(last) <= FEW_AT_END else empty

    def _are_odd(self, keys: Sequence[Sequence[str]], texts: Mapping[str, str]) -> bool:
        """A repeated header, or a quote or a line end that DuckDB and the plain reader may see differently."""
        titles = {value for value, text in texts.items() if fold(text) in self._dialect.titles}
        return any(map(titles.issuperset, keys)) or any(text[:1] == '"' or "\r" in text for text in texts.values())

    def _ask(self, question: Callable[[str], T], survey: ByteSurvey | None) -> T | None:
        """The answer about the table. A `survey` is filled in meanwhile, from all the bytes."""
        if not self._in_place and not can_pipe():
            return None
        encoding, above = self._dialect.options.encoding, self._lines_above
        feed = in_place(self._origin, survey) if self._in_place else piped(self._origin, encoding, above, survey)
        try:
            with feed as path:
                return question(self._table(path))
        except (duckdb.Error, UnicodeError):
            if not self._in_place:
                return None
        # Mixed line ends and late letters of another encoding are mended on the way through the pipe.
        self._in_place = False
        return self._ask(question, survey)

    def _table(self, path: str) -> str:
        types = ", ".join(f"{column}: 'VARCHAR'" for column in self._columns)
        # No value is null, because DuckDB would pass over surplus fields that are.
        return (
            f"read_csv({engine.literal(path)}, auto_detect = false, strict_mode = true, hive_partitioning = false,"
            f" compression = 'none', header = {self._in_place and self._layout.header is not None},"
            f" delim = {engine.literal(self._dialect.delimiter)}, quote = '\"', escape = '\"', nullstr = chr(0),"
            f" max_line_size = {limits.MAX_LINE_BYTES}, buffer_size = {4 * limits.MAX_LINE_BYTES},"
            f" columns = {{{types}}})"
        )

    def _no_rows_in_values(self) -> str:
        """A value that has swallowed rows holds a line break and a row's worth of separators."""
        delimiter = engine.literal(self._dialect.delimiter)
        swallowed = (
            f"CASE WHEN contains({c}, chr(10)) THEN (strlen({c}) - strlen(replace({c}, {delimiter}, '')))"
            f" % {self._width - 1} = 0 AND contains({c}, {delimiter}) ELSE false END"
            for c in self._columns
        )
        failure = "true" if self._dialect.options.as_is else "error('rows in a value')"
        return f"CASE WHEN {' OR '.join(swallowed)} THEN {failure} ELSE true END"

    def _ends_oddly(self, tail: bytes) -> bool:
        delimiter = self._dialect.delimiter
        last = tail.decode(errors="replace").rstrip(f'{delimiter} "\r\n').rpartition("\n")[2].rpartition("\r")[2]
        if not last:
            return True
        fields = next(csv.reader([last], delimiter=delimiter, skipinitialspace=True), [])
        try:
            if self._dialect.options.skip_footer is None:
                refuse_totals(fields + [""] * (self._width - len(fields)), self._layout, "")
        except InputError:
            return True
        return False
