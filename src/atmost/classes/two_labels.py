"""What the classes with two labels share: which label is positive, and refusing input that they cannot take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.text import format_count, format_list, printable
from atmost.classes.base import Hypothesis
from atmost.errors import InputError
from atmost.tables import Column, Label, Labels, Table, class_key, positive_class

USE_TREES = f"Trees ({option('hypothesis_class', 'tree')})"


class TwoLabels(NamedTuple):
    """The (negative, positive) labels, and which rows are positive."""

    labels: tuple[Label, Label]
    target: NDArray[np.bool_]


class TwoLabelRule(Hypothesis, frozen=True, kw_only=True):
    """A rule whose `labels` are the negative one and the positive one."""

    def __post_init__(self) -> None:
        if len(self.labels) != 2 or class_key(self.labels[0]) == class_key(self.labels[1]):
            raise InputError(f"this hypothesis needs two different labels, not {list(self.labels)!r}")

    def _decide(self, table: Table) -> NDArray[np.int64]:
        return self._is_positive(table).astype(np.int64)

    def _is_positive(self, table: Table) -> NDArray[np.bool_]:
        raise NotImplementedError

    def _always(self, positive: bool) -> str:
        return f"always {printable(self.labels[positive])}"

    def _positive_if(self, condition: str) -> str:
        """The rule in words. An empty condition never holds."""
        negative, positive = map(printable, self.labels)
        return f"if {condition}\nthen {positive}\nelse {negative}" if condition else self._always(False)


def two_labels(labels: Labels, who: str, *, symmetric: bool = False) -> TwoLabels:
    """Split the labels into negative and positive, for the class named `who`.

    The positive label is the one that the user named, or else 1 or true. A `symmetric` class holds the complement of
    each member, so it needs none: any order gives the same classifiers. A lone label gets a counterpart.
    """
    classes = labels.classes
    if len(classes) > 2:
        raise InputError(
            f"{who} takes two labels, but there are {len(classes):,}: {format_list(classes)}. Use {USE_TREES}, or"
            " relabel"
        )
    if len(classes) == 1:
        (lone,) = classes
        if class_key(lone) == class_key(1 if labels.positive is None else labels.positive):
            return TwoLabels((_counterpart(lone), lone), np.ones(len(labels), dtype=bool))
        positive = _counterpart(lone) if labels.positive is None else labels.positive
        return TwoLabels((lone, positive), np.zeros(len(labels), dtype=bool))
    try:
        place = classes.index(positive_class(classes, labels.positive))
    except InputError:
        if labels.positive is not None:
            raise
        if not symmetric:
            raise InputError(
                f"{who} must know which of the labels {format_list(classes)} is positive: name it with"
                f" {option('positive')}, use the labels 0 and 1, or use {USE_TREES}"
            ) from None
        place = 1
    return TwoLabels((classes[1 - place], classes[place]), labels.codes == place)


def _counterpart(label: Label) -> Label:
    """The label to predict on the other side, when the rows show only one."""
    if isinstance(label, bool):
        return not label
    if isinstance(label, str):
        return {"0": "1", "1": "0", "-1": "1"}.get(class_key(label), f"not {label}")
    return type(label)(label != 1)


def refuse_missing(column: Column, who: str) -> None:
    """Refuse a column with missing values, in learning and in predicting alike."""
    if column.missing is not None and column.missing.any():
        rows = np.flatnonzero(column.missing)
        raise InputError(
            f"{who} cannot take missing values, but column '{printable(column.name)}' lacks"
            f" {format_count(len(rows), 'value')}, the first in row {rows[0] + 1:,}. Fill them in, or use {USE_TREES}"
        )


def require_columns(table: Table, who: str) -> None:
    if not table.columns:
        raise InputError(
            f"{who} needs at least one column; with none, use Constants ({option('hypothesis_class', 'constant')})"
        )


def require_numbers(table: Table, who: str) -> None:
    """Refuse text, missing values and a table with no columns. A time counts as a number."""
    require_columns(table, who)
    for column in table.columns:
        if column.kind == "category":
            raise InputError(
                f"{who} takes numbers, but column '{printable(column.name)}' holds text"
                f" ({format_list(column.categories, most=3)}). Leave it out, or use {USE_TREES}"
            )
        refuse_missing(column, who)


def name_text(name: str) -> str:
    """A column's name in a formula. It is quoted if it could be read as a number, an operator or several terms."""
    plain = name.isidentifier() and name not in ("not", "and", "or", "if", "then", "else")
    return printable(name if plain else repr(name))
