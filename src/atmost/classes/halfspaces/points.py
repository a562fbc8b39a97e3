"""The rows as weighted points, in two forms: doubles to search with, and integers to prove with."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.classes.halfspaces.integers import BigIntegers, as_integers
from atmost.classes.halfspaces.plane import Plane
from atmost.tables import Rows

Reals = NDArray[np.float64]


class WeightedPoints:
    """Equal rows merged into one point. With an intercept, each point gets one more coordinate, which is constant.

    Attributes:
        columns: The points' own values.
        gains: Positive rows less negative rows at each point; never 0. Getting a point wrong costs |gain| errors.
        unavoidable: The errors that every halfspace makes besides.
        centres: What is subtracted from each column: one of its values, or 0 without an intercept.
        spreads: Half of what each column is then divided by; the whole could overflow.
        scaled: The result, with the constant coordinate 1.
        signed: Those rows at length 1, negated for negative points. A direction is right where its product is positive.
    """

    def __init__(self, columns: Sequence[NDArray[Any]], target: NDArray[np.bool_], intercept: bool) -> None:
        order = columns[0].argsort()
        if (columns[0][order[1:]] == columns[0][order[:-1]]).any():
            order = np.lexsort(columns[::-1])
        first_of_kind = np.arange(len(order)) == 0
        for values in columns:
            ordered = values[order]
            first_of_kind[1:] |= ordered[1:] != ordered[:-1]
        starts = np.flatnonzero(first_of_kind)
        rows, gains = order[starts], np.add.reduceat(np.where(target[order], 1, -1), starts)
        if not intercept:
            # No plane through the origin can call the origin positive.
            gains[~np.any([values[rows] != 0 for values in columns], axis=0)] = 0
        self.intercept, self.gains = intercept, gains[gains != 0]
        self.columns = [values[rows[gains != 0]] for values in columns]
        self.unavoidable = int(target.sum() - gains[gains > 0].sum())
        self.centres, self.spreads = list[Any](), list[float]()
        self.scaled = np.ones((len(self.gains), len(columns) + intercept))
        for at, values in enumerate(self.columns if len(self.gains) else ()):
            centre, spread, self.scaled[:, at] = _standardise(values, intercept)
            self.centres.append(centre)
            self.spreads.append(spread)
        lengths = np.maximum(np.linalg.norm(self.scaled, axis=1), 1e-150)
        self.signed: Reals = self.scaled * (np.sign(self.gains) / lengths)[:, None]

    def __len__(self) -> int:
        return len(self.gains)

    def right(self, plane: Plane) -> NDArray[np.bool_]:
        right: NDArray[np.bool_] = plane.above(self.columns) == (self.gains > 0)
        return right

    def cost(self, right: NDArray[np.bool_]) -> int:
        return int(np.abs(self.gains[~right]).sum())

    def integers(self, rows: Rows) -> BigIntegers:
        """Some of the points, with each column multiplied by whatever makes it whole."""
        constant = [np.ones(len(rows), object)] * self.intercept
        return np.column_stack([as_integers(values[rows])[0] for values in self.columns] + constant)


class ExactPoints:
    """All the points as integers, centred, with columns of like size so that their doubles tell directions apart."""

    def __init__(self, points: WeightedPoints) -> None:
        columns, shifts, self._centres = [], [], []
        for values in points.columns:
            integers, shift = as_integers(values)
            self._centres.append(integers[values.argsort()[len(values) // 2]] if points.intercept else 0)
            columns.append(integers - self._centres[-1])
            shifts.append(shift)
        columns += [np.ones(len(points), object)] * points.intercept
        sizes = [sorted(value.bit_length() for value in column if value) or [0] for column in columns]
        typical = [size[len(size) // 2] for size in sizes]
        self._shifts, self._factors = shifts, [1 << max(typical) - size for size in typical]
        self.rows: BigIntegers = np.column_stack(columns) * np.array(self._factors, object)

    def plane(self, direction: BigIntegers) -> Plane:
        """The plane, on the original columns, that is positive exactly where `rows` times `direction` is."""
        weights = [weight * factor for weight, factor in zip(direction, self._factors, strict=True)]
        constant = sum(weights[len(self._shifts) :])
        threshold = sum(weight * centre for weight, centre in zip(weights, self._centres, strict=False)) - constant
        numbers = np.array([*(w << shift for w, shift in zip(weights, self._shifts, strict=False)), threshold], object)
        *decimals, last = map(Decimal, numbers // (abs(np.gcd.reduce(numbers)) or 1))
        return Plane(tuple(decimals), last)


def _standardise(values: NDArray[Any], centred: bool) -> tuple[Any, float, Reals]:
    """A column's centre, half its typical distance from that centre, and its values in those terms."""
    middle = len(values) // 2
    centre = np.partition(values, middle)[middle] if centred else values.dtype.type(0)
    if values.dtype.kind != "f":
        # Subtracting before rounding keeps nanoseconds apart, and unsigned differences cannot overflow.
        distances = (np.maximum(values, centre) - np.minimum(values, centre)).view(np.uint64).astype(np.float64)
        halves = np.where(values < centre, -0.5, 0.5) * distances
    else:
        halves = values / 2 - centre / 2
    sizes = np.sort(np.abs(halves[halves != 0]))
    spread = float(max(sizes[len(sizes) // 2], sizes[-1] * 1e-100)) if len(sizes) else 1.0
    return centre.item(), spread, halves / spread
