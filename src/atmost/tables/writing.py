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


def is_formula(text: str) -> bool:
    """Whether a spreadsheet might run this, once it has skipped what is blank or unseen. -1 is a number, and is not."""
    text = text.strip()
    seen = text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()
    return seen.startswith(_FORMULA_STARTS) and len(text) > 1 and not _NUMBER.fullmatch(text)


def _cell(value: object, for_terminal: bool) -> str:
    text = "" if value is None else str(value)
    text = f"'{text}" if is_formula(text) else text
    return printable(text) if for_terminal else text


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]], *, for_terminal: bool = False) -> Iterator[str]:
    """The text of a CSV file, some rows at a time.

    Text stays as it is, but a formula gets an apostrophe before it, and a terminal gets control codes spelled out.
    """
    remaining = chain([header], rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        plain = csv.writer(text, lineterminator="\n")
        quoted = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in ([_cell(value, for_terminal) for value in row] for row in batch):
            # Where the list separator is a semicolon, one outside quotes would start a cell of its own.
            # Not every Python quotes a lone carriage return by itself.
            (quoted if any(";" in cell or "\r" in cell for cell in row) else plain).writerow(row)
        yield text.getvalue()
