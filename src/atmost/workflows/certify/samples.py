"""Counted rows, and the evidence that they give on each quantity. What has no theorem is refused here."""

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

import numpy as np

from atmost._options import option
from atmost._support.text import format_count, quote
from atmost.certificate.methods.balanced import Recalls
from atmost.certificate.methods.base import Evidence
from atmost.certificate.methods.counts import Mistakes
from atmost.certificate.methods.population import Audit
from atmost.certificate.methods.values import CappedGroups, Groups, binned
from atmost.errors import InputError
from atmost.observations.naming import MISSING, NO_PREDICTION
from atmost.observations.source import Counts, ValueCounts
from atmost.tables import ReadOptions, class_order
from atmost.tables.options import DEFAULT_OPTIONS, by_first_release
from atmost.workflows.certify.request import Request, Subject

Segment = str | None  # None stands for all the rows
Among = Literal["labelled", "predicted", "others", "either"]

# The rows that each rate of a class is counted among: those labelled or predicted as the class, those with any other
# label, or those that have the class on either side.
AMONG: dict[str, Among] = {
    "error": "labelled",
    "accuracy": "labelled",
    "recall": "labelled",
    "fnr": "labelled",
    "precision": "predicted",
    "fpr": "others",
    "specificity": "others",
    "f1": "either",
}
OF_ALL_ROWS = ("error", "accuracy")
_UNSEEN_CLASS = "(of a second class)"


class Sample(ABC):
    """`usual` is the quantity that is claimed if none is asked for."""

    usual: str

    def __init__(self, cells: Iterable[tuple[Segment, str | None, int]], data_sha256: str, request: Request) -> None:
        self.request, self.data_sha256, self.rows = request, data_sha256, 0
        homes: dict[str, Segment] = {}
        segments, grouped = set(), False
        for segment, group, rows in cells:
            self.rows += rows
            segments.add(segment)
            grouped = group is not None
            if group is not None and request.segments is None and homes.setdefault(group, segment) != segment:
                raise InputError(
                    f"the group {quote(group)} has rows in more than one segment. The segments must then be known"
                    f" beforehand: name them all with {option('segments')}"
                )
        self.grouped = grouped
        self.segments = sorted((name for name in segments if name is not None), key=class_order)

    @abstractmethod
    def check(self, subject: Subject) -> None:
        """Refuse a subject that these rows cannot speak of."""

    @abstractmethod
    def evidence(self, quantity: str, name: str | None, segment: Segment) -> tuple[str, Evidence]:
        """The method and its facts, for the class of this name if there is one."""


def _scopes(segment: Segment) -> set[Segment]:
    return {None, segment}


class Confusion:
    """For each class: the rows labelled as it, predicted as it, rightly so, and left without a prediction."""

    def __init__(self, *, flags_unanswered: bool = True) -> None:
        self.rows, self._flags_unanswered = 0, flags_unanswered
        self.labelled: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.right: Counter[str] = Counter()
        self.unanswered: Counter[str] = Counter()

    def add(self, label: str, prediction: str, rows: int) -> None:
        self.rows += rows
        self.labelled[label] += rows
        self.predicted[prediction] += rows
        self.right[label] += rows * (label == prediction)
        self.unanswered[label] += rows * (prediction == NO_PREDICTION)

    def mistakes(self, among: Among, name: str) -> Mistakes:
        """A row with no prediction counts against each rate that it could hurt: missed in its class, flagged in others.

        The first release left such rows out of precision and F1.
        """
        labelled, predicted, right = self.labelled[name], self.predicted[name], self.right[name]
        if among == "others" or self._flags_unanswered:
            predicted += self.predicted[NO_PREDICTION] - self.unanswered[name]
        if among == "others":
            return Mistakes(self.rows - labelled, predicted - right)
        rows = {"labelled": labelled, "predicted": predicted, "either": labelled + predicted - right}[among]
        return Mistakes(rows, rows - right)


