"""What the classes with two labels share: which label is positive, and refusing input that they cannot take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost._support.text import counted, listed, printable
from atmost.errors import InputError
from atmost.tables import Column, Label, Labels, Table, class_key

USE_TREES = "Trees (--class tree)"


class TwoLabels(NamedTuple):
    """The (negative, positive) labels, and which rows are positive."""

    labels: tuple[Label, Label]
    target: NDArray[np.bool_]


def two_labels(labels: Labels, who: str, *, symmetric: bool = False) -> TwoLabels:
    """Split the labels into negative and positive, for the class named `who`.

    The positive label is the one that the user named, or else 1 or true. A `symmetric` class holds the complement of
    each member, so it needs none: any order gives the same classifiers. A lone label gets a counterpart.
    """
    classes = labels.classes
    if len(classes) > 2:
        raise InputError(
            f"{who} takes two labels, but there are {len(classes):,}: {listed(classes)}. Use {USE_TREES}, or relabel"
        )
    keys = [class_key(label) for label in classes]
    wanted = (1, True) if labels.positive is None else (labels.positive,)
    place = next((keys.index(key) for key in map(class_key, wanted) if key in keys), None)
    if len(classes) == 1:
        if place is not None:
            return TwoLabels((_counterpart(classes[0]), classes[0]), np.ones(len(labels), dtype=bool))
        positive = _counterpart(classes[0]) if labels.positive is None else labels.positive
        return TwoLabels((classes[0], positive), np.zeros(len(labels), dtype=bool))
    if place is None:
        if labels.positive is not None:
            raise InputError(f"the positive label {labels.positive!r} is not among the labels {listed(classes)}")
        if not symmetric:
            raise InputError(
                f"{who} must know which of the labels {listed(classes)} is positive: name it with positive= or"
                f" --positive, use the labels 0 and 1, or use {USE_TREES}"
            )
        place = 1
    return TwoLabels((classes[1 - place], classes[place]), labels.codes == place)


def _counterpart(label: Label) -> Label:
    """The label to predict on the other side, when the rows show only one."""
    if isinstance(label, bool):
        return not label
    if isinstance(label, str):
        return {"0": "1", "1": "0", "-1": "1", "false": "true", "true": "false"}.get(label.lower(), f"not {label}")
    return type(label)(label != 1)


def check_two_labels(labels: tuple[Label, ...]) -> None:
    """Refuse saved labels that are not a negative and a positive one."""
    if len(labels) != 2 or class_key(labels[0]) == class_key(labels[1]):
        raise InputError(f"this hypothesis needs two different labels, not {list(labels)!r}")


def refuse_missing(column: Column, who: str) -> None:
    """Refuse a column with missing values, in learning and in predicting alike."""
    if column.missing is not None and column.missing.any():
        rows = np.flatnonzero(column.missing)
        raise InputError(
            f"{who} cannot take missing values, but column '{printable(column.name)}' lacks"
            f" {counted(len(rows), 'value')}, the first in row {rows[0] + 1:,}. Fill them in, or use {USE_TREES}"
        )


def require_numbers(table: Table, who: str, *, times: bool = True) -> None:
    """Refuse text, missing values, a table with no columns and, unless `times`, dates and times."""
    if not table.columns:
        raise InputError(f"{who} needs at least one column; with none, use Constants (--class constant)")
    for column in table.columns:
        if column.kind == "category" or (column.kind == "time" and not times):
            holds = "times" if column.kind == "time" else "text"
            examples = f" ({listed(column.categories, most=3)})" if column.categories else ""
            raise InputError(
                f"{who} takes numbers, but column '{printable(column.name)}' holds {holds}{examples}."
                f" Leave it out, or use {USE_TREES}"
            )
        refuse_missing(column, who)
