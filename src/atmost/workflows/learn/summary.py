"""What a model says."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from atmost._options import option
from atmost._support.numbers import decimal_text, exact, exact_percent, percent
from atmost._support.text import format_count, format_list
from atmost.blocks.kinds import Alternatives, Bullets, Code, ErrorAxis, Section, Sentence, Summary, Tabular, TextBlock
from atmost.blocks.ruler import Ruler
from atmost.certificate import Claim, parse_requirement
from atmost.certificate.charts import bound_charts
from atmost.certificate.claim import claim_basis, claim_bounds, claim_subject
from atmost.certificate.quantities import quantity_named
from atmost.certificate.summary import assumptions_section, confidence_words, group_by_requirement, notes_section, tally
from atmost.classes.base import rule_abilities
from atmost.classes.trees.drawing import tree_blocks
from atmost.workflows.learn.record import Candidate, ModelParts, ModelRecord

_KINDS = {"real": "numbers", "integer": "whole numbers", "time": "times", "category": "categories"}
_THEOREMS = {"occam": "Occam's razor", "compression": "sample compression", "hypergeometric": "its growth function"}


def model_summary(model: ModelParts) -> Summary:
    certificate, rule = model.certificate, rule_abilities(model.hypothesis)
    ceiling, code = certificate.claims[0], Code(str(model.hypothesis))
    of_classes = [claim for claim in certificate.claims if claim.scope.keys() == {"class"}]
    headline = Sentence(
        f"This {rule.noun}'s {claim_subject(ceiling)} is {claim_bounds(ceiling)}",
        f"{confidence_words(certificate.confidence)}; {_ceiling_basis(model)}",
    )
    tallies = [f"The requirement {tally(each)}." for each in group_by_requirement(certificate)]
    sections = [
        Section([Alternatives(page=lambda: [headline, *tallies])]),
        Section(_data(model.record), "The data"),
        Section([Alternatives([code], lambda: tree_blocks(rule.tree) if rule.tree else [code])], f"The {rule.noun}"),
        Section([Alternatives(page=lambda: bound_charts(of_classes, ()))], "Each class"),
        Section([_candidates(model.record)] if len(model.record.candidates) > 1 else [], "What was tried"),
        Section([Alternatives([headline], lambda: [_axis(model)]), *_findings(model, of_classes)], ""),
        notes_section(certificate.notes),
        assumptions_section(certificate.assumptions),
    ]
    return Summary("Model", sections, certificate.verdict, ["", f"The {rule.noun}", "Each class", "What was tried"])


def _data(record: ModelRecord) -> list[TextBlock]:
    """A user's own code may take rows that have no columns."""
    names: dict[str, list[str]] = {}
    for column in record.columns:
        names.setdefault(_KINDS[column.kind].capitalize(), []).append(column.name)
    label = "the label" if record.data.label is None else f"'{record.data.label}'"
    kinds = Bullets([f"{kind}: {format_list(columns, 40)}" for kind, columns in names.items()], marker="  ")
    return [f"Predicting {label} from {format_count(len(record.columns), 'column')}.", kinds] if names else []


def _candidates(record: ModelRecord) -> Tabular:
    def row(candidate: Candidate) -> list[str]:
        is_proved = candidate.fit.optimal or record.cost is not None
        return [
            candidate.name + (" (chosen)" if candidate.chosen else ""),
            percent(candidate.fit.errors / candidate.fit.rows, "nearest"),
            percent(candidate.ceiling, "up"),
            "none" if candidate.floor is None else percent(candidate.floor, "down"),
            "cut short" if candidate.cut_short else "optimal" if is_proved else "not proved",
        ]

    return Tabular(["Class", "Training error", "Ceiling", "Floor", "Search"], [row(each) for each in record.candidates])


def _findings(model: ModelParts, of_classes: Sequence[Claim]) -> Iterator[TextBlock]:
    """The floor, and what follows from it and the ceiling."""
    ceiling, name, baseline = model.certificate.claims[0], model.chosen.name, model.record.baseline
    for claim in of_classes:
        yield Sentence(f"On rows of class {claim.scope['class']} it is {claim_bounds(claim)}", claim_basis(claim), 2)
    if model.floor is not None:
        floor = model.floor.claims[0]
        bound = f"No {name}'s {claim_subject(ceiling)} is below {percent(floor.lower, 'down')}"
        bound = bound if floor.lower else f"The floor is 0%: these rows do not rule out a perfect {name}"
        yield Sentence(bound, f"{confidence_words(model.certificate.confidence)}; {_floor_basis(model, floor)}")
        yield _gap(model, ceiling, floor)
    elif model.record.cost is not None:
        search = (
            "The search was cut short." if model.chosen.cut_short else "No tree of this kind costs less in training."
        )
        yield Sentence(f"{search} A least cost is not a count of errors, so there is no floor.")
    share = baseline.errors / baseline.rows
    no_better = " The ceiling is no better than that." if ceiling.upper >= share else ""
    yield Sentence(
        f"Always predicting {baseline.label} is wrong on {percent(share, 'nearest')} of these rows.{no_better}"
    )
    if model.certificate.requirements:
        yield Sentence(_target(model))
    if rule_abilities(model.hypothesis).tree and (count := len(model.record.columns)):
        columns = "this column" if count == 1 else f"these {count:,} columns"
        yield Sentence(f"Trees here test {columns} with <= (numbers) or == (categories).")


