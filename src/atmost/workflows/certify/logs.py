"""From an evaluation log to a sample."""

from dataclasses import replace
from typing import Any

import msgspec

from atmost._options import option
from atmost.errors import InputError
from atmost.observations.logs import LogOptions, is_log, read_log
from atmost.tables import ReadOptions, paths_in
from atmost.tables.options import by_first_release
from atmost.workflows.certify.inputs import ColumnNames, Reading, check_combination, read_table
from atmost.workflows.certify.request import Request
from atmost.workflows.refusals import refuse_labels_in_log


def log_path(data: Any) -> Any:
    """The path, if `data` names an evaluation log."""
    paths = paths_in(data)
    if not any(map(is_log, paths)):
        return None
    if len(paths) > 1:
        raise InputError(
            f"certify reads one evaluation log. To pool a run's tasks, name its folder and use {option('task', '*')};"
            " to compare models, use `atmost select`"
        )
    return paths[0]


def read_questions(
    path: Any, given: ColumnNames, request: Request, options: ReadOptions | None, log: LogOptions, seed: int
) -> Reading:
    """One row for each question. --by and --group name fields of the questions."""
    check_combination(given, request)
    refuse_labels_in_log(given.label, given.prediction)
    if len({given.correct, given.value, log.metric} - {None}) > 1:
        raise InputError(
            f"{option('metric')} and {option('correct')} or {option('value')} name different scores; name one"
        )
    log = replace(log, metric=given.correct or given.value or log.metric)
    of_mean = given.value is not None or any(each.quantity.needs == "values" for each in request.subjects)
    # A sample with no score gets the worst one. The requirement says which end that is, or else the log does.
    sides = {each.side for _, each in request.requirements if of_mean}
    questions = read_log(
        path,
        log,
        right_or_wrong=True if given.correct is not None else False if of_mean else None,
        value_range=request.value_range,
        high_is_bad="upper" in sides if len(sides) == 1 else None,
        seed=seed,
        fields=[name for name in (given.by, given.group) if name is not None],
        group=given.group,
        first_release=by_first_release(options),
    )
    if len(sides) > 1 and questions.unscored:
        raise InputError("some samples have no score, and none is the worst for both <= and >=; certify each by itself")
    if questions.higher_is_better is False and any(each.quantity.needs != "values" for each in request.subjects):
        raise InputError(
            f"the log says that a lower {questions.metric!r} is better, so 1 does not mean right. Require its mean, as"
            " in 'mean<=0.05'"
        )
    score = f"the score {questions.metric}"
    names = ColumnNames(by=given.by, group=given.group, **{"correct" if questions.right_or_wrong else "value": score})
    if not questions.right_or_wrong:
        request = msgspec.structs.replace(request, value_range=questions.value_range)
    sample = read_table({score: questions.values, **questions.fields}, names, request, options).sample
    return Reading(sample, {"columns": given, "log": dict(questions.provenance)}, questions.assumptions)
