"""Rows from a pipe, each checked before it is given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from atmost._options import option
from atmost._support.files import PathLike
from atmost._support.notices import note
from atmost._support.text import quote
from atmost.errors import InputError
from atmost.observations.naming import ROWS_TO_SHARE_A_CLASS, Field, Naming
from atmost.observations.other_columns import note_unused_weights, weight_columns
from atmost.tables import arriving, limits
from atmost.tables.cells import Cells, Context
from atmost.tables.columns import Names
from atmost.tables.features import finite_numbers
from atmost.tables.names import cell_text
from atmost.tables.options import ReadOptions
from atmost.tables.reader import objects

_MOST_NAMES_COMPARED = 200


@contextmanager
def follow(path: PathLike, options: ReadOptions | None = None, **keywords: Any) -> Iterator["Feed"]:
    with arriving.follow(path, options, **keywords) as rows:
        yield Feed(rows)


class Feed(Names):
    def __init__(self, rows: arriving.ArrivingRows) -> None:
        super().__init__(rows.name, rows.names, rows.has_header)
        self.options, self._rows, self._values, self._mark = rows.options, rows, rows.values, rows.decimal
        self._naming = Naming(self.options, lambda *_: self.place, lambda: self._mark)

    @property
    def place(self) -> str:
        return self._rows.place

    def note_unused_weights(self, used: Iterable[str | None]) -> None:
        """Only its name can tell, since the rows are yet to come."""
        for name in weight_columns(sorted(set(self.names).difference(used))):
            note_unused_weights(name)

    def pairs(self, label: str, prediction: str) -> Iterator[tuple[str, str]]:
        """Each row's label and prediction, as class keys."""
        if label == prediction:
            raise InputError(f"{quote(label)} cannot be both the label and the prediction")
        truth, predicted = Field("label", label, {}), Field("prediction", prediction, {})
        # Rows wait until the two columns have a class in common, so that no verdict rests on a difference in coding.
        waiting: list[tuple[str, str]] | None = None if self.options.as_is else []
        for values in self._values(label, prediction):
            texts = [cell_text(value) for value in values]
            if texts[0] not in truth.keys or texts[1] not in predicted.keys:
                self._learn(truth, predicted, texts)
            first, second = truth.keys[texts[0]], predicted.keys[texts[1]]
            if first is None or second is None:
                continue
            if waiting is None:
                yield first, second
                continue
            waiting.append((first, second))
            names = truth.names | predicted.names
            if truth.names & predicted.names or names <= {"0", "1"} or len(waiting) >= ROWS_TO_SHARE_A_CLASS:
                self._naming.refuse_other_coding(truth, predicted)
                yield from waiting
                waiting = None
        if waiting:
            self._naming.refuse_other_coding(truth, predicted)
            yield from waiting

    def _learn(self, truth: Field, predicted: Field, texts: list[str]) -> None:
        """Name this row's new texts, and check them against those that came before."""
        for one, text in zip((truth, predicted), texts, strict=True):
            if len(one.keys) >= limits.MAX_CLASSES:
                raise InputError(
                    f"{self.place}: {quote(one.column)} has more than {limits.MAX_CLASSES:,} classes, which is the"
                    " limit. Is it an id or a score?"
                )
            if text not in one.keys:
                one.keys[text] = self._name(one.role, one.column, text).keys[text]
        if not self.options.as_is and len(truth.keys) + len(predicted.keys) <= _MOST_NAMES_COMPARED:
            truth.rows, predicted.rows = dict.fromkeys(truth.keys, 1), dict.fromkeys(predicted.keys, 1)
            self._naming.refuse_lookalikes(truth, None)
            self._naming.refuse_lookalikes(predicted, truth)
            self._naming.refuse_scores(predicted, truth)
            if truth.names & predicted.names:
                self._naming.refuse_other_coding(truth, predicted)

    def _name(self, role: str, column: str, text: str) -> Field:
        one = Field(role, column, {text: 1})
        self._naming.spell(one)
        self._naming.settle_missing(one, (), counting=False)
        return one

    def correct(self, column: str) -> Iterator[bool]:
        """Whether each row was right, from a column of right and wrong."""
        keys: dict[str, str | None] = {}
        for (value,) in self._values(column):
            if (text := cell_text(value)) not in keys:
                one = self._name("correct", column, text)
                self._naming.right_or_wrong(one)
                keys[text] = one.keys[text]
            if keys[text] is not None:
                yield keys[text] == "1"

    def numbers(
        self, column: str, within: tuple[float, float] | None = None, worst: float | None = None
    ) -> Iterator[float]:
        """Each row's finite number, `within` any range. Under --missing error, a missing one is the `worst`."""
        context = Context(self.options, lambda _: self.place, lambda: self._mark)
        for values in self._values(column):
            numbers, missing = finite_numbers(Cells(column, objects(values)), context, within)
            if not np.any(missing):
                yield float(numbers[0])
            elif self.options.missing == "drop":
                note(f"Rows with no {quote(column)}: left out, so the result says nothing about such rows")
            elif worst is None:
                raise InputError(
                    f"{self.place}: {quote(column)} is missing. Fill it in, or pass {option('missing', 'drop')}"
                )
            else:
                note(f"Rows with no {quote(column)}: given the worst value")
                yield worst
