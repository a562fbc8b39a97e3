"""Counts and sets of points on the Boolean cube, on which the facts of the classes over 0/1 columns rest."""

import itertools
import math

from atmost._support.numbers import whole

BitRows = list[tuple[int, ...]]


def count_variables(n_features: int) -> int:
    return whole(n_features, "n_features", least=1)


def within_cube(count: int, n_features: int) -> int:
    """The smaller of `count` and 2^v."""
    return min(count, 1 << min(count_variables(n_features), count.bit_length()))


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
