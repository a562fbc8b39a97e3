"""One search, from a table to a tree and a proved lower bound."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from atmost.classes.base import Budget
from atmost.classes.trees.chains import Chains, chains_of
from atmost.classes.trees.root import RootSearch
from atmost.classes.trees.shapes import Shape, as_tree, cost_of, greedy_shape, with_stumps
from atmost.classes.trees.state import DEEPEST, Memory
from atmost.classes.trees.tree import Tree
from atmost.tables import Labels, Table, as_labels, as_table


class Found(NamedTuple):
    tree: Tree
    cost: int
    lower: int


@cache
def compile_kernels() -> None:
    """Compile or load every kernel, by a small search that calls them all."""
    rows = np.arange(9)
    best_tree(as_table(rows), as_labels(rows % 2), [1, 1], 3, 8, Budget())


def best_tree(
    table: Table, labels: Labels, costs: Sequence[int], depth: int | None, leaves: int | None, budget: Budget
) -> Found:
    """The cheapest tree found within the limits and the budget. A mistake on a row of class c costs `costs[c]`."""
    chains = chains_of(table, labels, costs)
    shape, lower = _best_shape(chains, depth, leaves, budget)
    tree, cost = as_tree(chains, shape, labels.classes)
    return Found(tree, cost, lower if chains.complete or depth == 0 else chains.unavoidable)


def _best_shape(chains: Chains, depth: int | None, leaves: int | None, budget: Budget) -> tuple[Shape, int]:
    shape = greedy_shape(chains, depth, leaves)
    cost = cost_of(chains, shape, chains.rows)
    if depth is None or depth <= 1 or not len(chains.sources) or (cost == chains.unavoidable and depth > 4):
        return shape, cost
    levels = min(depth, DEEPEST)
    room = min(leaves or 1 << levels, 1 << levels)
    if leaves is not None and leaves >= len(chains.labels):
        room = 1 << levels
    search = RootSearch(Memory(chains, levels, room), levels, room, cost + 1)
    search.run(budget, quick=False)
    if search.node.best <= cost:
        shape = with_stumps(chains, search.node.tree[: search.node.tree_size].tolist(), chains.rows)
    return shape, search.lower if levels == depth else chains.unavoidable
