"""Classifiers that report the sign of one column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.classes.abilities import ClassAbilities
from atmost.classes.base import Budget, Hypothesis, RuleAbilities
from atmost.classes.builtin import BuiltinClass
from atmost.classes.counting import log_count
from atmost.classes.cuts import cut_text
from atmost.classes.two_labels import (
    check_numbers,
    check_two_labels,
    column_named,
    name_text,
    numbers_in,
    require_numbers,
    rule_text,
    two_labels,
)
from atmost.tables import Labels, Table


class Coordinate(Hypothesis, frozen=True, kw_only=True, tag="coordinate"):
    """Gives the second of its labels where `column` is above 0."""

    column: str

    def __post_init__(self) -> None:
        check_two_labels(self.labels)
        check_numbers(self.columns)
        column_named(self.columns, self.column)

    def __str__(self) -> str:
        zero = cut_text(0, column_named(self.columns, self.column).kind)
        return rule_text(f"{name_text(self.column)} > {zero}", self.labels)

    def _abilities(self) -> RuleAbilities:
        return replace(super()._abilities(), cuts=[(self.column, 0)])

    def _decide(self, table: Table) -> NDArray[np.int64]:
        return (numbers_in(table, self.column) > 0).astype(np.int64)


@dataclass(frozen=True)
class Coordinates(BuiltinClass):
    """The rules "positive if x > 0", one for each column. Zero is negative, so columns of 0 and 1 work too.

    With f columns it has f members, and VC dimension ⌊log2 f⌋.
    """

    _name = "coordinate"
    _hypothesis = Coordinate

    def log_size(self, n_features: int = 1) -> float:
        return log_count(n_features)

    def vc_bounds(self, n_features: int = 1) -> tuple[int, int]:
        dimension = int(n_features).bit_length() - 1
        return dimension, dimension

    def log_growth(self, n: int, n_features: int = 1) -> float:
        return log_count(self._exact_growth(n, n_features))

    def _exact_growth(self, n: int, n_features: int) -> int:
        # Each column can spell any labeling.
        return n_features if n > self.vc_bounds(n_features)[1] else 1 << n

    def _shattered_points(self, n_features: int) -> NDArray[Any]:
        bits = np.arange(self.vc_bounds(n_features)[0])[:, None]
        return 2.0 * (np.arange(n_features) >> bits & 1) - 1

    def _prepare(self, table: Table, labels: Labels) -> None:
        require_numbers(table, "Coordinates")

    def _abilities(self) -> ClassAbilities:
        return replace(super()._abilities(), usual_features=8)

    def _search(self, table: Table, labels: Labels, budget: Budget) -> tuple[Coordinate, int]:
        pair, target = two_labels(labels, "Coordinates")
        errors = [int(np.count_nonzero((column.values > 0) != target)) for column in table.columns]
        best = table.columns[errors.index(min(errors))]
        return Coordinate(columns=table.types, labels=pair, column=best.name), min(errors)

    def _contains(self, hypothesis: Hypothesis) -> bool:
        return isinstance(hypothesis, Coordinate)

    def _may_be_slow(self, rows: int, n_features: int) -> bool:
        return False

    def _noun(self) -> str:
        return "coordinate rule"
