"""What `atmost learn` says of a model, in words that the terminal and the page share."""

from collections import Counter

from atmost._support.numbers import decimal_text, exact, exact_percent, percent
from atmost._support.text import format_count, format_list, printable
from atmost.certificate import Claim
from atmost.certificate.claim import claim_basis, claim_bounds, claim_subject
from atmost.certificate.verdict import outcome_test
from atmost.report.text import Finding, assumptions_text, notes_text, paragraph, text_table
from atmost.workflows.learn import Model
from atmost.workflows.learn.model import Candidate

_KINDS = {"real": "numbers", "integer": "whole numbers", "time": "times", "category": "categories"}
_THEOREMS = {"occam": "Occam's razor", "compression": "sample compression", "hypergeometric": "its growth function"}


def model_text(model: Model, *, explain: bool = False) -> str:
    blocks = [
        "\n".join(map(paragraph, data_lines(model))),
        str(model.hypothesis),
        text_table(*candidate_table(model)) if len(model.candidates) > 1 else "",
        "\n".join(paragraph(str(finding), indent="  ") for finding in findings(model)),
        notes_text(model.notes),
        _comparison_text(model) if explain else "",
        assumptions_text(model.certificate.assumptions),
    ]
    return "\n\n".join(filter(None, blocks))


def data_lines(model: Model) -> list[str]:
    record = model._record
    label = "the label" if record.data.label is None else f"'{printable(record.data.label)}'"
    kinds = Counter(column.kind for column in record.columns)
    return [
        f"Predicting {label} from {format_count(len(record.columns), 'column')}.",
        *(
            f"  {_KINDS[kind].capitalize()}:"
            f" {format_list((each.name for each in record.columns if each.kind == kind), 40)}"
            for kind in kinds
        ),
    ]


def candidate_table(model: Model) -> tuple[list[str], list[list[str]]]:
    def row(candidate: Candidate) -> list[str]:
        return [
            candidate.name + (" (chosen)" if candidate.chosen else ""),
            percent(candidate.fit.errors / candidate.fit.rows, "nearest"),
            percent(candidate.ceiling, "up"),
            "none" if candidate.floor is None else percent(candidate.floor, "down"),
            "cut short" if candidate.cut_short else "optimal" if _is_proved(model, candidate) else "not proved",
        ]

    return ["Class", "Training error", "Ceiling", "Floor", "Search"], [row(each) for each in model.candidates]


def _is_proved(model: Model, candidate: Candidate) -> bool:
    return candidate.fit.optimal or (model._record.cost is not None and not candidate.cut_short)


def findings(model: Model) -> list[Finding]:
    """The ceiling, the floor, and what follows from them."""
    ceiling, is_tree = model.certificate.claims[0], getattr(model.hypothesis_class, "_name", None) == "tree"
    noun, confidence = "tree" if is_tree else "rule", f"{exact_percent(model.certificate.confidence)} confidence"
    found = [
        Finding(
            f"This {noun}'s {claim_subject(ceiling)} is {claim_bounds(ceiling)}",
            f"{confidence}; {_ceiling_basis(model)}",
        )
    ]
    found += [
        Finding(f"  On rows of class {printable(claim.scope['class'])} it is {claim_bounds(claim)}", claim_basis(claim))
        for claim in model.certificate.claims
        if claim.scope.keys() == {"class"}
    ]
    if model.floor is not None:
        floor = model.floor.claims[0]
        bound = f"No {model._chosen.name}'s {claim_subject(ceiling)} is below {percent(floor.lower, 'down')}"
        bound = bound if floor.lower else f"The floor is 0%: these rows do not rule out a perfect {model._chosen.name}"
        found += [Finding(bound, f"{confidence}; {_floor_basis(model, floor)}"), _gap(model, ceiling, floor)]
    elif model._record.cost is not None:
        search = (
            "The search was cut short." if model._chosen.cut_short else "No tree of this kind costs less in training."
        )
        found.append(Finding(f"{search} A least cost is not a count of errors, so there is no floor."))
    found += [_baseline(model, ceiling), *_target(model)]
    if is_tree:
        columns = "this column" if (count := len(model._record.columns)) == 1 else f"these {count:,} columns"
        found.append(Finding(f"Trees here test {columns} with <= (numbers) or == (categories)."))
    return found


