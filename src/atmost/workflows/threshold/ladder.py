"""Choosing, on a pilot, which cuts to test on the other rows and where to spend δ.

Nothing here can make a certificate false: the proof allows any choice that sees only the pilot and the sizes. These
choices affect only how low a cut is certified. They use the order of the scores, never their scale.
"""

import math
import sys
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from atmost._support.shuffle import random_keys
from atmost.bounds._arguments import Floats, log_share
from atmost.certificate.methods.cuts import Ladder, allowed_rate

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

EVERY_SCORE = -sys.float_info.max
PILOT_SHARE = Fraction(1, 10)
_MOST_CUTS = 100
# Where testing starts, as a share of the rows above the knee, and how many twentieths of δ each start gets. Nearly all
# goes to one start, since a level that is split takes more rows to pass; the other rescues a bad block of top scores.
_STARTS = ((0.75, 19), (1.0, 1))


def counts_from_top(scores: Floats, bad: Flags, cuts: Floats) -> tuple[Integers, Integers]:
    """How many rows score at least each cut, and how many of those are bad."""
    every, worst = np.sort(scores), np.sort(scores[bad])
    return len(every) - np.searchsorted(every, cuts), len(worst) - np.searchsorted(worst, cuts)


def build_ladder(scores: Floats, bad: Flags, quantity: str, target: float, delta: Fraction, seed: int) -> Ladder:
    """Set a random tenth of the rows aside, choose the cuts on it, and count the other rows at each."""
    size = math.floor(len(scores) * PILOT_SHARE)
    pilot = np.zeros(len(scores), bool)
    pilot[np.argpartition(random_keys(len(scores), seed, "pilot"), size)[:size]] = True
    rate = min(max(float(allowed_rate(quantity, target)), 1e-12), 1 - 1e-12)
    # The fewest rows that can pass, with a third to spare, counted in rows of the pilot.
    fewest = 1.3 * log_share(delta) / math.log1p(-rate) * (size + 1) / (len(scores) - size)
    cuts, shares = _choose_cuts(scores[pilot], bad[pilot], rate, fewest)
    rows, errors = counts_from_top(scores[~pilot], bad[~pilot], cuts)
    return Ladder(target, None, ">=", size, cuts.tolist(), shares.tolist(), rows.tolist(), errors.tolist())


def _choose_cuts(scores: Floats, bad: Flags, rate: float, fewest: float) -> tuple[Floats, Integers]:
    cuts = np.unique(np.append(scores, EVERY_SCORE))[::-1]
    rows, errors = counts_from_top(scores, bad, cuts)
    rows[-1] += 1
    earliest = min(int(np.searchsorted(rows, fewest)), len(cuts) - 1)
    excess, spread = errors - rate * rows, 3 * np.sqrt(rate * (1 - rate) * rows)
    last = _last(excess <= spread + 3, earliest)
    knee = rows[earliest + _knee(rows[earliest : last + 1], errors[earliest : last + 1], rate)]
    shares = np.zeros(len(cuts), np.int64)
    for place, share in _STARTS:
        shares[max(earliest, np.searchsorted(rows, round(place * knee)))] += share
    # Cuts are needed only where the pilot cannot tell on which side of the target they fall.
    first = _last(excess <= -spread, int(shares.nonzero()[0][0]))
    tested = shares > 0
    tested[np.linspace(first, last, _MOST_CUTS).round().astype(int)] = True
    return cuts[tested], shares[tested]


def _last(holds: Flags, least: int) -> int:
    return int(holds.nonzero()[0].max(initial=least))


def _knee(rows: Integers, errors: Integers, rate: float) -> int:
    """Where the rows turn from better than the target to worse. A test a little above it has the most power.

    It is the posterior median of a change from half the target's odds of a mistake to twice those odds.
    """
    good, poor = rate / (2 - rate), 2 * rate / (1 + rate)
    log_likelihood = errors * math.log(good / poor) + (rows - errors) * (math.log1p(-good) - math.log1p(-poor))
    mass = np.cumsum(np.exp(np.maximum(log_likelihood - log_likelihood.max(), -100)))
    return int(np.searchsorted(mass, mass[-1] / 2))
