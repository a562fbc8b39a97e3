"""A folder of Parquet files that are one table, as Spark, Dask, pandas and DuckDB write it."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from atmost._support.text import quote
from atmost.errors import InputError
from atmost.tables.streams import FileOrigin, describe

Partition = dict[str, str | None]

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_NOT_ALL_ROWS = {
    "_delta_log": "is a Delta table, whose files may hold deleted rows; export it, or pass it as a frame",
    ".hoodie": "is a Hudi table, whose files may hold deleted rows; export it, or pass it as a frame",
    "_temporary": "has a _temporary folder, so the job that writes it is running or has failed",
}


def is_parquet(origin: FileOrigin) -> bool:
    return origin.start.startswith(b"PAR1") and not origin.start[4:].decode("latin-1").isprintable()


def parquet_parts(folder: Path) -> list[tuple[FileOrigin, Partition]]:
    """Each file, with the values that the sub-folders above it stand for, such as region=north."""
    try:
        parts = list(_parts(folder, {}, describe(folder)))
    except OSError as error:
        raise InputError(f"cannot read {describe(error.filename or folder)}: {error.strerror}") from None
    if not parts:
        raise InputError(f"{describe(folder)} is a folder with no Parquet file in it")
    for origin, partition in parts:
        if partition.keys() != parts[0][1].keys():
            raise InputError(f"{parts[0][0].name} and {origin.name} are not partitioned by the same columns")
    return parts


def _parts(folder: Path, partition: Partition, table: str) -> Iterator[tuple[FileOrigin, Partition]]:
    for path in sorted(folder.iterdir(), key=_natural_order):
        key, equals, value = path.name.partition("=")
        if path.name in _NOT_ALL_ROWS:
            raise InputError(f"{table} {_NOT_ALL_ROWS[path.name]}")
        if equals and path.is_dir() and key[:1] != "." and unquote(key) not in partition:
            yield from _parts(path, partition | {unquote(key): None if value == _NO_VALUE else unquote(value)}, table)
        elif path.name.startswith(("_", ".")):
            continue
        elif path.is_file() and is_parquet(origin := FileOrigin(path)):
            yield origin, partition
        else:
            raise InputError(
                f"{table} is a folder, and {quote(path.name)} in it is neither a Parquet file nor a partition such as"
                f" region=north; name the files to read, as in {table}/*"
            )


def _natural_order(path: Path) -> tuple[str, str]:
    """Dask's part.2 comes before its part.10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name), path.name
