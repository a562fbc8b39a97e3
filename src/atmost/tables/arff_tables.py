"""Weka's ARFF, dense or sparse, through liac-arff."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import arff

from atmost._support.text import printable
from atmost.errors import InputError
from atmost.tables.cells import Cells
from atmost.tables.layout import Record
from atmost.tables.names import cell_text
from atmost.tables.options import ReadOptions
from atmost.tables.reader import RecordReader

_DECLARATION = re.compile(r"\s*(@\w+)\s+")
_QUANTITY = re.compile(r"""(?i)(@attribute (?:'.*?'|".*?"|\S+))\s+(?:numeric|real|integer|date)\b.*""")


class ArffReader(RecordReader):
    def __init__(self, lines: Callable[[], Iterable[str]], name: str, options: ReadOptions) -> None:
        self._lines, self.name, self.options = lines, name, options
        with self._decoded() as (table, _):
            kinds = dict(table["attributes"])
        self._set_names(kinds, "attributes")
        self._nominal = {cell_text(title) for title, kind in kinds.items() if isinstance(kind, list)}

    @contextmanager
    def _decoded(self) -> Iterator[tuple[dict[str, Any], Callable[[], int]]]:
        """The table, whose rows are yet to be read, and a way to ask for the number of the latest line."""
        number = 0

        def lines() -> Iterator[str]:
            nonlocal number
            for line in self._lines():
                number += 1
                yield _as_text(line)

        try:
            yield arff.load(lines(), return_type=arff.DENSE_GEN), lambda: number
        except InputError:
            raise
        except (arff.ArffException, ValueError, IndexError) as error:
            raise InputError(f"line {number:,} of {self.name} is not valid ARFF: {_cause(error)}") from None

    def records(self) -> Iterator[Record]:
        with self._decoded() as (table, line):
            for fields in table["data"]:
                yield line(), fields

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        for batch in super().batches(columns):
            yield [cells._replace(categorical=cells.name in self._nominal) for cells in batch]


def _as_text(line: str) -> str:
    """Declare numbers and dates as strings: the library would round the first, and does not know the second."""
    if declared := _DECLARATION.match(line):
        return _QUANTITY.sub(r"\1 string", f"{declared[1]} {line[declared.end() :]}")
    return line


def _cause(error: Exception) -> str:
    if isinstance(error, arff.BadDataFormat):
        return "it does not have one value for each attribute"
    # The library formats a message with the user's text in it, so a percent sign there would raise.
    cause = getattr(error, "message", None) or "a declaration is incomplete"
    return printable(re.split(r",? (?:at|in) line", cause)[0][:200])
