"""Good directions, found quickly and with no proof."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from atmost.classes.base import Budget
from atmost.classes.halfspaces.points import Reals, WeightedPoints
from atmost.classes.halfspaces.separate import separate

_WIDTHS = (1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.015, 0.007)
_BAND = 400


def good_directions(points: WeightedPoints, budget: Budget, restarts: int) -> Iterator[Reals]:
    """Minimise a smooth count of the errors as it sharpens into the true count, from one start after another."""
    costs, draw = np.abs(points.gains) / np.abs(points.gains).sum(), np.random.default_rng(0)
    # In these coordinates every direction of length 1 gives margins of about the same size.
    variances, axes = np.linalg.eigh(points.signed.T @ (points.signed * costs[:, None]))
    basis = axes / np.sqrt(np.maximum(variances, 1e-12))
    signed = points.signed @ basis

    def smooth_errors(direction: Reals, width: float) -> tuple[float, Reals]:
        length = np.linalg.norm(direction) + 1e-300
        unit = direction / length
        wrong = expit(signed @ unit / -width)
        slope = (costs * wrong * (1 - wrong)) @ signed / -width
        return float(costs @ wrong), (slope - unit * (slope @ unit)) / length

    def stop_in_time(_: Any) -> None:
        if not budget.seconds_left:
            raise StopIteration

    direction = costs @ signed
    yield basis @ direction
    for restart in range(restarts):
        # Smoothing widely would undo a restart's jolt.
        for width in _WIDTHS[min(restart, 2 + restart % 3) :]:
            if not budget.seconds_left or not direction.any():
                return
            start = direction / np.linalg.norm(direction)
            options = {"maxiter": 40}
            direction = minimize(
                smooth_errors, start, (width,), "L-BFGS-B", True, callback=stop_in_time, options=options
            ).x
            yield basis @ direction
        direction = (
            direction / np.linalg.norm(direction) + draw.normal(size=len(direction)) * 0.5 / len(direction) ** 0.5
        )


def swapped_directions(points: WeightedPoints, start: Reals, budget: Budget, swaps: int) -> Iterator[Reals]:
    """Insist on a wrong point near the boundary, and give up points in conflict with it until the rest separate.

    A swap that costs more is sometimes kept, to leave a local minimum. Only new records are yielded.
    """
    signed, draw = points.signed, np.random.default_rng(0)
    margins = signed @ start
    cost = record = points.cost(margins > 0)
    for _ in range(swaps):
        order = margins.argsort()
        wrong = int(np.count_nonzero(margins <= 0))
        if not budget.seconds_left or not wrong:
            return
        insisted = order[wrong - 1 - int(min(wrong, _BAND // 10) * draw.random() ** 2)]
        pool = np.append(insisted, order[wrong : wrong + _BAND])
        for _ in range(6):
            direction, support = separate(signed[pool])
            if direction is not None or not support.any():
                break
            support = support[support > 0]
            # The nearer a point is to the boundary, the less the plane must move to give it up.
            pool = np.delete(pool, support[int(len(support) * draw.random() ** 2)])
        if direction is None:
            continue
        new_margins = signed @ direction
        if (new_cost := points.cost(new_margins > 0)) <= cost + draw.exponential(0.6):
            margins, cost = new_margins, new_cost
            if cost < record:
                record = cost
                yield direction
