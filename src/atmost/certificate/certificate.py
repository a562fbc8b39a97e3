"""A set of claims that hold together, a verdict, and the check that both follow from the recorded facts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from atmost._support.documents import Document, check_format, convert, parse_document, to_document
from atmost._support.numbers import float_down
from atmost._support.version import __version__
from atmost.blocks.kinds import Summary
from atmost.blocks.shown import Verifiable
from atmost.certificate.claim import Claim, derive_claim
from atmost.certificate.outlook import outlook
from atmost.certificate.seal import NOTES_SEAL, SEAL, digest, statement_digest
from atmost.certificate.summary import certificate_summary
from atmost.certificate.verdict import Outcome, Test, Verdict, judge, outcome_test
from atmost.errors import GateError, InputError, VerificationError

FORMAT = "atmost.certificate/1"
INDEPENDENT_ROWS = "Rows are independent draws from the data the model will meet."
INDEPENDENT_GROUPS = "Groups are independent draws from those the model will meet; rows within a group need not be."
FIXED_MODEL = "The model was fixed before these rows were seen: none was used to train, tune or choose it."

# The edition of the rules by which rows are read and drawn. Files of the first release have none, and are counted again
# by its rules.
RULES = 2
# In the provenance of a pass that later rows have refuted.
WITHDRAWN = "withdrawn"

# Another processor's logarithms may move the last digits of a bound.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Certificate(Verifiable):
    """Claims that hold together at one confidence, and a verdict on any requirements.

    It is false if it has a requirement that is not proved, so `assert certificate` is a gate.

    Attributes:
        confidence: The chance, over the sample, that every claim is true is at least this.
        delta: 1 - confidence, as an exact fraction. The claims' shares add up to no more.
        verdict: "pass", "fail" or "undecided", or None without a requirement. A false pass has a chance of at most
            δ, and so has a false fail.
        claims: The bounds. The first is the overall one where there is one, and otherwise the first required.
        requirements: Each requirement's text, counts and status.
        assumptions: What must be true for the claims to hold, and cannot be checked from the data.
        provenance: The version of atmost, a hash of the data, how it was read, and a hash that shows edits.
        notes: Warnings about the rows, as sentences. Show them wherever the result is shown.
    """

    confidence: float
    delta: Fraction
    verdict: Verdict | None
    claims: tuple[Claim, ...]
    requirements: tuple[Outcome, ...]
    assumptions: tuple[str, ...] = field(repr=False)
    provenance: Document = field(repr=False)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.claims:
            raise InputError("a certificate needs at least one claim")

    @property
    def upper(self) -> float:
        """The first claim's upper bound."""
        return self.claims[0].upper

    @property
    def lower(self) -> float:
        """The first claim's lower bound."""
        return self.claims[0].lower

    @property
    def rows_needed(self) -> int | None:
        """If the verdict is undecided: about how many rows a fresh test would need, where that can be estimated."""
        ahead = outlook(self)
        return None if ahead is None else ahead.rows

    @property
    def _is_of_first_release(self) -> bool:
        return is_of_first_release(self)

    def __bool__(self) -> bool:
        return self.verdict in (None, "pass") and not self.provenance.get(WITHDRAWN)

    def check(self) -> "Certificate":
        """Use the certificate as a gate, in a test or a script.

        Returns:
            The certificate, if every requirement is proved.

        Raises:
            GateError: A requirement is refuted or undecided, or there is none. It is an `AssertionError`.
        """
        if self.verdict is None:
            raise GateError(f"nothing was required, so nothing has passed\n{self}")
        if self.verdict != "pass":
            raise GateError(f"a requirement is {'refuted' if self.verdict == 'fail' else 'not proved'}\n{self}")
        if not self:
            raise GateError(f"the pass no longer stands\n{self}")
        return self

    def verify(self) -> bool:
        """Recompute every number from the recorded counts, and check that nothing else was edited.

        Returns:
            True.

        Raises:
            VerificationError: Something does not follow from the counts. The message names it.
        """
        refuse_mismatches(list(self._mismatches()))
        refuse_edited(self)
        return True

    @classmethod
    def from_json(cls, text: str) -> "Certificate":
        """The certificate that `to_json` wrote. Reading does not verify it."""
        return cls._from_document(parse_document(text))

    @classmethod
    def _from_document(cls, document: Document) -> "Certificate":
        check_format(document, FORMAT)
        return convert(document, cls, "the certificate")

    def _document(self) -> Document:
        document = {"format": FORMAT, **to_document(self)}
        document.pop("notes", None)
        return document | self._notes_document()

    def _notes_document(self) -> Document:
        """A file of the first release is saved again as it was."""
        return {"notes": list(self.notes)} if self.notes or not is_of_first_release(self) else {}

    def _mismatches(self) -> Iterator[str]:
        if not 0 < self.delta < Fraction(1, 2):
            yield f"delta is {self.delta}, but must lie between 0 and 1/2"
            return
        if self.confidence != float_down(1 - self.delta):
            yield f"the confidence is {self.confidence}, but the claims were made at delta {self.delta}"
        if (spent := sum(claim.delta for claim in self.claims)) > self.delta:
            shares = ", ".join(f"{claim.quantity} {claim.delta}" for claim in self.claims[:5])
            yield f"the claims' shares of delta ({shares}) add up to {spent}, more than the certificate's {self.delta}"
        for number, claim in enumerate(self.claims, start=1):
            for mismatch in _claim_mismatches(claim):
                yield f"claim {number} ({claim.quantity}{f' {claim.scope}' if claim.scope else ''}): {mismatch}"
        yield from self._verdict_mismatches()

    def _verdict_mismatches(self) -> Iterator[str]:
        try:
            verdict, outcomes = judge([outcome_test(outcome) for outcome in self.requirements], self.delta)
        except InputError as error:
            yield f"the requirements cannot be tested again: {error}"
            return
        claimed = {_about(claim): claim.evidence for claim in self.claims}
        for recorded, derived in zip(self.requirements, outcomes, strict=True):
            if recorded != derived:
                yield f"requirement {recorded} is recorded, but its counts give {derived.quantity}: {derived.status}"
            if claimed.get(_about(recorded), recorded.evidence) != recorded.evidence:
                yield f"requirement {recorded.text} records other counts than the claim on {recorded.quantity}"
        if verdict != self.verdict:
            yield f"the verdict is {self.verdict}, but the requirements' counts give {verdict}"

    def _summary(self) -> Summary:
        return certificate_summary(self)


