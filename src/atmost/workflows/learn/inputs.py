"""From what the user passed to `learn` to labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import notice
from atmost.errors import InputError
from atmost.tables import ColumnType, ReadOptions, Source, Table, as_labels, as_table, class_key, open_source, paths_in
from atmost.tables.columns import Names, feature_columns
from atmost.workflows.learn.examples import Examples
from atmost.workflows.learn.model import Origin


@dataclass(frozen=True)
class Data:
    """`groups` numbers each row's group from 0 up."""

    examples: Examples
    groups: NDArray[np.int64] | None
    test: Examples | None
    origin: Origin


@dataclass(frozen=True, kw_only=True)
class Request:
    """Which columns are wanted, and who will see them: our classes take a table, and users' code takes X as it is."""

    group: Any = None
    positive: Any = None
    features: Sequence[str] | None = None
    drop: Sequence[str] | None = None
    like: Sequence[ColumnType] | None = None
    reading: ReadOptions | None = None
    for_ours: bool = True
    for_theirs: bool = False


def read_data(X: Any, y: Any, test: Any, request: Request) -> Data:
    by_name = y is None or isinstance(y, str)
    examples, groups, label, group = _from_source(X, y, request) if by_name else _from_arrays(X, y, request)
    if not len(examples):
        raise InputError("there are no rows to learn from")
    if groups is not None and len(groups) != len(examples):
        raise InputError(f"group has {len(groups):,} rows but y has {len(examples):,}")
    origin = Origin(label, group, examples.labels.positive)
    held_out = None if test is None else _read_test(test, label, examples, request)
    return Data(examples, None if groups is None else as_labels(groups).codes, held_out, origin)


def _from_source(X: Any, label: str | None, request: Request) -> tuple[Examples, Any, str, str | None]:
    group = request.group if isinstance(request.group, str) else None
    source = open_source(X, request.reading, wanted=[label, group])
    label = _label_column(source, label)
    group = group and source.column(group, "--group")
    if group == label:
        raise InputError("--group cannot be the label column")
    features = (
        () if request.like is not None else feature_columns(source, request.features, request.drop, (label, group))
    )
    columns = source.read(
        features=features, like=request.like, label=label, ids=[group] if group else [], positive=request.positive
    )
    assert columns.labels is not None
    groups = columns.ids[group] if group else request.group
    return Examples(columns.table, None, columns.labels), groups, label, group


def _label_column(source: Source, given: str | None) -> str:
    if given is not None or source.has_header:
        return source.find("label", given)
    notice(f"{source.name} has no header row, so its last column is taken as the label; --label names another")
    return source.names[-1]


def _from_arrays(X: Any, y: Any, request: Request) -> tuple[Examples, Any, None, str | None]:
    if paths_in(X) and not isinstance(X, list | tuple):
        raise InputError("when X is a file, y is the name of its label column")
    if request.reading is not None:
        raise InputError("reading= needs the label to be a column of X; pass that column's name as y")
    labels, given, groups, group = (
        as_labels(y, request.positive),
        X if request.for_theirs else None,
        request.group,
        None,
    )
    is_narrowed = request.features is not None or request.drop is not None or isinstance(groups, str)
    table = as_table(X, request.like) if request.for_ours or is_narrowed else _table_if_any(X)
    if table is not None and is_narrowed:
        names = Names("X", [column.name for column in table.columns])
        if isinstance(groups, str):
            group = names.column(groups, "group")
            groups = open_source(X).read(ids=[group]).ids[group]
        table, given = table.keep(feature_columns(names, request.features, request.drop, (group,))), None
    return Examples(table, given, labels), groups, None, group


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


def _read_test(test: Any, label: str | None, training: Examples, request: Request) -> Examples:
    like = None if training.table is None else training.table.types
    as_trained = Request(like=like, reading=request.reading, positive=request.positive)
    if isinstance(test, tuple | list) and len(test) == 2 and not paths_in(test):
        if like is None and _are_same(test[0], training.given):
            raise InputError("the test rows are the rows that the model is trained on. A certificate needs fresh rows")
        table = None if like is None else as_table(test[0], like)
        examples = Examples(table, None if training.given is None else test[0], as_labels(test[1], request.positive))
    elif label is None:
        raise InputError("test must be a pair (X, y)")
    else:
        examples = _from_source(test, label, as_trained)[0]
    if not len(examples):
        raise InputError("the test table has no rows")
    known = set(map(class_key, training.labels.classes))
    if len(known) > 1 and known.isdisjoint(map(class_key, examples.labels.classes)):
        raise InputError("the test rows and the training rows share no class; if they are spelled apart, use --map")
    return examples
