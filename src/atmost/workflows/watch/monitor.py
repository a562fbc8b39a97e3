"""A gate that may be looked at after every row."""

import copy
import threading
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, Self

import msgspec
import numpy as np

from atmost._options import option
from atmost._support.documents import Document, convert, to_document
from atmost._support.notices import announce_note, as_saved, note, notes_taken, taking_notes
from atmost._support.numbers import Number, proportion, resolve_delta
from atmost.blocks.kinds import Summary
from atmost.certificate import (
    FIXED_MODEL,
    INDEPENDENT_ROWS,
    Certificate,
    Certified,
    Verdict,
    is_of_first_release,
    issue,
    parse_requirements,
)
from atmost.certificate.certificate import WITHDRAWN
from atmost.certificate.methods.base import Count
from atmost.certificate.requirements import high_is_bad
from atmost.certificate.seal import digest
from atmost.errors import InputError
from atmost.observations.history import History
from atmost.observations.naming import MANY_ROWS, lookalike_error
from atmost.observations.outcomes import Outcomes, PredictedRows
from atmost.observations.query import ColumnNames, Query, name_arrays, refuse_groups
from atmost.observations.repeated_rows import RepeatedRows
from atmost.tables import ReadOptions, class_key
from atmost.tables.names import loose_name
from atmost.workflows.recorded_reading import reading_facts, reading_from
from atmost.workflows.watch import notes
from atmost.workflows.watch.consistency import class_mismatches, trial_mismatches
from atmost.workflows.watch.streams import Stream, check_roles, named_classes_in, stream_of
from atmost.workflows.watch.summary import monitor_summary
from atmost.workflows.watch.trackers import MeanTracker, trackers_for
from atmost.workflows.watch.trial import Trial

BLIND_ORDER = "The order of the rows has nothing to do with what they hold, and the data does not drift."
ONE_RUN = "No other run has watched these rows: a rerun without the state (--state) voids the verdict."
_OWN_READING = "reading_of_updates"


class _MonitorFacts(msgspec.Struct):
    verdict: Verdict
    rows: Count
    expect: Fraction | None
    positive: str | None
    classes_seen: list[str]
    certificate: Certificate


