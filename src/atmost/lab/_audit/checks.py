"""What a check is, and what makes a certificate false."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from atmost.certificate import Certificate, Claim, Outcome, parse_requirement
from atmost.certificate.quantities import ERROR, FPR, PRECISION, QUANTITIES, RECALL
from atmost.lab._inputs import Array
from atmost.lab._runner import Random

# A limit is hardest to judge when the truth lies this near it.
HAIR = 1e-9
F1, BALANCED_ACCURACY = QUANTITIES["f1"], QUANTITIES["balanced_accuracy"]

Chances = Mapping[str, float]
Falsehoods = Mapping[str, bool]
Truth = Callable[[Claim | Outcome], float]


@dataclass(frozen=True)
class Exact:
    """`chances` gives, for a δ, the chance that each statement is false."""

    subject: str
    case: str
    chances: Callable[[Fraction], Chances]


@dataclass(frozen=True)
class Simulated:
    """`trial` draws one sample, and tells for each statement whether it came out false."""

    subject: str
    case: str
    trial: Callable[[Fraction, Random], Falsehoods]


Check = Exact | Simulated


def true_rate(cells: Array, about: Claim | Outcome) -> float:
    """From `cells[label, prediction]`, the chance of each kind of row. The formulas are the audit's own."""
    name = int(about.scope.get("class", 1))
    right, labelled, predicted = cells[name, name], cells[name].sum(), cells[:, name].sum()
    part, whole = {
        ERROR: (cells.sum() - cells.trace(), cells.sum()),
        RECALL: (right, labelled),
        PRECISION: (right, predicted),
        FPR: (predicted - right, cells.sum() - labelled),
        F1: (2 * right, labelled + predicted),
    }[QUANTITIES[about.quantity]]
    return float(part / whole)


def has_false_claim(certificate: Certificate | None, truth: Truth | float) -> bool:
    if certificate is None:
        raise AssertionError("there is no certificate to audit")
    return any(not claim.lower <= _value(truth, claim) <= claim.upper for claim in certificate.claims)


def has_wrong_verdict(certificate: Certificate, truth: Truth | float) -> bool:
    """Whether it passed though a requirement is missed, or failed though all are met."""
    met = all(_is_met(outcome, _value(truth, outcome)) for outcome in certificate.requirements)
    return certificate.verdict == ("fail" if met else "pass")


def falsehoods(certificate: Certificate, truth: Truth | float) -> Falsehoods:
    verdict = {"verdict": has_wrong_verdict(certificate, truth)} if certificate.requirements else {}
    return {"claims": has_false_claim(certificate, truth), **verdict}


def _value(truth: Truth | float, about: Claim | Outcome) -> float:
    return truth(about) if callable(truth) else truth


def _is_met(outcome: Outcome, value: float) -> bool:
    requirement = parse_requirement(outcome.text)
    return value <= requirement.limit if requirement.side == "upper" else value >= requirement.limit
