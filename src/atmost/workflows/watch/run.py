"""Running a monitor over files or a pipe, so that a run can be resumed and no row counts twice."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from atmost._support.documents import Document, convert, read_document
from atmost._support.files import PathLike
from atmost._support.notices import note, notes_taken, notice, progress, taking_notes
from atmost._support.numbers import whole
from atmost._support.text import counted, listed, printable
from atmost.certificate import DROPPED_ROWS, Certificate
from atmost.certificate.certificate import RULES
from atmost.errors import InputError, VerificationError
from atmost.tables import ReadOptions, class_key, mistakes
from atmost.tables.options import DEFAULT_OPTIONS
from atmost.workflows.recorded_reading import reading_facts
from atmost.workflows.watch import notes
from atmost.workflows.watch.batches import Batch, Predictions
from atmost.workflows.watch.ledger import FIRST_RULES, Input, Ledger, Stretch, absorb, begins_with
from atmost.workflows.watch.monitor import Monitor
from atmost.workflows.watch.reading import Request, is_pipe, read_arriving, read_stored

_MISSING_IS_WRONG = "A row with no label or no prediction counts as wrong."
_MISSING_IS_WORST = "A row with no value counts as the worst in the range."
_ONE_LABEL_IS_ODD_AFTER = 30
# Two small inputs may be alike by chance, as when every row is right. With this many bits in common they are not.
_NO_COINCIDENCE = 40


@taking_notes
def watch(
    monitor: Monitor,
    files: Sequence[PathLike],
    request: Request,
    *,
    reading: ReadOptions | None = None,
    arrival_order: bool | None = None,
    seed: int = 0,
    state: Path | None = None,
    part: str | None = None,
) -> Monitor:
    """Feed a fresh monitor, or the one saved in `state`, until it decides or the input ends.

    One that has passed already takes the new rows too, until they refute it.

    By default a pipe is taken in the order of arrival and anything stored is shuffled. An input with a new `part` name
    holds new rows, and one with a known name is resumed, so running a command twice never counts a row twice.
    """
    seed = whole(seed, "seed", most=2**53)
    if part is not None and state is None:
        raise InputError("--part names one input of a saved run, so it needs --state")
    if state is not None and (state.is_dir() or not state.parent.is_dir()):
        raise InputError(f"--state must name a file in a folder that exists, not {printable(state)}")
    with nullcontext() if state is None else _locked(state):
        if state is not None and state.exists() and state.stat().st_size:
            monitor = _resumed(monitor, state)
        feeder = Feeder(monitor, state, part, seed, reading)
        if monitor.verdict == "fail" and not feeder.counted:
            notice("the saved run has failed, which is final, so the new rows were not read")
            return monitor
        monitor._annotate(reading_facts(reading), _assumed_of_missing(feeder.reading, monitor))
        progress("watching")
        if is_pipe(files) and arrival_order is not False:
            if monitor.verdict == "pass":
                notice("the saved run has passed, so new rows are tested until they refute it or the input ends")
            read_arriving(files[0], request, monitor, feeder.reading, feeder.take)
        else:
            batch, found, assumptions = read_stored(files, request, monitor, feeder.reading, seed)
            monitor._annotate({}, assumptions)
            feeder.refuse_if_counted(batch)
            feeder.take(batch, found, None if arrival_order else seed)
        feeder.finish()
    return monitor


@contextmanager
def _locked(state: Path) -> Iterator[None]:
    """The system frees the lock when a process dies. Its file may stay, since deleting it could let two runs in."""
    target = state.resolve()
    try:
        held = FileLock(target.with_name(f".{target.name}.lock"), blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"{printable(state)} is in use by another watch, and one would erase the other's rows. Wait until it ends"
        ) from None
    except OSError as error:
        raise InputError(f"cannot lock {printable(state)}: {error.strerror}") from None
    with held:
        yield


def _assumed_of_missing(reading: ReadOptions, monitor: Monitor) -> list[str]:
    if reading.missing == "error":
        return [_MISSING_IS_WORST if monitor._range else _MISSING_IS_WRONG]
    return [DROPPED_ROWS] if reading.missing == "drop" else []


def recount(document: Document, files: Sequence[PathLike], reading: ReadOptions | None = None) -> Certificate:
    """The certificate that these files give when they are taken as a saved monitor says that its rows were."""
    saved = Monitor._from_document(document)
    ledger, fresh = Ledger.of(saved), saved._restarted()
    if len(ledger.inputs) not in (0, 1, len(files)):
        raise InputError(f"this run took {len(ledger.inputs)} inputs; give one file for each, in the same order")
    batches = []
    for number, taken in enumerate(ledger.inputs):
        own, rows = files if len(ledger.inputs) == 1 else [files[number]], ledger.rows_of(number)
        options = reading
        if options in (None, DEFAULT_OPTIONS):
            recorded = saved._provenance.get("reading", {}) if taken.reading is None else taken.reading
            options = convert(recorded, ReadOptions, "the record of reading options")
        batches.append(read_stored(own, taken.read, saved, taken.options(options), taken.seed)[0])
        if not begins_with(batches[-1], rows, taken.sha256):
            raise VerificationError(f"{listed(own)} does not begin with the {counted(rows, 'row')} that were read")
    starts = [0] * len(batches)
    for stretch in ledger.stretches:
        batch = stretch.taken_from(batches[stretch.input], starts[stretch.input])
        fresh._take(batch, past_verdict=stretch.rules != FIRST_RULES)
        starts[stretch.input] += stretch.rows
    if fresh.rows != saved.rows:
        raise VerificationError(f"{counted(saved.rows, 'row')} are recorded, but the data gives {fresh.rows:,}")
    if fresh._classes_seen != saved._classes_seen:
        raise VerificationError(
            f"classes_seen is {sorted(saved._classes_seen)}, but the data gives {sorted(fresh._classes_seen)}"
        )
    if fresh._trial.record() != saved._trial.record():
        raise VerificationError("the data does not give the recorded counts of the rows after the pass")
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


class Feeder:
    """Skips what an earlier run counted, gives the monitor the rest, and saves the counts and the position together."""

    def __init__(
        self, monitor: Monitor, state: Path | None, part: str | None, seed: int, reading: ReadOptions | None
    ) -> None:
        self.monitor, self.state, self.ledger = monitor, state, Ledger.of(monitor)
        self.had_passed = monitor.verdict == "pass"
        inputs = self.ledger.inputs
        known = [at for at, each in enumerate(inputs) if each.part == part and each.sha256 is not None]
        if part is None and inputs and (not known or any(each.sha256 is None for each in inputs)):
            raise InputError(
                f"{printable(state)} has taken rows from named parts or from Python, so say which input this is with"
                " --part NAME. A new name says that none of its rows has been counted"
            )
        self.number = known[0] if known else len(inputs)
        for each in inputs:
            each.reading = monitor._provenance.get("reading", {}) if each.reading is None else each.reading
        self.input = inputs[self.number] if known else Input(part, rules=RULES)
        self.input.seed, self.input.reading = seed, reading_facts(reading).get("reading", {})
        self.reading = self.input.options(reading)
        self.counted = self.to_skip = self.ledger.rows_of(self.number)
        self.digest, self.arrived = hashlib.sha256(), 0
        self.labels: set[str] = set()
        self.all_wrong = not monitor.rows

    def refuse_if_counted(self, batch: Batch) -> None:
        for number, other in enumerate(self.ledger.inputs):
            rows = self.ledger.rows_of(number)
            alike = number != self.number and other.sha256 is not None and begins_with(batch, rows, other.sha256)
            if alike and batch.take(np.arange(rows)).bits() >= _NO_COINCIDENCE:
                way = "leave out --part" if other.part is None else f"pass --part {printable(other.part)}"
                raise InputError(
                    f"the first {counted(rows, 'row')} of this input were counted before. To go on from there, {way}"
                )

    def take(self, batch: Batch, found: Request, seed: int | None = None) -> bool:
        """Returns whether this run has its verdict, and any rows that it was resumed from have been checked."""
        self.arrived += len(batch)
        start = self._skip(batch)
        if start < len(batch) and not self._is_over:
            stretch = Stretch(self.number, len(batch) - start, seed, RULES)
            rows = stretch.taken_from(batch, start)
            if not self.reading.as_is:
                rows.spellings(self.monitor._spellings)
            # Rows in their own order end at a verdict, so that it does not depend on how many more had arrived.
            used = self.monitor._take(rows, past_verdict=seed is not None or self.had_passed)
            if seed is None:
                stretch.rows = used
                self._inspect_order(rows, used)
            if isinstance(rows, Predictions):
                self.all_wrong = self.all_wrong and bool(mistakes(rows.truth, rows.predicted).all())
            self._record(batch, start, stretch, found)
        return not self.to_skip and self._is_over

    @property
    def _is_over(self) -> bool:
        return self.monitor.verdict not in ("undecided", "pass" if self.had_passed else None)

    def _inspect_order(self, rows: Batch, used: int) -> None:
        if isinstance(rows, Predictions) and len(self.labels) < 2 and not self.had_passed:
            self.labels |= set(map(class_key, rows.truth.take(np.arange(used)).classes))
        if used < len(rows) and self.monitor._contradicted_by(rows.take(np.arange(used, len(rows)))):
            note(notes.CONTRADICTED)

    def finish(self) -> None:
        if self.to_skip:
            raise self._other_input("is shorter than")
        if not self.arrived:
            raise InputError("the input has no data rows")
        if len(self.labels) == 1 and self.ledger.rows_of(self.number) >= _ONE_LABEL_IS_ODD_AFTER:
            note(
                f"Every row read has the label {listed(self.labels)}. If the rows are sorted by label, the result is"
                " void: use --shuffle"
            )
        if self.all_wrong and self.input.read.label is not None and self.monitor.verdict == "fail":
            note(notes.ALL_WRONG)
        for sentence in self.monitor._current_notes():
            note(sentence)
        if self.monitor._keep(notes_taken()) and self.state is not None:
            self.monitor.save(self.state)

    def _skip(self, batch: Batch) -> int:
        skipped = min(self.to_skip, len(batch))
        absorb(self.digest, batch, 0, skipped)
        self.to_skip -= skipped
        if skipped and not self.to_skip:
            if self.digest.hexdigest() != self.input.sha256:
                raise self._other_input("does not begin with")
            notice(f"resumed: skipped the {counted(self.counted, 'row')} that had been read before")
        return skipped

    def _other_input(self, how: str) -> InputError:
        return InputError(
            f"this input {how} the {counted(self.counted, 'row')} that {printable(self.state)} has read. Give the"
            " same input again or, if it holds only new rows from the same model, give it a new name with --part"
        )

    def _record(self, batch: Batch, start: int, stretch: Stretch, found: Request) -> None:
        absorb(self.digest, batch, start, start + stretch.rows)
        self.input.read, self.input.sha256 = found, self.digest.hexdigest()
        self.ledger.inputs[self.number : self.number + 1] = [self.input]
        self.ledger.add(stretch)
        self.ledger.write_to(self.monitor)
        self.monitor._keep(notes_taken())
        progress(detail=counted(self.monitor.rows + self.monitor._trial.later_rows, "row"))
        if self.state is not None:
            self.monitor.save(self.state)
