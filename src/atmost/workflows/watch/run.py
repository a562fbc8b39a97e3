"""Running a monitor over files or a pipe, so that a run can be resumed and no row counts twice."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from atmost._support.documents import Document, PathLike, convert, read_document, to_document
from atmost._support.notices import notice, progress
from atmost._support.numbers import whole
from atmost._support.shuffle import permutation
from atmost._support.text import counted, listed, printable
from atmost.certificate import Certificate
from atmost.certificate.methods.base import Count
from atmost.errors import InputError, VerificationError
from atmost.tables import ReadOptions, class_key
from atmost.workflows.recorded_reading import reading_facts, recorded_reading
from atmost.workflows.watch.batches import Batch, Predictions
from atmost.workflows.watch.monitor import Monitor
from atmost.workflows.watch.reading import Selection, is_pipe, read_arriving, read_stored

_ONE_LABEL_IS_ODD_AFTER = 30
_HASHED_AT_ONCE = 2**20


class Stretch(msgspec.Struct, frozen=True):
    """Consecutive rows of an input, taken in the order that `seed` gives, or as they came if it is None."""

    rows: Count
    seed: Count | None


class Input(msgspec.Struct):
    """How much of one input has been dealt with, and a hash of that much, in the input's own order."""

    sha256: str = ""
    stretches: list[Stretch] = []

    @property
    def rows(self) -> int:
        return sum(stretch.rows for stretch in self.stretches)


class _Record(msgspec.Struct):
    inputs: Annotated[list[Input], msgspec.Meta(max_length=100_000)] = []
    read: Selection = Selection()
    seed: Count = 0


def watch(
    monitor: Monitor,
    files: Sequence[PathLike],
    selection: Selection,
    *,
    reading: ReadOptions | None = None,
    arrival_order: bool | None = None,
    seed: int = 0,
    state: Path | None = None,
    new_rows: bool = False,
) -> Monitor:
    """Feed a fresh monitor, or the one saved in `state`, until it decides or the input ends.

    By default a pipe is taken in the order of arrival and anything stored is shuffled.
    """
    seed = whole(seed, "seed", most=2**53)
    if new_rows and state is None:
        raise InputError("--new-rows adds to a saved run, so it needs --state")
    if state is not None and state.exists() and state.stat().st_size:
        monitor = _resumed(monitor, state)
    if new_rows and monitor.verdict != "undecided":
        notice("the saved run has its verdict already, so the new rows were not read")
        return monitor
    monitor._annotate({"seed": seed, **reading_facts(reading)})
    feeder = _Feeder(monitor, state, new_rows)
    progress("watching")
    if is_pipe(files) and arrival_order is not False:
        read_arriving(files[0], selection, monitor._range, reading, feeder.take)
    else:
        batch, found, assumptions = read_stored(files, selection, monitor._range, reading, seed)
        monitor._annotate({}, assumptions)
        if new_rows:
            feeder.refuse_if_counted(batch)
        feeder.take(batch, found, None if arrival_order else seed)
    feeder.finish()
    return monitor


def recount(document: Document, files: Sequence[PathLike], reading: ReadOptions | None = None) -> Certificate:
    """The certificate that these files give when they are taken as a saved monitor says that its rows were."""
    saved = Monitor._from_document(document)
    record, fresh = _record_of(saved), saved._restarted()
    inputs = record.inputs or [Input(stretches=[Stretch(saved.rows, None)])]
    if len(inputs) not in (1, len(files)):
        raise InputError(f"this run took {len(inputs)} inputs; give one file for each, in the same order")
    for number, taken in enumerate(inputs):
        own = files if len(inputs) == 1 else [files[number]]
        batch = read_stored(own, record.read, saved._range, recorded_reading(saved.certificate, reading), record.seed)[
            0
        ]
        if len(batch) < taken.rows or taken.sha256 not in ("", _digest(batch, taken.rows)):
            raise VerificationError(
                f"{listed(own)} does not begin with the {counted(taken.rows, 'row')} that were read"
            )
        start = 0
        for stretch in taken.stretches:
            fresh._take(batch.take(start + _order(stretch.rows, stretch.seed)))
            start += stretch.rows
    return fresh.certificate


def rows_to_decide(monitor: Monitor) -> int | None:
    """An estimate of the rows in all that will give a verdict, if the rest are like those so far."""
    growths = [tracker.growth_needed() for tracker in monitor._trackers if tracker.status == "undecided"]
    return None if not growths or None in growths else math.ceil(monitor.rows * max(filter(None, growths)))


