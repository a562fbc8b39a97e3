"""Among trees of equal cost, one that should do better on new rows.

A search stops at the first best cut, which is often at the very edge of a stretch of equally good ones. Here each test
moves to the middle of the widest stretch, on any column. Only the training rows are used, and the cost never rises.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost.classes.trees.chains import ROW_BITS, ChainOrder, Chains
from atmost.classes.trees.shapes import Shape, branches, class_weights, cost_of, route_rows, without_useless_splits
from atmost.classes.trees.state import LEAF
from atmost.tables import Rows

# Beyond these, gaps are too narrow to matter, or moving would eat into the time limit.
_MOST_ENTRIES, _MOST_TRIES, _MOST_SPLITS = 300_000, 1_000, 63
# A cut that costs one more error counts this much towards the width of a stretch.
_NEAR_TIE = 0.25


class _TiedCuts(NamedTuple):
    width: float
    test: int
    swaps_branches: bool


def centre_cuts(chains: Chains, shape: Shape) -> Shape:
    splits = len(shape) // 2
    if len(chains.entries) > _MOST_ENTRIES or splits > _MOST_SPLITS or splits * len(chains.sources) > _MOST_TRIES:
        return shape
    moved = without_useless_splits(chains, _centre_cuts(chains, shape, chains.rows), chains.rows)[0]
    return moved if cost_of(chains, moved, chains.rows) <= cost_of(chains, shape, chains.rows) else shape


def _centre_cuts(chains: Chains, shape: Shape, rows: Rows) -> Shape:
    if shape == [LEAF]:
        return shape
    test, first, second = branches(shape)
    inside = chains.inside(test, rows)
    if chains.sources[test >> ROW_BITS][1] is not ChainOrder.CATEGORY:
        extra = _losses(chains, first, rows, inside) - _losses(chains, second, rows, ~inside)
        stretches = [
            stretch
            for chain, (_, order) in enumerate(chains.sources)
            if order is not ChainOrder.CATEGORY
            for stretch in _stretches(chains, chain, rows, extra, extra[inside].sum())
        ]
        if stretches:
            _, test, swaps_branches = max(stretches, key=lambda stretch: stretch.width)
            first, second = (second, first) if swaps_branches else (first, second)
            inside = chains.inside(test, rows)
    return [test, *_centre_cuts(chains, first, rows[inside]), *_centre_cuts(chains, second, rows[~inside])]


def _losses(chains: Chains, branch: Shape, rows: Rows, is_own: NDArray[np.bool_]) -> NDArray[np.int64]:
    """What each of the rows would cost in this branch, whose leaves are labelled by its own rows."""
    losses = np.zeros(len(chains.labels), np.int64)
    for (test, own), (_, part) in zip(
        route_rows(chains, branch, rows[is_own]), route_rows(chains, branch, rows), strict=True
    ):
        if test == LEAF:
            losses[part] = chains.weights[part] * (chains.labels[part] != class_weights(chains, own).argmax())
    return losses[rows]


def _stretches(chains: Chains, chain: int, rows: Rows, extra: NDArray[np.int64], now: int) -> list[_TiedCuts]:
    """The chain's cuts that cost at most `now`. A row costs `extra` more in the first branch than in the second."""
    position, order = chains.sources[chain]
    column, origins = chains.table.columns[position], chains.origins[rows]
    present = slice(None) if column.missing is None else ~column.missing[origins]
    # Floats may merge neighbouring large integers. That can spoil a move, so `centre_cuts` checks the cost.
    values = column.values[origins][present].astype(float) * (0.25 if order is ChainOrder.ASCENDING else -0.25)
    matters = extra[present] != 0
    edges, groups = np.unique(values[matters], return_inverse=True)
    if len(edges) < 2:
        return []
    costs = np.cumsum(np.bincount(groups, extra[present][matters]))[:-1]
    gaps = np.diff(edges) / (edges[-1] - edges[0])
    found = []
    for swaps_branches, excess in enumerate((costs - now, extra.sum() - costs - now)):
        if len(ties := np.flatnonzero(excess <= 0)):
            widths = gaps * _NEAR_TIE ** excess.clip(0, 50)
            gap = ties[np.abs((np.cumsum(widths) - widths / 2)[ties] - widths.sum() / 2).argmin()]
            middle = min(edges[gap] / 2 + edges[gap + 1] / 2, np.nextafter(edges[gap + 1], -np.inf))
            last = rows[present][np.where(values <= middle, values, -np.inf).argmax()]
            found.append(_TiedCuts(widths.sum(), chain << ROW_BITS | int(last), bool(swaps_branches)))
    return found
