"""Lower bounds from conflicts: small sets of points that no halfspace gets all right.

Doubles find a conflict and integers check it. Factors λ >= 0 with Σ λ y z = 0 (y = ±1), and λ > 0 on some positive
point, are a proof: a w that was right on all those points would make Σ λ y (w·z) positive.

Each conflict is given a price, and no point's conflicts may be priced above what getting it wrong costs. Every
halfspace is wrong somewhere in each conflict, so it pays at least the sum of the prices.
"""

import heapq
import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import Budget
from atmost.classes.halfspaces.integers import dependence
from atmost.classes.halfspaces.points import Reals, WeightedPoints
from atmost.classes.halfspaces.separate import separate

Members = tuple[int, ...]

# A conflict among this many points is far quicker to find than one among a million.
_POOL = 1000


def prove_conflict(points: WeightedPoints, members: Members, budget: Budget) -> Members | None:
    """The part of `members` that is exactly shown to be a conflict, or None."""
    rows = np.array(members, np.intp)
    signs = np.sign(points.gains[rows])
    factors = dependence(points.integers(rows) * signs.astype(object)[:, None], budget) if members else None
    if factors is None or min(factors) < 0 < max(factors):
        return None
    used = np.array([factor != 0 for factor in factors])
    return tuple(rows[used].tolist()) if (signs[used] > 0).any() else None


class Subproblem(NamedTuple):
    """The halfspaces that are wrong on the points `lost` and right on the points `kept`."""

    bound: float
    tie_break: int
    lost: Members
    kept: Members
    priced: tuple[tuple[Members, int], ...]


class ConflictSearch:
    """Best-first branch-and-bound on which point of a conflict is the first to be wrong.

    Args:
        points: What to separate.
        suspects: Points that a good halfspace gets wrong. A conflict is worth most if it spends only one of them.
        offer: Takes a direction that may be good, and returns the best cost known.
        budget: Gives the deadline.
    """

    def __init__(
        self, points: WeightedPoints, suspects: NDArray[np.bool_], offer: Callable[[Reals], int], budget: Budget
    ) -> None:
        self._points, self._offer, self._budget = points, offer, budget
        self._costs = np.abs(points.gains).astype(np.float64)
        # The solver picks long rows first.
        self._lengths = np.where(suspects, 0.01, 1.0)
        self._proved = lru_cache(maxsize=2**16)(lambda members: prove_conflict(points, members, budget))
        self._cost, self._solves = points.cost(~suspects), 0

    def lower_bound(self, most_solves: float) -> int:
        """A proved lower bound on the cost of every halfspace, after about so many linear programmes."""
        waiting, unresolved = [self._raise_bound(Subproblem(0, 0, (), (), ()))], math.inf
        while waiting and waiting[0].bound < self._cost and self._solves < most_solves and self._budget.seconds_left:
            node = heapq.heappop(waiting)
            if not node.priced:
                unresolved = min(unresolved, node.bound)
                continue
            free = min(([at for at in members if at not in node.kept] for members, _ in node.priced), key=len)
            for place, lost in enumerate(free):
                priced = tuple(conflict for conflict in node.priced if lost not in conflict[0])
                child = self._raise_bound(
                    Subproblem(node.bound, 0, (*node.lost, lost), (*node.kept, *free[:place]), priced)
                )
                if child.bound < self._cost:
                    heapq.heappush(waiting, child)
        return int(min(self._cost, unresolved, *(node.bound for node in waiting[:1])))

    def _raise_bound(self, node: Subproblem) -> Subproblem:
        """Price conflicts until the points with cost to spare can be separated, or the node is hopeless."""
        spare, lengths, priced = self._costs.copy(), self._lengths.copy(), list(node.priced)
        total = spare[list(node.lost)].sum() + sum(price for _, price in priced)
        spare[list(node.lost)], spare[list(node.kept)], lengths[list(node.kept)] = 0, math.inf, 10
        for members, price in priced:
            spare[list(members)] -= price
        while total < self._cost and self._budget.seconds_left:
            if (conflict := self._conflict_among(np.flatnonzero(spare), lengths)) is None:
                break
            total += (price := spare[list(conflict)].min())
            if total < math.inf:
                spare[list(conflict)] -= price
                priced.append((conflict, price))
        return node._replace(bound=max(node.bound, total), tie_break=-self._solves, priced=tuple(priced))

    def _conflict_among(self, available: NDArray[np.intp], lengths: Reals) -> Members | None:
        stride = max(1, len(available) // _POOL)
        while len(available):
            self._solves += 1
            pool = available[self._solves % stride :: stride]
            signed, positive = self._points.signed[pool] * lengths[pool, None], self._points.gains[pool] > 0
            direction, support = separate(signed)
            if direction is None:
                if not positive[support].any():
                    # Negative points alone are no conflict: a plane through the origin may hold them all.
                    support = separate(signed, required=positive)[1]
                return self._proved(tuple(pool[support].tolist()))
            if stride == 1:
                self._cost = self._offer(direction)
                break
            stride = max(1, stride // 8)
        return None
