"""Telling what a thing is by its content, and choosing its reader. Each reader is imported only when needed."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from atmost._options import option
from atmost._support.files import PathLike
from atmost.errors import InputError
from atmost.tables.arrays import exact_array, is_frame_like, records_to_columns
from atmost.tables.columns import default_names
from atmost.tables.csv_reader import CsvReader
from atmost.tables.delimited import CsvDialect, lines_of
from atmost.tables.folders import Partition, is_parquet, parquet_parts
from atmost.tables.json_tables import JsonReader, is_json_lines, json_document, json_lines, looks_like_json
from atmost.tables.memory import MemoryReader
from atmost.tables.options import DEFAULT_OPTIONS, ReadOptions, by_first_release
from atmost.tables.reader import Reader
from atmost.tables.streams import FileOrigin

# A text is large if it goes on past this much, which is read to find its form.
LARGE_BYTES = 2**21
_ZIP = b"PK\x03\x04"
_ARFF = re.compile(r"(?i)\s*@relation\s")


def paths_in(data: object) -> list[PathLike]:
    """The paths, if this is a path or a list of them, and otherwise none."""
    items: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    return items if all(isinstance(item, str | os.PathLike) for item in items) else []


def open_readers(data: Any, options: ReadOptions | None = None, *, wanted: Sequence[str | None] = ()) -> list[Reader]:
    """A table from a path ("-" is standard input), a list of paths, a frame, a dict of columns or a 2-D array.

    `wanted` holds any column names that the user gave. They help to find the header below a title.
    """
    options = options or DEFAULT_OPTIONS
    if not isinstance(options, ReadOptions):
        raise InputError(f"the reading options must be a ReadOptions, not {type(options).__name__}")
    if paths := paths_in(data):
        return _path_readers(paths, options, list(filter(None, wanted)))
    if is_frame_like(data):
        from atmost.tables.frame_reader import FrameReader

        return [FrameReader(data, options)]
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        data = records_to_columns(data)
    if not isinstance(data, Mapping):
        array = exact_array(data, "the data")
        if array.dtype.names is None and array.ndim != 2:
            raise InputError("give a file, a frame, a dict of columns or an array of rows")
        columns = [array[name] for name in array.dtype.names] if array.dtype.names else list(array.T)
        data = dict(zip(array.dtype.names or default_names(len(columns)), columns, strict=True))
    return [MemoryReader(data, options)]


def _path_readers(paths: Sequence[PathLike], options: ReadOptions, wanted: Sequence[str]) -> list[Reader]:
    _refuse_repeats(paths)
    files: list[tuple[FileOrigin, Partition | None]] = []
    for path in paths:
        is_folder = str(path) not in ("", "-") and os.path.isdir(path)  # noqa: PTH112 (Path.is_dir may raise)
        files += parquet_parts(Path(path)) if is_folder else [(FileOrigin(path), None)]
    _refuse_repeats([origin.path for origin, _ in files])
    return [_file_reader(origin, options, wanted, partition) for origin, partition in files]


def _refuse_repeats(paths: Sequence[PathLike]) -> None:
    seen: dict[object, PathLike] = {}
    for path in paths:
        try:
            status = Path(path).stat()
            identity: object = (status.st_dev, status.st_ino) if status.st_ino else Path(path).resolve()
        except (OSError, ValueError):
            identity = str(path)
        if identity in seen:
            raise InputError(f"{seen[identity]} and {path} are the same file, and its rows must not count twice")
        seen[identity] = path


def _file_reader(
    origin: FileOrigin, options: ReadOptions, wanted: Sequence[str], partition: Partition | None
) -> Reader:
    if origin.start.startswith((_ZIP, b"PK\x05\x06")):
        from atmost.tables.archives import unzipped

        origin = unzipped(origin) or origin
    if origin.start.startswith(_ZIP):
        from atmost.tables.workbook import SheetReader

        return SheetReader(origin, options, wanted)
    if options.sheet is not None:
        raise InputError(f"{option('sheet')} is for xlsx workbooks, and {origin.name} is not one")
    if is_parquet(origin):
        from atmost.tables.parquet import ParquetReader

        return ParquetReader(origin, options, partition)
    if origin.start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{origin.name} is an old (xls) or password-protected workbook; save it as xlsx or CSV")
    return _text_reader(origin, options, wanted)


def _text_reader(origin: FileOrigin, options: ReadOptions, wanted: Sequence[str]) -> Reader:
    blocks = partial(origin.blocks, options.encoding)
    start, size = [], 0
    for block in blocks():
        start.append(block)
        if (size := size + len(block)) > LARGE_BYTES:
            break
    head, complete = list(lines_of(start)), size <= LARGE_BYTES
    if options.delimiter is None and looks_like_json("".join(head[:100])):
        if is_json_lines(head):
            sample = json_lines(head, origin.name)
            return JsonReader(lambda: json_lines(lines_of(blocks()), origin.name), sample, origin.name, options)
        rows = json_document(blocks(), origin.name)
        reader = JsonReader(lambda: rows, rows, origin.name, options)
        reader.unit = "row"
        return reader
    first = next((line for line in head if line.strip() and not line.lstrip().startswith("%")), "")
    if _ARFF.match(first) and options.delimiter is None and options.skip is None and not by_first_release(options):
        from atmost.tables.arff_tables import ArffReader

        return ArffReader(lambda: lines_of(blocks()), origin.name, options)
    dialect = CsvDialect(head, origin.name, options, complete=complete, wanted=wanted)
    return CsvReader(origin, dialect, len(head) if complete else None)
