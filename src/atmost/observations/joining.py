"""A file for each model, joined on an id."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.notices import notice
from atmost._support.text import format_count, format_list, quote
from atmost.errors import InputError
from atmost.observations.aligned import Columns, KnownIds
from atmost.observations.labels import mistakes
from atmost.observations.loss_matrix import LossMatrix, check_count
from atmost.observations.missing import assumed_of_missing
from atmost.observations.model_query import ModelQuery
from atmost.observations.source import Source, open_source
from atmost.tables import Labels, ReadOptions, Rows, class_key, class_order
from atmost.tables.columns import Names, fold, match_name
from atmost.tables.options import by_first_release


@dataclass(frozen=True)
class _JoinedFile:
    """One of the files. `numbers` holds the number of each id that was kept, and `every` those of dropped rows too."""

    name: str
    models: list[str]
    columns: Columns
    numbers: Rows
    every: Rows


class _Ids:
    """Numbers the ids in the order in which they are first met."""

    def __init__(self) -> None:
        self.known = KnownIds()
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._last_keys: list[str] = []
        self._last_numbers = np.zeros(0, np.intp)

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, ids: NDArray[Any]) -> Rows:
        if (keys := ids.tolist()) != self._last_keys:
            self._last_keys, self._last_numbers = keys, np.fromiter(map(self._numbers.__getitem__, keys), np.intp)
        return self._last_numbers

    def examples(self, numbers: Collection[int]) -> str:
        keys = list(self._numbers)
        return format_list(map(quote, sorted((keys[number] for number in numbers), key=class_order)), 5)


def read_joined(sources: Mapping[str, Source], query: ModelQuery) -> LossMatrix:
    query.check_for_table()
    ids, options = _Ids(), next(iter(sources.values())).options
    files = _read_files(sources, query, ids)
    names = [name for file in files for name in file.models]
    check_count(names, "these files have", "Give a file for each model")
    common = _common_ids(files, ids)
    orders = [_positions(file.numbers, common, len(ids)) for file in files]
    truth = _agreed_labels(files, orders, common, ids)
    lines: list[NDArray[Any]] = []
    sole: dict[str, str] = {}
    for file, order in zip(files, orders, strict=True):
        columns, rows = file.columns, order
        if truth is not None and columns.labels is None:
            columns, rows = _beside(truth, columns.predictions, order, options), np.arange(len(order))
        for name, (column, outcomes) in zip(file.models, columns.outcomes.items(), strict=True):
            lines.append(outcomes.entries[rows])
            if column in columns.sole_classes:
                sole[name] = columns.sole_classes[column]
    assumptions = assumed_of_missing(options, of_values=bool(query.value))
    return LossMatrix(names, np.stack(lines), query.value_range, assumptions, sole_classes=sole)


def _read_files(sources: Mapping[str, Source], query: ModelQuery, ids: _Ids) -> list[_JoinedFile]:
    first = next(iter(sources.values()))
    labels = {name: _label_column(source, query) for name, source in sources.items()}
    labelled = [name for name, label in labels.items() if label is not None]
    if not labelled and not (query.correct or query.value):
        first.find("label", query.label)
    # A name may be in only some of the files, but one that is in none is a slip.
    anywhere = {fold(column): column for source in sources.values() for column in source.names}
    query.model_columns(Names("this set of files", list(anywhere.values())), [], by_first_release(first.options))
    files, looked_at = [], set[str]()
    for name, source in sources.items():
        row_id, label = source.find("id", query.id), labels[name]
        models = _offered(source, query, [label, row_id], may_be_none=labelled == [name])
        columns = query.read(source, label, models, ids=[row_id], known_ids=ids.known)
        numbers = ids.number(columns.ids[row_id])
        every = numbers if columns.kept is None else ids.number(source.read(ids=[row_id]).ids[row_id])
        if len(repeated := np.flatnonzero(np.bincount(every) > 1)):
            raise InputError(
                f"{source.name} repeats {format_count(len(repeated), 'id')} in {quote(row_id)}:"
                f" {ids.examples(repeated)}. Files are joined on an id that each row has to itself; name that column"
                f" with {option('id')}"
            )
        named = [name] if len(models) == 1 else [f"{name}:{column}" for column in models]
        files.append(_JoinedFile(source.name, named, columns, numbers, every))
        # The files hold the same rows, so a column that they share is looked at once.
        source.note_other_columns([label, row_id, *models, *looked_at])
        looked_at.update(set(source.names) - {label, row_id, *models})
    return files


def _label_column(source: Source, query: ModelQuery) -> str | None:
    if query.correct or query.value:
        return None
    return source.optional("label") if query.label is None else match_name(source.names, query.label)


def _offered(source: Source, query: ModelQuery, reserved: Sequence[str | None], *, may_be_none: bool) -> list[str]:
    """A file's models. Only a file that alone has the labels may have none."""
    if query.models:
        models = query.model_columns(source, reserved, by_first_release(source.options), all_needed=False)
    else:
        models = list(filter(None, [source.optional("prediction")]))
    if not models and not may_be_none:
        raise InputError(
            f"{source.name} has no column for {query.flag}; name one of {format_list(map(quote, source.names), 12)}"
        )
    if not models:
        notice(f"{source.name} gives the labels only, since it has no column of predictions")
    return models


def _common_ids(files: Sequence[_JoinedFile], ids: _Ids) -> Rows:
    """Those that every file kept, in the first file's order."""
    first, *others = files
    for other in others:
        # The first file's ids have the lowest numbers.
        if not len(other.every) == len(first.every) > other.every.max():
            sides = [(one.name, np.setdiff1d(one.every, two.every)) for one, two in ((first, other), (other, first))]
            alone = "; ".join(f"only {name} has {ids.examples(own)}" for name, own in sides if len(own))
            raise InputError(f"the ids do not match: {alone}. Score every model on the same rows")
    files_with = np.bincount(np.concatenate([file.numbers for file in files]))
    if not len(common := first.numbers[files_with[first.numbers] == len(files)]):
        raise InputError(f"no row is left after {option('missing', 'drop')}: each lacks a value in some file")
    return np.asarray(common)


def _positions(numbers: Rows, wanted: Rows, size: int) -> Rows:
    rows = np.zeros(size, np.intp)
    rows[numbers] = np.arange(len(numbers))
    return rows[wanted]


def _agreed_labels(files: Sequence[_JoinedFile], orders: Sequence[Rows], common: Rows, ids: _Ids) -> Labels | None:
    found = [
        (file.name, file.columns.labels.take(order))
        for file, order in zip(files, orders, strict=True)
        if file.columns.labels is not None
    ]
    for name, labels in found[1:]:
        if len(differing := common[mistakes(found[0][1], labels)]):
            raise InputError(
                f"{found[0][0]} and {name} give different labels for {format_count(len(differing), 'id')}:"
                f" {ids.examples(differing)}. Score every model against the same labels"
            )
    return found[0][1] if found else None


def _beside(truth: Labels, predictions: Mapping[str, Labels], order: Rows, options: ReadOptions) -> Columns:
    """Predictions meet labels from another file, and get the checks that they would get side by side."""
    given = {"the labels": truth} | {
        f"the predictions of {name}": each.take(order) for name, each in predictions.items()
    }
    texts = {name: np.array(list(map(class_key, each.classes)), object)[each.codes] for name, each in given.items()}
    # Renaming and missing values were settled when each file was read.
    source = open_source(texts, type(options)(missing="class", as_is=options.as_is))
    return source.read(label="the labels", predictions=list(texts)[1:])
