"""Testing the rows that come after a requirement is proved, in case the stream has changed.

Any of those rows may begin a window: a fresh test that can only refute. The window that begins after s of them has the
share 1 / ((s + 1)(s + 2)) of δ. The shares add up to 1, so it does not matter how the windows to try are chosen.
"""

import math
from fractions import Fraction
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from atmost.certificate.methods.base import Count
from atmost.workflows.watch.trackers import WORST, Tracker

Facts = TypeVar("Facts")
_BLOCK = 2**16


class Later(msgspec.Struct, Generic[Facts], frozen=True, forbid_unknown_fields=True):
    """How many entries a requirement has had since it was proved, and the evidence of windows that end at the last.

    Once it is `refuted`, only the window that did so is kept.
    """

    entries: Count
    windows: tuple[Facts, ...]
    refuted: bool = False


def nothing_later(tracker: Tracker) -> Later[Any]:
    return Later(0, (tracker.start,) * len(_bars(tracker)))


def is_well_formed(tracker: Tracker, later: Later[Any]) -> bool:
    windows = 1 if later.refuted else len(_bars(tracker))
    return len(later.windows) == windows and all(window.rows <= later.entries for window in later.windows)


def window_test(tracker: Tracker, window: Any, entries: int) -> Tracker:
    """The test of a window that ends after so many entries."""
    before = entries - window.rows
    return tracker.refuting(window, tracker.to_fail * Fraction(1, (before + 1) * (before + 2)))


def followed(tracker: Tracker, later: Later[Any], stream: NDArray[Any]) -> Later[Any]:
    """With these entries added, up to any that refutes. It does not depend on how they are cut into batches."""
    for start in range(0, len(stream), _BLOCK):
        block = stream[start : start + _BLOCK]
        moved = [
            _moved(tracker, window, bar, later.entries, block)
            for window, bar in zip(later.windows, _bars(tracker), strict=True)
        ]
        if refutations := [each for each in moved if each.refuted]:
            return min(refutations, key=lambda each: each.entries)
        later = Later(later.entries + len(block), tuple(each.windows[0] for each in moved))
    return later


def _bars(tracker: Tracker) -> tuple[int, ...]:
    """A window begins again when its mean loss falls to its bar, so that good rows cannot drown bad ones.

    The first never does. The second finds a small lasting excess, and the third a sudden large one.
    """
    limit = tracker.loss_limit
    return -1, round(WORST * limit), round(WORST * 2 * limit / (1 + limit))


def _moved(tracker: Tracker, window: Any, bar: int, entries: int, block: NDArray[Any]) -> Later[Any]:
    ends = np.arange(1, len(block) + 1)
    losses = tracker.total_loss(window) + np.cumsum(tracker.losses(block))
    excess = losses - bar * (window.rows + ends)
    restarts = np.maximum.accumulate(np.where(excess <= np.minimum.accumulate(np.minimum(excess, 0)), ends, 0))
    # For each entry: where in the block its window begins, or 0 if that goes on from before.
    begins = np.concatenate(([0], restarts[:-1]))
    sizes = ends - np.where(begins, begins, -window.rows)
    means = (losses - np.where(begins, losses[begins - 1], 0)) / sizes / WORST
    before = (entries + ends - sizes).astype(np.float64)
    goals = np.log((before + 1) * (before + 2)) - math.log(tracker.to_fail)
    suspects = np.flatnonzero(sizes * tracker.most_growth(means) >= 0.99 * goals)
    for begin, end in dict(zip(begins[suspects].tolist(), ends[suspects].tolist(), strict=True)).items():
        test = window_test(tracker, tracker.start if begin else window, entries + begin)
        taken, status = test.first_decision(block[begin:end])
        if status == "fail":
            return Later(entries + begin + taken, (test.after(test.evidence, block[begin : begin + taken]),), True)
    begin = int(restarts[-1])
    return Later(entries + len(block), (tracker.after(tracker.start if begin else window, block[begin:]),))
