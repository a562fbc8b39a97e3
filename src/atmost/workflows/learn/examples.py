"""Labelled rows, as our classes take them and as users' own code takes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import BuiltinClass, Fit, Hypothesis, Predictor, wrong_rows
from atmost.errors import InputError
from atmost.observations.labels import as_labels, label_array, mistakes
from atmost.tables import Labels, Rows, Table, table_array


@dataclass(frozen=True)
class Examples:
    """
    Attributes:
        table: The features as typed columns. None if only users' code will see them and they form no table.
        given: The features as the user passed them. None if only our classes will see them.
    """

    table: Table | None
    given: Any
    labels: Labels

    def __post_init__(self) -> None:
        n_rows = len(self.table) if self.table is not None else _length(self.given)
        if n_rows != len(self.labels):
            raise InputError(f"X has {n_rows:,} rows but y has {len(self.labels):,}")

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def columns(self) -> Table:
        if self.table is None:
            raise InputError("this needs X to be a table, with one column for each feature")
        return self.table

    @property
    def n_features(self) -> int:
        return 1 if self.table is None else max(1, len(self.table.columns))

    def take(self, rows: Rows) -> "Examples":
        table = None if self.table is None else self.table.take(rows)
        return Examples(table, None if self.given is None else _take(self.given, rows), self.labels.take(rows))

    def search(self, hypothesis_class: Any, time_limit: float | None, threads: int | None) -> Fit:
        if isinstance(hypothesis_class, BuiltinClass):
            search = hypothesis_class._search_for_new_rows
            return hypothesis_class._fit(search, self.columns, self.labels, time_limit, threads)
        y = label_array(self.labels.classes)[self.labels.codes]
        fit = hypothesis_class.erm(self._plain, y, time_limit=time_limit, threads=threads)
        # A user's count is not taken on trust where it can be checked.
        errors = int(self.wrong(fit.hypothesis).sum())
        if errors < fit.errors_lower:
            raise InputError(
                f"{hypothesis_class!r} gave errors_lower={fit.errors_lower}, but its hypothesis makes {errors} errors"
            )
        return Fit(fit.hypothesis, errors, int(fit.errors_lower))

    def wrong(self, hypothesis: Predictor) -> NDArray[np.bool_]:
        if isinstance(hypothesis, Hypothesis) and self._has_columns_of(hypothesis):
            return wrong_rows(hypothesis, self.columns, self.labels)
        try:
            predicted = as_labels(hypothesis.predict(self._plain))
        except InputError as error:
            raise InputError(f"{hypothesis} did not predict one label for each row: {error}") from None
        return mistakes(self.labels, predicted)

    def _has_columns_of(self, hypothesis: Hypothesis) -> bool:
        """A user's class may return a hypothesis of ours that it fitted to an array, whose columns have no names."""
        names = [column.name for column in hypothesis.columns]
        return self.table is not None and names == [column.name for column in self.table.columns]

    @property
    def _plain(self) -> Any:
        return table_array(self.columns) if self.given is None else self.given


def _length(X: Any) -> int:
    if hasattr(X, "shape") and len(X.shape):
        return int(X.shape[0])
    if not hasattr(X, "__len__") or isinstance(X, str | Mapping):
        raise InputError(f"X must be an array, a list of rows or a frame, not {type(X).__name__}")
    return len(X)


def _take(X: Any, rows: Rows) -> Any:
    if isinstance(X, Mapping):
        return {name: _take(column, rows) for name, column in X.items()}
    if isinstance(X, list | tuple | range):
        return [X[row] for row in rows]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if hasattr(X, "take") and not isinstance(X, np.ndarray):
        return X.take(rows)
    return X[rows] if hasattr(X, "__getitem__") else np.asarray(X)[rows]
