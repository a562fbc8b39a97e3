"""The base of the classes over 0/1 columns, and the counts that their facts rest on."""

import itertools
import math
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from atmost._support.numbers import whole
from atmost.bounds.rounding import LN2, up
from atmost.classes.abilities import ClassAbilities
from atmost.classes.base import Budget
from atmost.classes.builtin import BuiltinClass
from atmost.classes.literals.rules import truth_values
from atmost.classes.two_labels import two_labels
from atmost.errors import InputError
from atmost.tables import Label, Labels, Table

if TYPE_CHECKING:
    from atmost.classes.literals.bitsets import PackedSample

BitRows = list[tuple[int, ...]]

MAX_TESTS = 20_000_000
MAX_WIDTH = 100
MAX_RULES = 1_000_000
# So many word operations take a few seconds.
SURELY_QUICK = 10**10


class BooleanClass(BuiltinClass):
    """A class of two-label rules over 0/1 columns. Its facts are about the 2^v points of the Boolean cube."""

    _symmetric: ClassVar[bool] = False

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
        self._import_kernel()
        from atmost._kernels.linking import link_kernels

        link_kernels()

    def _import_kernel(self) -> None:
        from atmost.classes.literals import term_kernel  # noqa: F401

    def _sample(self, table: Table, labels: Labels, budget: Budget) -> tuple["PackedSample", tuple[Label, Label]]:
        """The rows as bitsets, and the negative and the positive label."""
        from atmost.classes.literals.bitsets import pack

        who = type(self).__name__
        pair, target = two_labels(labels, who, symmetric=self._symmetric)
        names = [column.name for column in table.columns]
        return pack(truth_values(table, who), target, names, self._test_width(), budget), pair


def variables(n_features: int) -> int:
    return whole(n_features, "n_features", least=1)


def within_cube(count: int, n_features: int) -> int:
    """The smaller of `count` and 2^v."""
    return min(count, 1 << min(variables(n_features), count.bit_length()))


def count_terms(n_features: int, width: int) -> int:
    """How many conjunctions, or clauses, have 1 to `width` literals on different variables."""
    return sum(math.comb(n_features, size) << size for size in range(1, min(width, n_features) + 1))


def conjunction_dimension(n_features: int) -> int:
    """The VC dimension of conjunctions: v, but 2 for one variable and 1 for none.

    The v points with a single zero are shattered. In any shattered set, each point needs a literal that it alone
    fails. Two such literals on one variable would be opposites, and no third point could satisfy both.
    """
    return n_features if n_features >= 2 else n_features + 1


def conjunction_points(n_features: int) -> BitRows:
    return cube(n_features) if n_features < 2 else with_count(n_features, 0, 1)


def cube(n_features: int) -> BitRows:
    return list(itertools.product((0, 1), repeat=n_features))


def with_count(n_features: int, value: int, count: int) -> BitRows:
    """The points in which exactly `count` variables have this value."""
    subsets = itertools.combinations(range(n_features), count)
    return [tuple(value if i in subset else 1 - value for i in range(n_features)) for subset in subsets]
