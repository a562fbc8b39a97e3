"""From columns of one table, files joined on an id, or evaluation logs, to a board."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.files import PathLike
from atmost._support.notices import notice
from atmost._support.text import format_count, format_list, printable, quote
from atmost.certificate import DROPPED_ROWS, WORST_IF_MISSING, WRONG_IF_MISSING
from atmost.errors import InputError
from atmost.observations.labels import as_labels, mistakes
from atmost.observations.logs import LogOptions, is_log, refuse_log_as_table
from atmost.observations.naming import MISSING, NO_PREDICTION
from atmost.observations.source import Columns, Source, open_source
from atmost.tables import Labels, ReadOptions, class_key, class_order
from atmost.tables.columns import Names, fold, match_name
from atmost.tables.features import outside_range
from atmost.tables.options import by_first_release
from atmost.workflows.refusals import refuse_log_options
from atmost.workflows.select.board import Board
from atmost.workflows.select.logs import read_logs
from atmost.workflows.select.request import Request

MAX_MODELS = 2000


def read_files(files: Sequence[PathLike], request: Request, reading: ReadOptions | None) -> Board:
    names, logs = _model_names(files), [file for file in files if is_log(file)]
    if logs and len(logs) < len(files):
        other = next(file for file in files if file not in logs)
        if not Path(other).exists():
            raise InputError(f"cannot read {printable(other)}: there is no such file or folder")
        raise InputError(f"{printable(logs[0])} is an evaluation log, but {printable(other)} is not. Give only logs")
    if logs:
        if request.label or request.prediction or request.id or request.drop or len(request.models) > 1:
            raise InputError(
                f"a log has scores for questions, not columns; choose one of its scores with {option('metric')}"
            )
        check_count(names, "the logs give", "Name a log or a folder for each model")
        return read_logs(files, names, request, by_first_release(reading))
    sources = [open_source(file, reading, wanted=request.wanted) for file in files]
    if len(sources) == 1:
        return read_table(sources[0], request)
    return _read_joined(dict(zip(names, sources, strict=True)), request)


def check_count(models: Sequence[str], where: str, advice: str) -> None:
    if len(models) < 2:
        found = f"only {quote(models[0])}" if models else "none"
        raise InputError(
            f"select compares two models or more, but {where} {found}. {advice}. For one model, use certify; if it was"
            f" the best of K on these rows, divide {option('delta')} by K"
        )
    if len(models) > MAX_MODELS:
        raise InputError(
            f"{len(models):,} models are more than the limit of {MAX_MODELS:,}. Give the most promising, and pay for"
            f" all of them with {option('tried', len(models))}"
        )


def read_table(source: Source, request: Request) -> Board:
    """One column for each model."""
    refuse_log_as_table(source.name, source.names)
    _check_for_tables(request)
    label = None if request.correct or request.value else source.find("label", request.label)
    row_id = request.id and source.column(request.id, option("id"))
    models = request.model_columns(source, [label, row_id], by_first_release(source.options))
    check_count(models, f"{source.name} has", "Give a column for each model, or a file for each")
    if request.models in ((), ("*",)):
        notice(
            f"taking {format_list(map(quote, models))} as the models; {request.flag} or {option('drop')} says otherwise"
        )
    return read_columns(source, request, label, models)


def read_columns(source: Source, request: Request, label: str | None, models: Sequence[str]) -> Board:
    _check_for_tables(request)
    columns = _read(source, request, label, models)
    source.note_other_columns([label, *models])
    cells = np.stack(_lines(columns, source, request))
    assumptions = _assumptions(columns.kept is not None, source.options, request)
    sole = _sole_classes(columns.labels, columns.predictions)
    return Board(models, cells, request.value_range, assumptions, sole_classes=sole)


def _assumptions(dropped: bool, options: ReadOptions, request: Request) -> list[str]:
    if options.missing != "error":
        return [DROPPED_ROWS] * dropped
    if request.value:
        return [WORST_IF_MISSING]
    return [WRONG_IF_MISSING]


def _sole_classes(truth: Labels | None, predictions: Mapping[str, Labels]) -> dict[str, str]:
    def present(labels: Labels) -> list[str]:
        keys = map(class_key, compress(labels.classes, np.bincount(labels.codes)))
        return list(islice((key for key in keys if key not in (MISSING, NO_PREDICTION)), 2))

    if truth is None or len(present(truth)) < 2:
        return {}
    return {name: keys[0] for name, labels in predictions.items() if len(keys := present(labels)) == 1}


def _check_for_tables(request: Request) -> None:
    refuse_log_options(LogOptions(request.metric, request.filter, request.task))
    if request.value and request.value_range is None:
        raise InputError(
            f"{option('value')} needs {option('value_range')}, such as {option('value_range', [0, 1])}: the least and"
            " greatest value that is possible"
        )
    if request.value_range is not None and not request.value:
        raise InputError(
            f"{option('value_range')} needs {option('value')} to name the columns; {option('value', '*')} takes them"
            " all"
        )


def _read(source: Source, request: Request, label: str | None, models: Sequence[str], *ids: str) -> Columns:
    if request.value:
        return source.read(numbers=models, ids=ids, worst=request.worst)
    if request.correct:
        return source.read(correct=models, ids=ids)
    return source.read(label=label, predictions=models, ids=ids)


def _lines(columns: Columns, source: Source, request: Request) -> list[NDArray[Any]]:
    """Each model's mistakes or values."""
    if request.value_range is None:
        wrong = [mistakes(as_labels(columns.labels), predicted) for predicted in columns.predictions.values()]
        return wrong or [~right for right in columns.correct.values()]
    low, high = request.value_range
    for name, values in columns.numbers.items():
        if len(outside := np.flatnonzero((values < low) | (values > high))):
            row = outside[0] if columns.kept is None else np.flatnonzero(columns.kept)[outside[0]]
            raise InputError(
                f"row {row + 1:,} of {source.name}: {quote(name)} is {float(values[outside[0]])},"
                f" {outside_range(low, high)}"
            )
    return list(columns.numbers.values())


