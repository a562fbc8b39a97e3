"""The outcome of a selection, and the check that it follows from its counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from atmost._support.documents import Document, convert
from atmost._support.text import printable
from atmost.blocks.kinds import Summary
from atmost.certificate import Certificate, Certified, Claim, Outcome, Verdict, parse_requirement
from atmost.certificate.methods.counts import Mistakes
from atmost.certificate.methods.paired import Disagreements
from atmost.certificate.methods.values import Values
from atmost.certificate.quantities import MEAN
from atmost.certificate.verdict import judge
from atmost.errors import InputError
from atmost.workflows.select.evidence import Gap, Pair, RivalTest, Score, SelectionEvidence
from atmost.workflows.select.summary import selection_summary


@dataclass(frozen=True)
class Selection(Certified):
    """The best of several models, and those that the rows cannot tell from it.

    Attributes:
        best: The model that did best on these rows. Of equal ones, the first given.
        tied: The models not shown to be worse, `best` first. At the certificate's confidence, and together with its
            claims, the truly best model was not left out. Being here is no evidence of being as good as the best.
        models: Every model, in the order given.
        tried: How many models were paid for.
        lower_is_better: True for errors and losses.
        p_value: Of two models scored right or wrong, the exact one-sided p-value against "`best` is no better than
            the other". Double it unless you named the winner beforehand. None if more were tried, or for values.
        certificate: One claim for each model, best first, and the verdict on any requirements.
        difference: A certificate of its own, at the same confidence, on each difference that was required or else,
            for two models, on `best` minus the other. Otherwise None.
        comparisons: The counts that `tied` follows from.
    """

    _FORMATS = ("atmost.selection/1",)
    _CERTIFICATES: ClassVar = {"certificate": "", "difference": "in the difference"}

    best: str
    tied: list[str]
    models: list[str] = field(repr=False)
    tried: int
    lower_is_better: bool = field(repr=False)
    p_value: float | None
    certificate: Certificate = field(repr=False)
    difference: Certificate | None = field(repr=False)
    comparisons: list[RivalTest] = field(repr=False)

    @property
    def verdict(self) -> Verdict | None:
        """ "pass", "fail" or "undecided", or None without a requirement."""
        return self.certificate.verdict

    def _findings(self) -> Document:
        return {f"the comparison of {each.model!r} with {each.rival!r}": each.evidence for each in self.comparisons}

    def _mismatches(self) -> Iterator[str]:
        if not 2 <= len(set(self.models)) == len(self.models) <= self.tried:
            yield f"the models must be at least 2, all different, and no more than the {self.tried} tried"
            return
        try:
            yield from self._replayed(self._evidence())
        except KeyError as error:
            yield f"no counts are recorded for {printable(error)}"
        except InputError as error:
            yield error.template

    def _evidence(self) -> SelectionEvidence:
        """The settings and the counts, as recorded."""
        certificate = self.certificate
        of_values = certificate.claims[0].quantity == MEAN.name
        score_type: type[Score] = Values if of_values else Mistakes
        gap_type: type[Gap] = Values if of_values else Disagreements
        own = {claim.scope.get("model"): claim.evidence for claim in certificate.claims}
        scores = {name: convert(own[name], score_type, "a model's evidence") for name in self.models}
        paired: dict[Pair, Document] = {(each.rival, each.model): each.evidence for each in self.comparisons}
        for outcome in certificate.requirements:
            if "minus" in outcome.scope:
                paired.setdefault((outcome.scope["model"], outcome.scope["minus"]), outcome.evidence)
        gaps = {pair: convert(evidence, gap_type, "a pair's evidence") for pair, evidence in paired.items()}
        _check_counts(scores, gaps)
        requirements = [parse_requirement(outcome.text) for outcome in certificate.requirements]
        rivals = {each.model: each.rival for each in self.comparisons}
        lower_is_better = self.lower_is_better or not of_values
        return SelectionEvidence(certificate.delta, self.tried, lower_is_better, requirements, scores, rivals, gaps)

    def _replayed(self, counted: SelectionEvidence) -> Iterator[str]:
        derived = {
            "best": counted.ranking[0],
            "tied": counted.tied(),
            "lower_is_better": counted.lower_is_better,
        }
        for name, value in derived.items():
            if getattr(self, name) != value:
                yield f"{name} is {getattr(self, name)!r}, but the counts give {value!r}"
        p_value = counted.p_value()
        if (self.p_value is None) != (p_value is None) or not math.isclose(self.p_value or 0, p_value or 0):
            yield f"p_value is {self.p_value}, but the counts give {p_value}"
        if self.comparisons != counted.comparisons():
            yield "the comparisons must be one for each model but the best, in the order of the claims"
        if self.difference is not None and (self.difference.delta, self.difference.verdict) != (counted.delta, None):
            yield "the difference must have the certificate's confidence, and no verdict of its own"
        yield from _unlike("claim", self.certificate.claims, counted.claims())
        yield from _unlike("difference", self.difference.claims if self.difference else (), counted.differences())
        yield from _unlike("requirement", self.certificate.requirements, judge(counted.tests(), counted.delta)[1])

    def _summary(self) -> Summary:
        return selection_summary(self)


def _check_counts(scores: dict[str, Score], gaps: dict[Pair, Gap]) -> None:
    """Refuse counts that no one table could have given."""
    sizes = {counts.rows for counts in (*scores.values(), *gaps.values())}
    if len(sizes) > 1 or 0 in sizes:
        raise InputError("the models were not all counted on the same rows")
    for (first, second), gap in gaps.items():
        if not _agree(scores[first], scores[second], gap):
            raise InputError(f"the comparison of {first!r} with {second!r} does not agree with their own counts")


def _agree(first: Score, second: Score, gap: Gap) -> bool:
    if isinstance(first, Mistakes) and isinstance(second, Mistakes) and isinstance(gap, Disagreements):
        return 0 <= first.errors - gap.only_first == second.errors - gap.only_second
    if isinstance(first, Values) and isinstance(second, Values) and isinstance(gap, Values):
        width, slack = first.high - first.low, 1e-9 * max(abs(first.low), abs(first.high))
        alike = (second.low, second.high, gap.low, gap.high) == (first.low, first.high, -width, width)
        return alike and abs(first.mean - second.mean - gap.mean) <= slack
    return False


def _unlike(noun: str, recorded: Sequence[Claim | Outcome], derived: Sequence[Claim | Outcome]) -> Iterator[str]:
    """The bounds are left to the certificate's own check, which allows for another processor's last digits."""
    if len(recorded) != len(derived):
        yield f"the number of {noun}s is {len(recorded)}, but the selection calls for {len(derived)}"
        return
    for number, (one, other) in enumerate(zip(recorded, derived, strict=True), start=1):
        for name in one.__struct_fields__:
            if name not in ("lower", "upper") and (value := getattr(one, name)) != (due := getattr(other, name)):
                yield f"{noun} {number} has {name} {value!s:.200}, but the selection calls for {due!s:.200}"
