"""A test in doubles, with its rounding accounted for, that spares the exact sweep most of its circles."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from atmost.classes.halfspaces.points import Reals
from atmost.tables import Rows

Gains = NDArray[np.int64]

_ERROR = 2.0**-47
# Any number would do. An irregular one keeps points of a grid away from the poles of the circle.
_SHEAR = 0.6180339887


def least_costs(units: Reals, gains: Gains, axes: Rows, settled: Iterable[Rows] = ()) -> Gains:
    """For each axis, a proved lower bound on the cost, off its own plane, of every direction orthogonal to it.

    Two vectors A and B orthogonal to the axis, with entries of at most 2, give the directions ±(A + tB), on which a
    point changes sides at t = -a/b. The products a and b are computed to within 32 × 2^-53, half of `_ERROR`. A point
    counts as wrong only at values of t that are surely on its wrong side, and never if b is too small to tell.

    Args:
        units: The points, in three dimensions, each scaled to a largest entry of ±1 (or all zero), correctly rounded.
        gains: Each point's cost if it is wrong, negated for a negative point.
        axes: Which points are the axes.
        settled: Sets of points that lie exactly on one plane. The bound leaves out the directions of those planes.
    """
    each, axis = np.arange(len(axes)), units[axes]
    largest = np.abs(axis).argmax(axis=1)
    first, second = np.zeros((2, len(axes), 3))
    for vector, other in ((first, (largest + 1) % 3), (second, (largest + 2) % 3)):
        vector[each, other], vector[each, largest] = axis[each, largest], -axis[each, other]
    a, b = first @ units.T, (second + _SHEAR * first) @ units.T
    unsure = np.abs(b) <= 4 * _ERROR
    b[unsure] = _ERROR
    # A rising point is wrong before its crossing and a falling one after it; the opposite direction swaps the two.
    rising = np.where(b > 0, gains, -gains)
    rising[unsure] = 0
    certain = np.zeros(len(axes), np.int64)
    for plane in settled:
        # On a circle through this plane its points all cross at once, so the clearest of them can stand for the rest.
        through = np.flatnonzero((axes[:, None] == plane).any(axis=1))
        block = np.ix_(through, plane)
        net, clearest = rising[block].sum(axis=1), plane[np.abs(b[block]).argmax(axis=1)]
        certain[through] += (np.abs(rising[block]).sum(axis=1) - np.abs(net)) // 2
        rising[block] = 0
        rising[through, clearest] = net
    crossings = -a / b
    doubts = np.copysign(4 * _ERROR * (1 + np.abs(crossings)) / b, rising)
    rows = (each * len(units))[:, None]
    gained = rising.ravel()[(crossings - doubts).argsort(axis=1) + rows].cumsum(axis=1).max(axis=1, initial=0)
    lost = rising.ravel()[(crossings + doubts).argsort(axis=1) + rows].cumsum(axis=1).min(axis=1, initial=0)
    risers = np.maximum(rising, 0).sum(axis=1)
    bounds: Gains = certain + np.minimum(risers - gained, risers - rising.sum(axis=1) + lost)
    return bounds
