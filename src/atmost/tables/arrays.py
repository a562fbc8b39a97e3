"""Features that are already in memory: arrays, lists, dicts of columns and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.text import format_count, quote
from atmost.errors import InputError
from atmost.tables.cells import Cells
from atmost.tables.columns import default_names, match_trained
from atmost.tables.features import as_preferred, typed_column
from atmost.tables.pairing import note_unpaired
from atmost.tables.table import Column, ColumnType, Table


def as_table(X: Any, like: Sequence[ColumnType] | None = None) -> Table:
    """Typed columns from an array, nested lists, a dict of columns or a frame. A flat array is one column.

    `like` holds a model's columns. They are then found by name, or by position in an array, and read by their trained
    types. No value is ever rounded: an "integer" column comes back "real" if it has fractions, and a "real" one comes
    back "integer" if it has integers beyond 2**53.
    """
    if isinstance(X, Table):
        return X if like is None else _table_like(X, like)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        X = records_to_columns(X)
    if isinstance(X, np.ndarray) and X.dtype.names:
        X = {name: X[name] for name in X.dtype.names}
    if not isinstance(X, Mapping) and not is_frame_like(X):
        return _array_table(exact_array(X, "X"), like)
    if isinstance(X, Mapping):
        note_unpaired(given := named_columns(X))
        names = list(given) if like is None else match_trained(list(given), like)
        # With no column wanted, one is still read, to know the number of rows.
        columns = [array_cells(name, given[name]) for name in names or list(given)[:1]]
    else:
        from atmost.tables.frames import frame_cells, wrap_frame

        frame = wrap_frame(X)
        names = frame.columns if like is None else match_trained(frame.columns, like)
        columns = frame_cells(frame, names or frame.columns[:1])
    return _table(columns[: len(names)], common_length(columns), like)


def array_cells(name: str, values: Any) -> Cells:
    """One column from a NumPy array, a sequence or a series, with no value changed on the way."""
    if type(values) is np.ndarray and values.ndim == 1:
        return Cells(name, values)
    if is_frame_like(values):
        from atmost.tables.frames import series_cells

        return series_cells(name, values)
    array = exact_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one value a row, but its shape is {array.shape}")
    if isinstance(array, np.ma.MaskedArray):
        return Cells(name, array.data, np.ma.getmaskarray(array))
    return Cells(name, array)


def is_frame_like(data: object) -> bool:
    """Whether this is a frame or a series of some library, told without importing any."""
    if isinstance(data, np.ndarray | list | tuple | dict):
        return False
    libraries = ("pandas", "polars", "pyarrow", "narwhals", "dask", "pyspark", "duckdb", "_duckdb", "modin", "cudf")
    if type(data).__name__ == "Categorical" or type(data).__name__.endswith(("Index", "Array")):
        return type(data).__name__ == "ChunkedArray"
    return any(kind.__module__.partition(".")[0] in libraries for kind in type(data).__mro__)


def exact_array(data: Any, name: str) -> NDArray[Any]:
    """An array that keeps Python values as they are: NumPy would round big integers and turn numbers into text."""
    if isinstance(data, np.ndarray):
        return data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if hasattr(data, "toarray"):
        raise InputError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if hasattr(data, "__array__"):
        return np.asarray(data, dtype=object if is_extension_array(data) else None)
    if isinstance(data, str | bytes | dict | set) or not hasattr(data, "__iter__"):
        raise InputError(f"{name} must be an array, a list or a frame, not {type(data).__name__}")
    try:
        array = np.array(data if isinstance(data, list | tuple) else list(data), dtype=object)
    except ValueError:
        raise InputError(f"the rows of {name} differ in shape") from None
    kinds = set(map(type, array.flat))
    if kinds & {list, tuple, np.ndarray}:
        raise InputError(f"the rows of {name} differ in length")
    if len(kinds) == 1 and kinds <= {bool, int, float, np.int64, np.float64, np.bool_}:
        try:
            return array.astype(kinds.pop())
        except OverflowError:
            return array
    return array


def is_extension_array(data: Any) -> bool:
    """pandas' own arrays turn integers into floats to make room for NaN, unless asked for objects."""
    return type(data).__module__.startswith("pandas") and not isinstance(data.dtype, np.dtype)


