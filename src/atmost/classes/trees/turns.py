"""How a time limit is shared among the exact search, a search for a better tree, and searches for a better bound.

The exact search goes first, and never hears of the others' results. So if it finishes, its answer does not depend on
the time limit.
"""

import time
from dataclasses import dataclass

from atmost.classes.base import Budget
from atmost.classes.trees.local import LocalSearch
from atmost.classes.trees.root import RootSearch
from atmost.classes.trees.shapes import Shape

_TURN = 0.08  # Of the time limit.
_STAGE_GROWTH = 8  # A stage seldom takes less than so many times the one before.
# Proving that no tree costs less than a share of the optimum is far quicker than finding the optimum. These are the
# shares to try, each with about how many times longer the exact search takes.
_RUNGS = ((0.65, 14), (0.8, 7), (0.9, 3))


@dataclass
class BestKnown:
    """The best shape that any search has found, and the best lower bound that any has proved."""

    shape: Shape
    cost: int
    lower: int

    @property
    def is_settled(self) -> bool:
        return self.lower >= self.cost

    def run(self, search: RootSearch, budget: Budget) -> None:
        """Give an exact search some time, and take what it has found."""
        search.run(budget, self.cost, self.lower)
        self.lower = max(self.lower, search.lower)
        if search.cost <= self.cost:
            self.shape, self.cost = search.shape, search.cost

    def improve(self, local: LocalSearch, budget: Budget, *, until_stale: bool) -> None:
        local.run(budget, self.lower, until_stale=until_stale)
        if local.cost < self.cost:
            self.shape, self.cost = local.shape, local.cost


def take_turns(best: BestKnown, exact: RootSearch, budget: Budget) -> None:
    turn = _TURN * budget.seconds_left

    def turns(count: int) -> Budget:
        return Budget(min(budget.deadline, time.monotonic() + count * turn), budget.threads)

    def goes_on() -> bool:
        return not best.is_settled and budget.seconds_left > 0

    best.run(exact, turns(1))
    if not goes_on():
        return
    local = LocalSearch(exact.memory, best.shape)
    best.improve(local, turns(2), until_stale=True)

    spent = turn
    while goes_on() and (stages_to_come := exact.memory.depth - exact.node.stage):
        if spent * _STAGE_GROWTH**stages_to_come > budget.seconds_left:
            best.improve(local, budget, until_stale=False)
            return
        best.run(exact, turns(1))
        spent += turn

    for share, times_longer in _RUNGS:
        if goes_on() and (cap := int(share * best.cost)) > best.lower:
            started = time.monotonic()
            best.run(RootSearch(exact.memory, cap), budget)
            if times_longer * (time.monotonic() - started) < budget.seconds_left:
                break
    if goes_on():
        best.run(exact, budget)
