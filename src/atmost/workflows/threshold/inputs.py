"""From arrays or files to the scores and the mistakes that a cut is chosen on."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from atmost._support.documents import Document, PathLike, convert
from atmost._support.numbers import Number, resolve_delta
from atmost.certificate import Certificate
from atmost.errors import InputError, VerificationError
from atmost.tables import MISSING, ReadOptions, Source, as_labels, class_key, mistakes, open_source
from atmost.tables.columns import match_name
from atmost.tables.logs import is_log
from atmost.workflows.recorded_reading import reading_facts, recorded_reading
from atmost.workflows.threshold.choose import NO_GROUPS, Task
from atmost.workflows.threshold.result import Cut, one_a_row


class ColumnNames(msgspec.Struct, frozen=True, omit_defaults=True):
    score: str | None = None
    label: str | None = None
    prediction: str | None = None
    correct: str | None = None


class _Record(msgspec.Struct):
    seed: int
    positive: str | None = None
    columns: ColumnNames = ColumnNames()


def threshold(
    y_true: Any,
    scores: Any,
    *,
    require: str | Iterable[str],
    y_pred: Any = None,
    correct: Any = None,
    positive: Any = None,
    group: Any = None,
    confidence: Number | None = None,
    delta: Number | None = None,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> Cut:
    """Choose a cut on a score that provably meets a target on new data.

    Of the certified cuts it takes the one that flags or keeps the most rows or, if only recall is required, the fewest.

    Args:
        y_true: The true classes. None if `correct` is given.
        scores: One number a row, on any scale. Higher means more likely positive or, for `kept_error`, more sure.
        require: "precision>=90%", "fpr<=1%", "recall>=95%" or "kept_error<=2%"; `specificity` and `fnr` work too.
            A list of several, apart from `kept_error`, shares δ evenly.
        y_pred: The predicted classes, for `kept_error`.
        correct: Instead of `y_true` and `y_pred`: true where the model was right.
        positive: The positive class. The default is 1 or true.
        group: Refused, since no theorem here covers rows that come in groups.
        confidence: The default is 0.95.
        delta: 1 - confidence, if you prefer.
        seed: Picks the tenth of the rows that aims the test of `precision` or `kept_error`. Fix it beforehand: trying
            several and keeping the best voids the certificate.
        reading: How to settle ambiguous values, such as missing ones.

    Examples:
        >>> result = threshold([0] * 100 + [1] * 50, range(150), require="fpr<=5%")
        >>> result.comparison, result.threshold, result.estimates["recall"]
        ('>', 98.0, 1.0)
    """
    if group is not None:
        raise InputError(NO_GROUPS)
    task = Task.of(require, positive, resolve_delta(confidence, delta), seed)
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


def threshold_from(files: Sequence[PathLike], task: Task, given: ColumnNames, reading: ReadOptions | None) -> Cut:
    if any(map(is_log, files)):
        raise InputError("an evaluation log has no score to cut on; threshold reads tables")
    source = open_source(list(files), reading, wanted=msgspec.structs.astuple(given))
    return _from_source(source, task, given, {"columns": given, **reading_facts(reading)})


def _from_source(source: Source, task: Task, given: ColumnNames, facts: Document) -> Cut:
    if not task.abstains and (given.prediction is not None or given.correct is not None):
        raise InputError("predictions, and --correct, are for kept_error only: here the cut makes the predictions")
    if given.correct is not None and (given.label is not None or given.prediction is not None):
        raise InputError("give --correct, or --label and --prediction, but not both")
    usual = match_name(source.names, "confidence") if task.abstains else None
    score = source.find("score", given.score or usual)
    if given.correct is not None:
        names = ColumnNames(score, correct=(correct := source.column(given.correct, "--correct")))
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
        if source.options.missing == "error" and MISSING in map(class_key, labels.classes):
            raise InputError("a row with no label is wrong on neither side of a cut; label it, or use --missing drop")
        bad, positive = task.negatives(labels)
        facts = {**facts, "positive": positive}
    if score in (names.label, names.prediction, names.correct):
        raise InputError(f"{score!r} cannot be the score as well; name another column with --score")
    source.notice_repeated_ids(msgspec.structs.astuple(names))
    dropped = [] if columns.kept is None else ["Rows with a missing value were left out; nothing is claimed of them."]
    return task.run(columns.numbers[score], bad, facts, dropped)


def recount(document: Document, files: Sequence[PathLike], reading: ReadOptions | None = None) -> Certificate:
    """The certificate that these files give under a saved threshold's settings."""
    saved = Cut._from_document(document)
    certificate = saved.certificate
    record = convert(certificate.provenance, _Record, "the threshold's provenance")
    task = Task.of([each.text for each in certificate.requirements], record.positive, certificate.delta, record.seed)
    fresh = threshold_from(files, task, record.columns, recorded_reading(certificate, reading))
    for name in ("threshold", "counts"):
        if getattr(fresh, name) != getattr(saved, name):
            raise VerificationError(
                f"{name}: {getattr(saved, name)} is recorded, but the data gives {getattr(fresh, name)}"
            )
    return fresh.certificate
