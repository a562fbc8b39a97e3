"""The halfspace with the fewest errors: which method runs when."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import progress
from atmost.classes.base import Budget
from atmost.classes.halfspaces.blas import one_blas_thread
from atmost.classes.halfspaces.conflicts import ConflictSearch, prove_conflict
from atmost.classes.halfspaces.descent import good_directions, swapped_directions
from atmost.classes.halfspaces.integers import independent_columns
from atmost.classes.halfspaces.plane import Plane
from atmost.classes.halfspaces.points import ExactPoints, Reals, WeightedPoints
from atmost.classes.halfspaces.separate import constant_plane, separate, separate_narrowly, short_plane
from atmost.classes.halfspaces.sweep import Sweep, steps
from atmost.errors import SearchCutShortError

# Rough speeds. They only decide what is tried first, and never enter a bound.
_STEPS_PER_SECOND = 10**7
_STEPS_PER_SOLVE = 10**5
_QUICK_STEPS = 10**6
_ENDLESS_STEPS = 10**15


def best_plane(
    columns: Sequence[NDArray[Any]], target: NDArray[np.bool_], intercept: bool, budget: Budget
) -> tuple[Plane, int]:
    """The best plane found, and a proved lower bound on the errors of every halfspace."""
    search = _PlaneSearch(WeightedPoints(columns, target, intercept), budget)
    with one_blas_thread():
        return search.run(), search.points.unavoidable + search.floor


class _PlaneSearch:
    """Holds the best plane with its exactly recounted cost, and the best proved floor under all costs."""

    def __init__(self, points: WeightedPoints, budget: Budget) -> None:
        self.points, self.budget, self.floor = points, budget, 0
        self.plane = constant_plane(len(points.columns), positive=points.intercept and int(points.gains.sum()) > 0)
        self.right = points.right(self.plane)
        self.cost = points.cost(self.right)
        self.direction: Reals | None = None

    def run(self) -> Plane:
        if not self.cost:
            return self.plane
        direction, support = separate(self.points.signed)
        if direction is not None and not self._offer(direction):
            return self.plane
        work = steps(*self.points.signed.shape)
        if work > _QUICK_STEPS:
            self._prepare_for_hard_search(tuple(support.tolist()), work)
        if self.floor < self.cost and work < _ENDLESS_STEPS and self.budget.seconds_left:
            self._sweep()
        return self._widest_equal()

    def _prepare_for_hard_search(self, suspected_conflict: tuple[int, ...], work: int) -> None:
        """Get a good plane and a floor, since the sweep may not finish. With few errors, the two meet."""
        points, budget = self.points, self.budget
        if prove_conflict(points, suspected_conflict, budget.part(1 / 6)):
            self.floor = 1
        elif budget.seconds_left and (direction := separate_narrowly(points.signed, budget.part(1 / 2))) is not None:
            self._offer(direction)
        sweep_fits = work < min(_ENDLESS_STEPS, budget.seconds_left * _STEPS_PER_SECOND)
        effort = min(work // (20 * _QUICK_STEPS), 20)
        self._try(good_directions(points, budget.part(1 / 6), restarts=1 + effort))
        if self.direction is not None:
            self._try(swapped_directions(points, self.direction, budget.part(1 / 3), effort * min(3 * self.cost, 500)))
        conflicts = ConflictSearch(points, ~self.right, self._offer, budget.part(1 / 3 if sweep_fits else 1))
        self.floor = max(self.floor, conflicts.lower_bound(work // _STEPS_PER_SOLVE if sweep_fits else math.inf))

    def _try(self, directions: Iterator[Reals]) -> None:
        while self.floor < self.cost and (direction := next(directions, None)) is not None:
            self._offer(direction)

    def _offer(self, direction: Reals) -> int:
        """Keep a direction if it is better. Returns the best cost."""
        right = self.points.signed @ direction > 0
        if self.points.cost(right) < self.cost and (plane := short_plane(self.points, direction, right)):
            self._keep(plane)
            self.direction = direction
        return self.cost

    def _keep(self, plane: Plane) -> None:
        self.plane, self.right = plane, self.points.right(plane)
        self.cost = self.points.cost(self.right)
        least, most = self.points.unavoidable + self.floor, self.points.unavoidable + self.cost
        progress(detail=f"the best halfspace makes {least:,} to {most:,} errors")

    def _sweep(self) -> None:
        exact = ExactPoints(self.points)
        columns = independent_columns(exact.rows)
        sweep = Sweep(exact.rows[:, columns], self.points.gains, self.cost, self.floor, self.budget)
        try:
            sweep.run(report=True)
            self.floor = sweep.cost
        except SearchCutShortError:
            pass
        if sweep.direction is not None:
            direction = np.zeros(exact.rows.shape[1], object)
            direction[columns] = sweep.direction
            self._keep(exact.plane(direction))

    def _widest_equal(self) -> Plane:
        """A short plane as good as the best one and far from the points that it gets right, if doubles find one."""
        if not any(self.plane.weights):
            return self.plane
        direction, _ = separate(self.points.signed[self.right])
        return (direction is not None and short_plane(self.points, direction, self.right)) or self.plane
