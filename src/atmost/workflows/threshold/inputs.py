"""From arrays or a table to the scores and the mistakes that a cut is chosen on."""

from typing import Any

import msgspec

from atmost._options import option
from atmost._support.documents import Document
from atmost.certificate import DROPPED_ROWS, WRONG_IF_MISSING
from atmost.errors import InputError
from atmost.observations.labels import as_labels, mistakes
from atmost.observations.logs import is_log
from atmost.observations.source import Source, open_source
from atmost.tables import ReadOptions, paths_in
from atmost.tables.columns import match_name
from atmost.workflows.recorded_reading import reading_facts
from atmost.workflows.threshold.choose import Task
from atmost.workflows.threshold.result import Cut, one_a_row


class ColumnNames(msgspec.Struct, frozen=True, omit_defaults=True):
    score: str | None = None
    label: str | None = None
    prediction: str | None = None
    correct: str | None = None


def from_arrays(y_true: Any, scores: Any, y_pred: Any, correct: Any, task: Task, reading: ReadOptions | None) -> Cut:
    if task.abstains and (y_true is None, y_pred is None, correct is None) not in (
        (False, False, True),
        (True, True, False),
    ):
        raise InputError("kept_error needs to know the mistakes: give y_true and y_pred=, or else None and correct=")
    if scores is None or (y_true is None and not task.abstains):
        raise InputError("give the true classes and the scores, one of each for every row")
    arrays = {"scores": one_a_row(scores), "y_true": y_true, "y_pred": y_pred, "correct": correct}
    given = {name: array for name, array in arrays.items() if array is not None}
    names = ColumnNames(*(name if name in given else None for name in arrays))
    return _from_source(open_source(given, reading), task, names, reading_facts(reading))


def from_table(table: Any, task: Task, given: ColumnNames, reading: ReadOptions | None) -> Cut:
    if any(map(is_log, paths_in(table))):
        raise InputError("an evaluation log has no score to cut on; threshold reads tables")
    source = open_source(table, reading, wanted=msgspec.structs.astuple(given))
    return _from_source(source, task, given, {"columns": given, **reading_facts(reading)})


def _from_source(source: Source, task: Task, given: ColumnNames, facts: Document) -> Cut:
    if not task.abstains and (given.prediction is not None or given.correct is not None):
        raise InputError(
            f"predictions, and {option('correct')}, are for kept_error only: here the cut makes the predictions"
        )
    if given.correct is not None and (given.label is not None or given.prediction is not None):
        raise InputError(f"give {option('correct')}, or {option('label')} and {option('prediction')}, but not both")
    usual = match_name(source.names, "confidence") if task.abstains else None
    score = source.find("score", given.score or usual)
    if given.correct is not None:
        names = ColumnNames(score, correct=(correct := source.column(given.correct, option("correct"))))
        columns = source.read(numbers=[score], correct=[correct])
        bad = ~columns.correct[correct]
    elif task.abstains:
        names = ColumnNames(score, source.find("label", given.label), source.find("prediction", given.prediction))
        columns = source.read(numbers=[score], label=names.label, predictions=[str(names.prediction)])
        bad = mistakes(as_labels(columns.labels), *columns.predictions.values())
    else:
        names = ColumnNames(score, source.find("label", given.label))
        columns = source.read(numbers=[score], label=names.label)
        labels = as_labels(columns.labels)
        bad, positive = task.negatives(labels)
        facts = {**facts, "positive": positive}
    if score in (names.label, names.prediction, names.correct):
        raise InputError(f"{score!r} cannot be the score as well; name another column with {option('score')}")
    source.note_other_columns(msgspec.structs.astuple(names))
    dropped = [] if columns.kept is None else [DROPPED_ROWS]
    if task.abstains and source.options.missing == "error":
        dropped.append(WRONG_IF_MISSING)
    return task.run(columns.numbers[score], bad, facts, dropped)
