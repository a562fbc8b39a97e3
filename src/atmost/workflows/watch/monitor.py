"""A gate that may be looked at after every row."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from atmost._support.documents import Document, check_format, convert
from atmost._support.notices import notice
from atmost._support.numbers import Number, proportion, resolve_delta
from atmost._support.text import counted
from atmost.certificate import (
    FIXED_MODEL,
    INDEPENDENT_ROWS,
    Certificate,
    Certified,
    Claim,
    Verdict,
    issue,
    parse_requirements,
)
from atmost.certificate.certificate import refuse_mismatches
from atmost.certificate.methods.base import Count
from atmost.certificate.seal import digest
from atmost.errors import InputError
from atmost.tables import class_key
from atmost.workflows.refusals import refuse_groups
from atmost.workflows.watch.batches import Batch, batch_of
from atmost.workflows.watch.drift import DriftAlarm
from atmost.workflows.watch.trackers import MeanTracker, trackers_for

FORMAT = "atmost.monitor/1"
BLIND_ORDER = "The order of the rows has nothing to do with what they hold, and the data does not drift."


class _Saved(msgspec.Struct):
    verdict: Verdict
    rows: Count
    expect: Fraction | None
    positive: str | None
    classes_seen: list[str]
    certificate: Document


class Monitor(Certified):
    """Takes rows as they are labelled, and gives a verdict as soon as one is proved.

    The verdict is wrong with a chance of at most δ, however often it is looked at and whenever you stop. It is final:
    later rows change nothing. The rows must come in an order that ignores what they hold, so shuffle stored ones.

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

    Examples:
        >>> monitor = Monitor(require="error<=5%")
        >>> monitor.update([1] * 200, [1] * 200), monitor.rows
        ('pass', 88)
    """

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
    ) -> None:
        refuse_groups(group, "watch")
        self._delta = resolve_delta(confidence, delta)
        self._expect = None if expect is None else proportion(expect, "expect", allow_zero=True, allow_one=True)
        self._positive = None if positive is None else class_key(positive)
        self._trackers = trackers_for(parse_requirements(require), self._expect, value_range, self._delta)
        self._rows = 0
        self._classes_seen: set[str] = set()
        self._assumptions = [INDEPENDENT_ROWS, FIXED_MODEL, BLIND_ORDER]
        self._provenance: Document = {}
        self._certificate: Certificate | None = None
        self._saved_verdict: Verdict | None = None
        self._drift = DriftAlarm()

    @property
    def verdict(self) -> Verdict:
        """ "pass", "fail", or "undecided" so far."""
        statuses = {tracker.status for tracker in self._trackers}
        return "fail" if "fail" in statuses else "undecided" if "undecided" in statuses else "pass"

    @property
    def rows(self) -> int:
        """How many rows have been taken. It stops at the one that decided."""
        return self._rows

    @property
    def certificate(self) -> Certificate:
        """The verdict, and a bound for each requirement. The bounds hold together, whenever they are asked for."""
        if self._certificate is None:
            self._certificate = self._issue()
        return self._certificate

    def update(self, y_true: Any = None, y_pred: Any = None, *, correct: Any = None, value: Any = None) -> Verdict:
        """Take one row, or many in order, and return the verdict so far. A batch equals its rows one at a time.

        Args:
            y_true: The true class, or an array of them.
            y_pred: The predicted class, or an array of them.
            correct: Instead of those two, for `error` and `accuracy`: true where the model was right.
            value: For `mean`: a value, or an array of them.
        """
        used = self._take(batch_of(y_true, y_pred, correct, value))
        refuted = [each.evidence for each in self._trackers if each.status == "fail"]
        if used and y_true is not None and any(evidence.errors == self._rows for evidence in refuted):
            notice("every row was wrong: check that the labels and the predictions name the classes in the same way")
        return self.verdict

    def verify(self) -> bool:
        """Recompute the certificate from its counts, and check the rest of the state against it.

        Returns:
            True.

        Raises:
            VerificationError: Something does not follow from the counts. The message names it.
        """
        self.certificate.verify()
        refuse_mismatches(list(self._mismatches()))
        return True

    def _take(self, batch: Batch) -> int:
        """Returns how many of the rows were needed."""
        streams = [batch.stream(tracker, self._positive, self._classes_seen) for tracker in self._trackers]
        used = self._advance(streams, len(batch)) if self.verdict == "undecided" else 0
        if used:
            self._classes_seen |= batch.named_classes(self._trackers, self._positive, used)
            self._rows += used
            self._certificate = self._saved_verdict = None
        if used < len(batch):
            self._drift.check(self._trackers, [entries[places >= used] for places, entries in streams], self.verdict)
        return used

    def _advance(self, streams: Sequence[tuple[NDArray[np.intp], NDArray[Any]]], size: int) -> int:
        decisions = []
        for tracker, (places, entries) in zip(self._trackers, streams, strict=True):
            if tracker.status == "undecided":
                taken, status = tracker.first_decision(entries)
                end = size if status == "undecided" else int(places[taken - 1]) + 1
                decisions.append((tracker, places, entries, end, status))
        ends = [end for *_, end, status in decisions if status == "fail"]
        stop = min(ends, default=max(end for *_, end, _ in decisions))
        for tracker, places, entries, end, status in decisions:
            tracker.evidence = tracker.after(tracker.evidence, entries[places < min(end, stop)])
            tracker.status = status if end <= stop else "undecided"
        return stop

    def _issue(self) -> Certificate:
        share = self._delta / len(self._trackers)
        claims = [
            Claim._derive(
                each.requirement.quantity,
                each.method,
                each.evidence,
                share,
                side=each.requirement.side,
                scope=each.scope,
            )
            for each in self._trackers
        ]
        return issue(
            claims,
            self._delta,
            tests=[each.test(each.evidence) for each in self._trackers],
            assumptions=self._assumptions,
            provenance={**self._provenance, **self._facts()},
        )

    def _facts(self) -> Document:
        counts = digest([each.evidence for each in self._trackers])
        return {"data_sha256": counts, "rows": self._rows, "positive": self._positive}

    def _unseen_classes(self) -> list[str]:
        named = {tracker.named_class(self._positive) for tracker in self._trackers}
        return sorted(filter(None, named - self._classes_seen))

    def _annotate(self, facts: Document, assumptions: Sequence[str] = ()) -> None:
        """Record where the rows came from."""
        self._provenance = {**self._provenance, **facts}
        self._assumptions = list(dict.fromkeys([*self._assumptions, *assumptions]))
        self._certificate = None

    @property
    def _range(self) -> tuple[float, float] | None:
        first = self._trackers[0]
        return (first.evidence.low, first.evidence.high) if isinstance(first, MeanTracker) else None

    def _restarted(self) -> "Monitor":
        """The same test before its first row."""
        texts = [tracker.requirement.text for tracker in self._trackers]
        fresh = Monitor(texts, expect=self._expect, positive=self._positive, value_range=self._range, delta=self._delta)
        fresh._annotate(self._provenance, self._assumptions)
        return fresh

    def _settings(self) -> Document:
        """What must not change when a saved monitor is resumed."""
        wanted = [(each.requirement.quantity, each.scope, each.requirement.side) for each in self._trackers]
        return {
            "--require": [(*about, each.requirement.limit) for about, each in zip(wanted, self._trackers, strict=True)],
            "--confidence": self._delta,
            "--expect": self._expect,
            "--positive": self._positive,
            "--range": self._range,
        }

    def _mismatches(self) -> Iterator[str]:
        certificate = self.certificate
        if (verdict := self._saved_verdict or self.verdict) != certificate.verdict:
            yield f"the verdict is {verdict}, but the certificate's is {certificate.verdict}"
        for name, value in self._facts().items():
            if certificate.provenance.get(name) != value:
                yield f"{name} is {value}, but the certificate has {certificate.provenance.get(name)}"
        if [(claim.method, claim.evidence) for claim in certificate.claims] != [
            (outcome.method, outcome.evidence) for outcome in certificate.requirements
        ]:
            yield "the claims rest on other counts than the requirements"
        for tracker, fresh, outcome in zip(
            self._trackers, self._restarted()._trackers, certificate.requirements, strict=True
        ):
            if tracker.evidence.rows > self._rows or outcome.method != tracker.method:
                yield f"{outcome.text} was not tested row by row on {counted(self._rows, 'row')}"
            for name in ("aim_below", "aim_above"):
                if (aim := outcome.evidence.get(name)) != getattr(fresh.evidence, name, None):
                    yield f"{outcome.text} was tested with {name} {aim}, which is not what expect {self._expect} gives"

    def _document(self) -> Document:
        seen, certificate = sorted(self._classes_seen), self.certificate._document()
        saved = _Saved(self._saved_verdict or self.verdict, self._rows, self._expect, self._positive, seen, certificate)
        return {"format": FORMAT, **msgspec.structs.asdict(saved), **self.certificate._notes_document()}

    @classmethod
    def _from_document(cls, document: Document) -> "Monitor":
        check_format(document, FORMAT)
        saved = convert(document, _Saved, "the monitor")
        certificate = Certificate._from_document(saved.certificate)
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
        for tracker, outcome in zip(monitor._trackers, certificate.requirements, strict=True):
            tracker.evidence = convert(outcome.evidence, type(tracker.evidence), "the monitor's evidence")
            tracker.status = tracker.status_of(tracker.evidence)
        monitor._rows, monitor._classes_seen = saved.rows, set(saved.classes_seen)
        monitor._assumptions = list(certificate.assumptions)
        monitor._provenance = {key: fact for key, fact in certificate.provenance.items() if key != "version"}
        monitor._certificate, monitor._saved_verdict = certificate, saved.verdict
        return monitor

    def __repr__(self) -> str:
        texts = [tracker.requirement.text for tracker in self._trackers]
        return f"Monitor(require={texts!r}, verdict={self.verdict!r}, rows={self._rows})"

    def __str__(self) -> str:
        return f"After {counted(self._rows, 'row')}\n{self.certificate}"
