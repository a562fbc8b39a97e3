"""Rows from a pipe or a file, one at a time and as soon as each arrives. CSV and JSON Lines only."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import numpy as np

from atmost._support.files import PathLike
from atmost._support.notices import note
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.cells import Cells, Context, quoted
from atmost.tables.checks import ROWS_TO_SHARE_A_CLASS, Field, Naming
from atmost.tables.columns import ROLE_OF, Names, fold
from atmost.tables.delimited import Dialect, lines_of
from atmost.tables.features import finite_numbers
from atmost.tables.json_tables import JsonReader, json_lines, looks_like_json
from atmost.tables.names import cell_text
from atmost.tables.options import DEFAULT_OPTIONS, ReadOptions
from atmost.tables.other_columns import note_unused_weights, weight_columns
from atmost.tables.reader import objects
from atmost.tables.streams import describe, opened, text_blocks

_MOST_LINES_TO_HEADER = 60
_MOST_NAMES_COMPARED = 200


@contextmanager
def follow(
    path: PathLike,
    options: ReadOptions | None = None,
    *,
    wanted: Sequence[str | None] = (),
    before_waiting: Callable[[], None] = lambda: None,
) -> Iterator["Feed"]:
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
        yield Feed(lines_of(announced(blocks)), describe(path), options, list(filter(None, wanted)))


class Feed(Names):
    """Each method reads the rest of the input, so use one of them, once. A row is checked before it is given."""

    def __init__(self, lines: Iterator[str], name: str, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.options, self._mark = options, None
        head = _head(lines, options, wanted)
        if options.delimiter is None and looks_like_json("".join(head)):
            rows = json_lines(chain(head, lines), name)
            first = [next(rows)]
            reader = JsonReader(lambda: chain(first, rows), first, name, options)
            self._positions, self._records, has_header = reader.positions, reader.records(), True
        else:
            dialect = Dialect(head, name, options, complete=False, wanted=wanted)
            self._positions, self._records = dialect.layout.positions, dialect.rows(chain(head, lines))
            has_header, self._mark = dialect.layout.header is not None, dialect.decimal()
        super().__init__(name, list(self._positions), has_header)
        self._line = 0
        self._naming = Naming(options, lambda *_: self.place, lambda: self._mark)

    @property
    def place(self) -> str:
        """Where the latest row is, in words."""
        return f"line {self._line:,} of {self.name}"

    def note_unused_weights(self, used: Iterable[str | None]) -> None:
        """Only its name can tell, since the rows are yet to come."""
        for name in weight_columns(sorted(set(self.names).difference(used))):
            note_unused_weights(name)

    def _values(self, *columns: str) -> Iterator[list[Any]]:
        positions = [self._positions[name] for name in columns]
        for line, fields in self._records:
            self._line, values = line, [fields[at] for at in positions]
            if list in map(type, values):
                raise InputError(f"{self.place} has a list where one plain value is needed")
            yield values

    def pairs(self, label: str, prediction: str) -> Iterator[tuple[str, str]]:
        """Each row's label and prediction, as class keys."""
        if label == prediction:
            raise InputError(f"{quoted(label)} cannot be both the label and the prediction")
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
                    f"{self.place}: {quoted(one.column)} has more than {limits.MAX_CLASSES:,} classes, which is the"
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
                note(f"Rows with no {quoted(column)}: left out, so the result says nothing about such rows")
            elif worst is None:
                raise InputError(f"{self.place}: {quoted(column)} is missing. Fill it in, or pass --missing drop")
            else:
                note(f"Rows with no {quoted(column)}: given the worst value")
                yield worst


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
