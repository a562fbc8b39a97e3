"""The best stump, by sorting each column once."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost.classes.cuts import CutValue
from atmost.tables import Column

Direction = Literal["above", "below"]

_BLOCK = 256


class Edge(NamedTuple):
    column: Column
    direction: Direction
    value: CutValue


def best_edge(
    columns: Sequence[Column], target: NDArray[np.bool_], directions: Sequence[Direction]
) -> tuple[Edge | None, int]:
    """The edge of the smallest region with the fewest errors (None for the empty region), and those errors.

    A region can shrink to the positive rows in it at no cost, so only their values are tried.
    """
    positive_rows, negative_rows = np.flatnonzero(target), np.flatnonzero(~target)
    best, least = None, (len(positive_rows), 0)
    for column in columns if len(positive_rows) else ():
        positives, negatives = column.values[positive_rows], column.values[negative_rows]
        positives.sort()
        negatives.sort()
        for direction in directions:
            inward = positives[::-1] if direction == "above" else positives
            if (found := _sweep(inward, negatives, direction)) < least:
                best, least = Edge(column, direction, inward[found[1] - 1].item() + 0), found
    return best, least[0]


def _sweep(positives: NDArray[Any], negatives: NDArray[Any], direction: Direction) -> tuple[int, int]:
    """The fewest errors of a region that takes the first t positives, and the least such t >= 1.

    A t that parts equal values overstates the errors of its region, so it is never the best.
    """

    def errors_at(edges: NDArray[np.intp]) -> NDArray[np.intp]:
        if direction == "above":
            covered = len(negatives) - negatives.searchsorted(positives[edges], "left")
        else:
            covered = negatives.searchsorted(positives[edges], "right")
        return covered + (len(positives) - 1 - edges)

    if len(positives) > 4 * _BLOCK:
        # One more positive saves at most one error, so a block that starts far above the least cannot reach it.
        starts = np.arange(0, len(positives), _BLOCK)
        at_starts = errors_at(starts)
        edges = (starts[at_starts < at_starts.min() + _BLOCK, None] + np.arange(_BLOCK)).ravel()
        edges = edges[edges < len(positives)]
    else:
        edges = np.arange(len(positives))
    errors = errors_at(edges)
    first = errors.argmin()
    return int(errors[first]), int(edges[first]) + 1