def _resumed(fresh: Monitor, state: Path) -> Monitor:
    try:
        saved = Monitor._from_document(read_document(state))
        saved.verify()
    except (InputError, VerificationError) as error:
        # Never a VerificationError, whose exit status would read as a refuted requirement.
        raise InputError(f"cannot resume from {printable(state)}: {error}") from None
    if changed := [flag for flag, value in fresh._settings().items() if saved._settings()[flag] != value]:
        raise InputError(
            f"{printable(state)} was started with another {listed(changed)}, which must be fixed before the rows are"
            " seen. Give the same as before, or name another state file"
        )
    return saved


def _record_of(monitor: Monitor) -> _Record:
    return convert(monitor._provenance, _Record, "the record of the monitor's inputs")


def _order(rows: int, seed: int | None) -> np.typing.NDArray[np.intp]:
    return np.arange(rows) if seed is None else permutation(rows, seed, "watch")


def _absorb(digest: "hashlib._Hash", batch: Batch, start: int, stop: int) -> None:
    for at in range(start, stop, _HASHED_AT_ONCE):
        digest.update(batch.take(np.arange(at, min(stop, at + _HASHED_AT_ONCE))).content())


def _digest(batch: Batch, rows: int) -> str:
    _absorb(digest := hashlib.sha256(), batch, 0, rows)
    return digest.hexdigest()


class _Feeder:
    """Skips what an earlier run counted, gives the monitor the rest, and saves the counts and the position together."""

    def __init__(self, monitor: Monitor, state: Path | None, new_rows: bool) -> None:
        self.monitor, self.state, self.inputs = monitor, state, _record_of(monitor).inputs
        if monitor.rows and not (self.inputs or new_rows):
            raise InputError(
                f"{state} was saved from Python, so it has no record of its input. If none of these rows has been"
                " counted, pass --new-rows"
            )
        if new_rows or not self.inputs:
            self.inputs.append(Input())
        self.input, self.digest = self.inputs[-1], hashlib.sha256()
        self.to_skip = self.input.rows
        self.labels: set[str] = set()

    def refuse_if_counted(self, batch: Batch) -> None:
        for earlier in self.inputs:
            if 0 < earlier.rows <= len(batch) and _digest(batch, earlier.rows) == earlier.sha256:
                raise InputError(
                    f"the first {counted(earlier.rows, 'row')} of this input were counted before, so they are not new."
                    " To go on with the latest input, leave out --new-rows"
                )

    def take(self, batch: Batch, found: Selection, seed: int | None = None) -> bool:
        """Returns whether there is a verdict, and any rows that it was resumed from have been checked."""
        start = self._skip(batch)
        if start < len(batch) and self.monitor.verdict == "undecided":
            rows = start + _order(len(batch) - start, seed)
            used = self.monitor._take(batch.take(rows))
            if seed is None and isinstance(batch, Predictions) and len(self.labels) < 2:
                self.labels |= set(map(class_key, batch.truth.take(rows[:used]).classes))
            # A shuffle draws on all the rows, however few it needed.
            self._record(batch, start, Stretch(used if seed is None else len(rows), seed), found)
        return not self.to_skip and self.monitor.verdict != "undecided"

    def finish(self) -> None:
        if self.to_skip:
            raise self._other_input("is shorter than")
        if not self.monitor.rows:
            raise InputError("the input has no data rows")
        if len(self.labels) == 1 and self.input.rows >= _ONE_LABEL_IS_ODD_AFTER:
            notice(
                f"every row read has the label {listed(self.labels)}. If the rows are sorted by label, the result is"
                " void: use --shuffle"
            )

    def _skip(self, batch: Batch) -> int:
        skipped = min(self.to_skip, len(batch))
        _absorb(self.digest, batch, 0, skipped)
        self.to_skip -= skipped
        if skipped and not self.to_skip:
            if self.digest.hexdigest() != self.input.sha256:
                raise self._other_input("does not begin with")
            notice(f"resumed: skipped the {counted(self.input.rows, 'row')} that had been read before")
        return skipped

    def _other_input(self, how: str) -> InputError:
        return InputError(
            f"this input {how} the {counted(self.input.rows, 'row')} that {printable(self.state)} has read. Give the"
            " same input again or, if it holds only new rows from the same model, pass --new-rows"
        )

    def _record(self, batch: Batch, start: int, stretch: Stretch, found: Selection) -> None:
        _absorb(self.digest, batch, start, start + stretch.rows)
        stretches = self.input.stretches
        if stretch.seed is None and stretches and stretches[-1].seed is None:
            stretch = Stretch(stretches.pop().rows + stretch.rows, None)
        stretches.append(stretch)
        self.input.sha256 = self.digest.hexdigest()
        self.monitor._annotate({"inputs": to_document(self.inputs), "read": to_document(found)})
        progress(detail=counted(self.monitor.rows, "row"))
        if self.state is not None:
            self.monitor.save(self.state)
