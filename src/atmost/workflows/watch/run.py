"""Running a monitor over files or a pipe, so that a run can be resumed and no row counts twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from atmost._options import option
from atmost._support.documents import read_document
from atmost._support.files import PathLike, is_pipe
from atmost._support.notices import notice, progress, taking_notes
from atmost._support.numbers import whole
from atmost._support.text import format_count, format_list, printable
from atmost.certificate.result import restore
from atmost.errors import InputError, VerificationError
from atmost.observations.aligned import Columns
from atmost.observations.feed import read_arriving
from atmost.observations.reader import Observations, read_rows
from atmost.tables import ReadOptions
from atmost.tables.options import DEFAULT_OPTIONS
from atmost.workflows.recorded_reading import reading_facts, reading_from
from atmost.workflows.rerun import Rerun, SavedData
from atmost.workflows.watch.feeder import Feeder
from atmost.workflows.watch.ledger import FIRST_RULES, Ledger, WatchedColumns, begins_with
from atmost.workflows.watch.monitor import Monitor


@taking_notes
def watch(
    monitor: Monitor,
    files: Sequence[PathLike],
    request: WatchedColumns,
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
        raise InputError(f"{option('part')} names one input of a saved run, so it needs {option('state')}")
    if state is not None and (state.is_dir() or not state.parent.is_dir()):
        raise InputError(f"{option('state')} must name a file in a folder that exists, not {printable(state)}")
    with nullcontext() if state is None else _locked(state):
        if state is not None and state.exists() and state.stat().st_size:
            monitor = _resumed(monitor, state)
        feeder = Feeder(monitor, state, part, seed, reading)
        if monitor.verdict == "fail" and not feeder.counted:
            notice("the saved run has failed, which is final, so the new rows were not read")
            return monitor
        monitor._annotate(reading_facts(reading))
        query = request.query(monitor, feeder.reading, seed)

        def take(read: Observations[Columns], shuffled_by: int | None = None) -> bool:
            monitor._annotate({}, read.assumptions)
            return feeder.take(read.data.outcome, request.as_met(read), shuffled_by)

        progress("watching")
        if is_pipe(files) and arrival_order is not False:
            if monitor.verdict == "pass":
                notice("the saved run has passed, so new rows are tested until they refute it or the input ends")
            read_arriving(files[0], query, monitor._history, take)
        else:
            stored = read_rows(list(files), query)
            feeder.refuse_if_counted(stored.data.outcome)
            take(stored, None if arrival_order else seed)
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


def rerun(saved: Monitor, data: SavedData) -> Rerun:
    """The rows are taken as the monitor says that they were."""
    files, reading = data.files, data.reading
    ledger, fresh = Ledger.of(saved), saved._restarted()
    if len(ledger.inputs) not in (0, 1, len(files)):
        raise InputError(f"this run took {len(ledger.inputs)} inputs; give one file for each, in the same order")
    batches = []
    for number, taken in enumerate(ledger.inputs):
        own, rows = files if len(ledger.inputs) == 1 else [files[number]], ledger.rows_of(number)
        options = reading
        if options in (None, DEFAULT_OPTIONS):
            recorded = saved._provenance.get("reading", {}) if taken.reading is None else taken.reading
            options = reading_from(recorded)
        batches.append(read_rows(list(own), taken.read.query(saved, taken.options(options), taken.seed)).data.outcome)
        if not begins_with(batches[-1], rows, taken.sha256):
            raise VerificationError(
                f"{format_list(own)} does not begin with the {format_count(rows, 'row')} that were read"
            )
    starts = [0] * len(batches)
    for stretch in ledger.stretches:
        batch = stretch.taken_from(batches[stretch.input], starts[stretch.input])
        fresh._take(batch, past_verdict=stretch.rules != FIRST_RULES)
        starts[stretch.input] += stretch.rows
    return Rerun(fresh)


def _resumed(fresh: Monitor, state: Path) -> Monitor:
    try:
        saved = restore(Monitor, read_document(state))
        saved.verify()
    except (InputError, VerificationError) as error:
        # Never a VerificationError, whose exit status would read as a refuted requirement.
        raise InputError(f"cannot resume from {printable(state)}: {error.template}") from None
    if changed := [flag for flag, value in fresh._settings().items() if saved._settings()[flag] != value]:
        raise InputError(
            f"{printable(state)} was started with another {' and '.join(changed)}, which must be fixed before the rows"
            " are seen. Give the same as before, or name another state file"
        )
    return saved._settled()
