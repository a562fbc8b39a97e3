"""Giving one input to a monitor, so that no row counts twice."""

import hashlib
from pathlib import Path

import numpy as np

from atmost._options import option
from atmost._support.notices import note, notes_taken, notice, progress
from atmost._support.text import format_count, format_list, printable
from atmost.certificate.certificate import RULES
from atmost.errors import InputError
from atmost.observations.outcomes import Outcomes, PredictedRows
from atmost.tables import ReadOptions, class_key
from atmost.workflows.recorded_reading import reading_facts
from atmost.workflows.watch import notes
from atmost.workflows.watch.ledger import Input, Ledger, Stretch, WatchedColumns, absorb, begins_with
from atmost.workflows.watch.monitor import Monitor

_ONE_LABEL_IS_ODD_AFTER = 30
# Two small inputs may be alike by chance, as when every row is right. With this many bits in common they are not.
_NO_COINCIDENCE = 40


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
                f" {option('part', 'NAME')}. A new name says that none of its rows has been counted"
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

    def refuse_if_counted(self, batch: Outcomes) -> None:
        for number, other in enumerate(self.ledger.inputs):
            rows = self.ledger.rows_of(number)
            alike = number != self.number and other.sha256 is not None and begins_with(batch, rows, other.sha256)
            if alike and _bits(batch.take(np.arange(rows))) >= _NO_COINCIDENCE:
                way = f"leave out {option('part')}" if other.part is None else f"pass {option('part', other.part)}"
                raise InputError(
                    f"the first {format_count(rows, 'row')} of this input were counted before. To go on from there,"
                    f" {way}"
                )

    def take(self, batch: Outcomes, found: WatchedColumns, seed: int | None = None) -> bool:
        """Returns whether this run has its verdict, and any rows that it was resumed from have been checked."""
        self.arrived += len(batch)
        start = self._skip(batch)
        if start < len(batch) and not self._is_over:
            stretch = Stretch(self.number, len(batch) - start, seed, RULES)
            rows = stretch.taken_from(batch, start)
            self.monitor._refuse_respelled(rows, self.reading)
            # Rows in their own order end at a verdict, so that it does not depend on how many more had arrived.
            used = self.monitor._take(rows, past_verdict=seed is not None or self.had_passed)
            if seed is None:
                stretch.rows = used
                self._inspect_order(rows, used)
            if isinstance(rows, PredictedRows):
                self.all_wrong = self.all_wrong and bool(rows.entries.all())
            self._record(batch, start, stretch, found)
        return not self.to_skip and self._is_over

    @property
    def _is_over(self) -> bool:
        return self.monitor.verdict not in ("undecided", "pass" if self.had_passed else None)

    def _inspect_order(self, rows: Outcomes, used: int) -> None:
        if isinstance(rows, PredictedRows) and len(self.labels) < 2 and not self.had_passed:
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
                f"Every row read has the label {format_list(self.labels)}. If the rows are sorted by label, the result"
                f" is void: use {option('shuffle')}"
            )
        if self.all_wrong and self.input.read.label is not None and self.monitor.verdict == "fail":
            note(notes.ALL_WRONG)
        for sentence in self.monitor._current_notes():
            note(sentence)
        self.monitor._announce(at_end=True)
        is_piped = self.monitor._history.batches > 0
        if is_piped:
            self.monitor._annotate({})
        if (self.monitor._keep(notes_taken()) or is_piped) and self.state is not None:
            self.monitor.save(self.state)

    def _skip(self, batch: Outcomes) -> int:
        skipped = min(self.to_skip, len(batch))
        absorb(self.digest, batch, 0, skipped)
        self.to_skip -= skipped
        if skipped and not self.to_skip:
            if self.digest.hexdigest() != self.input.sha256:
                raise self._other_input("does not begin with")
            notice(f"resumed: skipped the {format_count(self.counted, 'row')} that had been read before")
        return skipped

    def _other_input(self, how: str) -> InputError:
        return InputError(
            f"this input {how} the {format_count(self.counted, 'row')} that {printable(self.state)} has read. Give the"
            " same input again or, if it holds only new rows from the same model, give it a new name with"
            f" {option('part')}"
        )

    def _record(self, batch: Outcomes, start: int, stretch: Stretch, found: WatchedColumns) -> None:
        absorb(self.digest, batch, start, start + stretch.rows)
        self.input.read, self.input.sha256 = found, self.digest.hexdigest()
        self.ledger.inputs[self.number : self.number + 1] = [self.input]
        self.ledger.add(stretch)
        self.ledger.write_to(self.monitor)
        self.monitor._keep(notes_taken())
        self.monitor._announce()
        progress(detail=format_count(self.monitor.rows + self.monitor._trial.later_rows, "row"))
        if self.state is not None:
            self.monitor.save(self.state)


def _bits(batch: Outcomes) -> float:
    """How unlikely it is that other rows like these would be the very same. There must be a row."""
    rows = np.frombuffer(batch.content(), np.uint8).reshape(len(batch), -1)
    counts = np.unique(rows.view(f"V{rows.shape[1]}"), return_counts=True)[1]
    return float(-counts @ np.log2(counts / len(batch)))
