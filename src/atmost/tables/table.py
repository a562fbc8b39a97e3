"""Typed columns and labels: what every learner takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from atmost.tables.cells import distinct_numbers

Kind = Literal["real", "integer", "time", "category"]
Label = bool | int | float | str
Rows = NDArray[np.intp]


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a model remembers of a column, so that it reads new data the same way."""

    name: str
    kind: Kind = msgspec.field(name="type")
    keeps_na: bool = False
    per_second: int | None = None

    @property
    def read_as(self) -> str:
        """Its type, as --type takes it."""
        return "code" if self.keeps_na else self.kind


@dataclass(frozen=True, eq=False)
class Column:
    """One feature.

    `values` is float64 for "real", int64 for "integer", int64 nanoseconds since 1970 for "time", and int64 positions
    in the sorted `categories` for "category". Where `missing` is set the value means nothing; elsewhere it is never
    NaN or infinite. `missing` is None when no value is missing. A category need not occur in `values`.
    `keeps_na` says that words such as NA are categories here. A duration is in seconds, and `per_second` says
    how many of its own units make one, since a database reads its Parquet file as counts of those.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    categories: tuple[str, ...] = ()
    keeps_na: bool = False
    per_second: int | None = None

    @property
    def type(self) -> ColumnType:
        return ColumnType(self.name, self.kind, self.keeps_na, self.per_second)

    def take(self, rows: Rows) -> "Column":
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing if np.any(missing) else None)


@dataclass(frozen=True, eq=False)
class Table:
    """Features, column by column."""

    columns: tuple[Column, ...]
    n_rows: int

    def __len__(self) -> int:
        return self.n_rows

    @property
    def types(self) -> tuple[ColumnType, ...]:
        return tuple(column.type for column in self.columns)

    def take(self, rows: Rows) -> "Table":
        return Table(tuple(column.take(rows) for column in self.columns), len(rows))

    def keep(self, names: Sequence[str]) -> "Table":
        by_name = {column.name: column for column in self.columns}
        return Table(tuple(by_name[name] for name in names), self.n_rows)


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's class, as a position in `classes`.

    `classes` holds one plain Python value for each class, in an order that depends on the values alone. A class need
    not occur in `codes`. `positive` is the class that the user named as positive, if any.
    """

    codes: NDArray[np.int64]
    classes: tuple[Label, ...]
    positive: Label | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> "Labels":
        """These rows, remembering only the classes among them: the other rows must not reach a learner."""
        present, codes = distinct_numbers(self.codes[rows])
        return Labels(codes, tuple(self.classes[code] for code in present.tolist()), self.positive)
