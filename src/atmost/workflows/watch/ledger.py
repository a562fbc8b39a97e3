"""The record of which rows a monitor has taken, so that a run can be resumed and no row counts twice."""

import hashlib
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from atmost._support.documents import Document, convert, to_document
from atmost._support.shuffle import Seed, permutation
from atmost.certificate.certificate import RULES
from atmost.certificate.methods.base import Count
from atmost.errors import InputError
from atmost.observations.aligned import Columns
from atmost.observations.logs import LogOptions
from atmost.observations.outcomes import Outcomes
from atmost.observations.query import ColumnNames, Query
from atmost.observations.reader import Observations
from atmost.tables import ReadOptions
from atmost.tables.options import DEFAULT_OPTIONS, FirstReleaseOptions
from atmost.workflows.watch.monitor import Monitor

FIRST_RULES = 1
_HASHED_AT_ONCE = 2**20


@dataclass(frozen=True)
class WatchedColumns:
    """Which columns of a table, or which part of a log, to read."""

    label: str | None = None
    prediction: str | None = None
    correct: str | None = None
    value: str | None = None
    log: LogOptions = LogOptions()  # noqa: RUF009

    def query(self, monitor: Monitor, reading: ReadOptions | None, seed: int) -> Query:
        names = ColumnNames(label=self.label, prediction=self.prediction, correct=self.correct, value=self.value)
        return monitor._query(names, reading, log=self.log, seed=seed)

    def as_met(self, read: Observations[Columns]) -> "WatchedColumns":
        if read.log is None:
            names = read.query.columns
            return WatchedColumns(names.label, names.prediction, names.correct, names.value)
        return replace(self, log=replace(self.log, metric=read.log["metric"]))


class Input(msgspec.Struct, forbid_unknown_fields=True):
    """One source of rows, and how it was read.

    Attributes:
        part: The name that the user gave it, if any.
        seed: The seed that drew a log's epochs.
        sha256: A hash of the rows dealt with, in the input's own order. None for rows that came through `update`.
        rules: The edition of the rules by which it is read. It keeps those that it began with.
        reading: The reading options. None stands for those in the provenance.
    """

    part: str | None = None
    read: WatchedColumns = WatchedColumns()
    seed: Count = 0
    sha256: str | None = None
    rules: Count = FIRST_RULES
    reading: Document | None = None

    def options(self, given: ReadOptions | None) -> ReadOptions:
        given = given or DEFAULT_OPTIONS
        return (FirstReleaseOptions if self.rules == FIRST_RULES else ReadOptions)(**vars(given))


class Stretch(msgspec.Struct, forbid_unknown_fields=True):
    """The next `rows` of an input, taken in the order that `seed` gives, or as they came if it is None.

    Under the first `rules` a shuffle depends on the seed alone, and no row after the verdict is tested.
    """

    input: Count
    rows: Count
    seed: Count | None
    rules: Count = FIRST_RULES

    def taken_from(self, batch: Outcomes, start: int) -> Outcomes:
        rows = batch.take(start + np.arange(self.rows))
        if self.seed is None:
            return rows
        seed = Seed(self.seed, None if self.rules == FIRST_RULES else rows.rows_sha256())
        return rows.take(permutation(self.rows, seed, "watch"))


class Ledger(msgspec.Struct):
    inputs: Annotated[list[Input], msgspec.Meta(max_length=100_000)] = []
    stretches: list[Stretch] = []

    @classmethod
    def of(cls, monitor: Monitor) -> "Ledger":
        ledger = convert(monitor._provenance, cls, "the record of the monitor's inputs")
        if any(stretch.input >= len(ledger.inputs) for stretch in ledger.stretches):
            raise InputError("the record of the monitor's inputs is malformed: it names an input that is not listed")
        trial = monitor._trial
        by_first_rules = sum(stretch.rows for stretch in ledger.stretches if stretch.rules == FIRST_RULES)
        taken = max(trial.rows, by_first_rules) + trial.later_rows
        if (unrecorded := taken - sum(stretch.rows for stretch in ledger.stretches)) > 0:
            rules = FIRST_RULES if taken == trial.first_release_rows else RULES
            ledger.inputs.append(Input(read=WatchedColumns(value="value" if monitor._range else None), rules=rules))
            ledger.add(Stretch(len(ledger.inputs) - 1, unrecorded, None, rules))
        return ledger

    def rows_of(self, number: int) -> int:
        return sum(stretch.rows for stretch in self.stretches if stretch.input == number)

    def add(self, stretch: Stretch) -> None:
        last = self.stretches[-1] if self.stretches else None
        if (
            last is not None
            and stretch.seed is None
            and (last.input, last.seed, last.rules) == (stretch.input, None, stretch.rules)
        ):
            last.rows += stretch.rows
        else:
            self.stretches.append(stretch)

    def write_to(self, monitor: Monitor) -> None:
        monitor._annotate(to_document(self))


def absorb(digest: "hashlib._Hash", batch: Outcomes, start: int, stop: int) -> None:
    for at in range(start, stop, _HASHED_AT_ONCE):
        digest.update(batch.take(np.arange(at, min(stop, at + _HASHED_AT_ONCE))).content())


def begins_with(batch: Outcomes, rows: int, sha256: str | None) -> bool:
    """Whether the batch has so many rows and, if a hash is given, they have that hash."""
    if rows > len(batch):
        return False
    absorb(digest := hashlib.sha256(), batch, 0, rows)
    return sha256 in (None, digest.hexdigest())
