"""One search, from a table to a tree and a proved lower bound."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from atmost.classes.base import Budget
from atmost.classes.trees.centring import centred
from atmost.classes.trees.chains import Chains, chains_of
from atmost.classes.trees.linking import link_kernels
from atmost.classes.trees.local import LocalSearch
from atmost.classes.trees.root import RootSearch
from atmost.classes.trees.shapes import Shape, as_tree, cost_of, greedy_shape
from atmost.classes.trees.state import DEEPEST, UNBOUNDED, Memory
from atmost.classes.trees.tree import Tree
from atmost.tables import Labels, Table

__all__ = ["best_tree", "link_kernels"]

_QUICK_GREEDY = 2 * 10**6  # Entries.
_SHALLOW = 3
_MOST_FIRST_SPANS = 2**22  # A limit on leaves takes a span for each chain and each way to share them.
_TURN = 0.08  # Of the time limit.
_STAGE_GROWTH = 8  # A stage seldom takes less than so many times the one before.


class Found(NamedTuple):
    tree: Tree
    cost: int
    lower: int


def best_tree(
    table: Table,
    labels: Labels,
    costs: Sequence[int],
    depth: int | None,
    leaves: int | None,
    budget: Budget,
    *,
    centre: bool,
) -> Found:
    """The cheapest tree found within the limits and the budget. A mistake on a row of class c costs `costs[c]`."""
    link_kernels()
    chains = chains_of(table, labels, costs)
    shape, lower = _best_shape(chains, depth, leaves, budget)
    tree, cost = as_tree(chains, centred(chains, shape) if centre else shape, labels.classes)
    return Found(tree, cost, lower if chains.complete or depth == 0 else chains.unavoidable)


def _best_shape(chains: Chains, depth: int | None, leaves: int | None, budget: Budget) -> tuple[Shape, int]:
    """The best shape found, and a proved lower bound on the cost of every tree."""
    if depth == 2 and len(chains.sources) and len(chains.entries) < _QUICK_GREEDY:
        # This search takes hardly longer than a greedy tree, so that is grown only if it is cut short.
        search = _exact_search(chains, depth, leaves, UNBOUNDED)
        search.run(budget)
        if search.finished:
            return search.shape, search.lower
    shape = greedy_shape(chains, chains.rows, depth, leaves)
    cost = cost_of(chains, shape, chains.rows)
    if depth is None or depth <= 1 or not len(chains.sources):
        return shape, cost
    if cost == chains.unavoidable:
        # No tree is better, but a shallow one may be as good.
        search = _exact_search(chains, min(depth, _SHALLOW), leaves, cost + 1)
        search.run(budget)
        return search.shape if search.cost == cost else shape, cost
    # A search too deep for its memory would never end either. A shallower one may still find a better tree.
    reach = min(depth, DEEPEST)
    if leaves is not None and leaves < 1 << reach and leaves * len(chains.sources) > _MOST_FIRST_SPANS:
        reach = min(reach, max(3, (_MOST_FIRST_SPANS // len(chains.sources)).bit_length()))
    search = _exact_search(chains, reach, leaves, cost + 1)
    if budget.deadline < math.inf and 2 < depth == reach:
        shape, cost = _share_time(search, shape, cost, budget)
    else:
        search.run(budget)
    return search.shape if search.cost <= cost else shape, search.lower if depth == reach else chains.unavoidable


def _exact_search(chains: Chains, depth: int, leaves: int | None, cap: int) -> RootSearch:
    limit = min(leaves, 1 << depth) if leaves is not None and leaves < len(chains.labels) else 1 << depth
    return RootSearch(Memory(chains, depth, limit), cap)


def _share_time(search: RootSearch, shape: Shape, cost: int, budget: Budget) -> tuple[Shape, int]:
    """Run the exact search and a local search by turns, and return the local search's shape and cost.

    The exact search goes first, and gets most of the time while it may still finish. It never hears of the other's
    trees, so if it finishes, its answer does not depend on the time limit.
    """
    turn = _TURN * budget.seconds_left

    def turns(count: int) -> Budget:
        return Budget(min(budget.deadline, time.monotonic() + count * turn), budget.threads)

    search.run(turns(1))
    if search.finished or not budget.seconds_left:
        return shape, cost
    local = LocalSearch(search.memory, search.shape if search.cost <= cost else shape)
    local.run(turns(2), search.lower, until_stale=True)
    exact_seconds, search.cost_to_show = turn, local.cost
    while not search.finished and local.cost > search.lower and budget.seconds_left:
        stages_to_come = search.memory.depth - search.node.stage
        if not stages_to_come or exact_seconds * _STAGE_GROWTH**stages_to_come < budget.seconds_left:
            search.run(turns(1))
            exact_seconds += turn
        else:
            local.run(budget, search.lower, until_stale=False)
    return local.shape, local.cost
