"""CSV that a spreadsheet opens as plain values."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from atmost._support.text import printable

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_ROWS_AT_ONCE = 10_000


def safe_cell(value: object) -> str:
    """A value that no spreadsheet runs and no terminal obeys. Numbers stay as they are: -1 is still -1."""
    text = "" if value is None else printable(value)
    runs = text.lstrip().startswith(_FORMULA_STARTS) and len(text.strip()) > 1 and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The text of a CSV file, some rows at a time."""
    remaining = chain([header], rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        plain = csv.writer(text, lineterminator="\n")
        quoted = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in ([safe_cell(value) for value in row] for row in batch):
            # Where the list separator is a semicolon, one outside quotes would start a cell of its own.
            (quoted if any(";" in cell for cell in row) else plain).writerow(row)
        yield text.getvalue()