def issue(
    claims: Sequence[Claim],
    delta: Fraction,
    *,
    tests: Sequence[Test] = (),
    assumptions: Sequence[str],
    notes: Sequence[str] = (),
    provenance: Document,
) -> Certificate:
    """The only way to make a certificate. It judges the requirements, and holds the claims to the budget."""
    if sum(claim.delta for claim in claims) > delta:
        raise AssertionError("the claims spend more than the certificate's delta")
    verdict, outcomes = judge(tests, delta)
    recorded = to_document({"version": __version__, **provenance, "rules": RULES})
    recorded.pop(NOTES_SEAL, None)
    if notes:
        recorded[NOTES_SEAL] = digest(notes)
    recorded[SEAL] = statement_digest(delta, claims, outcomes, assumptions, recorded)
    return Certificate(
        float_down(1 - delta), delta, verdict, tuple(claims), outcomes, tuple(assumptions), recorded, tuple(notes)
    )


def is_of_first_release(certificate: Certificate) -> bool:
    """That release recorded no rules for reading and drawing rows, and its files are checked under its own."""
    return "rules" not in certificate.provenance


def refuse_mismatches(mismatches: Sequence[str]) -> None:
    if mismatches:
        raise VerificationError("\n".join(mismatches))


def refuse_edited(*certificates: Certificate | None) -> None:
    """The last check, since it cannot say what was changed."""
    for each in (each for each in certificates if each is not None):
        if each.provenance.get(NOTES_SEAL) != (digest(each.notes) if each.notes else None):
            raise VerificationError(f"the notes are not those that were issued: {NOTES_SEAL} differs")
        due = statement_digest(each.delta, each.claims, each.requirements, each.assumptions, each.provenance)
        if each.provenance.get(SEAL) != due:
            raise VerificationError(
                f"the claims, requirements, assumptions or provenance are not those that were issued: {SEAL} differs"
            )


def _about(record: Claim | Outcome) -> tuple[object, ...]:
    return record.quantity, record.method, *sorted(record.scope.items())


def _claim_mismatches(claim: Claim) -> Iterator[str]:
    try:
        derived = derive_claim(claim.quantity, claim.method, claim.evidence, claim.delta, side=claim.side)
    except InputError as error:
        yield str(error)
        return
    for side, recorded, correct in (("lower", claim.lower, derived.lower), ("upper", claim.upper, derived.upper)):
        if not math.isclose(recorded, correct, rel_tol=_TOLERANCE):
            yield f"the {side} bound is {recorded}, but its counts give {correct} at delta {claim.delta}"
