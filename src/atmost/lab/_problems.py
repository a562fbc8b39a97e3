"""Inputs and a target that suit a given learner, for when the user gives none."""

from typing import Any

import numpy as np

from atmost._support.numbers import whole
from atmost._support.text import format_count
from atmost.classes.abilities import class_abilities
from atmost.lab._inputs import Array
from atmost.lab._learners import Learner
from atmost.lab._runner import Random

_FEW_BITS = 8


def takes_bits(learner: Learner) -> bool:
    return learner.abilities.columns == "bits"


def read_n_features(learner: Learner, n_features: int | None) -> int:
    if n_features is not None:
        return whole(n_features, "n_features", least=1, most=100)
    if takes_bits(learner) or learner.abilities.is_trusted:
        return learner.abilities.usual_features
    return 1 if learner.is_class else 2


def spread_points(learner: Learner, count: int, n_features: int, random: Random) -> Array:
    """So many different inputs at random, or every row of bits if there are no more than that."""
    if not takes_bits(learner):
        return random.uniform(-1, 1, (count, n_features))
    if n_features > 20:
        return random.integers(0, 2, (count, n_features))
    codes = random.choice(2**n_features, min(count, 2**n_features), replace=False)
    return np.asarray(codes[:, None] >> np.arange(n_features) & 1)


def describe_points(learner: Learner, points: Array) -> str:
    kind = "0s and 1s" if takes_bits(learner) else "numbers"
    return f"{len(points):,} equally likely points, with {format_count(points.shape[1], 'column')} of {kind}"


def usual_target(X: Array) -> Array:
    """A target that the usual classes come near, but do not hold: a weighted vote, two stretches, or a ball."""
    n_features = X.shape[1]
    if X.dtype.kind != "f":
        votes = np.arange(n_features, 0, -1)
        return np.asarray(X @ votes > 0.55 * votes.sum(), dtype=np.int64)
    if n_features == 1:
        x = X[:, 0]
        return np.asarray(((x >= -0.3) & (x <= 0.4)) | ((x >= 0.55) & (x <= 0.8)), dtype=np.int64)
    return np.asarray(((X - 0.3) ** 2).mean(axis=1) <= 0.33, dtype=np.int64)


def is_quick(hypothesis_class: Any, rows: int, n_features: int) -> bool:
    """Whether hundreds of exact searches of so many noisy rows can be afforded."""
    abilities = class_abilities(hypothesis_class)
    if abilities.columns == "bits" and n_features <= _FEW_BITS:
        return True
    return abilities.is_trusted and not abilities.may_be_slow(10 * rows, n_features)


def shattered_points(learner: Learner, n_features: int, most: int) -> Array:
    """Up to `most` points that a class of ours is proved to shatter. Any other learner has none."""
    proved_points = learner.abilities.shattered_points
    if proved_points is None or not 0 < learner.given.vc_bounds(n_features)[0] <= 10_000:
        return np.empty((0, n_features), dtype=np.int64 if takes_bits(learner) else float)
    return np.array(proved_points(n_features))[:most]
