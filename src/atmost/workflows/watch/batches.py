"""Some rows, and what each requirement sees of them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.bounds.arguments import Floats
from atmost.certificate.quantities import OTHERS, Rate
from atmost.errors import InputError
from atmost.observations.confusion import cells_of_rows
from atmost.observations.hashing import draw_sha256
from atmost.observations.labels import as_labels, mistakes
from atmost.observations.naming import MISSING, NO_PREDICTION, ROWS_TO_SHARE_A_CLASS, Field, Naming
from atmost.tables import Labels, ReadOptions, Rows, class_key, positive_class
from atmost.tables.cells import array_cells, row_number
from atmost.tables.features import typed_column
from atmost.tables.names import loose_name
from atmost.tables.pairing import note_repeated_index, note_unpaired
from atmost.workflows.watch.trackers import MeanTracker, Tracker

Flags = NDArray[np.bool_]
Stream = tuple[NDArray[np.intp], NDArray[Any]]
_NAMING = Naming(ReadOptions(), lambda *_: "in the new rows", lambda: None)


class Batch(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows) -> "Batch": ...

    @abstractmethod
    def content(self) -> bytes:
        """Bytes that depend on the rows alone, so that those of two batches join into those of the whole."""

    @abstractmethod
    def stream(self, tracker: Tracker, positive: str | None, seen: set[str]) -> Stream:
        """The positions of the rows that the requirement is about, and their entries for its tracker."""

    def rows_sha256(self) -> str:
        """What a shuffle of these rows depends on, besides the seed."""
        return hashlib.sha256(self.content()).hexdigest()

    def spellings(self, known: Mapping[str, str]) -> dict[str, str]:
        """The classes that are not known yet, by their loose names. Two that look alike are refused."""
        return {}

    def bits(self) -> float:
        """How unlikely it is that other rows like these would be the very same. There must be a row."""
        rows = np.frombuffer(self.content(), np.uint8).reshape(len(self), -1)
        counts = np.unique(rows.view(f"V{rows.shape[1]}"), return_counts=True)[1]
        return float(-counts @ np.log2(counts / len(self)))

    def named_classes(self, trackers: Sequence[Tracker], positive: str | None, rows: int) -> set[str]:
        """Which of the classes that the user named occur in the first so many rows."""
        return set()


@dataclass(frozen=True)
class Values(Batch):
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> "Values":
        return Values(self.values[rows])

    def content(self) -> bytes:
        return (self.values + 0.0).astype("<f8").tobytes()

    def stream(self, tracker: Tracker, positive: str | None, seen: set[str]) -> Stream:
        if not isinstance(tracker, MeanTracker):
            raise InputError(f"{tracker.requirement.text} is about mistakes, not values; for values, require mean>=")
        self.check_within(tracker.evidence.low, tracker.evidence.high)
        return np.arange(len(self)), self.values

    def check_within(self, low: float, high: float) -> None:
        if (outside := ~((self.values >= low) & (self.values <= high))).any():
            row = int(outside.argmax())
            raise InputError(
                f"{row_number(row)}: the value {self.values[row]} is not from {low:g} to {high:g}."
                " The range must cover every value that is possible"
            )


@dataclass(frozen=True)
class Marks(Batch):
    """Only whether each row was wrong."""

    wrong: Flags

    def __len__(self) -> int:
        return len(self.wrong)

    def take(self, rows: Rows) -> "Marks":
        return Marks(self.wrong[rows])

    def content(self) -> bytes:
        return self.wrong.tobytes()

    def stream(self, tracker: Tracker, positive: str | None, seen: set[str]) -> Stream:
        if tracker.requirement.quantity.needs != "mistakes":
            needs = "values" if isinstance(tracker, MeanTracker) else "labels and predictions"
            raise InputError(f"{tracker.requirement.text} needs {needs}")
        return np.arange(len(self)), self.wrong


@dataclass(frozen=True)
class Predictions(Batch):
    """`missing_is_wrong` says that the class MISSING stands for an unknown label, and is no class of its own."""

    truth: Labels
    predicted: Labels
    missing_is_wrong: bool = False

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Rows) -> "Predictions":
        return Predictions(self.truth.take(rows), self.predicted.take(rows), self.missing_is_wrong)

    def content(self) -> bytes:
        return np.column_stack([_name_hashes(self.truth), _name_hashes(self.predicted)]).tobytes()

    def rows_sha256(self) -> str:
        return draw_sha256(None, self.truth, self.predicted)

    def spellings(self, known: Mapping[str, str]) -> dict[str, str]:
        keys = {class_key(value) for value in (*self.truth.classes, *self.predicted.classes)}
        new = {loose: key for key in keys if known.get(loose := loose_name(key)) != key}
        if new:
            truth, predicted = _field("label", "y_true", self.truth), _field("prediction", "y_pred", self.predicted)
            # A spelling that came before is the usual one.
            before = {known[loose]: 2 * len(self) for loose in new.keys() & known.keys()}
            truth.rows, truth.keys = {**truth.rows, **before}, truth.keys | {key: key for key in before}
            _NAMING.refuse_lookalikes(truth, None)
            _NAMING.refuse_lookalikes(predicted, truth)
        return new

    def stream(self, tracker: Tracker, positive: str | None, seen: set[str]) -> Stream:
        quantity, wrong = tracker.requirement.quantity, mistakes(self.truth, self.predicted)
        if quantity.of_all_rows or not isinstance(quantity, Rate):
            return Marks(wrong).stream(tracker, positive, seen)
        named = tracker.named_class(positive)
        classes = dict.fromkeys(map(class_key, [*self.truth.classes, *self.predicted.classes]))
        key = named or class_key(positive_class([name for name in classes if name not in (MISSING, NO_PREDICTION)]))
        cells = cells_of_rows(self.truth, self.predicted, key, missing_is_wrong=self.missing_is_wrong)
        counted, wrong = quantity.mark(cells)
        if quantity.among is OTHERS and named and named not in seen:
            # A misspelt class is never predicted, and would pass. So counting starts after the class first occurs.
            occurs = _is(self.truth, key) | _is(self.predicted, key)
            counted &= np.cumsum(occurs) > occurs
        places = np.flatnonzero(counted)
        return places, wrong[places]

    def named_classes(self, trackers: Sequence[Tracker], positive: str | None, rows: int) -> set[str]:
        names = filter(None, (tracker.named_class(positive) for tracker in trackers))
        return {name for name in names if (_is(self.truth, name) | _is(self.predicted, name))[:rows].any()}


def _is(labels: Labels, key: str) -> Flags:
    return np.array([class_key(value) == key for value in labels.classes], bool)[labels.codes]


def _name_hashes(labels: Labels) -> NDArray[np.uint64]:
    keys = (class_key(value).encode(errors="backslashreplace") for value in labels.classes)
    return np.frombuffer(b"".join(hashlib.sha256(key).digest()[:8] for key in keys), np.uint64)[labels.codes]


def _rows(given: Any) -> Any:
    """A single value stands for one row."""
    if isinstance(given, np.ndarray):
        return np.atleast_1d(given)
    return given if hasattr(given, "__iter__") and not isinstance(given, str | bytes) else [given]


def _classes(given: Any, name: str) -> Labels:
    try:
        return as_labels(_rows(given))
    except InputError as error:
        raise InputError(f"in {name}, {error.template}") from None


def _wrong_rows(correct: Labels) -> Flags:
    keys = [class_key(value) for value in correct.classes]
    if not set(keys) <= {"0", "1"}:
        raise InputError(f"correct must be 1 or 0, or true or false, not {min(set(keys) - {'0', '1'})!r}")
    wrong: Flags = np.array([key == "0" for key in keys], bool)[correct.codes]
    return wrong


def _comparable(batch: Predictions) -> Predictions:
    """Refuse scores given as predictions, and classes that are coded differently. Both would read as a refutation."""
    truth, predicted = _field("label", "y_true", batch.truth), _field("prediction", "y_pred", batch.predicted)
    if not any("." in name for name in truth.names):
        _NAMING.refuse_scores(predicted, truth)
    if len(batch) >= ROWS_TO_SHARE_A_CLASS:
        _NAMING.refuse_other_coding(truth, predicted)
    return batch


def _field(role: str, name: str, labels: Labels) -> Field:
    keys = [class_key(value) for value in labels.classes]
    rows = np.bincount(labels.codes, minlength=len(keys)).tolist()
    return Field(role, name, dict(zip(keys, rows, strict=True)), {key: key for key in keys})


def batch_of(y_true: Any, y_pred: Any, correct: Any, value: Any) -> Batch:
    given = [each is not None for each in (y_true, y_pred, correct, value)]
    if given == [True, True, False, False]:
        note_unpaired({"y_true": y_true, "y_pred": y_pred})
        note_repeated_index({"y_true": y_true, "y_pred": y_pred})
        return _comparable(Predictions(_classes(y_true, "y_true"), _classes(y_pred, "y_pred")))
    if given == [False, False, True, False]:
        return Marks(_wrong_rows(_classes(correct, "correct")))
    if given != [False, False, False, True]:
        raise InputError("give y_true and y_pred, or correct=, or value=; none of them may be None")
    column = typed_column(array_cells("value", _rows(value)), "real")
    values = column.values.astype(np.float64)
    return Values(values if column.missing is None else np.where(column.missing, np.nan, values))
