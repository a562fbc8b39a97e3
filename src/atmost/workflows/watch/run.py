"""Running a monitor over files or a pipe, so that a run can be resumed and no row counts twice."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

from atmost._support.documents import Document, read_document
from atmost._support.files import PathLike
from atmost._support.notices import notice, progress
from atmost._support.numbers import whole
from atmost._support.text import counted, listed, printable
from atmost.certificate import DROPPED_ROWS, Certificate
from atmost.errors import InputError, VerificationError
from atmost.tables import ReadOptions, class_key
from atmost.workflows.recorded_reading import reading_facts, recorded_reading
from atmost.workflows.watch.batches import Batch, Predictions
from atmost.workflows.watch.ledger import Input, Ledger, Stretch, absorb, begins_with, order
from atmost.workflows.watch.monitor import Monitor
from atmost.workflows.watch.reading import Request, is_pipe, read_arriving, read_stored

_ONE_LABEL_IS_ODD_AFTER = 30
# Two small inputs may be alike by chance, as when every row is right. With this many bits in common they are not.
_NO_COINCIDENCE = 40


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

    By default a pipe is taken in the order of arrival and anything stored is shuffled. An input with a new `part` name
    holds new rows, and one with a known name is resumed, so running a command twice never counts a row twice.
    """
    seed = whole(seed, "seed", most=2**53)
    if part is not None and state is None:
        raise InputError("--part names one input of a saved run, so it needs --state")
    if state is not None and (state.is_dir() or not state.parent.is_dir()):
        raise InputError(f"--state must name a file in a folder that exists, not {printable(state)}")
    if state is not None and state.exists() and state.stat().st_size:
        monitor = _resumed(monitor, state)
    feeder = _Feeder(monitor, state, part, seed)
    if monitor.verdict != "undecided" and not feeder.counted:
        notice("the saved run has its verdict already, so the new rows were not read")
        return monitor
    monitor._annotate(reading_facts(reading), [DROPPED_ROWS] if reading and reading.missing == "drop" else [])
    progress("watching")
    if is_pipe(files) and arrival_order is not False:
        read_arriving(files[0], request, monitor._range, reading, feeder.take)
    else:
        batch, found, assumptions = read_stored(files, request, monitor, reading, seed)
        monitor._annotate({}, assumptions)
        feeder.refuse_if_counted(batch)
        feeder.take(batch, found, None if arrival_order else seed)
    feeder.finish()
    return monitor


def recount(document: Document, files: Sequence[PathLike], reading: ReadOptions | None = None) -> Certificate:
    """The certificate that these files give when they are taken as a saved monitor says that its rows were."""
    saved = Monitor._from_document(document)
    ledger, fresh = Ledger.of(saved), saved._restarted()
    reading = recorded_reading(saved.certificate, reading)
    if len(ledger.inputs) not in (0, 1, len(files)):
        raise InputError(f"this run took {len(ledger.inputs)} inputs; give one file for each, in the same order")
    batches = []
    for number, taken in enumerate(ledger.inputs):
        own, rows = files if len(ledger.inputs) == 1 else [files[number]], ledger.rows_of(number)
        batches.append(read_stored(own, taken.read, saved, reading, taken.seed)[0])
        if not begins_with(batches[-1], rows, taken.sha256):
            raise VerificationError(f"{listed(own)} does not begin with the {counted(rows, 'row')} that were read")
    starts = [0] * len(batches)
    for stretch in ledger.stretches:
        fresh._take(batches[stretch.input].take(starts[stretch.input] + order(stretch.rows, stretch.seed)))
        starts[stretch.input] += stretch.rows
    if fresh.rows != saved.rows:
        raise VerificationError(f"{counted(saved.rows, 'row')} are recorded, but the data gives {fresh.rows:,}")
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


class _Feeder:
    """Skips what an earlier run counted, gives the monitor the rest, and saves the counts and the position together."""

    def __init__(self, monitor: Monitor, state: Path | None, part: str | None, seed: int) -> None:
        self.monitor, self.state, self.ledger = monitor, state, Ledger.of(monitor)
        inputs = self.ledger.inputs
        known = [at for at, each in enumerate(inputs) if each.part == part and each.sha256 is not None]
        if part is None and inputs and (not known or any(each.sha256 is None for each in inputs)):
            raise InputError(
                f"{printable(state)} has taken rows from named parts or from Python, so say which input this is with"
                " --part NAME. A new name says that none of its rows has been counted"
            )
        self.number = known[0] if known else len(inputs)
        self.input = inputs[self.number] if known else Input(part)
        self.input.seed = seed
        self.counted = self.to_skip = self.ledger.rows_of(self.number)
        self.digest, self.arrived = hashlib.sha256(), 0
        self.labels: set[str] = set()

    def refuse_if_counted(self, batch: Batch) -> None:
        for number, other in enumerate(self.ledger.inputs):
            rows = self.ledger.rows_of(number)
            alike = number != self.number and other.sha256 is not None and begins_with(batch, rows, other.sha256)
            if alike and batch.take(order(rows, None)).bits() >= _NO_COINCIDENCE:
                way = "leave out --part" if other.part is None else f"pass --part {printable(other.part)}"
                raise InputError(
                    f"the first {counted(rows, 'row')} of this input were counted before. To go on from there, {way}"
                )

    def take(self, batch: Batch, found: Request, seed: int | None = None) -> bool:
        """Returns whether there is a verdict, and any rows that it was resumed from have been checked."""
        self.arrived += len(batch)
        start = self._skip(batch)
        if start < len(batch) and self.monitor.verdict == "undecided":
            rows = start + order(len(batch) - start, seed)
            used = self.monitor._take(batch.take(rows))
            if seed is None and isinstance(batch, Predictions) and len(self.labels) < 2:
                self.labels |= set(map(class_key, batch.truth.take(rows[:used]).classes))
            # A shuffle draws on all the rows, however few it needed.
            self._record(batch, start, Stretch(self.number, used if seed is None else len(rows), seed), found)
        return not self.to_skip and self.monitor.verdict != "undecided"

    def finish(self) -> None:
        if self.to_skip:
            raise self._other_input("is shorter than")
        if not self.arrived:
            raise InputError("the input has no data rows")
        if len(self.labels) == 1 and self.ledger.rows_of(self.number) >= _ONE_LABEL_IS_ODD_AFTER:
            notice(
                f"every row read has the label {listed(self.labels)}. If the rows are sorted by label, the result is"
                " void: use --shuffle"
            )
        if unseen := self.monitor._unseen_classes():
            notice(f"no row so far has the class {listed(map(repr, unseen))}; is it spelled as in the data?")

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
        progress(detail=counted(self.monitor.rows, "row"))
        if self.state is not None:
            self.monitor.save(self.state)
