"""From what the user passed to `learn` to labelled rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.notices import notice
from atmost._support.text import format_list, quote
from atmost.classes.hashing import objects_sha256
from atmost.errors import InputError
from atmost.observations.examples import number_groups, read_groups, read_labels
from atmost.observations.hashing import draw_sha256
from atmost.observations.source import Source, open_source
from atmost.tables import ColumnType, Labels, ReadOptions, Table, as_table, class_key, is_frame_like, paths_in
from atmost.tables.columns import Names, feature_columns
from atmost.tables.names import loose_name
from atmost.tables.options import by_first_release
from atmost.tables.pairing import note_repeated_index, note_unpaired
from atmost.workflows.learn.examples import Examples
from atmost.workflows.learn.record import RowOrigin


@dataclass(frozen=True)
class Data:
    """`groups` numbers each row's group from 0 up."""

    examples: Examples
    groups: NDArray[np.int64] | None
    test: Examples | None
    origin: RowOrigin

    def draw_sha256(self) -> str:
        """The hash that the split depends on. Images and the like form no table, so their bytes stand in."""
        examples = self.examples
        if (table := examples.table) is not None:
            return draw_sha256(table, examples.labels, groups=self.groups)
        return objects_sha256(examples.given, examples.labels, self.groups)


@dataclass(frozen=True, kw_only=True)
class DataRequest:
    """Which columns are wanted, and who will see them: our classes take a table, and users' code takes X as it is."""

    group: Any = None
    positive: Any = None
    features: Sequence[str] | None = None
    drop: Sequence[str] | None = None
    like: Sequence[ColumnType] | None = None
    reading: ReadOptions | None = None
    for_ours: bool = True
    for_theirs: bool = False


def read_data(X: Any, y: Any, test: Any, request: DataRequest) -> Data:
    by_name = y is None or isinstance(y, str)
    note_unpaired({"X": X, "group": request.group} if by_name else {"X": X, "y": y})
    examples, groups, label, group = _from_source(X, y, request) if by_name else _from_arrays(X, y, request)
    if not len(examples):
        raise InputError("there are no rows to learn from")
    if groups is not None and len(groups) != len(examples):
        raise InputError(f"group has {len(groups):,} rows but y has {len(examples):,}")
    origin = RowOrigin(label, group, examples.labels.positive)
    held_out = None if test is None else _read_test(test, label, examples, request)
    return Data(examples, None if groups is None else number_groups(groups), held_out, origin)


def _from_source(X: Any, label: str | None, request: DataRequest) -> tuple[Examples, Any, str, str | None]:
    group = request.group if isinstance(request.group, str) else None
    source = open_source(X, request.reading, wanted=[label, group])
    label = _label_column(source, label)
    group = group and source.column(group, option("group"))
    if group == label:
        raise InputError(f"{option('group')} cannot be the label column")
    features = (
        () if request.like is not None else feature_columns(source, request.features, request.drop, (label, group))
    )
    columns = source.read(
        features=features, like=request.like, label=label, ids=[group] if group else [], positive=request.positive
    )
    assert columns.labels is not None
    source.note_other_columns([label], group=group or request.group, among_features=True)
    groups = columns.ids[group] if group else None if request.group is None else read_groups(request.group)
    return Examples(columns.table, None, columns.labels), groups, label, group


def _label_column(source: Source, given: str | None) -> str:
    if given is not None or source.has_header:
        return source.find("label", given)
    notice(
        f"{source.name} has no header row, so its last column is taken as the label; {option('label')} names another"
    )
    return source.names[-1]


def _from_arrays(X: Any, y: Any, request: DataRequest) -> tuple[Examples, Any, None, str | None]:
    if paths_in(X) and not isinstance(X, list | tuple):
        raise InputError("when X is a file, y is the name of its label column")
    given, groups, group = X if request.for_theirs else None, request.group, None
    is_narrowed = request.features is not None or request.drop is not None or isinstance(groups, str)
    table = as_table(X, request.like) if request.for_ours or is_narrowed else _table_if_any(X)
    if table is not None and (isinstance(X, Mapping) or (is_frame_like(X) and len(table.columns) > 0)):
        source = open_source(X)
        unit = source.column(groups, "group") if isinstance(groups, str) else groups
        source.note_other_columns(group=unit, among_features=True)
    elif groups is None:
        note_repeated_index({"X": X, "y": y})
    if table is not None and is_narrowed:
        names = Names("X", [column.name for column in table.columns])
        if isinstance(groups, str):
            group = names.column(groups, "group")
            groups = open_source(X).read(ids=[group]).ids[group]
        table, given = table.keep(feature_columns(names, request.features, request.drop, (group,))), None
    return *_with_labels(table, given, y, groups, request), None, group


def _with_labels(table: Table | None, given: Any, y: Any, groups: Any, request: DataRequest) -> tuple[Examples, Any]:
    read = read_labels(y, groups, request.positive, request.reading)
    assert read.labels is not None
    if read.kept is None:
        return Examples(table, given, read.labels), read.ids.get("group")
    every_row = Examples(table, given, Labels(np.zeros(len(read.kept), np.int64), (0,)))
    return replace(every_row.take(np.flatnonzero(read.kept)), labels=read.labels), read.ids.get("group")


def _table_if_any(X: Any) -> Table | None:
    """Users' own code may take images or anything else. Where X is a table, it is still checked for what misleads."""
    try:
        return None if hasattr(X, "tocsr") else as_table(X)
    except InputError:
        return None


def _are_same(first: Any, second: Any) -> bool:
    """For images, sparse matrices and the like, which form no table and so have no fingerprint."""
    if hasattr(first, "tocsr") and hasattr(second, "tocsr"):
        return bool(first.shape == second.shape and not (first != second).nnz)
    return first is second or np.array_equal(first, second)


def _read_test(test: Any, label: str | None, training: Examples, request: DataRequest) -> Examples:
    like = None if training.table is None else training.table.types
    as_trained = DataRequest(like=like, reading=request.reading, positive=request.positive)
    if isinstance(test, tuple | list) and len(test) == 2 and not paths_in(test):
        if like is None and _are_same(test[0], training.given):
            raise InputError("the test rows are the rows that the model is trained on. A certificate needs fresh rows")
        note_unpaired({"the test X": test[0], "the test y": test[1]})
        table = None if like is None else as_table(test[0], like)
        examples = _with_labels(table, None if training.given is None else test[0], test[1], None, request)[0]
    elif label is None:
        raise InputError("test must be a pair (X, y)")
    else:
        examples = _from_source(test, label, as_trained)[0]
    if not len(examples):
        raise InputError("the test table has no rows")
    _refuse_other_classes(training.labels, examples.labels, request.reading or ReadOptions())
    return examples


def _refuse_other_classes(training: Labels, test: Labels, options: ReadOptions) -> None:
    known, tested = ([class_key(label) for label in each.classes] for each in (training, test))
    usual = {loose_name(name): name for name in known}
    for name in () if options.as_is or by_first_release(options) else tested:
        if name not in known and (alike := usual.get(loose_name(name))):
            raise InputError(
                f"the test rows have the class {quote(name)} and the training rows {quote(alike)}, which differ only"
                f" in case, spacing, width or a final period. Pass {option('map', {name: alike}, quoted=True)} if they"
                f" are one, and likewise for other classes, or {option('as_is', True)} if they are two"
            )
    if len(known) > 1 and set(known).isdisjoint(tested):
        raise InputError(
            f"the test rows and the training rows share no class: they have {format_list(map(quote, tested), 5)}"
            f" against {format_list(map(quote, known), 5)}. If they are spelled apart, use {option('map')}"
        )
