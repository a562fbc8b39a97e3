"""Parquet, through DuckDB."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np

from atmost._support.text import quote
from atmost.errors import InputError
from atmost.tables import engine, limits
from atmost.tables.arrow_schema import ArrowType, arrow_types
from atmost.tables.cells import Cells
from atmost.tables.columns import ROW_INDEX
from atmost.tables.folders import Partition
from atmost.tables.names import cell_text
from atmost.tables.options import ReadOptions, has_first_release_values
from atmost.tables.reader import Grid, GridTally, Reader, Tally, objects, tally_of
from atmost.tables.sql_columns import SqlColumn
from atmost.tables.streams import FileOrigin

_BATCH_ROWS = 100_000


class ParquetReader(Reader):
    """A file of a folder has a `partition`, whose values are columns too, unless the file has them itself."""

    def __init__(self, origin: FileOrigin, options: ReadOptions, partition: Partition | None = None) -> None:
        self._origin, self.name, self.options = origin, origin.name, options
        self.large = origin.size > 2**22
        with self._file() as path, engine.connection() as database:
            kinds = [row[1] for row in database.execute(f"DESCRIBE FROM {self._table(path)}").fetchall()]
            names = _top_names(database.execute(f"SELECT name, num_children FROM parquet_schema({path})").fetchall())
            query = f"SELECT value FROM parquet_kv_metadata({path}) WHERE key = 'ARROW:schema'"
            recorded = [] if has_first_release_values(options) else database.execute(query).fetchall()
        limits.check_columns(len(names), self.name)
        self._width, types = len(names), self._arrow_types(recorded, len(names))
        self._columns: dict[str, SqlColumn] = {}
        for at, (name, kind, arrow) in enumerate(zip(names, kinds, types, strict=False)):
            if name in self._columns:
                raise InputError(f"{self.name}: two columns are named {quote(name)}; rename one")
            column = SqlColumn(
                name, f"c{at}", kind, arrow.duration_unit if kind == "BIGINT" else None, arrow.categorical
            )
            self._columns[name] = column if has_first_release_values(options) else column.with_frame_values()
        self._constants = ""
        for at, (name, value) in enumerate((partition or {}).items()):
            self._columns.setdefault(cell_text(name), SqlColumn(name, f"p{at}", "VARCHAR"))
            self._constants += f", {'NULL' if value is None else engine.literal(value)}::VARCHAR AS p{at}"
        hidden = ("__index_level_",) if partition is None else ("__index_level_", "__null_dask_index__")
        self.names = [name for name in self._columns if not name.startswith(hidden)]
        # One level of several repeats by its nature.
        self.has_index = [name for name in names if name.startswith(hidden)] == ["__index_level_0__"]
        if self.has_index:
            self._columns[ROW_INDEX] = self._columns["__index_level_0__"]

    def _arrow_types(self, recorded: list[tuple[bytes]], width: int) -> list[ArrowType]:
        try:
            types = arrow_types(recorded[0][0]) if recorded else []
        except (ValueError, TypeError, IndexError, struct.error):
            raise InputError(f"{self.name} is a damaged Parquet file: its Arrow schema cannot be read") from None
        # A schema that was carried over from another table says nothing of this one.
        return types if len(types) == width else [ArrowType()] * width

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
        table = self._table(path, self._width)
        if first is not None:
            # A test of the row's number leaves the other row groups unread, which LIMIT does not.
            hidden = "file_row_number" in map(str.lower, self._columns)
            table = f"(FROM {table} LIMIT {first})" if hidden else f"(FROM {table} WHERE file_row_number < {first})"
        return f"(SELECT *{self._constants} FROM {table})" if self._constants else table

    def place(self, row: int) -> str:
        return f"{super().place(row)} of {self.name}"

    def _key(self, name: str) -> str:
        return self._columns[name].for_rows()

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        chosen = [self._columns[name] for name in columns]
        keys = ", ".join(column.for_array() if column.unit else column.for_rows() for column in chosen)
        with self._file() as path, engine.connection(bounded=False) as database:
            result = database.execute(f"SELECT {keys} FROM {self._from(path)}")
            while rows := result.fetchmany(_BATCH_ROWS):
                yield [
                    Cells(column.name, np.array(values, f"m8[{column.unit}]") if column.unit else objects(values))
                    for column, values in zip(chosen, zip(*rows, strict=True), strict=True)
                ]

    def cells(self, columns: Sequence[str]) -> Iterator[Cells]:
        chosen = [self._columns[name] for name in columns]
        with self._file() as path:
            arrays = engine.arrays([column.for_array() for column in chosen], self._from(path))
        return map(SqlColumn.cells, chosen, arrays)

    def count(self, columns: Sequence[str], first: int | None = None) -> Tally:
        with self._file() as path:
            query = engine.count_query(list(map(self._key, columns)), self._from(path, first))
            return tally_of(engine.grouped(query, columns), columns)

    def count_grid(self, columns: Sequence[str], value: str, grid: Grid) -> GridTally:
        if self._columns[value].is_number and not self.options.na:
            with self._file() as path:
                number = f"{self._key(value)}::DOUBLE"
                query = engine.grid_query(list(map(self._key, columns)), number, self._from(path), grid)
                tally = engine.grid_tally(engine.grouped(query, columns), [*columns, value], grid)
            if tally is not None:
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
