"""Sets of points that a class may shatter. Each generator gives sets one point larger than `known`, without end."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

PointSet = NDArray[Any]


def real_sets(known: PointSet, random: np.random.Generator) -> Iterator[PointSet]:
    """The arrangements that suit the usual classes, and then random points at several scales."""
    size, n_features = len(known) + 1, known.shape[1]
    steps, axes = np.arange(size, dtype=float)[:, None], np.eye(min(size, n_features), n_features)
    yield steps + np.zeros(n_features)  # A line, for thresholds and intervals.
    if size <= 2 * n_features:
        yield np.stack([axes, -axes], axis=1).reshape(-1, n_features)[:size] + 0.0  # Both ends of each axis, for boxes.
    if n_features > 1:
        angles = 2 * np.pi * steps / size
        circle = np.hstack([np.cos(angles), np.sin(angles), np.zeros((size, n_features - 2))])
        yield circle.round(3)  # Convex position, for polygons.
    for corners in _corner_sets(size, n_features):
        yield corners.astype(float)
        yield 2.0 * corners - 1
    for scale, is_signed in itertools.cycle(itertools.product((1, 10, 100), (True, False))):
        fresh = (scale * random.uniform(-is_signed, 1, (size, n_features))).round(3)
        yield np.vstack([known, fresh[:1]])
        yield fresh
        yield random.integers(0, 2, (size, n_features)).astype(float) if is_signed else fresh.round()


def boolean_sets(known: PointSet, random: np.random.Generator) -> Iterator[PointSet]:
    size, n_features = len(known) + 1, known.shape[1]
    yield from _corner_sets(size, n_features)
    while True:
        fresh = random.integers(0, 2, (size, n_features))
        yield np.vstack([known.astype(int), fresh[:1]])
        if n_features < 20 and size <= 2**n_features:  # In a small cube, independent points would often repeat.
            fresh = random.choice(2**n_features, size, replace=False)[:, None] >> np.arange(n_features) & 1
        yield fresh


def subsets(pool: PointSet, known: PointSet, random: np.random.Generator) -> Iterator[PointSet]:
    while len(pool) > len(known):
        fresh = random.choice(pool, len(known) + 1, replace=False)
        yield np.vstack([known.astype(pool.dtype), fresh[:1]])
        yield fresh


def _corner_sets(size: int, n_features: int) -> Iterator[PointSet]:
    if size <= n_features + 1:
        # The unit points and the origin suit halfspaces and disjunctions. Their opposites suit conjunctions.
        simplex = np.eye(size, n_features, dtype=int)
        yield simplex
        yield 1 - simplex
    # Each column spells another way to cut the set in two, for rules that test one column.
    yield np.arange(n_features) >> np.arange(size)[:, None] & 1
