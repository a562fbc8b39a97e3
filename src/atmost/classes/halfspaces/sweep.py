"""The best direction in any dimension, by turning a plane around every axis that the points span.

Points are integer vectors z that span d dimensions, and a direction w calls z positive if w·z > 0. The directions that
give one labeling form a cone. Unless that is {0}, it has an edge r in its closure, which is orthogonal to d - 1
independent points. Near r, the points off r's plane keep r's signs, and those on it pose the same problem in d - 1
dimensions. So the least cost is that of w = 0, or else

    the least, over all edges r, of:  r's cost off its plane  +  the least cost of the points on it.

Fixing d - 2 of the points leaves a circle of directions, and one sort finds the cost of every edge on it. All of that
is done in integers. Doubles serve only to skip the circles that provably hold nothing better.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from atmost._support.notices import progress
from atmost.classes.base import Budget
from atmost.classes.halfspaces.integers import BigIntegers, project, with_identity
from atmost.classes.halfspaces.screen import Gains, least_costs
from atmost.errors import SearchCutShortError

_BATCH_CELLS = 2**15
_STEPS_PER_BATCH = 3000
_STEPS_PER_EXACT_POINT = 80


def steps(points: int, dimension: int) -> int:
    """About how long a whole sweep takes, counting one step for each point on each circle."""
    fixed = max(0, min(dimension, points) - 2)
    circles, batches = math.comb(points, fixed), math.comb(points, max(0, fixed - 1))
    return points * (circles + _STEPS_PER_EXACT_POINT) + batches * _STEPS_PER_BATCH


class Sweep:
    """A search for a direction that costs less than `cost`. It ends early on reaching `floor`, a proved lower bound.

    `direction` is the best one so far, or None, also after `run` has raised `SearchCutShortError`.
    """

    def __init__(self, rows: BigIntegers, gains: Gains, cost: int, floor: int, budget: Budget) -> None:
        self.rows, self.gains, self.cost, self.floor, self.budget = rows, gains, cost, floor, budget
        self.direction: BigIntegers | None = None
        self._tried: set[tuple[int, ...]] = set()
        # Planes with many points, as a column of few values makes, look promising from every circle through them.
        self._crowded: set[frozenset[int]] = set()

    def run(self, *, report: bool = False) -> None:
        count, dimension = self.rows.shape
        self._offer(np.zeros(dimension, object))
        if dimension == 1:
            self._offer(np.array([1], object))
            self._offer(np.array([-1], object))
        if dimension < 2 or self.cost <= self.floor:
            return
        for circle in self._circles(with_identity(self.rows), (), 1, report):
            for cost, edge, on_plane in _edges(circle[:count], self.gains, self.cost):
                if cost < self.cost and (cost, *on_plane) not in self._tried:
                    self._tried.add((cost, *on_plane))
                    self._tilt(circle[count:] @ np.array(edge, object), cost, on_plane)
                    if len(on_plane) > 2 * dimension:
                        self._crowded.add(frozenset(on_plane))
            if self.cost <= self.floor:
                return

    def _offer(self, direction: BigIntegers) -> None:
        cost = int(np.abs(self.gains[(self.rows @ direction > 0) != (self.gains > 0)]).sum())
        if cost < self.cost:
            self.cost, self.direction = cost, direction

    def _circles(
        self, rows: BigIntegers, fixed: tuple[int, ...], divisor: int, report: bool = False
    ) -> Iterator[BigIntegers]:
        """The rows as seen from each circle that may hold a better edge.

        Each edge is met where the points `fixed` are the earliest independent ones on its plane. So they rise, and a
        point is skipped if an earlier one would do in its place.
        """
        count, dimension = len(self.gains), rows.shape[1]
        if dimension == 2:
            yield rows
            return
        choices = range(fixed[-1] + 1 if fixed else 0, count - dimension + 2)
        for at in self._promising(rows[:count], fixed, choices, report) if dimension == 3 else choices:
            self._check_clock()
            if report and dimension > 3:
                progress(done=1 - (1 - at / count) ** (dimension - 2))
            if any(rows[at]):
                projected, _, pivot = project(rows, at, divisor)
                if _nonzero_rows(projected[:at]) == _nonzero_rows(rows[:at]):
                    yield from self._circles(projected, (*fixed, at), pivot)

    def _promising(self, rows: BigIntegers, fixed: tuple[int, ...], choices: range, report: bool) -> Iterator[int]:
        """The choices whose circles may hold an edge below the best cost, in three dimensions."""
        largest = np.abs(rows).max(axis=1)
        units = (rows / np.where(largest == 0, 1, largest)[:, None]).astype(np.float64)
        axes = np.flatnonzero(largest[choices.start : choices.stop] != 0) + choices.start
        size = max(1, _BATCH_CELLS // len(rows))
        for first in range(0, len(axes), size):
            self._check_clock()
            if report:
                progress(done=first / len(axes))
            batch = axes[first : first + size]
            settled = [
                plane for plane in self._crowded if plane.issuperset(fixed) and not plane.isdisjoint(batch.tolist())
            ]
            bounds = least_costs(units, self.gains, batch, [np.fromiter(plane, np.intp) for plane in settled])
            for at in bounds.argsort(kind="stable"):
                if bounds[at] >= self.cost:
                    break
                yield int(batch[at])

    def _tilt(self, edge: BigIntegers, cost: int, on_plane: list[int]) -> None:
        """Tilt an edge slightly, in the way that serves the points on its plane best."""
        edge = edge // abs(np.gcd.reduce(edge))
        # On the plane, this coordinate follows from the others.
        free = np.arange(len(edge)) != np.abs(edge).argmax()
        inner = Sweep(
            self.rows[on_plane][:, free], self.gains[on_plane], self.cost - cost, max(0, self.floor - cost), self.budget
        )
        inner.run()
        if inner.direction is not None:
            tilt = np.zeros(len(edge), object)
            tilt[free] = inner.direction
            pairs = zip(self.rows @ tilt, self.rows @ edge, strict=True)
            self._offer(edge * (1 + max(abs(push) // abs(height) for push, height in pairs if height)) + tilt)

    def _check_clock(self) -> None:
        if not self.budget.seconds_left:
            raise SearchCutShortError


def _nonzero_rows(rows: BigIntegers) -> int:
    return sum(map(any, rows.tolist()))


def _edges(rows: BigIntegers, gains: Gains, below: int) -> list[tuple[int, tuple[int, int], list[int]]]:
    """The edges of a circle that cost less than `below` off their plane: that cost, the edge, and the points on it."""
    on_axis, turned = [], []
    bits = 2 * max(map(abs, rows[:, 1])).bit_length()
    for at, ((a, b), gain) in enumerate(zip(rows.tolist(), gains.tolist(), strict=True)):
        if b or a:
            sign = 1 if (b or a) > 0 else -1
            # Two slopes that differ do so by more than 2^-bits, so these integers order the angles exactly.
            turned.append(((True, (-a << bits) // b) if b else (False, 0), at, sign * gain, sign * a, sign * b))
        else:
            on_axis.append(at)
    turned.sort()
    # The edge (-b, a) of a point calls the earlier points negative and the later ones positive.
    cost, total = sum(-gain for _, _, gain, _, _ in turned if gain < 0), sum(abs(point[2]) for point in turned)
    found = []
    for _, parallel in groupby(turned, key=lambda point: point[0]):
        group = list(parallel)
        positive = negative = 0
        for point in group:
            positive, negative = positive + max(point[2], 0), negative - min(point[2], 0)
        cost -= negative
        for sign, off_plane in ((1, cost), (-1, total - positive - negative - cost)):
            if off_plane < below:
                edge = (-sign * group[0][4], sign * group[0][3])
                found.append((off_plane, edge, sorted(on_axis + [point[1] for point in group])))
        cost += positive
    return sorted(found)