def named_columns(columns: Mapping[Any, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, values in columns.items():
        if str(key) in named:
            raise InputError(f"two columns are named {quote(key)}; rename or drop one")
        named[str(key)] = values
    return named


def records_to_columns(records: Sequence[Any]) -> dict[Any, list[Any]]:
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError("some rows are dicts and some are not")
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def common_length(columns: Sequence[Cells]) -> int:
    for cells in columns[1:]:
        if len(cells.values) != len(columns[0].values):
            raise InputError(
                f"{columns[0].name} has {format_count(len(columns[0].values), 'row')} but {cells.name} has"
                f" {len(cells.values):,}"
            )
    return len(columns[0].values) if columns else 0


def _array_table(array: NDArray[Any], like: Sequence[ColumnType] | None) -> Table:
    if array.ndim == 1:
        array = array.reshape(len(array), len(like) if like and not len(array) else 1)
    if array.ndim != 2:
        raise InputError(f"X must have one row for each example and one column for each feature, not {array.shape}")
    n_rows, width = array.shape
    if like is not None and width != len(like):
        raise InputError(f"X has {format_count(width, 'column')}, but the model was trained on {len(like):,}")
    names = default_names(width)
    if isinstance(array, np.ma.MaskedArray):
        return _table([array_cells(name, array[:, at]) for at, name in enumerate(names)], n_rows, like)
    real = array.dtype == np.float64 and np.isfinite(array).all()
    if real or array.dtype.kind in "bi":
        # Experiments come here tens of thousands of times, so the whole array is checked and copied at once.
        block = np.array(array.T, dtype=np.float64 if real else np.int64, order="C")
        kind: Any = "real" if real else "integer"
        if like is None or all(column.kind == kind for column in like):
            names = names if like is None else [column.name for column in like]
            return Table(tuple([Column(name, kind, block[at]) for at, name in enumerate(names)]), n_rows)
    return _table([Cells(name, array[:, at]) for at, name in enumerate(names)], n_rows, like)


def _table(columns: Sequence[Cells], n_rows: int, like: Sequence[ColumnType] | None) -> Table:
    if like is None:
        return Table(tuple(map(typed_column, columns)), n_rows)
    pairs = zip(columns, like, strict=True)
    return Table(tuple(typed_column(cells._replace(name=old.name), old.read_as) for cells, old in pairs), n_rows)


def _table_like(table: Table, like: Sequence[ColumnType]) -> Table:
    if len(like) == len(table.columns):
        for column, trained in zip(table.columns, like, strict=True):
            if column.name != trained.name or column.kind != trained.kind:
                break
        else:
            return table
    found = table.keep(match_trained([column.name for column in table.columns], like)).columns
    return Table(tuple(map(_column_like, found, like)), table.n_rows)


def _column_like(column: Column, trained: ColumnType) -> Column:
    if column.kind == trained.kind or {column.kind, trained.kind} == {"real", "integer"}:
        return replace(as_preferred(column, trained.kind), name=trained.name)
    return typed_column(Cells(trained.name, _natural_values(column), column.missing), trained.read_as)


def _natural_values(column: Column) -> NDArray[Any]:
    if column.kind == "category":
        names = np.array([*column.categories, None], dtype=object)
        return names.take(column.values if column.missing is None else np.where(column.missing, -1, column.values))
    return column.values.view("datetime64[ns]") if column.kind == "time" else column.values


def table_array(table: Table) -> NDArray[Any]:
    """A plain array of rows, for users' own code.

    It is int64 if all columns are whole and complete, float64 (NaN where missing) if that holds every value, and
    otherwise an array of objects, with None where a value is missing.
    """
    columns = table.columns
    dtype: type = object
    if columns and all(column.kind == "integer" and column.missing is None for column in columns):
        dtype = np.int64
    elif all(as_preferred(column, "real").kind == "real" for column in columns):
        dtype = np.float64
    array: NDArray[Any] = np.empty((table.n_rows, len(columns)), dtype)
    for at, column in enumerate(columns):
        values = _natural_values(column)
        array[:, at] = np.fromiter(values, object, len(values)) if column.kind == "time" else values
        if column.missing is not None:
            array[column.missing, at] = None if dtype is object else np.nan
    return array