class Predictions(Sample):
    """Independent rows, each right or wrong. `why_no_classes` is set if their classes are not known."""

    usual = "error"

    def __init__(
        self, counts: Counts, request: Request, why_no_classes: str | None, options: ReadOptions = DEFAULT_OPTIONS
    ) -> None:
        super().__init__(((key[2], None, rows) for key, rows in counts.cells.items()), counts.data_sha256, request)
        self._why_no_classes, self.missing_is_wrong = why_no_classes, options.missing == "error"
        self._confusions: defaultdict[Segment, Confusion] = defaultdict(
            partial(Confusion, flags_unanswered=not by_first_release(options))
        )
        for (label, prediction, segment, _), rows in counts.cells.items():
            for scope in _scopes(segment):
                self._confusions[scope].add(label, prediction, rows)
        self.overall = self._confusions[None]
        self.labels = sorted(self.overall.labelled, key=class_order)
        if request.population is not None and request.population < self.rows:
            raise InputError(
                f"{format_count(self.rows, 'row')} cannot be drawn without replacement from"
                f" {option('population', request.population)}; give the size of the whole batch, these rows included"
            )

    def classes(self, among: Among) -> Sequence[str]:
        """What `*` stands for: the classes that were declared, or else those that are in these rows."""
        if self.request.classes is not None:
            return self.request.classes
        if among in ("labelled", "others"):
            return self.labels
        return sorted({*self.labels, *self.overall.predicted} - {NO_PREDICTION}, key=class_order)

    def check(self, subject: Subject) -> None:
        quantity = subject.quantity
        if quantity in ("mean", "group_mean"):
            raise InputError(
                f"{subject} is about a bounded score; name it with {option('value', 'COLUMN')}"
                f" {option('value_range', ['LOW', 'HIGH'])}"
            )
        if quantity == "group_error":
            raise InputError(f"{subject} needs {option('group')}, to say which rows belong together")
        if quantity in OF_ALL_ROWS and subject.target is None:
            return
        if quantity == "balanced_accuracy" and subject.target is not None:
            raise InputError(f"{subject}: balanced accuracy is over all the classes; for one class, use recall")
        if self._why_no_classes:
            raise InputError(f"{subject} needs each row's class, but {self._why_no_classes}")
        if self.request.population is not None:
            raise InputError(
                f"{option('population')} covers error and accuracy only: how many rows of the batch {subject} is about"
                " is unknown"
            )

    def evidence(self, quantity: str, name: str | None, segment: Segment) -> tuple[str, Evidence]:
        confusion = self._confusions[segment]
        if name is not None:
            return "binomial", confusion.mistakes(AMONG[quantity], name)
        if quantity == "balanced_accuracy":
            # One class alone has no balance: the empty cell of a second one leaves it undecided.
            classes = [*self.classes("labelled")]
            classes += [_UNSEEN_CLASS] * (len(classes) == 1)
            each = [confusion.mistakes("labelled", one) for one in classes]
            rows, errors = [one.rows for one in each], [one.errors for one in each]
            return "mean-of-recalls", Recalls(sum(rows), classes, rows, errors)
        wrong = confusion.rows - confusion.right.total()
        if self.request.population is not None:
            return "finite-population", Audit(confusion.rows, wrong, self.request.population)
        return "binomial", Mistakes(confusion.rows, wrong)


def why_no_classes(counts: Counts, missing: str | None) -> str | None:
    """A row with no label can be counted as wrong, but not as wrong about some class."""
    if missing == "error" and any(label == MISSING for label, *_ in counts.cells):
        return f"some rows have no label; label them, or use {option('missing', 'drop')}"
    return None


