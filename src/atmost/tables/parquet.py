"""Parquet, through DuckDB."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np

from atmost.errors import InputError
from atmost.tables import engine, limits
from atmost.tables.cells import Cells, compound_values, quoted
from atmost.tables.names import cell_text
from atmost.tables.options import ReadOptions
from atmost.tables.reader import Grid, GridTally, Reader, Tally, grid_tally_of, objects, tally_of
from atmost.tables.streams import Origin

_NUMBERS = {"FLOAT", "DOUBLE", "TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
_NUMBERS |= {"UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "BOOLEAN"}
_IN_UTC = {
    "TIMESTAMP WITH TIME ZONE": "make_timestamp(epoch_us({}))",
    "TIMESTAMPTZ_NS": "make_timestamp_ns(epoch_ns({}))",
}
_BATCH_ROWS = 100_000


class ParquetReader(Reader):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self._origin, self.name, self.options = origin, origin.name, options
        self.large = origin.size > 2**22
        with self._file() as path, engine.connection() as database:
            types = [row[1] for row in database.execute(f"DESCRIBE FROM {self._table(path)}").fetchall()]
            names = _top_names(database.execute(f"SELECT name, num_children FROM parquet_schema({path})").fetchall())
        limits.check_columns(len(names), self.name)
        self._columns: dict[str, tuple[int, str]] = {}
        for at, (name, kind) in enumerate(zip(names, types, strict=False)):
            if self._columns.setdefault(name, (at, kind))[0] != at:
                raise InputError(f"{self.name}: two columns are named {quoted(name)}; rename one")
        self.names = [name for name in self._columns if not name.startswith("__index_level_")]

    @contextmanager
    def _file(self) -> Iterator[str]:
        try:
            with self._origin.engine_path() as path:
                try:
                    yield engine.literal(path)
                except duckdb.Error as error:
                    cause = str(error).partition("\n")[0].replace(path, self.name)
                    raise InputError(f"{self.name} is a damaged or unreadable Parquet file: {cause}") from None
        except UnicodeError:
            raise InputError(f"{self.name} is a damaged Parquet file: its text is not UTF-8") from None

    def _table(self, path: str, width: int = 0) -> str:
        aliases = f" AS t({', '.join(f'c{at}' for at in range(width))})" if width else ""
        return f"read_parquet({path}, hive_partitioning = false, binary_as_string = true){aliases}"

    def _from(self, path: str, first: int | None = None) -> str:
        table = self._table(path, len(self._columns))
        if first is None:
            return table
        # A test of the row's number leaves the other row groups unread, which LIMIT does not.
        hidden = "file_row_number" in map(str.lower, self._columns)
        return f"(FROM {table} LIMIT {first})" if hidden else f"(FROM {table} WHERE file_row_number < {first})"

    def _key(self, name: str, *, times_as_text: bool = True) -> str:
        """The column in a type that reaches Python unchanged."""
        at, kind = self._columns[name]
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION")):
            raise compound_values(name)
        column = _IN_UTC.get(kind, "{}").format(f"c{at}")
        if kind in _NUMBERS or kind == "DATE":
            return column
        if kind.startswith("TIMESTAMP"):
            # As text, because Python's times have no nanoseconds.
            return f"regexp_replace({column}::VARCHAR, ' 00:00:00$', '')" if times_as_text else column
        return f"{column}::VARCHAR"

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        with self._file() as path, engine.connection(bounded=False) as database:
            result = database.execute(f"SELECT {', '.join(map(self._key, columns))} FROM {self._from(path)}")
            while rows := result.fetchmany(_BATCH_ROWS):
                fields = zip(*rows, strict=True)
                yield [Cells(name, objects(values)) for name, values in zip(columns, fields, strict=True)]

    def cells(self, columns: Sequence[str]) -> Iterator[Cells]:
        keys = ", ".join(f"{self._key(name, times_as_text=False)} AS k{at}" for at, name in enumerate(columns))
        with self._file() as path, engine.connection(bounded=False) as database:
            arrays = database.execute(f"SELECT {keys} FROM {self._from(path)}").fetchnumpy()
        for name, array in zip(columns, arrays.values(), strict=True):
            masked = isinstance(array, np.ma.MaskedArray)
            yield Cells(name, np.asarray(array), np.ma.getmaskarray(array) if masked else None)

    def count(self, columns: Sequence[str], first: int | None = None) -> Tally:
        with self._file() as path:
            query = engine.count_query(list(map(self._key, columns)), self._from(path, first))
            return tally_of(engine.grouped(query, columns), columns)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally:
        if self._columns[value][1] in _NUMBERS and not self.options.na:
            with self._file() as path:
                number = f"{self._key(value)}::DOUBLE"
                query = engine.grid_query(list(map(self._key, columns)), number, self._from(path), grid)
                tally = grid_tally_of(engine.grouped(query, columns), [*columns, value])
            if engine.all_within(tally, grid):
                return tally
        return super().count_grid(columns, value, grid)

    def spread(self, column: str, first: int) -> tuple[int, int]:
        with self._file() as path:
            key = self._key(column)
            return engine.spread(f"nullif({key}, '')" if key.endswith("VARCHAR") else key, self._from(path, first))


def _top_names(schema: list[tuple[str, int | None]]) -> list[str]:
    """The names as written, from the flattened schema tree. DuckDB's own renames any that differ only in case."""
    names, nested = [], 0
    for name, children in schema[1:]:
        if not nested:
            names.append(cell_text(name))
        nested = max(0, nested - 1) + (children or 0)
    return names
