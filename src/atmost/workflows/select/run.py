"""`select`, and counting a saved selection again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import msgspec
import numpy as np

from atmost._options import option
from atmost._support.documents import convert
from atmost._support.notices import note, notes_taken, taking_notes
from atmost._support.numbers import Number, resolve_delta, whole
from atmost._support.text import printable, quote
from atmost.certificate import INDEPENDENT_ROWS, Requirement, issue, parse_requirements
from atmost.certificate.quantities import MEAN
from atmost.errors import InputError, VerificationError
from atmost.observations.loss_matrix import LossMatrix, check_count
from atmost.observations.model_query import ModelQuery
from atmost.observations.models import read_columns, read_files, read_table
from atmost.observations.query import refuse_groups
from atmost.observations.questions import usual_range
from atmost.observations.ranges import read_range
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, is_frame_like, paths_in
from atmost.workflows.recorded_reading import reading_facts, recorded_reading
from atmost.workflows.rerun import Rerun, SavedData
from atmost.workflows.select.counting import count_gaps, count_scores, find_rivals
from atmost.workflows.select.evidence import SelectionEvidence, rank
from atmost.workflows.select.result import Selection

_MOST_TRIED = 10**18
_FIXED_MODELS = "No model was trained or tuned on these rows, or designed after seeing any model's score on them."
_FIXED_BASELINE = "In each required difference, one model and its place were fixed before the rows were seen."
_EXAMPLE = 'a dict such as {"small": ..., "large": ...}, or a frame with a column for each model'


@taking_notes
def select(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    correct: Any = None,
    value: Any = None,
    value_range: Sequence[float] | None = None,
    lower_is_better: bool = False,
    require: str | Iterable[str] | None = None,
    tried: int | None = None,
    confidence: Number | None = None,
    delta: Number | None = None,
    label: str | None = None,
    prediction: str | Sequence[str] | None = None,
    id: str | None = None,
    drop: str | Sequence[str] | None = None,
    group: Any = None,
    metric: str | None = None,
    filter: str | None = None,
    task: str | None = None,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> Selection:
    """Pick the best of several models scored on the same rows, with a bound that is valid although it was picked.

    Half of δ bounds every model at once. The other half finds the models that are not shown to be worse.

    Args:
        y_true: The true classes. Or else a table with a column for each model (a frame or a file), or a list of
            files or evaluation logs, one for each model.
        y_pred: Each model's predictions, as a dict by name or as a frame.
        correct: In place of labels and predictions: true where each model was right. Beside a table, column names.
        value: Likewise: a bounded score for each row, such as partial credit.
        value_range: The least and greatest value that is possible, known beforehand.
        lower_is_better: Whether the values are losses. A harness log says so by itself.
        require: Such as "error<=2%" for the best, "error[new]<=2%" or "error[new]-error[old]<=0.5%". `accuracy`
            works too, and `mean` for values.
        tried: How many models were ever scored on these rows, if more than are given.
        confidence: The default is 0.95.
        delta: 1 - confidence, if you prefer.
        label: A table's column of true classes.
        prediction: A table's columns of predictions, by name or by a pattern such as "model_*". The default is every
            column but the label, ids and weights or, in several files, prediction or y_pred.
        id: The column that several files are joined on.
        drop: A table's columns that are not models.
        group: Refused, since no theorem here covers rows that come in groups.
        metric: For logs with several metrics or scorers.
        filter: For lm-evaluation-harness logs with several filters.
        task: For folders with several tasks. A pattern pools them.
        seed: Decides which epoch of a log stands for each question.
        reading: How to settle ambiguous values, such as missing ones.

    Examples:
        >>> result = select([1] * 100, {"old": [0] * 9 + [1] * 91, "new": [0] * 3 + [1] * 97})
        >>> result.best, result.tied, result.p_value, round(result.certificate.upper, 3)
        ('new', ['new'], 0.015625, 0.094)
    """
    refuse_groups(
        group,
        "select",
        f"take each model's mean over the group and pass those with {option('value')} and {option('value_range')}",
    )
    share, requirements = resolve_delta(confidence, delta), parse_requirements(require)
    if y_pred is not None and (prediction is not None or _is_names(y_pred)):
        raise InputError(f"y_pred is {_EXAMPLE}. Beside a table, name its columns with prediction= instead")
    files = paths_in(y_true) if y_pred is None else []
    if value_range is None and correct is None:
        value_range = usual_range(files, (each.quantity.needs for each in requirements))
    given = {"prediction": prediction if y_pred is None else y_pred, "correct": correct, "value": value}
    in_memory = [models for models in given.values() if models is not None and not _is_names(models)]
    request = ModelQuery(
        **{role: _names(models if _is_names(models) else "*") for role, models in given.items() if models is not None},
        label=label,
        drop=_names(drop or ()),
        id=id,
        value_range=None if value_range is None else read_range(value_range),
        lower_is_better=bool(lower_is_better),
        metric=metric,
        filter=filter,
        task=task,
        seed=whole(seed, "seed"),
    )
    if in_memory:
        matrix = _read_memory(y_true, in_memory[0], request, reading)
    elif files:
        matrix = read_files(files, request, reading)
    elif isinstance(y_true, Mapping) or is_frame_like(y_true):
        matrix = read_table(open_source(y_true, reading), request)
    else:
        raise InputError(f"give the labels, and then the predictions as {_EXAMPLE}")
    return _conclude(matrix, request, share, tried, requirements, reading)


def _is_names(given: object) -> bool:
    items = given if isinstance(given, list | tuple) else [given]
    return all(isinstance(item, str) for item in items)


def _names(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _read_memory(y_true: Any, models: Any, request: ModelQuery, reading: ReadOptions | None) -> LossMatrix:
    if is_frame_like(models):
        from atmost.tables.frames import frame_cells, wrap_frame

        if hasattr(frame := wrap_frame(models), "collect"):
            cells = frame_cells(frame, frame.columns)
            models = {
                each.name: np.ma.masked_array(each.values, False if each.missing is None else each.missing)
                for each in cells
            }
        else:
            models = {column.name: column.to_native() for column in frame.iter_columns()}
    if not isinstance(models, Mapping):
        raise InputError(f"the models must be {_EXAMPLE}")
    if request.label is not None or request.id is not None or request.drop:
        raise InputError("label=, id= and drop= name the columns of a table; with arrays, leave them out")
    if (y_true is None) == bool(request.prediction):
        raise InputError("predictions need the true classes, and correct= and value= take none")
    columns = {str(name): column for name, column in models.items()}
    if len(columns) < len(models):
        raise InputError("two models have names that are written alike; rename one")
    names, label = list(columns), None
    check_count(names, "there is", f"Give {_EXAMPLE}")
    if y_true is not None:
        label = "y_true"
        while label in columns:
            label += "_"
        columns = {label: y_true, **columns}
    return read_columns(open_source(columns, reading), request, label, names)


def _conclude(
    matrix: LossMatrix,
    request: ModelQuery,
    delta: Fraction,
    tried: int | None,
    requirements: Sequence[Requirement],
    reading: ReadOptions | None,
) -> Selection:
    given = len(matrix.names)
    tried = given if tried is None else whole(tried, "tried", most=_MOST_TRIED)
    if tried < given:
        raise InputError(
            f"{option('tried')} counts every model, the {given:,} here included, so it cannot be {tried:,}"
        )
    if request.lower_is_better and matrix.value_range is None:
        raise InputError(
            f"{option('lower_is_better')} is for {option('value')}; of right-or-wrong answers, the fewest errors are"
            " best"
        )
    if matrix.known_losses:
        if contrary := [each.text for each in requirements if (each.quantity, each.side) == (MEAN, "lower")]:
            raise InputError(f"{contrary[0]!r} rewards the worse model, since the logs say that lower is better")
        request = msgspec.structs.replace(request, lower_is_better=True)
    lower_is_better = request.lower_is_better or matrix.value_range is None
    scores = count_scores(matrix)
    rivals = find_rivals(matrix, rank(scores, lower_is_better))
    counted = SelectionEvidence(delta, tried, lower_is_better, requirements, scores, rivals, count_gaps(matrix))
    tests, best = counted.tests(), counted.ranking[0]
    if best in matrix.sole_classes:
        note(
            f"The best model, {printable(best)}, predicts only {quote(matrix.sole_classes[best])}, so it misses"
            " every other class. If those matter, fewest errors is the wrong measure: certify each model's recall."
        )
    assumptions = [
        INDEPENDENT_ROWS,
        _FIXED_MODELS,
        f"No more than {tried:,} models were ever scored on these rows.",
    ]
    if any(each.other is not None for each in requirements):
        assumptions.append(_FIXED_BASELINE)
    assumptions += matrix.assumptions
    provenance = {"data_sha256": matrix.data_sha256, "rows": matrix.rows, "select": request, **reading_facts(reading)}
    differences = counted.differences()
    certified = partial(issue, delta=delta, assumptions=assumptions, notes=notes_taken(), provenance=provenance)
    return Selection(
        best=best,
        tied=counted.tied(),
        models=list(matrix.names),
        tried=tried,
        lower_is_better=lower_is_better,
        p_value=counted.p_value(),
        certificate=certified(counted.claims(), tests=tests),
        difference=certified(differences) if differences else None,
        comparisons=counted.comparisons(),
    )


def rerun(saved: Selection, data: SavedData) -> Rerun:
    certificate, files = saved.certificate, data.files
    request = convert(certificate.provenance.get("select", {}), ModelQuery, "the selection's provenance")
    reading = recorded_reading(certificate, data.reading)
    matrix = read_files(files, request, reading)
    if len(matrix.names) != len(saved.models) or (len(files) == 1 and set(matrix.names) != set(saved.models)):
        raise VerificationError(f"the selection is of {saved.models}, but the data has {list(matrix.names)}")
    # Files that were renamed stand for the models in the order given.
    known = set(matrix.names) == set(saved.models)
    cells = matrix.cells[[matrix.names.index(name) for name in saved.models]] if known else matrix.cells
    matrix = replace(matrix, names=saved.models, cells=cells)
    requirements = parse_requirements(each.text for each in certificate.requirements)
    return Rerun(_conclude(matrix, request, certificate.delta, saved.tried, requirements, reading))
