"""A chosen cut, in words that the terminal and the page share."""

from atmost._support.numbers import Rounding, exact_percent, percent
from atmost._support.text import format_count, format_list
from atmost.certificate import QUANTITIES
from atmost.certificate.claim import claim_subject
from atmost.report.text import assumptions_text, notes_text, paragraph, roughly
from atmost.workflows.threshold import Cut

_ESTIMATES = {"flagged": "share of rows flagged", "coverage": "coverage"}


def threshold_text(result: Cut) -> str:
    found = "\n".join(map(paragraph, threshold_lines(result)))
    return "\n\n".join(
        filter(None, [found, notes_text(result.notes), assumptions_text(result.certificate.assumptions)])
    )


def threshold_lines(result: Cut) -> list[str]:
    return _refusal(result) if result.threshold is None else _choice(result)


def _choice(result: Cut) -> list[str]:
    certificate = result.certificate
    relation = {"upper": "at most", "lower": "at least"}
    claims = [
        f"{claim_subject(claim)} is {relation[claim.side]} {exact_percent(claim.evidence['target'])}"
        for claim in certificate.claims
    ]
    estimates = [
        f"{_ESTIMATES.get(name) or QUANTITIES[name].words} {percent(value, 'nearest')}"
        for name, value in result.estimates.items()
    ]
    return [
        result._rule,
        "",
        f"Certified, with {exact_percent(certificate.confidence)} confidence: {format_list(claims)}.",
        f"Estimates from these {format_count(result.counts['rows'], 'row')}, not certified: {', '.join(estimates)}.",
    ]


def _refusal(result: Cut) -> list[str]:
    certificate = result.certificate
    lines = [
        f"No cut can be certified for {format_list(each.text for each in certificate.requirements)} on these"
        f" {format_count(certificate.provenance['rows'], 'row')}, with {exact_percent(certificate.confidence)}"
        " confidence.",
        "",
    ]
    for quantity, value in result.reachable.items():
        relation: tuple[str, Rounding] = ("<=", "up") if QUANTITIES[quantity].side == "upper" else (">=", "down")
        lines.append(
            f"Estimate: this many rows could support about {quantity}{relation[0]}{percent(value, relation[1])}."
        )
    if result.rows_needed is not None:
        lines.append(f"Estimate: the target needs about {format_count(roughly(result.rows_needed), 'row')} like these.")
    elif len(certificate.requirements) > 1 and not result.reachable:
        lines.append("No one cut is shown to meet them all. Relax one, or find a better score.")
    else:
        lines.append("Nothing in these rows suggests that more like them would reach the target.")
    return [*lines, "Each new attempt on the same rows is another chance of a false certificate."]