def _ceiling_basis(model: Model) -> str:
    split, method = model._record.split, model.certificate.claims[0].method
    if split.method == "all-rows":
        basis = f"all {format_count(split.rows, 'row')}, by {_THEOREMS[method]}"
    else:
        unit = "test row" if split.method == "test" else "held-out row" if split.groups is None else "held-out group"
        basis = format_count(split.held_out, unit)
    searches = len(model.candidates) * split.ways
    return basis + (f"; allows for picking the best of {searches} fits" if searches > 1 else "")


def _floor_basis(model: Model, floor: Claim) -> str:
    if floor.quantity == "best_group_error":
        return f"from one row of each of {format_count(floor.evidence['rows'], 'group')}"
    if model.fit.optimal:
        return "search proved optimal"
    search = "search cut short" if model._chosen.cut_short else "search not proved optimal"
    if floor.evidence["rows"] < model.fit.rows:
        return f"{search}; from a search of {floor.evidence['rows']:,} random rows"
    return f"{search}; at least {format_count(floor.evidence['errors'], 'training error')} proved"


def _gap(model: Model, ceiling: Claim, floor: Claim) -> Finding:
    together = f"{exact_percent(1 - 2 * model.certificate.delta)}: both lines together"
    # From the printed bounds, so that a reader's own subtraction agrees.
    gap = exact(percent(ceiling.upper, "up")) - exact(percent(floor.lower, "down"))
    if ceiling.upper < floor.lower:
        return Finding("The ceiling is below the floor, so one is wrong: a rare sample, or a broken assumption.")
    points = f"{decimal_text(100 * gap, 'up', 3)} point{'s' * (100 * gap != 1)}"
    if model._chosen.cut_short:
        return Finding(f"More data or a longer search (--time-limit) can gain at most {points}.", together)
    richer = " To do better than that, try a richer model." if floor.lower else ""
    return Finding(f"More data can gain at most {points}.{richer}", together)


def _baseline(model: Model, ceiling: Claim) -> Finding:
    baseline = model._record.baseline
    share = baseline.errors / baseline.rows
    sentence = f"Always predicting {printable(baseline.label)} is wrong on {percent(share, 'nearest')} of these rows."
    return Finding(sentence + (" The ceiling is no better than that." if ceiling.upper >= share else ""))


def _target(model: Model) -> list[Finding]:
    if not model.certificate.requirements:
        return []
    outcome = model.certificate.requirements[0]
    limit = outcome_test(outcome).requirement.limit
    if outcome.status == "pass":
        return [Finding(f"Proved: the error is at most {exact_percent(limit)}.")]
    if model.floor is not None and exact(model.floor.lower) > limit:
        advice = f"By the floor, no {model._chosen.name} reaches it, however many rows there are."
    elif model.rows_needed is None:
        advice = "The error seen is not below it, so more rows alone are unlikely to prove it."
    else:
        advice = f"About {model.rows_needed:,} rows in all would prove it, if the error stays as seen."
    verdict = "Refuted: the error is above" if outcome.status == "fail" else "Not proved: the error may be above"
    return [Finding(f"{verdict} {exact_percent(limit)}. {advice}")]


def _comparison_text(model: Model) -> str:
    rows = [(each.theorem + " (certified)" * each.certified, percent(each.upper, "up")) for each in model.explain()]
    heading = "A comparison, not a certificate: only the theorem that was fixed beforehand may be quoted."
    return f"{heading}\n{text_table(['Theorem', 'Ceiling for this fit'], rows)}"
