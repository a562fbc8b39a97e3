"""Separating points in doubles, and writing the result with few digits. None of it is trusted until recounted."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog, nnls

from atmost.classes.base import Budget
from atmost.classes.halfspaces.plane import Plane
from atmost.classes.halfspaces.points import Reals, WeightedPoints
from atmost.tables import Rows

_WORKING_ROWS = 1000


def separate(signed: Reals, required: NDArray[np.bool_] | None = None) -> tuple[Reals | None, Rows]:
    """The direction with the widest margin on these rows, or None; and the few rows that decide the matter.

    This is the linear programme `signed @ w > 0` in its dual form: find the point of the rows' hull nearest to 0. If
    that is not 0, it is the direction. If it is, the rows that span it are in conflict. With `required`, a conflict
    must have one of the rows so marked.
    """
    if len(signed) <= 2 * _WORKING_ROWS:
        return _nearest_point(signed, required)
    # Few rows matter, so start from a sample and keep adding those that come closest to the plane.
    rows = np.arange(0, len(signed), len(signed) // _WORKING_ROWS)
    while True:
        direction, support = _nearest_point(signed[rows], None if required is None else required[rows])
        if direction is None:
            return None, rows[support]
        margins = signed @ direction
        closest = margins.argpartition(_WORKING_ROWS)[:_WORKING_ROWS]
        if margins[closest].min() >= 0.99 * margins[rows].min():
            return direction, rows[support]
        rows = np.union1d(rows, closest)


def _nearest_point(signed: Reals, required: NDArray[np.bool_] | None) -> tuple[Reals | None, Rows]:
    system = np.vstack((signed.T, np.ones(len(signed)) if required is None else required))
    try:
        shares = nnls(system, np.arange(len(system)) == len(system) - 1, maxiter=100 * len(system))[0]
    except RuntimeError:  # Rounding made it cycle.
        return None, np.zeros(0, np.intp)
    support = np.flatnonzero(shares)
    direction = shares[support] @ signed[support]
    return direction if (signed @ direction).min() > 0 and direction @ direction > 1e-26 else None, support


def separate_narrowly(signed: Reals, budget: Budget) -> Reals | None:
    """The same programme by the simplex method: far slower, but it sees margins down to about 1e-12, not 1e-8."""
    rows, width = signed.shape
    options = {"time_limit": budget.seconds_left}
    direction: Reals | None = linprog(np.zeros(width), -signed, -np.ones(rows), bounds=(None, None), options=options).x
    return direction


def short_plane(points: WeightedPoints, direction: Reals, right: NDArray[np.bool_]) -> Plane | None:
    """A plane near `direction`, with few digits, that is exactly right on the points marked `right`."""
    for plane in _roundings(points, direction, right):
        if points.right(plane)[right].all():
            return plane
    return None


def _roundings(points: WeightedPoints, direction: Reals, right: NDArray[np.bool_]) -> Iterator[Plane]:
    """Ever longer roundings of a direction that keep at least half of its margin."""
    width = len(points.columns)
    scaled, positive = points.scaled[right, :width], points.gains[right] > 0
    if not positive.any() or (points.intercept and positive.all()):
        yield constant_plane(width, positive=bool(positive.any()))
        return

    def room(weights: Reals) -> tuple[float, float]:
        """Between which sums the threshold can lie."""
        sums = scaled @ weights
        low, high = float(sums[~positive].max(initial=-np.inf)), float(sums[positive].min())
        return (low, high) if points.intercept else (max(low, -high), min(high, -low))

    leading = int(np.abs(direction[:width]).argmax())
    if not direction[leading]:
        return
    direction = direction[:width] / abs(direction[leading])
    low, high = room(direction)
    margin = high - low
    # The leading column gets the weight ±1, and each other one as many digits as matter beside it.
    units = [Fraction(points.spreads[leading]) / Fraction(spread) for spread in points.spreads]
    weights = [Fraction(weight) * unit for weight, unit in zip(direction, units, strict=True)]
    powers = [_magnitude(unit) for unit in units]
    for digits in range(17):
        decimals = [_round_to_power(weight, power - digits) for weight, power in zip(weights, powers, strict=True)]
        low, high = room(np.array([float(Fraction(w) / unit) for w, unit in zip(decimals, units, strict=True)]))
        if high - low < margin / 2 or high <= low:
            continue
        if not points.intercept:
            yield Plane(tuple(decimals), Decimal(0))
            continue
        offset = sum(Fraction(w) * Fraction(centre) for w, centre in zip(decimals, points.centres, strict=True))
        stretch = 2 * Fraction(points.spreads[leading])
        yield Plane(tuple(decimals), _between(offset + Fraction(low) * stretch, offset + Fraction(high) * stretch))


def constant_plane(width: int, *, positive: bool) -> Plane:
    return Plane((Decimal(0),) * width, Decimal(-positive))


def _magnitude(number: Fraction) -> int:
    return math.floor(math.log10(number.numerator) - math.log10(number.denominator))


def _round_to_power(number: Fraction, power: int) -> Decimal:
    """The nearest multiple of 10^power, without trailing zeros."""
    digits = round(number / 10**power if power >= 0 else number * 10**-power)
    while digits and digits % 10 == 0:
        digits, power = digits // 10, power + 1
    return Decimal(f"{digits}e{power}") if digits else Decimal(0)


def _between(low: Fraction, high: Fraction) -> Decimal:
    """The shortest decimal in the middle half of a gap."""
    middle, reach = (low + high) / 2, (high - low) / 4
    power = _magnitude(2 * reach)
    shorter = _round_to_power(middle, power + 1)
    return shorter if abs(Fraction(shorter) - middle) <= reach else _round_to_power(middle, power)
