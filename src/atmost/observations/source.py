"""One interface to a table, wherever it is: its columns' names, checked counts, and whole columns."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.notices import note
from atmost._support.text import format_count, format_list, quote
from atmost.errors import InputError
from atmost.observations.labels import labels_from, plain_label
from atmost.observations.naming import Field, Naming
from atmost.observations.other_columns import OtherColumns
from atmost.observations.strays import note_if_regression
from atmost.tables.cells import Cells, Context
from atmost.tables.columns import Names, match_name, match_trained
from atmost.tables.features import finite_numbers, typed_column
from atmost.tables.names import cell_text, class_key, key_label
from atmost.tables.opening import open_readers
from atmost.tables.options import ReadOptions
from atmost.tables.reader import Grid, GridTally, Reader, Tally, add_to_grid, check_combinations, joined, objects
from atmost.tables.table import Column, ColumnType, Labels, Table

# A column whose first values nearly all differ is looked at further.
_GLANCE_ROWS, _PROBE_ROWS = 2000, 100_000


def _digest(cells: Mapping[Any, Any]) -> str:
    lines = sorted(json.dumps([*key, value]) for key, value in cells.items())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


@dataclass(frozen=True)
class Counts:
    """The rows for each (label, prediction, segment, group), as class keys. A part that was not asked for is None."""

    cells: dict[tuple[str, str, str | None, str | None], int]

    @property
    def rows(self) -> int:
        return sum(self.cells.values())

    @property
    def errors(self) -> int:
        return sum(rows for key, rows in self.cells.items() if key[0] != key[1])

    @property
    def data_sha256(self) -> str:
        """A hash of the sorted counts, which neither the engine nor the order of the rows changes."""
        return _digest(self.cells)


@dataclass(frozen=True)
class ValueCounts:
    """For each (segment, group, cell of the grid): the rows, and the least and the greatest value among them."""

    cells: dict[tuple[str | None, str | None, int], tuple[int, float, float]]

    @property
    def data_sha256(self) -> str:
        return _digest(self.cells)


@dataclass(frozen=True)
class Columns:
    """Whole columns, aligned and in the order of the rows. If --missing drop took any, `kept` marks the rest."""

    table: Table
    labels: Labels | None = None
    predictions: dict[str, Labels] = field(default_factory=dict)
    correct: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    ids: dict[str, NDArray[Any]] = field(default_factory=dict)
    copied: dict[str, NDArray[Any]] = field(default_factory=dict)
    kept: NDArray[np.bool_] | None = None


class Source(Names):
    """One table, or several files with the same columns. Methods take exact names, as `find` and `column` give."""

    def __init__(self, parts: Sequence[Reader]) -> None:
        self._parts, self.options = parts, parts[0].options
        super().__init__(format_list((part.name for part in parts), 3), parts[0].names, parts[0].has_header)
        self._naming = Naming(self.options, self.locate, self._decimal)

    def _own(self, part: Reader, columns: Iterable[str]) -> list[str]:
        """These columns as one of the files spells them."""
        found = {name: match_name(part.names, name) for name in columns}
        if lacking := [name for name, own in found.items() if own is None]:
            raise InputError(
                f"{part.name} has no column {quote(lacking[0])}; it has {format_list(map(quote, part.names))}"
            )
        return [found[name] or name for name in columns]

    def _decimal(self) -> str | None:
        marks = {part.decimal() for part in self._parts} - {None}
        return marks.pop() if len(marks) == 1 else "?" if marks else None

    def locate(self, column: str, texts: Sequence[str]) -> str:
        """Where the first row with one of these values is, in words."""
        places = (part.locate(self._own(part, [column])[0], texts) for part in self._parts if not part.remote)
        return next(filter(None, places), f"in {self.name}")

    def count(self, columns: Sequence[str]) -> Tally:
        """The rows for each combination of values in these columns, as trimmed text, with "" for none. Unchecked."""
        tally: Tally = Counter()
        for part in self._parts:
            tally.update(part.count(self._own(part, columns)))
            check_combinations(len(tally), columns)
        self._refuse_empty(len(tally))
        return tally

    def _refuse_empty(self, rows: int, dropped: bool = False) -> None:
        if not rows:
            raise InputError(
                f"{self.name} has no data rows" + (f" left after {option('missing', 'drop')}" if dropped else "")
            )

    def _named(self, roles: Mapping[str, str], keys: Iterable[tuple[tuple[Any, ...], int]]) -> list[Field]:
        rows: list[Counter[str]] = [Counter() for _ in roles]
        for key, count in keys:
            for counter, text in zip(rows, key, strict=False):
                counter[text] += count
        fields = [Field(role, column, counter) for (role, column), counter in zip(roles.items(), rows, strict=True)]
        self._naming.name(fields)
        return fields

    def _probe(self, roles: Mapping[str, str]) -> None:
        """Refuse an id that was given as a class or a segment, before all the rows are grouped by it."""
        part = self._parts[0]
        named = {role: column for role, column in roles.items() if role in ("label", "prediction", "segment")}
        if not part.large or not named:
            return
        glance = part.count(list(named.values()), _GLANCE_ROWS)
        for at, (role, column) in enumerate(named.items()):
            if len({key[at] for key in glance}) > 0.8 * _GLANCE_ROWS:
                one = Field(role, column, {key[0]: rows for key, rows in part.count([column], _PROBE_ROWS).items()})
                self._naming.spell(one)
                self._naming.refuse_too_many(one)

    def _counts(self, **given: str | None) -> Iterator[tuple[dict[str, Any], int]]:
        roles = {role: column for role, column in given.items() if column is not None}
        self._probe(roles)
        tally = self.count(list(roles.values()))
        fields, kept = self._named(roles, tally.items()), 0
        for texts, rows in tally.items():
            keys = {one.role: one.keys[text] for one, text in zip(fields, texts, strict=True)}
            if None not in keys.values():
                kept += rows
                yield keys, rows
        self._refuse_empty(kept, dropped=True)

    def prediction_counts(
        self, label: str, prediction: str, *, segment: str | None = None, group: str | None = None
    ) -> Counts:
        """Checked counts. Under --missing error a missing prediction is NO_PREDICTION, and a missing label MISSING."""
        if label == prediction:
            raise InputError(f"{quote(label)} cannot be both the label and the prediction")
        cells: Counter[Any] = Counter()
        for keys, rows in self._counts(label=label, prediction=prediction, segment=segment, group=group):
            cells[keys["label"], keys["prediction"], keys.get("segment"), keys.get("group")] += rows
        note_if_regression({key[0] for key in cells}, lambda: ((key[0], key[1], rows) for key, rows in cells.items()))
        return Counts(dict(cells))

    def correct_counts(self, correct: str, *, segment: str | None = None, group: str | None = None) -> Counts:
        """Counts from a column of right and wrong: every label is "1", and the prediction is "1" or "0"."""
        cells: Counter[Any] = Counter()
        for keys, rows in self._counts(correct=correct, segment=segment, group=group):
            cells["1", keys["correct"], keys.get("segment"), keys.get("group")] += rows
        return Counts(dict(cells))

    def value_counts(
        self,
        value: str,
        low: float,
        high: float,
        steps: int,
        *,
        segment: str | None = None,
        group: str | None = None,
        worst: float | None = None,
    ) -> ValueCounts:
        """Counts of a number in [low, high] by its cell, `floor((x - low) * (steps / (high - low)))`, up to steps.

        Under --missing error a missing value is `worst`. With none given it spans the range, in the cell -1.
        """
        roles = {role: column for role, column in (("segment", segment), ("group", group)) if column is not None}
        self._probe(roles)
        raw: GridTally = {}
        for part in self._parts:
            *columns, own = self._own(part, [*roles.values(), value])
            for key, entry in part.count_grid(columns, own, Grid(float(low), float(high), steps)).items():
                add_to_grid(raw, key, *entry)
        self._refuse_empty(len(raw))
        fields = self._named(roles, ((key, entry[0]) for key, entry in raw.items()))
        self._tell_missing(sum(entry[0] for key, entry in raw.items() if key[-1] is None), value)
        cells: dict[Any, tuple[int, float, float]] = {}
        for (*texts, cell), entry in raw.items():
            keys = {one.role: one.keys[text] for one, text in zip(fields, texts, strict=True)}
            if cell is None and self.options.missing == "error":
                cell = -1 if worst is None else min(steps, int((worst - low) * (steps / (high - low))))
                entry = (entry[0], low, high) if worst is None else (entry[0], worst, worst)
            if cell is not None and None not in keys.values():
                add_to_grid(cells, (keys.get("segment"), keys.get("group"), cell), *entry)
        self._refuse_empty(len(cells), dropped=True)
        return ValueCounts(cells)

    def _tell_missing(self, rows: int, column: str) -> None:
        if rows:
            dropped = self.options.missing == "drop"
            fate = (
                "left out, so the result says nothing about such rows"
                if dropped
                else "given the value that is worst for each bound"
            )
            note(f"{format_count(rows, 'row')} with no {quote(column)}: {fate}")

    def note_other_columns(
        self, ignoring: Iterable[str | None] = (), *, group: object = None, among_features: bool = False
    ) -> str | None:
        """Note what the other columns say of the rows: unused weights, and an id that repeats, which is returned.

        `group` is the column that holds each row's unit. Units that were given apart from the table are not compared.
        """
        skipped = {*ignoring, group if isinstance(group, str) else None}
        others = OtherColumns(self._parts, [name for name in self.names if name not in skipped])
        others.note_weights(among_features=among_features)
        return others.note_repeated_id(group) if isinstance(group, str | None) else None

    def read(
        self,
        *,
        features: Sequence[str] = (),
        like: Sequence[ColumnType] | None = None,
        label: str | None = None,
        predictions: Sequence[str] = (),
        correct: Sequence[str] = (),
        numbers: Sequence[str] = (),
        ids: Sequence[str] = (),
        copied: Sequence[str] = (),
        positive: Any = None,
        worst: float | None = None,
    ) -> Columns:
        """Whole columns, in one pass. The table holds `features`, or else the columns of the model that is `like`.

        `ids` are named as classes are, and none may be missing. `copied` columns come as text, unchecked.
        Under --missing error a missing number becomes `worst`, and is refused if there is none.
        """
        types = self._feature_types(features, like)
        roles = [("label", label)] * (label is not None) + [("prediction", name) for name in predictions]
        roles += [("correct", name) for name in correct] + [("id", name) for name in ids]
        named = [(role, name) for role, name in roles if name is not None]
        if label in predictions:
            raise InputError(f"{quote(label)} cannot be both the label and a prediction")
        sizes: list[int] = []
        stream = self._cells([name for name, _, _ in types] + [*numbers, *copied] + [name for _, name in named], sizes)
        context = Context(self.options, lambda row: self._place(row, sizes), self._decimal)
        table = tuple(typed_column(next(stream)._replace(name=name), kind, context) for _, name, kind in types)
        _tell_gaps(table)
        values = {name: finite_numbers(next(stream), context, has_worst=worst is not None) for name in numbers}
        texts = {name: _Coded("id", name, next(stream)) for name in copied}
        coded = [_Coded(role, name, next(stream)) for role, name in named]
        next(stream, None)
        if label is not None and (features or numbers) and not predictions:
            coded[0].field.is_target = True
        self._naming.name([one.field for one in coded])
        if label is not None and predictions:
            note_if_regression(coded[0].field.names, lambda: coded[0].pairs(coded[1]))

        kept = np.ones(sum(sizes), bool)
        for name, (array, missing) in values.items():
            if missing is not None:
                self._tell_missing(int(missing.sum()), name)
                if self.options.missing == "error" and worst is not None:
                    values[name] = np.where(missing, worst, array), None
                else:
                    kept &= ~missing
        for one in coded:
            kept &= np.array([key is not None for key in one.distinct_keys()])[one.codes]
        self._refuse_empty(int(kept.sum()), dropped=True)
        rows: Any = slice(None) if kept.all() else np.flatnonzero(kept)
        positive = None if positive is None else plain_label(positive)
        whole = Table(table, len(kept))
        return Columns(
            table=whole if kept.all() else whole.take(rows),
            labels=coded[0].labels(rows, positive) if label is not None else None,
            predictions={one.field.column: one.labels(rows) for one in coded if one.field.role == "prediction"},
            correct={one.field.column: one.names(rows) == "1" for one in coded if one.field.role == "correct"},
            numbers={name: array[rows] for name, (array, _) in values.items()},
            ids={one.field.column: one.names(rows) for one in coded if one.field.role == "id"},
            copied={name: one.as_written()[one.codes[rows]] for name, one in texts.items()},
            kept=None if kept.all() else kept,
        )

    def _feature_types(self, features: Sequence[str], like: Sequence[ColumnType] | None) -> list[tuple[str, str, Any]]:
        """For each feature: its name here, its name in the table, and the type to read it as, if one is set."""
        if like is not None:
            found = match_trained(self.names, like, by_position=not self.has_header)
            return [(name, trained.name, trained.read_as) for name, trained in zip(found, like, strict=True)]
        kinds = {self.column(name, option("type")): kind for name, kind in self.options.type.items()}
        return [(name, name, kinds.get(name)) for name in features]

    def _cells(self, columns: Sequence[str], sizes: list[int]) -> Iterator[Cells]:
        """Whole columns over all the files. `sizes` gets each file's number of rows."""
        columns = columns or self.names[:1]
        streams = [part.cells(self._own(part, columns)) for part in self._parts]
        for name, parts in zip(columns, zip(*streams, strict=True), strict=True):
            sizes[:] = [len(cells.values) for cells in parts]
            self._refuse_empty(sum(sizes))
            yield joined(name, parts)

    def _place(self, row: int, sizes: Sequence[int]) -> str:
        at = int(np.searchsorted(np.cumsum(sizes), row, side="right"))
        return self._parts[at].place(row - sum(sizes[:at]))


