"""A selection, in words that the terminal and the page share."""

from typing import cast

from atmost._support.documents import convert
from atmost._support.numbers import decimal_text, exact, exact_percent, percent
from atmost._support.text import format_count, format_list, printable
from atmost.certificate import Claim, Outcome, parse_requirement
from atmost.certificate.claim import claim_bounds, value_words
from atmost.certificate.methods.values import Values
from atmost.certificate.quantities import ERROR, QUANTITIES, Difference, is_overall_rate
from atmost.report.certificate import verdict_text
from atmost.report.text import assumptions_text, notes_text, paragraph, text_table
from atmost.workflows.select import Selection

_MOST_SHOWN = 20


def selection_text(result: Selection) -> str:
    choice, pair = ("\n".join(map(paragraph, lines)) for lines in (choice_lines(result), pair_lines(result)))
    verdict, notes = verdict_text(result.certificate), notes_text(result.notes)
    parts = [
        *((verdict, notes, choice) if verdict else (choice, notes)),
        _table(result),
        pair,
        paragraph(remark(result)),
    ]
    return "\n\n".join(filter(None, [*parts, assumptions_text(result.certificate.assumptions)]))


def choice_lines(result: Selection) -> list[str]:
    certificate, best, given = result.certificate, printable(result.best), len(result.models)
    claim = certificate.claims[0]
    among = f"{given:,} models" + (f" ({result.tried:,} tried)" if result.tried > given else "")
    unseen = ", or one that is not given here" if result.tried > given else ""
    if len(result.tied) == 1:
        tied = f"The truly best model is {best}{unseen}."
    else:
        tied = (
            f"The truly best model is one of {format_list(result.tied, _MOST_SHOWN)}{unseen}: none is shown to be"
            " worse."
        )
    return [
        f"Best of {among} on these {format_count(claim.evidence['rows'], 'row')}: {best}",
        f"Its {'true mean' if claim.quantity == 'mean' else 'true error'} is {claim_bounds(claim)}, allowing for the"
        " choice.",
        tied,
        f"Both statements and every bound in the table hold together, with {exact_percent(certificate.confidence)}"
        " confidence.",
    ]


def standings(result: Selection) -> dict[str, str]:
    dropped = {each.model: f"dropped for {each.rival}" for each in result.comparisons}
    return dropped | dict.fromkeys(result.tied, "tied") | {result.best: "best"}


def _table(result: Selection) -> str:
    claims, standing = result.certificate.claims, standings(result)
    own = ["mean"] if claims[0].quantity == "mean" else ["errors", "error"]
    headers = ["model", "standing", *own, "at most" if result.lower_is_better else "at least"]
    rows = [[(name := claim.scope["model"]), standing[name], *_figures(claim)] for claim in claims[:_MOST_SHOWN]]
    rest = len(claims) - _MOST_SHOWN
    return text_table(headers, rows, left=2) + (f"\nand {rest:,} more; --json lists them all" if rest > 0 else "")


def _figures(claim: Claim) -> list[str]:
    if claim.quantity != "mean":
        errors, rows = claim.evidence["errors"], claim.evidence["rows"]
        return [f"{errors:,}", percent(errors / rows, "nearest"), percent(claim.upper, "up")]
    bound = (
        value_words("mean", claim.upper, "up") if claim.side == "upper" else value_words("mean", claim.lower, "down")
    )
    return [decimal_text(convert(claim.evidence, Values, "the evidence").mean, "nearest"), bound]


def pair_lines(result: Selection) -> list[str]:
    lines = []
    if result.p_value is not None:
        only = result.comparisons[0]
        one_sided, two_sided = (decimal_text(min(1.0, sides * result.p_value), "up", 5) for sides in (1, 2))
        lines += [
            f"Only {printable(only.rival)} is right on {format_count(only.evidence['only_second'], 'row')}, and only"
            f" {printable(only.model)} on {only.evidence['only_first']:,}.",
            f"Exact paired test: p = {one_sided} one-sided, {two_sided} two-sided.",
        ]
    if result.difference is not None:
        for claim in result.difference.claims:
            name = cast(Difference, QUANTITIES[claim.quantity]).of.name
            subject = " - ".join(f"{name}[{printable(claim.scope[role])}]" for role in ("model", "minus"))
            lines.append(f"{subject} is {claim_bounds(claim)}.")
        alone, joint = (exact_percent(1 - times * result.difference.delta) for times in (1, 2))
        lines.append(f"That has {alone} confidence by itself, and {joint} together with the table.")
    return lines


def remark(result: Selection) -> str:
    for outcome in result.certificate.requirements:
        if outcome.status == "pass" and _is_beyond_limit(outcome, result):
            return (
                f"A bound here misses the limit of {printable(outcome.text)}, although that is proved: a pass is one"
                " statement, and has a test of its own."
            )
    return ""


def _is_beyond_limit(outcome: Outcome, result: Selection) -> bool:
    requirement = parse_requirement(outcome.text)
    # A limit on accuracy is shown by a ceiling on error.
    quantity, side, limit = requirement.quantity.name, requirement.side, requirement.limit
    if is_overall_rate(requirement.quantity):
        quantity, side, limit = ERROR.name, "upper", requirement.mistake_rate
    claims = [*result.certificate.claims, *(() if result.difference is None else result.difference.claims)]
    return any(
        exact(claim.upper) > limit if side == "upper" else exact(claim.lower) < limit
        for claim in claims
        if (claim.quantity, claim.scope, claim.side) == (quantity, outcome.scope, side)
    )