@dataclass(frozen=True)
class _Sheet:
    """One of several files. `places` gives the row of each id, and `ids` has those of dropped rows too."""

    source: Source
    label: str | None
    columns: Columns
    places: dict[str, int]
    ids: set[str]


def _read_joined(sources: dict[str, Source], request: Request) -> Board:
    _check_for_tables(request)
    labels = {name: _label_column(source, request) for name, source in sources.items()}
    labelled = [name for name, label in labels.items() if label is not None]
    if not labelled and not (request.correct or request.value):
        next(iter(sources.values())).find("label", request.label)
    # A name may be in only some of the files, but one that is in none is a slip.
    anywhere = {fold(column): column for source in sources.values() for column in source.names}
    options = next(iter(sources.values())).options
    request.model_columns(Names("this set of files", list(anywhere.values())), [], by_first_release(options))
    sheets, names, looked_at = [], [], set[str]()
    for name, source in sources.items():
        row_id = source.find("id", request.id)
        models = _offered(source, request, [labels[name], row_id], may_be_none=labelled == [name])
        names += [name] if len(models) == 1 else [f"{name}:{column}" for column in models]
        sheets.append(_sheet(source, request, labels[name], models, row_id))
        # The files hold the same rows, so a column that they share is looked at once.
        source.note_other_columns([labels[name], row_id, *models, *looked_at])
        looked_at.update(set(source.names) - {labels[name], row_id, *models})
    check_count(names, "these files have", "Give a file for each model")
    ids = _common_ids(sheets)
    rows = [np.fromiter(map(sheet.places.__getitem__, ids), np.intp, len(ids)) for sheet in sheets]
    truth = _agreed_labels(sheets, rows, ids)
    lines: list[NDArray[Any]] = []
    sole: dict[str, str] = {}
    for sheet, order in zip(sheets, rows, strict=True):
        own = zip(names[len(lines) :], sheet.columns.predictions.values(), strict=False)
        predictions = {name: labels.take(order) for name, labels in own}
        sole |= _sole_classes(truth, predictions)
        if truth is not None and sheet.label is None:
            lines += _against(truth, predictions, options)
        else:
            lines += [line[order] for line in _lines(sheet.columns, sheet.source, request)]
    assumptions = _assumptions(any(sheet.columns.kept is not None for sheet in sheets), options, request)
    return Board(names, np.stack(lines), request.value_range, assumptions, sole_classes=sole)


def _label_column(source: Source, request: Request) -> str | None:
    if request.correct or request.value:
        return None
    return source.optional("label") if request.label is None else match_name(source.names, request.label)


