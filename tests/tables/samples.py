"""Small tables, and the shortest ways to read them."""

import sys
import warnings
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pytest

from atmost._support.notices import _notes, notes_taken
from atmost.errors import AtmostWarning, InputError
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, csv_reader, opening
from tests.options import with_flags

zstd = __import__("compression" if sys.version_info >= (3, 14) else "backports", fromlist=["zstd"]).zstd
SIZES = ["small", "medium", "large"]
HEADER = ["id", "label", "prediction", "score", "segment"]
ROWS = [
    [1, "cat", "cat", 0.9, "Zürich"],
    [2, "dog", "cat", 0.55, "Zürich"],
    [3, "dog", "dog", 0.75, "new york"],
    [4, "cat", "cat", 0.8, "new york"],
    [5, "cat", "dog", 0.625, "Zürich"],
    [6, "dog", "dog", 0.7, "new york"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [row[name] for row in RECORDS] for name in HEADER}
CELLS = {
    ("cat", "cat", "Zürich", None): 1,
    ("dog", "cat", "Zürich", None): 1,
    ("cat", "dog", "Zürich", None): 1,
    ("cat", "cat", "new york", None): 1,
    ("dog", "dog", "new york", None): 2,
}


def text_of(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


CLEAN = text_of([HEADER, *ROWS])


def read_as(size):
    """Within this, a short text is read as one of that size is: row by row, whole by DuckDB, or counted by DuckDB."""
    limit = {"medium": (csv_reader, "FEW_LINES"), "large": (opening, "LARGE_BYTES")}.get(size)
    return nullcontext() if limit is None else patch.object(*limit, 0)


def counts(data, **options):
    """By segment, where the table has a column of that name."""
    source = open_source(data, ReadOptions(**options))
    segment = next((name for name in source.names if name.lower() == "segment"), None)
    return source.counts(label=source.find("label"), prediction=source.find("prediction"), segment=segment)


def errors_in(found):
    return sum(rows for (label, prediction, *_), rows in found.cells.items() if label != prediction)


def rows_and_errors(data, **options):
    found = counts(data, **options)
    return found.rows, errors_in(found)


def feature(data, name="x", **options):
    return open_source(data, ReadOptions(**options)).read(features=[name]).table.columns[0]


def values_of(column):
    """Plain values, with None where one is missing."""
    gone = [False] * len(column.values) if column.missing is None else column.missing
    return [
        None if absent else column.categories[value] if column.kind == "category" else value
        for value, absent in zip(column.values.tolist(), gone, strict=True)
    ]


@contextmanager
def refused(*parts):
    with pytest.raises(InputError) as refusal:
        yield
    for part in parts:
        assert part in with_flags(refusal.value)


@contextmanager
def notices():
    said = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AtmostWarning)
        yield said
    said.extend(str(warning.message) for warning in caught if issubclass(warning.category, AtmostWarning))


@contextmanager
def notes():
    """The notes that a verb would save."""
    said, token = [], _notes.set({})
    try:
        yield said
        said.extend(notes_taken())
    finally:
        _notes.reset(token)
