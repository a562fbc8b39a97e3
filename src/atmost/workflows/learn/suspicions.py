"""Notices about data that would make a true certificate misleading. Nothing is dropped or changed."""

import numpy as np

from atmost._support.notices import notice
from atmost._support.numbers import percent
from atmost._support.text import listed
from atmost.tables import Column, Labels, Table, class_key
from atmost.tables.columns import looks_like_id
from atmost.tables.names import key_number

_FEWEST_ROWS = 20


def notice_suspicions(table: Table, labels: Labels, distinct_rows: int, *, is_grouped: bool) -> None:
    if len(table) < _FEWEST_ROWS:
        return
    ids, repeated_ids, copies = [], [], []
    for column in table.columns:
        distinct = _distinct(column, len(labels.classes))
        if distinct is None:
            continue
        n_values = int(distinct.max()) + 1
        if _is_id(column, n_values):
            ids.append(column.name)
        elif looks_like_id(column.name) and len(table) > n_values > 1 and not is_grouped:
            repeated_ids.append(column.name)
        if _copies_label(distinct, n_values, labels):
            copies.append(column.name)
    if ids:
        notice(
            f"{listed(ids)} looks like an id column: each row has its own value, so a rule that tests it says nothing"
            " about new data. Leave it out with --drop"
        )
    if repeated_ids:
        notice(
            f"{listed(repeated_ids)} looks like an id that repeats. Rows that share it may not be independent, which"
            " would void the certificate. Split by it with --group"
        )
    if copies:
        notice(f"{listed(copies)} copies the label, or nearly. If it is unknown at prediction time, use --drop")
    if (repeats := 1 - distinct_rows / len(table)) >= 0.1 and not is_grouped:
        notice(
            f"{percent(repeats, 'nearest')} of the rows are duplicates of others. That is harmless if they arose"
            " independently. Copies would put the same row on both sides of the split, and void the certificate"
        )


def notice_continuous_label(labels: Labels) -> None:
    numbers = [key_number(class_key(label)) for label in labels.classes]
    if None in numbers or len(numbers) <= 10:
        return
    if any(number is not None and number % 1 for number in numbers) or len(numbers) > max(20, len(labels) // 10):
        notice(
            f"the label looks continuous: it has {len(numbers):,} different numbers, and each is taken as a class of"
            " its own. atmost classifies; choose another column with --label, or cut this one into bands"
        )


def _distinct(column: Column, n_classes: int) -> np.ndarray | None:
    """Each row's value as a number from 0 up. None for a column of many fractions, which is neither id nor copy."""
    if column.kind == "real" and len(np.unique(head := column.values[:1000])) > 2 * n_classes and (head % 1).any():
        return None
    codes = np.unique(column.values, return_inverse=True)[1]
    return codes if column.missing is None else np.unique(np.where(column.missing, -1, codes), return_inverse=True)[1]


def _is_id(column: Column, n_values: int) -> bool:
    rows = len(column.values)
    if n_values < rows or column.kind == "time":
        return False
    if column.kind == "category" or looks_like_id(column.name):
        return True
    return not (column.values % 1).any() and float(column.values.max()) - float(column.values.min()) < 2 * rows


def _copies_label(distinct: np.ndarray, n_values: int, labels: Labels) -> bool:
    """Whether each value stands for one class, and that leaves at most a fiftieth of the baseline's errors."""
    n_classes = len(labels.classes)
    if not 2 <= n_values <= min(2 * n_classes, len(labels) // 5, 1000):
        return False
    pairs = np.bincount(distinct * n_classes + labels.codes, minlength=n_values * n_classes).reshape(n_values, -1)
    errors, baseline = len(labels) - pairs.max(axis=1).sum(), len(labels) - pairs.sum(axis=0).max()
    return bool(baseline and 50 * errors <= baseline)