def _offered(source: Source, request: Request, reserved: Sequence[str | None], *, may_be_none: bool) -> list[str]:
    """A file's models. Only a file that alone has the labels may have none."""
    if request.models:
        models = request.model_columns(source, reserved, by_first_release(source.options), all_needed=False)
    else:
        models = list(filter(None, [source.optional("prediction")]))
    if not models and not may_be_none:
        raise InputError(
            f"{source.name} has no column for {request.flag}; name one of {format_list(map(quote, source.names), 12)}"
        )
    if not models:
        notice(f"{source.name} gives the labels only, since it has no column of predictions")
    return models


def _sheet(source: Source, request: Request, label: str | None, models: Sequence[str], row_id: str) -> _Sheet:
    columns = _read(source, request, label, models, row_id)
    kept = columns.ids[row_id].tolist()
    every = kept if columns.kept is None else source.read(ids=[row_id]).ids[row_id].tolist()
    if len(ids := set(every)) < len(every):
        repeated = [name for name, rows in Counter(every).items() if rows > 1]
        raise InputError(
            f"{source.name} repeats {format_count(len(repeated), 'id')} in {quote(row_id)}: {_examples(repeated)}."
            f" Files are joined on an id that each row has to itself; name that column with {option('id')}"
        )
    return _Sheet(source, label, columns, dict(zip(kept, range(len(kept)), strict=True)), ids)


def _examples(ids: Collection[str]) -> str:
    return format_list(map(quote, sorted(ids, key=class_order)), 5)


def _common_ids(sheets: Sequence[_Sheet]) -> list[str]:
    first, *others = sheets
    for other in others:
        if other.ids != first.ids:
            sides = [(first.source.name, first.ids - other.ids), (other.source.name, other.ids - first.ids)]
            alone = "; ".join(f"only {name} has {_examples(ids)}" for name, ids in sides if ids)
            raise InputError(f"the ids do not match: {alone}. Score every model on the same rows")
    ids = list(first.places)
    for other in others:
        ids = ids if other.columns.kept is None else [name for name in ids if name in other.places]
    if not ids:
        raise InputError(f"no row is left after {option('missing', 'drop')}: each lacks a value in some file")
    return ids


def _agreed_labels(sheets: Sequence[_Sheet], rows: Sequence[NDArray[np.intp]], ids: Sequence[str]) -> Labels | None:
    found = [
        (sheet.source.name, sheet.columns.labels.take(order))
        for sheet, order in zip(sheets, rows, strict=True)
        if sheet.columns.labels is not None
    ]
    for name, labels in found[1:]:
        if len(differing := np.flatnonzero(mistakes(found[0][1], labels))):
            raise InputError(
                f"{found[0][0]} and {name} give different labels for {format_count(len(differing), 'id')}:"
                f" {_examples([ids[row] for row in differing.tolist()])}. Score every model against the same labels"
            )
    return found[0][1] if found else None


def _against(truth: Labels, predictions: Mapping[str, Labels], options: ReadOptions) -> list[NDArray[np.bool_]]:
    """Predictions meet labels from another file, and get the checks that they would get side by side."""
    given = {"the labels": truth} | {f"the predictions of {name}": labels for name, labels in predictions.items()}
    texts = {name: np.array(list(map(class_key, each.classes)), object)[each.codes] for name, each in given.items()}
    # Renaming and missing values were settled when each file was read.
    source = open_source(texts, type(options)(missing="class", as_is=options.as_is))
    return _lines(source.read(label="the labels", predictions=list(texts)[1:]), source, Request())


def _model_names(files: Sequence[PathLike]) -> list[str]:
    """The first of these that tells the files apart: their names without endings, their folders, their paths."""
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (a link keeps its own name)
    seen: dict[Path, PathLike] = {}
    for file, path in zip(files, paths, strict=True):
        if (real := Path(os.path.realpath(path))) in seen:
            raise InputError(f"{printable(seen[real])} and {printable(file)} are the same; give each model once")
        seen[real] = file
    stems = [path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem for path in paths]
    # The harness names its files after the task and the time, and their folder after the model.
    is_harness = all(stem.startswith(("samples_", "results_")) for stem in stems) and all(map(is_log, files))
    folders = [path.parent.name for path in paths]
    choices = [folders, stems] if is_harness else [stems, folders]
    return next((names for names in choices if len(set(names)) == len(names)), list(map(str, files)))
