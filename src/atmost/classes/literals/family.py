"""The base of the classes over 0/1 columns."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from atmost._support.numbers import whole
from atmost.bounds.rounding import LN2, up
from atmost.classes.abilities import ClassAbilities
from atmost.classes.base import Budget
from atmost.classes.builtin import BuiltinClass
from atmost.classes.literals.cube import count_terms, within_cube
from atmost.classes.literals.rules import truth_values
from atmost.classes.stopping import load_search
from atmost.classes.two_labels import two_labels
from atmost.errors import InputError
from atmost.tables import Label, Labels, Table

if TYPE_CHECKING:
    from atmost.classes.literals.bitsets import PackedSample

MAX_TESTS = 20_000_000
MAX_WIDTH = 100
MAX_RULES = 1_000_000
# So many word operations take a few seconds.
SURELY_QUICK = 10**10


class BooleanClass(BuiltinClass):
    """A class of two-label rules over 0/1 columns. Its facts are about the 2^v points of the Boolean cube."""

    _symmetric: ClassVar[bool] = False
    _search_module: ClassVar[str] = "literals.term_search"

    def log_growth(self, n: int, n_features: int = 1) -> float:
        """At most 2^v of the points differ, and each labeling needs a member."""
        return min(up(within_cube(whole(n, "n"), n_features) * LN2), self.log_size(n_features))

    @abstractmethod
    def log_size(self, n_features: int = 1) -> float:
        """An upper bound on ln of the number of members, by counting descriptions."""

    def _most_shattered(self, n_features: int) -> int:
        """Shattering d points takes 2^d members, and d different points."""
        return within_cube(math.floor(up(self.log_size(n_features) / LN2)), n_features)

    def _test_width(self) -> int:
        """The most literals in one of the tests that the search combines."""
        return 1

    def _abilities(self) -> ClassAbilities:
        return replace(super()._abilities(), columns="bits", usual_features=6)

    def _prepare(self, table: Table, labels: Labels) -> None:
        who = type(self).__name__
        two_labels(labels, who, symmetric=self._symmetric)
        truth_values(table, who)
        if (tests := count_terms(len(table.columns), self._test_width())) > MAX_TESTS:
            raise InputError(
                f"{self!r} on {len(table.columns):,} columns has {tests:,} tests to search, and the limit is"
                f" {MAX_TESTS:,}. Use a smaller width or fewer columns"
            )
        load_search(self._search_module)

    def _sample(self, table: Table, labels: Labels, budget: Budget) -> tuple["PackedSample", tuple[Label, Label]]:
        """The rows as bitsets, and the negative and the positive label."""
        from atmost.classes.literals.bitsets import pack

        who = type(self).__name__
        pair, target = two_labels(labels, who, symmetric=self._symmetric)
        names = [column.name for column in table.columns]
        return pack(truth_values(table, who), target, names, self._test_width(), budget), pair