class GroupedPredictions(Sample):
    """Rows that are right or wrong, in independent groups."""

    def __init__(self, counts: Counts, request: Request) -> None:
        super().__init__(((*key[2:], rows) for key, rows in counts.cells.items()), counts.data_sha256, request)
        self.usual = "group_error" if request.max_group_size is None else "error"
        self._sizes: defaultdict[Segment, Counter[str | None]] = defaultdict(Counter)
        self._errors: defaultdict[Segment, Counter[str | None]] = defaultdict(Counter)
        for (label, prediction, segment, group), rows in counts.cells.items():
            for scope in _scopes(segment):
                self._sizes[scope][group] += rows
                self._errors[scope][group] += rows * (label != prediction)
        size, largest = max((size, group or "") for group, size in self._sizes[None].items())
        if request.max_group_size is not None and size > request.max_group_size:
            raise InputError(
                f"the group {quote(largest)} has {size:,} rows, so {option('max_group_size', request.max_group_size)}"
                " is false. It must hold for every group, seen or not. If no such cap is known, certify group_error"
            )

    def check(self, subject: Subject) -> None:
        if subject.target is not None or subject.quantity not in ("group_error", *OF_ALL_ROWS):
            raise InputError(
                f"no theorem here gives {subject} for rows that come in groups. With {option('group')}, certify"
                f" group_error; or keep one row of each group, drawn at random, and leave out {option('group')}"
            )
        if subject.quantity in OF_ALL_ROWS and self.request.max_group_size is None:
            raise InputError(
                f"with {option('group')}, the {subject} of a typical row needs {option('max_group_size')}, since a"
                " rare large group may be unseen. Without such a cap, certify group_error: the mean error within a"
                " group"
            )

    def evidence(self, quantity: str, name: str | None, segment: Segment) -> tuple[str, Evidence]:
        sizes, errors = self._sizes[segment], self._errors[segment]
        tally = Counter((size, errors[group]) for group, size in sizes.items())
        kinds = sorted(tally)
        facts = [tally[kind] for kind in kinds], [size for size, _ in kinds], [wrong for _, wrong in kinds]
        if quantity == "group_error" or self.request.max_group_size is None:
            return "betting-on-groups", Groups(sizes.total(), len(sizes), *facts)
        return "betting-on-capped-groups", CappedGroups(sizes.total(), len(sizes), *facts, self.request.max_group_size)


Cell = tuple[int, float, float]  # so many values, from the least to the greatest


class Scores(Sample):
    """Values within `value_range`, on independent rows or in independent groups."""

    def __init__(self, counts: ValueCounts, request: Request, value_range: tuple[float, float]) -> None:
        super().__init__(((*key[:2], cell[0]) for key, cell in counts.cells.items()), counts.data_sha256, request)
        self.usual, self.value_range = "group_mean" if self.grouped else "mean", value_range
        self._cells: defaultdict[Segment, defaultdict[str | None, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for (segment, group, _), cell in counts.cells.items():
            for scope in _scopes(segment):
                self._cells[scope][group].append(cell)

    def check(self, subject: Subject) -> None:
        if subject == Subject("mean") and self.usual == "group_mean":
            raise InputError(
                f"with {option('group')}, what can be certified is group_mean: the mean within a typical group"
            )
        if subject != Subject(self.usual):
            raise InputError(
                f"these scores give {self.usual}, as in '{self.usual}>=0.8', and not {subject}. If each is 1 for right"
                f" or 0 for wrong, say so with {option('correct')}, which gives error and accuracy"
            )

    def evidence(self, quantity: str, name: str | None, segment: Segment) -> tuple[str, Evidence]:
        groups = self._cells[segment].values()
        cells = [cell for group in groups for cell in group] if quantity == "mean" else map(_mean_of, groups)
        merged: Counter[tuple[float, float]] = Counter()
        for rows, least, greatest in cells:
            merged[least, greatest] += rows
        rising = sorted(merged)
        ends = np.array(rising, np.float64).reshape(-1, 2)
        facts = binned(np.array([merged[pair] for pair in rising], np.int64), ends[:, 0], ends[:, 1], *self.value_range)
        return "betting" if quantity == "mean" else "betting-on-group-means", facts


def _mean_of(cells: Sequence[Cell]) -> Cell:
    """One group as one value, known to lie between the means of its cells' two ends."""
    counts, least, greatest = zip(*cells, strict=True)
    low, high = (
        min(
            max(math.fsum(rows * end for rows, end in zip(counts, ends, strict=True)) / sum(counts), min(ends)),
            max(ends),
        )
        for ends in (least, greatest)
    )
    return 1, low, max(low, high)
