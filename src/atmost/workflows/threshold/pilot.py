"""Testing a rate among the rows above a cut. A pilot decides which test the other rows get, and how it is aimed.

Nothing here can make a certificate false: the proofs allow any choice that sees only the pilot and the sizes. These
choices affect only how low a cut is certified. They use the order of the scores, never their scale.
"""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from atmost._support.shuffle import Seed, random_keys
from atmost.bounds.arguments import Floats
from atmost.bounds.rounding import log_share_down
from atmost.certificate.methods.cuts import AtCut, Bet, Ladder, allowed_rate, bet_wins, certified_cuts
from atmost.certificate.quantities import Rate

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

EVERY_SCORE = -sys.float_info.max
PILOT_SHARE = Fraction(1, 10)
_MOST_CUTS = 100
# A ladder of binomial tests is sharper than a bet, but only from a good start, and a thin pilot cannot place one. In
# simulations they drew level when the target allowed about this many mistakes among all the good rows.
_FEW_MISTAKES = 40
# Where testing starts, as a share of the rows above the knee, and how many twentieths of δ each start gets. Nearly all
# goes to one start, since a level that is split takes more rows to pass; the other rescues a bad block of top scores.
_STARTS = ((0.75, 19), (1.0, 1))


class TopTest(NamedTuple):
    """The method, the cuts that it certifies, and its evidence for one of them or for none."""

    method: str
    certified: Floats
    evidence: Callable[[float | None], AtCut]


def counts_from_top(scores: Floats, bad: Flags, cuts: Floats) -> tuple[Integers, Integers]:
    """How many rows score at least each cut, and how many of those are bad."""
    every, worst = np.sort(scores), np.sort(scores[bad])
    return len(every) - np.searchsorted(every, cuts), len(worst) - np.searchsorted(worst, cuts)


def run_top_test(
    scores: Floats, bad: Flags, quantity: Rate, target: float, delta: Fraction, seed: Seed, *, every_cut: bool
) -> TopTest:
    """Set a random tenth of the rows aside as the pilot, unless there are so few that a bet is best in any case.

    A ladder has cuts only near the lowest that will do. `every_cut` is for when another requirement may rule those out.
    """
    rate = min(max(float(allowed_rate(quantity, target)), 1e-12), 1 - 1e-12)
    size = math.floor(len(scores) * PILOT_SHARE) if len(scores) * rate > _FEW_MISTAKES else 0
    pilot = np.zeros(len(scores), bool)
    pilot[np.argpartition(random_keys(len(scores), seed, "pilot"), size)[:size]] = True
    others, scale = (scores[~pilot], bad[~pilot]), (len(scores) - size) / (size + 1)
    good = scale * (np.count_nonzero(~bad[pilot]) + 1 if size else 0.5)
    if every_cut or good * rate <= _FEW_MISTAKES:
        # The best cut is taken to hold a little over half of the good rows.
        return _bet(*others, quantity, Bet(target, None, ">=", 0, 0, size, _aim(0.55 * good, rate, delta)), delta)
    # The fewest rows that can pass, with a third to spare, counted in rows of the pilot.
    fewest = 1.3 * log_share_down(delta) / math.log1p(-rate) / scale
    cuts, shares = _choose_cuts(scores[pilot], bad[pilot], rate, fewest)
    rows, errors = counts_from_top(*others, cuts)
    ladder = Ladder(target, None, ">=", size, cuts.tolist(), shares.tolist(), rows.tolist(), errors.tolist())
    return TopTest(
        "pilot-fallback", np.array(certified_cuts(quantity, ladder, delta)), lambda c: replace(ladder, cut=c)
    )


def _aim(rows: float, rate: float, delta: Fraction) -> float:
    """The highest rate of mistakes at which a bet on that very rate wins in so many rows.

    It is a short decimal times the target, so that a recount on another machine finds the same.
    """
    aims = (rate * (twentieths / 20) for twentieths in range(17, 2, -1))
    return next((aim for aim in aims if bet_wins(rows * aim, rows, Fraction(rate), aim, delta)), rate / 10)


def _bet(scores: Floats, bad: Flags, quantity: Rate, bet: Bet, delta: Fraction) -> TopTest:
    cuts = np.unique(np.append(scores, EVERY_SCORE))
    rows, errors = counts_from_top(scores, bad, cuts)

    def evidence(cut: float | None) -> Bet:
        if cut is None:
            return bet
        at = np.searchsorted(cuts, cut)
        return replace(bet, cut=cut, rows=int(rows[at]), errors=int(errors[at]))

    won = bet_wins(errors, rows, allowed_rate(quantity, bet.target), bet.aim, delta)
    return TopTest("cut-betting", cuts[won], evidence)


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
