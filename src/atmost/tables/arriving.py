"""Rows from a pipe or a file, one at a time and as soon as each arrives. CSV and JSON Lines only."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain

from atmost._support.files import PathLike
from atmost.errors import InputError
from atmost.tables.columns import ROLE_OF, Names, fold
from atmost.tables.delimited import CsvDialect, lines_of
from atmost.tables.json_tables import JsonReader, json_lines, looks_like_json
from atmost.tables.layout import Record
from atmost.tables.options import DEFAULT_OPTIONS, ReadOptions
from atmost.tables.streams import describe, opened, text_blocks

_MOST_LINES_TO_HEADER = 60


@contextmanager
def follow(
    path: PathLike,
    options: ReadOptions | None = None,
    *,
    wanted: Sequence[str | None] = (),
    before_waiting: Callable[[], None] = lambda: None,
) -> Iterator["ArrivingRows"]:
    """Open a pipe or a file, and wait for its header and first row only.

    `wanted` is as for `open_source`. `before_waiting` is called whenever the rows that have arrived are used up.
    """
    options = options or DEFAULT_OPTIONS

    # A generator of its own, so that only a failure to read is reported as one, and not the caller's failure to write.
    def read(encoding: str | None) -> Generator[bytes, None, None]:
        with opened(path) as file:
            yield from text_blocks(file, describe(path), encoding)

    def announced(blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            yield block
            before_waiting()

    with closing(read(options.encoding)) as blocks:
        yield ArrivingRows(lines_of(announced(blocks)), describe(path), options, list(filter(None, wanted)))


class ArrivingRows(Names):
    """`values` reads the rest of the input, so use it once. `decimal` is the mark that the first row suggests."""

    def __init__(self, lines: Iterator[str], name: str, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.options, self.decimal = options, None
        head = _head(lines, options, wanted)
        if options.delimiter is None and looks_like_json("".join(head)):
            rows = json_lines(chain(head, lines), name)
            first = [next(rows)]
            reader = JsonReader(lambda: chain(first, rows), first, name, options)
            self._positions, self._records, has_header = reader.positions, reader.records(), True
        else:
            dialect = CsvDialect(head, name, options, complete=False, wanted=wanted)
            self._positions, self._records = dialect.layout.positions, dialect.rows(chain(head, lines))
            has_header, self.decimal = dialect.layout.header is not None, dialect.decimal
        super().__init__(name, list(self._positions), has_header)

    def place(self, line: int) -> str:
        return f"line {line:,} of {self.name}"

    def values(self, *columns: str) -> Iterator[Record]:
        positions = [self._positions[name] for name in columns]
        for line, fields in self._records:
            values = [fields[at] for at in positions]
            if list in map(type, values):
                raise InputError(f"{self.place(line)} has a list where one plain value is needed")
            yield line, values


def _head(lines: Iterator[str], options: ReadOptions, wanted: Sequence[str]) -> list[str]:
    """The lines up to the first row of data, as far as that can be told without waiting for more."""
    known = ROLE_OF.keys() | set(map(fold, wanted))
    head: list[str] = []
    named = False
    for line in lines:
        head.append(line)
        if len(head) <= (options.skip or 0) or not line.strip():
            continue
        if (
            named
            or options.header is False
            or line.lstrip()[0] in "[{"
            or len(head) > _MOST_LINES_TO_HEADER + (options.skip or 0)
        ):
            break
        cells = (cell.strip('" \n') for mark in options.delimiter or ",;\t| " for cell in line.split(mark))
        named = bool(options.header) or any(fold(cell) in known for cell in cells)
    return head
