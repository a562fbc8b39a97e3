"""Hashes of rows. Saved results depend on them, so what goes into one must never change."""

import hashlib
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from atmost.tables.names import class_key
from atmost.tables.table import Column, Labels, Table

Words = NDArray[np.uint64]

_MISSING = np.uint64(0xFFF8_0000_0000_0001)
_FEW_VALUES, _GLANCE_ROWS = 64, 1000


def column_words(column: Column) -> Words:
    """One word for each row, the same for equal values in any file or frame."""
    if column.kind == "category":
        words = _text_words([*column.categories, ""])[column.values]
    elif column.kind == "real":
        # 3.0 must hash as 3 does, since a column's type can differ between two files that share rows.
        whole = np.flatnonzero(np.trunc(column.values) == column.values)
        whole = whole[np.abs(column.values[whole]) < 2.0**63]
        words = column.values.view(np.uint64).copy()
        words[whole] = column.values[whole].astype(np.int64)
    else:
        words = np.ascontiguousarray(column.values).view(np.uint64)
    return words if column.missing is None else np.where(column.missing, _MISSING, words)


def label_words(labels: Labels) -> Words:
    return _text_words([class_key(label) for label in labels.classes])[labels.codes]


def _text_words(texts: list[str]) -> Words:
    digests = (hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def draw_sha256(table: Table | None, *labels: Labels | None, groups: NDArray[np.int64] | None = None) -> str:
    """The hash of some rows, in their order, that a random draw among them depends on.

    It ignores the order of the columns, and how the values of a column with few of them are spelled, so the same table
    gets the same draw however it was saved.
    """
    columns = chain(
        () if table is None else map(column_words, table.columns),
        (label_words(each) for each in labels if each is not None),
    )
    return words_sha256(chain(map(_unspelled, columns), [] if groups is None else [_first_rows(groups)]))


def words_sha256(columns: Iterable[Words]) -> str:
    digests = sorted(hashlib.sha256(np.ascontiguousarray(words, "<u8").data).digest() for words in columns)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _unspelled(words: Words) -> Words:
    """Each of a few values is replaced by the number of the row where it first occurs."""
    few = max(2, min(_FEW_VALUES, len(words) // 4))
    if len(np.unique(words[:_GLANCE_ROWS])) > few:
        return words
    # Asking for the counts makes NumPy sort, which is ten times as quick as its hashing.
    values, _ = np.unique(words, return_counts=True)
    return words if len(values) > few else _first_rows(np.searchsorted(values, words))


def _first_rows(codes: NDArray[np.int64]) -> Words:
    first = np.full(int(codes.max(initial=0)) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[codes].astype(np.uint64)
