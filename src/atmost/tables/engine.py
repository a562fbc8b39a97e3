"""What the DuckDB readers share. Columns go by number, so that their names never become SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb

from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.reader import Grid, GridTally, check_combinations

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_MOST_THREADS = 8


@contextmanager
def connection() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect(config=_SETTINGS) as database:
        # Each thread has buffers of its own, so memory would otherwise grow with the machine.
        threads = database.execute("SELECT current_setting('threads')").fetchall()[0][0]
        database.execute(f"SET threads = {min(int(threads), _MOST_THREADS)}; SET enable_progress_bar = false")
        try:
            yield database
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt) or "interrupted" in str(error).lower():
                raise KeyboardInterrupt from None
            raise


def grouped(query: str, columns: Sequence[str]) -> list[Any]:
    """The answer to a query that counts, within bounded memory."""
    with connection() as database:
        database.execute("SET memory_limit = '1GB'")
        try:
            return database.execute(f"{query} LIMIT {limits.MAX_COMBINATIONS + 1}").fetchall()
        except duckdb.OutOfMemoryException:
            check_combinations(limits.MAX_COMBINATIONS + 1, columns)
            raise


def literal(text: str) -> str:
    """Text as an SQL constant. Parameters would do, but binding one makes DuckDB import pandas."""
    if "\0" in text:
        raise InputError("a name holds a zero byte")
    return "'" + text.replace("'", "''") + "'"


def count_query(keys: Sequence[str], table: str, first: int | None) -> str:
    if first is not None:
        table = f"(SELECT {', '.join(f'{key} AS k{at}' for at, key in enumerate(keys))} FROM {table} LIMIT {first})"
        keys = [f"k{at}" for at in range(len(keys))]
    return f"SELECT {', '.join(keys)}, count(*) FROM {table} GROUP BY ALL"


def grid_query(keys: Sequence[str], number: str, table: str, grid: Grid) -> str:
    """Values outside the grid fall in its end cells, and NaN and null in the cell NULL."""
    low, scale = (f"'{constant!r}'::DOUBLE" for constant in (grid.low, grid.scale))
    cell = f"CASE WHEN NOT isnan(x) THEN least(greatest(floor((x - {low}) * {scale}), 0), {grid.steps})::BIGINT END"
    inner = ", ".join([*(f"{key} AS k{at}" for at, key in enumerate(keys)), f"{number} AS x"])
    outer = ", ".join([*(f"k{at}" for at in range(len(keys))), cell])
    return f"SELECT {outer}, count(*), min(x), max(x) FROM (SELECT {inner} FROM {table}) GROUP BY ALL"


def spread_query(key: str, table: str, first: int) -> str:
    return f"SELECT count(k), count(DISTINCT k) FROM (SELECT {key} AS k FROM {table} LIMIT {first})"


def all_within(tally: GridTally, grid: Grid) -> bool:
    """Whether every value is present and in range. If not, the plain reader finds the row and words the message."""
    return all(
        key[-1] is not None and grid.low <= least <= most <= grid.high for key, (_, least, most) in tally.items()
    )