def _ceiling_basis(model: ModelParts) -> str:
    split, method = model.record.split, model.certificate.claims[0].method
    if split.method == "all-rows":
        basis = f"all {format_count(split.rows, 'row')}, by {_THEOREMS[method]}"
    else:
        unit = "test row" if split.method == "test" else "held-out row" if split.groups is None else "held-out group"
        basis = format_count(split.held_out, unit)
    searches = len(model.record.candidates) * split.ways
    return basis + (f"; allows for picking the best of {searches} fits" if searches > 1 else "")


def _floor_basis(model: ModelParts, floor: Claim) -> str:
    if quantity_named(floor.quantity).per_group:
        return f"from one row of each of {format_count(floor.evidence['rows'], 'group')}"
    if model.record.fit.optimal:
        return "search proved optimal"
    search = "search cut short" if model.chosen.cut_short else "search not proved optimal"
    if floor.evidence["rows"] < model.record.fit.rows:
        return f"{search}; from a search of {floor.evidence['rows']:,} random rows"
    return f"{search}; at least {format_count(floor.evidence['errors'], 'training error')} proved"


def _gap(model: ModelParts, ceiling: Claim, floor: Claim) -> Sentence:
    together = f"{exact_percent(1 - 2 * model.certificate.delta)}: both lines together"
    # From the printed bounds, so that a reader's own subtraction agrees.
    gap = exact(percent(ceiling.upper, "up")) - exact(percent(floor.lower, "down"))
    if ceiling.upper < floor.lower:
        return Sentence("The ceiling is below the floor, so one is wrong: a rare sample, or a broken assumption.")
    points = f"{decimal_text(100 * gap, 'up', 3)} {'point' if 100 * gap == 1 else 'points'}"
    if model.chosen.cut_short:
        gain = f"More data or a longer search ({option('time_limit')}) can gain at most {points}."
        return Sentence(gain, together, names_options=True)
    richer = " To do better than that, try a richer model." if floor.lower else ""
    return Sentence(f"More data can gain at most {points}.{richer}", together)


def _target(model: ModelParts) -> str:
    outcome = model.certificate.requirements[0]
    limit = parse_requirement(outcome.text).limit
    if outcome.status == "pass":
        return f"Proved: the error is at most {exact_percent(limit)}."
    if model.floor is not None and exact(model.floor.lower) > limit:
        advice = f"By the floor, no {model.chosen.name} reaches it, however many rows there are."
    elif model.record.rows_needed is None:
        advice = "The error seen is not below it, so more rows alone are unlikely to prove it."
    else:
        advice = f"About {model.record.rows_needed:,} rows in all would prove it, if the error stays as seen."
    verdict = "Refuted: the error is above" if outcome.status == "fail" else "Not proved: the error may be above"
    return f"{verdict} {exact_percent(limit)}. {advice}"


def _axis(model: ModelParts) -> ErrorAxis:
    ceiling, baseline = model.certificate.claims[0], model.record.baseline
    guessing = Fraction(baseline.errors, baseline.rows)
    floors = [] if model.floor is None else [model.floor.lower]
    limits = [parse_requirement(outcome.text).limit for outcome in model.certificate.requirements]
    confidence = 1 - model.certificate.delta - (model.floor.delta if model.floor else 0)
    ruler = Ruler([0, ceiling.upper, guessing, *floors, *limits], steps=6, is_share=True)
    return ErrorAxis(
        between=f"{claim_subject(ceiling)} lies here ({confidence_words(confidence)})",
        ticks=ruler.ticks,
        ceiling=ruler.mark(ceiling.upper, percent(ceiling.upper, "up")),
        floor=next((ruler.mark(floor, percent(floor, "down")) for floor in floors), None),
        baseline=ruler.mark(guessing, f"always predicting {baseline.label}: {percent(guessing, 'nearest')}"),
        limit=next((ruler.mark(limit, f"required: {exact_percent(limit)}") for limit in limits), None),
    )
