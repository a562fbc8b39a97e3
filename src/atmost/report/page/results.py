"""The page of each kind of result. Nothing is shown as certified until it has been verified."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from atmost._support.numbers import exact_percent
from atmost.capacity import Growth, Rademacher, VCDimension
from atmost.certificate import Certificate
from atmost.certificate.claim import claim_basis, claim_bounds, claim_subject, subject_words
from atmost.errors import VerificationError
from atmost.report import plan, select
from atmost.report.certificate import by_requirement, remarks, tally, verdict_notes
from atmost.report.page import closing
from atmost.report.page.blocks import Bullets, Page, Section, Table, sentences
from atmost.report.page.bounds import bound_charts, limit_words
from atmost.report.page.model import model_page
from atmost.report.text import Finding, capitalised
from atmost.report.threshold import threshold_lines
from atmost.report.watch import progress_text
from atmost.workflows.learn import Model
from atmost.workflows.plan import Plan, ProvableError, SampleComplexity
from atmost.workflows.select import Selection
from atmost.workflows.threshold import Cut
from atmost.workflows.watch import Monitor

Certified = Model | Certificate | Selection | Cut | Monitor


def page_of_file(result: Certified, file: Path) -> Page:
    """Raises VerificationError if the result does not follow from its counts."""
    page = _certified_page(result)
    certificate = _certificate_of(result._settled() if isinstance(result, Monitor) else result)
    ending = [closing.terms_section(result, certificate), closing.checking_section(result, certificate, file)]
    return replace(page, sections=[*page.sections, *ending])


def page_in_notebook(result: object) -> Page | None:
    if isinstance(result, Plan):
        first, *rest = plan.plan_lines(result)
        return Page("Plan", Finding(first), rest, [closing.assumptions_section(plan.PLAN_ASSUMPTIONS)])
    if isinstance(result, SampleComplexity | ProvableError):
        blocks = Table(*plan.complexity_table(result), left=2), Bullets(plan.complexity_notes(result))
        return Page("Plan", Finding(str(result)), [], [Section("", [sentences(plan.class_heading(result)), *blocks])])
    if isinstance(result, Growth | Rademacher | VCDimension):
        return Page("Capacity", Finding(str(result)))
    if not isinstance(result, Certified):
        return None
    try:
        return _certified_page(result)
    except VerificationError as error:
        return Page("Mismatch", Finding("This does not verify. Do not rely on it."), str(error).split("\n"))


def _certificate_of(result: Certified) -> Certificate:
    return result if isinstance(result, Certificate) else result.certificate


def _certified_page(result: Certified) -> Page:
    result.verify()
    page = next(build(result) for kind, build in _PAGES.items() if isinstance(result, kind))
    assumptions = closing.assumptions_section(_certificate_of(result).assumptions)
    return replace(page, sections=[*page.sections, assumptions], notes=result.notes)


def _certificate_page(certificate: Certificate) -> Page:
    first, confidence = certificate.claims[0], f"{exact_percent(certificate.confidence)} confidence"
    together = f"With {confidence}, all of these bounds hold together." if len(certificate.claims) > 1 else ""
    charts = bound_charts(certificate.claims, certificate.requirements)
    section = Section("The evidence", [sentences(together, *remarks(certificate)), *charts])
    if certificate.verdict is not None:
        return _verdict_page("Certificate", certificate, [section])
    headline = Finding(
        f"{capitalised(claim_subject(first))} is {claim_bounds(first)}", f"{confidence}; {claim_basis(first)}"
    )
    return Page("Certificate", headline, [], [section])


def _verdict_page(kind: str, certificate: Certificate, sections: list[Section]) -> Page:
    headline = Finding(_verdict_sentence(certificate), f"{exact_percent(certificate.confidence)} confidence")
    tallies = [f"{tally(each)}." for each in by_requirement(certificate)] if len(certificate.requirements) > 1 else []
    return Page(kind, headline, [*tallies, *verdict_notes(certificate)], sections, certificate.verdict)


def _verdict_sentence(certificate: Certificate) -> str:
    """It names the first case that decides the verdict."""
    deciding = [each for each in certificate.requirements if each.status == certificate.verdict]
    first, others = deciding[0], len(deciding) - 1
    statement = f"{subject_words(first.quantity, first.scope)} is {limit_words(first, opposite=first.status == 'fail')}"
    if first.status == "pass":
        return "Every requirement is proved" if others else f"Proved: {statement}"
    more = f" (one of {len(deciding):,} such cases)" if others else ""
    if first.status == "fail":
        return f"A requirement is not met: {statement}{more}"
    return f"These rows do not settle whether {statement}{more}"


def _monitor_page(monitor: Monitor) -> Page:
    monitor = monitor._settled()
    page = _certificate_page(monitor.certificate)
    return replace(page, kind="Monitor", lead=[*page.lead, progress_text(monitor)])


def _selection_page(result: Selection) -> Page:
    certificate, (first, *rest) = result.certificate, select.choice_lines(result)
    charts = bound_charts(certificate.claims, certificate.requirements, select.standings(result))
    sections = [Section("The models", [sentences(select.remark(result)), *charts])]
    if pair := select.pair_lines(result):
        sections.append(Section("Side by side", [sentences(*pair)]))
    if certificate.verdict is None:
        return Page("Selection", Finding(first), rest, sections)
    return _verdict_page("Selection", certificate, [Section("The choice", [sentences(f"{first}.", *rest)]), *sections])


def _threshold_page(result: Cut) -> Page:
    certificate, (first, *rest) = result.certificate, filter(None, threshold_lines(result))
    charts = [] if result.threshold is None else bound_charts(certificate.claims, certificate.requirements)
    return Page("Threshold", Finding(first), rest, [Section("The evidence", charts)] if charts else [], result.verdict)


_PAGES: dict[type, Callable[[Any], Page]] = {
    Model: model_page,
    Certificate: _certificate_page,
    Monitor: _monitor_page,
    Selection: _selection_page,
    Cut: _threshold_page,
}
