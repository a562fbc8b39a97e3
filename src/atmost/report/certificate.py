"""Any certificate, in words that the terminal and the page share."""

from collections import Counter
from collections.abc import Iterator

from atmost._support.numbers import exact, exact_percent
from atmost._support.text import format_count, printable
from atmost.bounds.power import DEFAULT_POWER
from atmost.certificate import Certificate, Claim, Outcome, Verdict, parse_requirement
from atmost.certificate.claim import claim_basis, claim_bounds, claim_subject, scope_words, value_words
from atmost.certificate.methods import Derivation
from atmost.certificate.outlook import observed, outlook, wants_more_rows
from atmost.report.text import assumptions_text, capitalised, notes_text, paragraph, roughly, text_table

STATUS: dict[Verdict, str] = {"fail": "refuted", "pass": "proved", "undecided": "undecided"}
_MOST_CLAIMS, _MOST_OUTCOMES = 120, 12


def certificate_text(certificate: Certificate) -> str:
    verdict, notes, claims = verdict_text(certificate), notes_text(certificate.notes), claims_text(certificate)
    parts = [*((verdict, notes, claims) if verdict else (claims, notes)), assumptions_text(certificate.assumptions)]
    return "\n\n".join(filter(None, parts))


def claims_text(certificate: Certificate) -> str:
    claims, confidence = certificate.claims, f"{exact_percent(certificate.confidence)} confidence"
    if len(claims) == 1:
        lines = [
            f"{capitalised(claim_subject(claims[0]))} is {claim_bounds(claims[0])}   ({confidence};"
            f" {claim_basis(claims[0])})"
        ]
    else:
        rows = [
            (claim_subject(each), claim_bounds(each), observed_text(each), claim_basis(each))
            for each in claims[:_MOST_CLAIMS]
        ]
        table = text_table(["Quantity", "Bound", "Observed", "Evidence"], rows, left=4)
        lines = [f"With {confidence}, all of these hold together:", *(f"  {line}" for line in table.splitlines())]
        if len(claims) > _MOST_CLAIMS:
            lines.append(f"  and {len(claims) - _MOST_CLAIMS:,} more, which --json lists")
    return "\n".join([*lines, *map(paragraph, remarks(certificate))])


def verdict_text(certificate: Certificate) -> str:
    """The verdict, with each requirement that stands in the way of a pass. It is empty without a requirement."""
    if certificate.verdict is None:
        return ""
    lines = [f"{certificate.verdict.upper()}   ({exact_percent(certificate.confidence)} confidence)"]
    for outcomes in by_requirement(certificate):
        lines += [f"  {tally(outcomes)}", *_open_cases(outcomes)]
    return "\n".join([*lines, *map(paragraph, verdict_notes(certificate))])


def by_requirement(certificate: Certificate) -> list[list[Outcome]]:
    by_text: dict[str, list[Outcome]] = {}
    for outcome in certificate.requirements:
        by_text.setdefault(outcome.text, []).append(outcome)
    return list(by_text.values())


def verdict_notes(certificate: Certificate) -> Iterator[str]:
    if certificate.verdict != "pass" and sum(each.status == "pass" for each in certificate.requirements) > 1:
        yield "Without a pass, what is proved holds one at a time, not all together."
    if wants_more_rows(certificate):
        yield outlook_text(certificate)


def outlook_text(certificate: Certificate) -> str:
    """What it would take to decide an undecided certificate."""
    ahead = outlook(certificate)
    if ahead is None:
        undecided = [each for each in certificate.requirements if each.status == "undecided"]
        if empty := [each for each in undecided if observed(each) is None]:
            return f"No size of test can be estimated, since {_named(empty[0])} lacks rows. Collect some of those."
        return "No size of test can be estimated: the sample lies on the limit, or too near it."
    rows = roughly(ahead.rows)
    rows = min(rows, ahead.outcome.evidence.get("population", rows))
    can_be_watched = ahead.outcome.method == "binomial" and not ahead.outcome.scope
    stream = " To add rows until there is a verdict, use atmost watch." if can_be_watched else ""
    aim = "prove" if ahead.status == "pass" else "refute"
    return (
        f"If the truth is as observed, a fresh test needs about {format_count(rows, 'row')} for a good chance"
        f" ({exact_percent(DEFAULT_POWER)}) to {aim} {_named(ahead.outcome)}.{stream}"
    )


def _named(outcome: Outcome) -> str:
    return printable(outcome.text) + (f" for {scope_words(outcome.scope)}" if outcome.scope else "")


def tally(outcomes: list[Outcome]) -> str:
    """How one requirement fared, over all its classes and segments."""
    text = printable(outcomes[0].text)
    if len(outcomes) == 1:
        status = outcomes[0].status
        return f"{text} is {'neither proved nor refuted' if status == 'undecided' else STATUS[status]}"
    counts = Counter(outcome.status for outcome in outcomes)
    if counts["pass"] == len(outcomes):
        return f"{text} is proved in all {len(outcomes):,} cases"
    shares = ", ".join(f"{counts[status]:,} {word}" for status, word in STATUS.items() if counts[status])
    return f"{text}, in {len(outcomes):,} cases: {shares}"


def _open_cases(outcomes: list[Outcome]) -> Iterator[str]:
    if len(outcomes) == 1:
        return
    open_cases = sorted((each for each in outcomes if each.status != "pass"), key=lambda each: each.status != "fail")
    for outcome in open_cases[:_MOST_OUTCOMES]:
        basis = Derivation(outcome.quantity, outcome.method, outcome.evidence).basis
        yield f"    {scope_words(outcome.scope) or 'overall'}: {STATUS[outcome.status]} ({basis})"
    if len(open_cases) > _MOST_OUTCOMES:
        yield f"    and {len(open_cases) - _MOST_OUTCOMES:,} more, which --json lists"


def observed_text(claim: Claim | Outcome) -> str:
    value = observed(claim)
    return "-" if value is None else value_words(claim.quantity, value, "nearest")


def remarks(certificate: Certificate) -> Iterator[str]:
    for claim in certificate.claims:
        if claim.method == "finite-population" and claim.quantity == "error" and claim.side != "lower":
            most = round(exact(claim.upper) * claim.evidence["population"])
            yield f"So the batch holds at most {format_count(most, 'error')}, those found included."
    claimed = {(claim.quantity, *claim.scope.items()): claim for claim in certificate.claims}
    for outcome in certificate.requirements:
        same = claimed.get((outcome.quantity, *outcome.scope.items()))
        if outcome.status == "pass" and same is not None and misses(same, outcome):
            yield (
                f"A bound here misses the limit of {_named(outcome)}, although that is proved. The bounds share the"
                " chance of being wrong, so that they hold together; a pass is one statement, and need not share it."
            )
            return


def misses(claim: Claim, outcome: Outcome) -> bool:
    """Whether the claim's bound falls short of the requirement's limit."""
    requirement = parse_requirement(outcome.text)
    if requirement.side == "upper":
        return exact(claim.upper) > requirement.limit
    return exact(claim.lower) < requirement.limit