class Monitor(Certified):
    """Takes rows as they are labelled, and gives a verdict as soon as one is proved.

    The verdict is wrong with a chance of at most δ, however often it is looked at and whenever you stop. It is final:
    later rows change no count. But if they refute a pass, a note says that the stream has changed, the monitor is
    false, and `check()` raises. The rows must come in an order that ignores what they hold, so shuffle stored ones.
    Threads may share a monitor.

    Args:
        require: Such as "error<=2%". Also `accuracy`, `precision`, `recall`, `fpr`, `fnr`, `specificity`, or `mean`.
            With a list, each has to pass.
        expect: The value that you expect, for a single rate. A good guess makes the answer come sooner. A bad one
            delays it, and never makes it wrong.
        positive: The positive class. The default is 1 or true.
        value_range: For `mean`, the least and greatest value that is possible.
        group: Refused, since no theorem here covers rows that come in groups.
        confidence: The default is 0.95.
        delta: 1 - confidence, if you prefer.
        reading: How to settle ambiguous values, such as missing ones.

    Examples:
        >>> monitor = Monitor(require="error<=5%")
        >>> monitor.update([1] * 200, [1] * 200), monitor.rows
        ('pass', 88)
    """

    _FORMATS = ("atmost.monitor/1",)

    def __init__(
        self,
        require: str | Iterable[str],
        *,
        expect: Number | None = None,
        positive: Any = None,
        value_range: Sequence[float] | None = None,
        group: Any = None,
        confidence: Number | None = None,
        delta: Number | None = None,
        reading: ReadOptions | None = None,
    ) -> None:
        refuse_groups(group, "watch")
        self._delta = resolve_delta(confidence, delta)
        self._expect = None if expect is None else proportion(expect, "expect", allow_zero=True, allow_one=True)
        self._positive = None if positive is None else class_key(positive)
        self._trackers = trackers_for(parse_requirements(require), self._expect, value_range, self._delta)
        self._trial = Trial(self._trackers)
        self._after_pass: Trial | None = None
        self._classes_seen: set[str] = set()
        self._reading, self._history, self._repeated = reading, History(), RepeatedRows()
        self._announced: set[str] = set()
        self._announced_at: Verdict = "undecided"
        self._assumptions = [INDEPENDENT_ROWS, FIXED_MODEL, BLIND_ORDER, ONE_RUN]
        self._notes: list[str] = []
        self._provenance: Document = reading_facts(reading)
        if self._provenance:
            # The command overwrites "reading" with a file's options, which must not be applied to a later update.
            self._provenance[_OWN_READING] = self._provenance["reading"]
        self._certificate: Certificate | None = None
        self._saved: _MonitorFacts | None = None
        self._lock = threading.RLock()

    @property
    def verdict(self) -> Verdict:
        """ "pass", "fail", or "undecided" so far."""
        with self._lock:
            return self._trial.verdict

    @property
    def rows(self) -> int:
        """How many rows have been taken. It stops at the one that first gave a verdict."""
        return self._trial.rows

    @property
    def certificate(self) -> Certificate:
        """The verdict, and a bound for each requirement. The bounds hold together, whenever they are asked for.

        If the stream has changed, the bounds are those of the rows that showed it.
        """
        with self._lock:
            if self._certificate is None:
                self._certificate = self._issue()
            return self._certificate

    @taking_notes
    def update(self, y_true: Any = None, y_pred: Any = None, *, correct: Any = None, value: Any = None) -> Verdict:
        """Take one row, or many in order, and return the verdict so far. A batch equals its rows one at a time.

        Args:
            y_true: The true class, or an array of them.
            y_pred: The predicted class, or an array of them.
            correct: Instead of those two, for `error` and `accuracy`: true where the model was right.
            value: For `mean`: a value, or an array of them.
        """
        given = [each is not None for each in (y_true, y_pred, correct, value)]
        if given not in ([True, True, False, False], [False, False, True, False], [False, False, False, True]):
            raise InputError("give y_true and y_pred, or correct=, or value=; none of them may be None")
        for tracker in self._trackers:
            check_roles(tracker.requirement, has_values=value is not None, has_classes=y_true is not None)
        arrays = {"label": y_true, "prediction": y_pred, "correct": correct, "value": value}
        table, names = name_arrays(**{role: _as_rows(each) for role, each in arrays.items() if each is not None})
        with self._lock:
            query = self._query(names, self._reading)
            read = self._repeated.read(table, query, self._history)
            batch = read.data.outcome
            if len(batch) >= MANY_ROWS or self._would_decide(batch):
                read.data.check_as_complete()
            self._refuse_respelled(batch, self._reading)
            used = self._take(batch, past_verdict=False) if self.verdict == "undecided" and len(batch) else 0
            read.data.commit()
            self._annotate({}, read.assumptions)
            refuted = [each.evidence for each in self._trackers if each.status == "fail"]
            if used and y_true is not None and any(evidence.errors == self.rows for evidence in refuted):
                note(notes.ALL_WRONG)
            for sentence in self._changes() if used else ():
                note(sentence)
            if used < len(batch):
                self._follow(batch, used)
            self._keep(notes_taken())
            self._announce()
            return self.verdict

    def verify(self) -> bool:
        with self._lock:
            return super().verify()

    def _query(self, names: ColumnNames, reading: ReadOptions | None, **of_log: Any) -> Query:
        requirements = [tracker.requirement for tracker in self._trackers]
        return Query(
            columns=names,
            options=reading,
            needs=frozenset(each.quantity.needs for each in requirements),
            value_range=self._range,
            high_is_bad=high_is_bad(requirements),
            **of_log,
        )

    def _streams(self, batch: Outcomes) -> list[Stream]:
        return [stream_of(batch, tracker, self._positive, self._classes_seen) for tracker in self._trackers]

    def _would_decide(self, batch: Outcomes) -> bool:
        """Whether a first batch, or rows that may all be missing, give the verdict. There will then be no more."""
        is_first = not self._history.rows and len(batch) > 1
        if not (is_first or self._history.is_one_word) or self.verdict != "undecided":
            return False
        ahead = copy.deepcopy(self._trial)
        ahead.advance(self._streams(batch), len(batch), past_verdict=False)
        return ahead.verdict != "undecided"

    def _refuse_respelled(self, batch: Outcomes, reading: ReadOptions | None) -> None:
        """Of the classes in earlier runs, the state knows those that were named."""
        if isinstance(batch, PredictedRows) and self._classes_seen and not (reading and reading.as_is):
            usual = {loose_name(name): name for name in self._classes_seen}
            for key in batch.keys:
                if (before := usual.get(loose_name(key), key)) != key:
                    raise lookalike_error("in the new rows", "classes", before, key)

    def _take(self, batch: Outcomes, *, past_verdict: bool = True) -> int:
        """Returns how many of the rows were needed."""
        if used := self._trial.advance(self._streams(batch), len(batch), past_verdict=past_verdict):
            self._classes_seen |= named_classes_in(batch, used, self._trackers, self._positive)
            self._certificate = self._saved = None
        return used

    def _follow(self, batch: Outcomes, start: int) -> None:
        """Test the rows from `start` on against a pass, apart from the counts that `update` promises to keep."""
        later = [
            (places[places >= start] - start, entries[places >= start]) for places, entries in self._streams(batch)
        ]
        if self.verdict == "pass" and not self._changes():
            self._after_pass = self._after_pass or copy.copy(self._trial)
            self._after_pass.advance(later, len(batch) - start, past_verdict=True)
            self._certificate = self._saved = None
            for sentence in self._changes():
                note(sentence)

    def _settled(self) -> "Monitor":
        """The monitor as the command has it, whose verdict follows the rows after a pass."""
        if self._after_pass is None:
            return self
        settled = copy.deepcopy(self)
        settled._trial, settled._after_pass = settled._after_pass or settled._trial, None
        settled._certificate = settled._saved = None
        return settled

    def _contradicted_by(self, batch: Outcomes) -> bool:
        """Whether these rows, which are not counted, would prove the opposite of the verdict."""
        return self._trial.contradicted_by(self._streams(batch), len(batch))

    def _issue(self) -> Certificate:
        return issue(
            self._trial.claims(),
            self._delta,
            tests=self._trial.tests(),
            assumptions=self._assumptions,
            notes=[*self._current_notes(), *notes.merged(self._notes, map(as_saved, self._reading_notes()))],
            provenance={
                **self._provenance,
                **self._sealed_facts(),
                **self._newer_facts(),
                "trial": self._trial.record(),
                **self._facts_after_pass(),
            },
        )

    def _sealed_facts(self) -> Document:
        counts = digest([each.evidence for each in self._trackers])
        return {"data_sha256": counts, "rows": self.rows, "positive": self._positive}

    def _newer_facts(self) -> Document:
        """The first release did not seal these."""
        return {"classes_seen": sorted(self._classes_seen), "expect": to_document(self._expect)}

    def _facts_after_pass(self) -> Document:
        if self._after_pass is None:
            return {}
        return {"after_pass": self._after_pass.record(), WITHDRAWN: bool(self._changes())}

    def _changes(self) -> list[str]:
        return [
            notes.changed(tracker, later)
            for tracker, later in zip(self._trackers, (self._after_pass or self._trial).later, strict=True)
            if later.refuted
        ]

    def _current_notes(self) -> list[str]:
        """Those that follow from the state, and so need not be kept."""
        unseen = self._unseen_classes() if self.rows else []
        return self._changes() + ([notes.unseen(unseen)] if unseen else [])

    def _reading_notes(self) -> list[str]:
        """Those of the rows that came some at a time. Later rows may change them."""
        return list(self._history.notes(is_final=self._history.has_ended or self._trial.verdict != "undecided"))

    def _announce(self, *, at_end: bool = False) -> None:
        """Warn of each note once, and again at the end with its last figures."""
        if at_end or self._history.has_news or self._trial.verdict != self._announced_at:
            self._history.has_news, self._announced_at = False, self._trial.verdict
            for sentence in self._reading_notes():
                if at_end or notes.shape(sentence) not in self._announced:
                    self._announced.add(notes.shape(sentence))
                    announce_note(sentence)

    def _keep(self, sentences: Sequence[str]) -> bool:
        """Add to the notes, and say whether that changed them."""
        new = [sentence for sentence in sentences if sentence not in self._current_notes()]
        if not new or (kept := notes.merged(self._notes, new)) == self._notes:
            return False
        self._notes, self._certificate, self._saved = kept, None, None
        return True

    def _unseen_classes(self) -> list[str]:
        named = {tracker.named_class(self._positive) for tracker in self._trackers}
        return sorted(filter(None, named - self._classes_seen))

    def _annotate(self, facts: Document, assumptions: Sequence[str] = ()) -> None:
        """Record where the rows came from."""
        self._provenance = {**self._provenance, **facts}
        self._assumptions = list(dict.fromkeys([*self._assumptions, *assumptions]))
        self._certificate = self._saved = None

    @property
    def _range(self) -> tuple[float, float] | None:
        first = self._trackers[0]
        return (first.evidence.low, first.evidence.high) if isinstance(first, MeanTracker) else None

    def _restarted(self) -> "Monitor":
        """The same test before its first row."""
        texts = [tracker.requirement.text for tracker in self._trackers]
        fresh = Monitor(texts, expect=self._expect, positive=self._positive, value_range=self._range, delta=self._delta)
        fresh._annotate(self._provenance, self._assumptions)
        fresh._trial.first_release_rows = self._trial.first_release_rows
        return fresh

    def _settings(self) -> Document:
        """What must not change when a saved monitor is resumed."""
        wanted = [(each.requirement.quantity, each.scope, each.requirement.side) for each in self._trackers]
        return {
            option("require"): [
                (*about, each.requirement.limit) for about, each in zip(wanted, self._trackers, strict=True)
            ],
            option("confidence"): self._delta,
            option("expect"): self._expect,
            option("positive"): self._positive,
            option("value_range"): self._range,
        }

    def _mismatches(self) -> Iterator[str]:
        certificate = self.certificate
        for verdict in {self.verdict, self._saved.verdict if self._saved else self.verdict} - {certificate.verdict}:
            yield f"the verdict is {verdict}, but the certificate's is {certificate.verdict}"
        sealed = self._sealed_facts() | ({} if is_of_first_release(certificate) else self._newer_facts())
        for name, value in sealed.items():
            if certificate.provenance.get(name) != value:
                yield f"{name} is {value}, but the certificate has {certificate.provenance.get(name)}"
        yield from class_mismatches(self._trial, self._classes_seen, self._positive)
        yield from trial_mismatches(self._trial, certificate, self._expect)

    def _findings(self) -> Document:
        seen, record = sorted(self._classes_seen), self._trial.record()
        return {"rows": self.rows, "classes_seen": seen, "the record of the counts": record}

    def _document(self) -> Document:
        with self._lock:
            return super()._document()

    def _facts(self) -> Document:
        now = self.verdict, self.rows, self._expect, self._positive, sorted(self._classes_seen), self.certificate
        return msgspec.structs.asdict(self._saved or _MonitorFacts(*now))

    @classmethod
    def _from_facts(cls, document: Document) -> Self:
        saved = convert(document, _MonitorFacts, "the monitor")
        certificate = saved.certificate
        facts = certificate.requirements[0].evidence if certificate.requirements else {}
        monitor = cls(
            [outcome.text for outcome in certificate.requirements],
            expect=saved.expect,
            positive=saved.positive,
            value_range=(facts["low"], facts["high"]) if {"low", "high"} <= facts.keys() else None,
            delta=certificate.delta,
        )
        if len(monitor._trackers) != len(certificate.requirements):
            raise InputError("the monitor is malformed: a requirement is repeated")
        monitor._trial.restore(certificate, saved.rows)
        if "after_pass" in certificate.provenance:
            monitor._after_pass = Trial(monitor._trackers)
            monitor._after_pass.restore(certificate, saved.rows, "after_pass")
        monitor._classes_seen = set(saved.classes_seen)
        monitor._reading = reading_from(certificate.provenance.get(_OWN_READING, {}))
        monitor._assumptions = list(dict.fromkeys([*certificate.assumptions, ONE_RUN]))
        monitor._notes = [sentence for sentence in certificate.notes if sentence not in monitor._current_notes()]
        monitor._provenance = {
            key: fact for key, fact in certificate.provenance.items() if key not in ("version", "after_pass", WITHDRAWN)
        }
        monitor._certificate, monitor._saved = certificate, saved
        return monitor

    def __getstate__(self) -> Document:
        with self._lock:
            return copy.deepcopy({name: value for name, value in vars(self).items() if name != "_lock"})

    def __setstate__(self, state: Document) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def __repr__(self) -> str:
        texts = [tracker.requirement.text for tracker in self._trackers]
        return f"Monitor(require={texts!r}, verdict={self.verdict!r}, rows={self.rows})"

    def _summary(self) -> Summary:
        with self._lock:
            shown = self._settled()
            return monitor_summary(shown.certificate, shown._trial)


def _as_rows(given: Any) -> Any:
    """A single value stands for one row."""
    if isinstance(given, np.ndarray):
        return np.atleast_1d(given)
    return given if hasattr(given, "__iter__") and not isinstance(given, str | bytes) else [given]
