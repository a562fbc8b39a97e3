"""From files, frames, arrays, logs or two numbers to a sample. The source counts; no rows are kept here."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import astuple

from atmost._options import option
from atmost._support.documents import Document
from atmost._support.notices import note
from atmost._support.numbers import whole
from atmost._support.text import quote
from atmost.bounds.arguments import MOST_ROWS
from atmost.errors import InputError
from atmost.observations.logs import refuse_log_as_table
from atmost.observations.naming import MISSING, NO_PREDICTION
from atmost.observations.source import Counts, Source, open_source
from atmost.tables import ReadOptions
from atmost.workflows.certify.request import Request
from atmost.workflows.certify.samples import GroupedPredictions, Predictions, Sample, Scores, why_no_classes
from atmost.workflows.ranges import check_limit
from atmost.workflows.refusals import refuse_several_outcomes

# Values are counted on a grid over their range. That can loosen a bound by one step, and never tightens it.
_STEPS, _STEPS_BY_SEGMENT = 2**16, 2**12
_ROWS_TO_VARY = 20


class ColumnNames(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str | None = None
    prediction: str | None = None
    correct: str | None = None
    value: str | None = None
    by: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Reading:
    """A sample, with what the certificate must say of how it was read."""

    sample: Sample
    facts: Document = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()


def check_combination(names: ColumnNames, request: Request) -> None:
    """Refuse options that contradict each other, or that would be ignored."""
    refuse_several_outcomes(names.label, names.prediction, names.correct, names.value)
    if request.segments is not None and names.by is None:
        raise InputError(f"{option('segments')} needs {option('by')}, to say which column holds them")
    if request.max_group_size is not None and (names.group is None or request.value_range is not None):
        raise InputError(
            f"{option('max_group_size')} goes with {option('group')}, and gives the error or the accuracy of a typical"
            " row"
        )
    if request.population is not None and (names.by, names.group, request.value_range) != (None, None, None):
        raise InputError(
            f"{option('population')} has no theorem here with {option('by')}, {option('group')} or {option('value')};"
            " audit each part by itself"
        )
    has_classes = names.correct is None and names.value is None and names.group is None
    if request.classes is not None and not has_classes:
        raise InputError(
            f"{option('classes')} is for rates of classes, which {option('correct')}, {option('value')} and"
            f" {option('group')} do not give"
        )


def read_counts(errors: Any, rows: Any, request: Request) -> Reading:
    if errors is None or rows is None:
        raise InputError(f"{option('errors')} and {option('rows')} go together")
    if request.value_range is not None or request.classes is not None:
        raise InputError(
            f"{option('errors')} and {option('rows')} give error and accuracy only, so {option('value_range')} and"
            f" {option('classes')} do not apply"
        )
    check_combination(ColumnNames(), request)
    total = whole(rows, option("rows"), least=1, most=MOST_ROWS)
    wrong = whole(errors, option("errors"), most=total)
    cells = {"0": wrong, "1": total - wrong}
    counts = Counts({("1", mark, None, None): count for mark, count in cells.items() if count})
    reason = "there are only two counts. For a recall, count the rows of that class alone and certify accuracy"
    return Reading(Predictions(counts, request, reason), assumptions=("The counts are as they were given.",))


def read_table(data: Any, given: ColumnNames, request: Request, options: ReadOptions | None) -> Reading:
    check_combination(given, request)
    if given.value is not None and request.value_range is None:
        raise InputError(
            f"{option('value')} needs {option('value_range', ['LOW', 'HIGH'])}: the least and the greatest value that"
            " are possible, known beforehand. The extremes in the data will not do"
        )
    if given.value is None and request.value_range is not None:
        raise InputError(f"{option('value_range')} goes with {option('value', 'COLUMN')}")
    source = open_source(data, options, wanted=astuple(given))
    refuse_log_as_table(source.name, source.names)
    names = _found(source, given)
    sample = _count(source, names, request)
    source.note_other_columns(astuple(names), group=names.group)
    return Reading(sample, {"columns": names})


def _found(source: Source, given: ColumnNames) -> ColumnNames:
    needed = ("label", "prediction") if given.correct is None and given.value is None else ()
    roles = [role for role in given.__struct_fields__ if role in needed or getattr(given, role) is not None]
    found = {role: source.find(role, getattr(given, role)) for role in roles}
    for role in ("by", "group"):
        if role in found and (same := [other for other in found if other != role and found[other] == found[role]]):
            hint = (
                f"; for each class, use {option('claim', 'recall[*]')} or 'precision[*]'" if same[0] in needed else ""
            )
            raise InputError(f"{quote(found[role])} cannot be both {option(same[0])} and {option(role)}{hint}")
    return ColumnNames(**found)


def _count(source: Source, names: ColumnNames, request: Request) -> Sample:
    if request.population is not None and source.options.missing == "drop":
        raise InputError(
            f"{option('population')} needs every row that was drawn; use {option('missing', 'error')} in place of"
            f" {option('missing', 'drop')}"
        )
    if names.value is not None and request.value_range is not None:
        for _, requirement in request.requirements:
            if requirement.quantity.needs == "values":
                check_limit(requirement, *request.value_range)
        steps = _STEPS if names.by is None else _STEPS_BY_SEGMENT
        values = source.value_counts(
            names.value, *request.value_range, steps, segment=names.by, group=names.group, worst=request.worst_value
        )
        return Scores(values, request, request.value_range)
    reason: str | None = "these rows say only whether the model was right"
    if names.correct is not None:
        counts = source.correct_counts(names.correct, segment=names.by, group=names.group)
    else:
        counts = source.prediction_counts(str(names.label), str(names.prediction), segment=names.by, group=names.group)
        reason = why_no_classes(counts, source.options.missing)
        _note_one_answer(counts)
    return (
        Predictions(counts, request, reason, source.options)
        if names.group is None
        else GroupedPredictions(counts, request)
    )


def _note_one_answer(counts: Counts) -> None:
    labels, predicted = ({key[side] for key in counts.cells} - {MISSING, NO_PREDICTION} for side in (0, 1))
    if len(predicted) == 1 < len(labels) and counts.rows >= _ROWS_TO_VARY:
        note(f"The model predicts only one class, {quote(*predicted)}, so it finds no row of any other")
