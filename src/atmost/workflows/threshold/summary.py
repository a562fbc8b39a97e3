"""What a cut says."""

from dataclasses import dataclass
from typing import Protocol

from atmost._support.numbers import exact_percent, percent
from atmost._support.text import format_count, format_list, round_up_roughly
from atmost.blocks.kinds import Alternatives, Section, Summary
from atmost.certificate import QUANTITIES, Certificate
from atmost.certificate.charts import bound_charts
from atmost.certificate.claim import claim_subject
from atmost.certificate.methods.cuts import Comparison
from atmost.certificate.summary import assumptions_section, confidence_words, notes_section
from atmost.workflows.threshold.pilot import EVERY_SCORE

_ESTIMATES = {"flagged": "share of rows flagged", "coverage": "coverage"}


@dataclass(frozen=True, match_args=False)
class Finding(Protocol):
    """The fields of a `Cut`."""

    threshold: float | None
    comparison: Comparison
    counts: dict[str, int]
    estimates: dict[str, float]
    reachable: dict[str, float]
    rows_needed: int | None
    certificate: Certificate


def cut_summary(cut: Finding) -> Summary:
    certificate = cut.certificate
    sections = _refusal(cut) if cut.threshold is None else _choice(cut)
    sections += [notes_section(certificate.notes), assumptions_section(certificate.assumptions)]
    return Summary("Threshold", sections, certificate.verdict)


def _rule(cut: Finding) -> str:
    verb = "Keep" if "kept" in cut.counts else "Flag"
    positive = cut.certificate.provenance.get("positive")
    named = "" if positive in (None, "1") else f" as {positive}"
    if cut.threshold == EVERY_SCORE:
        return f"{verb} every row{named}, whatever its score"
    return f"{verb} a row{named} if its score is {cut.comparison} {cut.threshold!r}"


def _choice(cut: Finding) -> list[Section]:
    certificate = cut.certificate
    claims = format_list(
        f"{claim_subject(claim)} is at {'most' if claim.side == 'upper' else 'least'}"
        f" {exact_percent(claim.evidence['target'])}"
        for claim in certificate.claims
    )
    estimates = ", ".join(
        f"{_ESTIMATES.get(name) or QUANTITIES[name].words} {percent(value, 'nearest')}"
        for name, value in cut.estimates.items()
    )
    lines = [
        f"Certified, with {confidence_words(certificate.confidence)}: {claims}.",
        f"Estimates from these {format_count(cut.counts['rows'], 'row')}, not certified: {estimates}.",
    ]
    charts = Alternatives(page=lambda: bound_charts(certificate.claims, certificate.requirements))
    return [Section([_rule(cut)]), Section(lines), Section([charts], "The evidence")]


def _refusal(cut: Finding) -> list[Section]:
    certificate, lines = cut.certificate, []
    refusal = (
        f"No cut can be certified for {format_list(each.text for each in certificate.requirements)} on these"
        f" {format_count(certificate.provenance['rows'], 'row')}, with {confidence_words(certificate.confidence)}."
    )
    for name, value in cut.reachable.items():
        limit = f"<={percent(value, 'up')}" if QUANTITIES[name].side == "upper" else f">={percent(value, 'down')}"
        lines.append(f"Estimate: this many rows could support about {name}{limit}.")
    if cut.rows_needed is not None:
        rows = format_count(round_up_roughly(cut.rows_needed), "row")
        lines.append(f"Estimate: the target needs about {rows} like these.")
    elif len(certificate.requirements) > 1 and not cut.reachable:
        lines.append("No one cut is shown to meet them all. Relax one, or find a better score.")
    else:
        lines.append("Nothing in these rows suggests that more like them would reach the target.")
    lines.append("Each new attempt on the same rows is another chance of a false certificate.")
    return [Section([refusal]), Section(lines)]
