"""The page of a learned model."""

from fractions import Fraction

from atmost._support.numbers import exact_percent, percent
from atmost.certificate import parse_requirement
from atmost.certificate.claim import claim_subject
from atmost.classes.trees import Tree
from atmost.report.certificate import by_requirement, tally
from atmost.report.learn import candidate_table, data_lines, findings
from atmost.report.page.blocks import Axis, Bullets, Code, Page, Section, Sentences, Table, sentences
from atmost.report.page.bounds import bound_charts
from atmost.report.page.scale import Scale
from atmost.report.page.tree import tree_blocks
from atmost.report.text import Finding
from atmost.workflows.learn import Model


def model_page(model: Model) -> Page:
    ceiling, *others = (Finding(each.sentence.strip(), each.basis) for each in findings(model))
    rule, certificate = model.hypothesis, model.certificate
    sections = [
        Section("", [_axis(model), Sentences(others)]),
        Section("The tree", tree_blocks(rule)) if isinstance(rule, Tree) else Section("The rule", [Code(str(rule))]),
    ]
    if of_classes := [claim for claim in certificate.claims if claim.scope.keys() == {"class"}]:
        sections.append(Section("Each class", bound_charts(of_classes, ())))
    if len(model.candidates) > 1:
        sections.append(Section("What was tried", [Table(*candidate_table(model))]))
    task, *columns = data_lines(model)
    sections.append(Section("The data", [sentences(task), Bullets([line.strip() for line in columns])]))
    return Page(
        "Model",
        ceiling,
        [f"The requirement {tally(each)}." for each in by_requirement(certificate)],
        sections,
        certificate.verdict,
    )


def _axis(model: Model) -> Axis:
    ceiling, baseline = model.certificate.claims[0], model._record.baseline
    guessing = Fraction(baseline.errors, baseline.rows)
    floors = [] if model.floor is None else [model.floor.lower]
    limits = [parse_requirement(outcome.text).limit for outcome in model.certificate.requirements]
    confidence = 1 - model.certificate.delta - (model.floor.delta if model.floor else 0)
    scale = Scale(ceiling.quantity, [0, ceiling.upper, guessing, *floors, *limits], steps=6)
    return Axis(
        between=f"{claim_subject(ceiling)} lies here ({exact_percent(confidence)} confidence)",
        ticks=scale.ticks,
        ceiling=scale.mark(ceiling.upper, percent(ceiling.upper, "up")),
        floor=next((scale.mark(floor, percent(floor, "down")) for floor in floors), None),
        baseline=scale.mark(guessing, f"always predicting {baseline.label}: {percent(guessing, 'nearest')}"),
        limit=next((scale.mark(limit, f"required: {exact_percent(limit)}") for limit in limits), None),
    )