def open_source(data: Any, options: ReadOptions | None = None, *, wanted: Sequence[str | None] = ()) -> Source:
    return data if isinstance(data, Source) else Source(open_readers(data, options, wanted=wanted))


def _tell_gaps(columns: Sequence[Column]) -> None:
    """A column or a row with no value at all is seldom meant."""
    gaps = {column.name: column.missing for column in columns if column.missing is not None}
    if empty := [name for name, missing in gaps.items() if len(missing) > 1 and missing.all()]:
        note(f"There is no value at all in {format_list(map(quote, empty))}")
    if len(gaps) == len(columns) > 1 and (bare := np.logical_and.reduce(list(gaps.values()))).any():
        note(
            f"Data row {int(bare.argmax()) + 1:,} has no value in any feature ({format_count(int(bare.sum()), 'row')}"
            " in all). If it is not data, such as a row of units, delete it"
        )


class _Coded:
    """A column of names: its distinct values, each row's position among them, and the field that names them."""

    def __init__(self, role: str, column: str, cells: Cells) -> None:
        self.values, self.codes = cells.distinct()
        self.texts = [cell_text(value) for value in self.values]
        rows: Counter[str] = Counter()
        for text, count in zip(self.texts, np.bincount(self.codes).tolist(), strict=True):
            rows[text] += count
        self.field = Field(role, column, rows)

    def as_written(self) -> NDArray[Any]:
        pairs = zip(self.values, self.texts, strict=True)
        return objects([value if isinstance(value, str) else text for value, text in pairs])

    def distinct_keys(self) -> list[str | None]:
        return [self.field.keys[text] for text in self.texts]

    def pairs(self, other: "_Coded") -> Iterator[tuple[str, str, int]]:
        """The rows for each name here with each name in the other column."""
        own, theirs = self.distinct_keys(), other.distinct_keys()
        codes, counts = np.unique(self.codes * len(theirs) + other.codes, return_counts=True)
        for code, rows in zip(codes.tolist(), counts.tolist(), strict=True):
            yield own[code // len(theirs)] or "", theirs[code % len(theirs)] or "", rows

    def names(self, rows: Any) -> NDArray[Any]:
        names: NDArray[Any] = objects(self.distinct_keys())[self.codes[rows]]
        return names

    def labels(self, rows: Any, positive: Any = None) -> Labels:
        """Text becomes the natural value: 1 for "1.0", and True if the whole column is written as true and false."""
        present, codes = Cells("", self.codes[rows]).distinct()
        texts = [self.texts[at] for at in present]
        keys = [self.field.keys[text] or "" for text in texts]
        truths = all(
            text.lower() in ("true", "false") and class_key(text) == key for text, key in zip(texts, keys, strict=True)
        )
        return labels_from(keys, [key == "1" if truths else key_label(key) for key in keys], codes, positive)
