"""Methods for a cut on a score that was chosen on the same rows. They prove a target, and nothing sharper."""

import sys
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
import numpy as np

from atmost._support.numbers import exact
from atmost._support.text import counted
from atmost.bounds import binomial_log_tail
from atmost.bounds._arguments import log_share
from atmost.certificate.methods.base import Count, Evidence, Method
from atmost.certificate.methods.counts import SUCCESS_RATES
from atmost.certificate.quantities import QUANTITIES, Side

Comparison = Literal[">", ">="]
Score = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Counts = Annotated[list[Count], msgspec.Meta(max_length=10_000)]


class AtCut(Evidence, frozen=True):
    """The rule `score <comparison> cut`, and the `target` that it is to meet. `cut` is None if no rule was found."""

    target: Annotated[float, msgspec.Meta(ge=0, le=1)]
    cut: Score | None
    comparison: Comparison


class OrderStatistic(AtCut, frozen=True):
    """The rule gets `errors` of the `rows` of one class wrong."""

    rows: Count
    errors: Count

    def __post_init__(self) -> None:
        if self.errors > self.rows:
            raise ValueError("there are more errors than rows")


class Ladder(AtCut, frozen=True):
    """Falling `cuts` and their `shares` of δ, both chosen on `pilot_rows` rows that are used for nothing else.

    Of the other rows, `rows[i]` score at least `cuts[i]`, and `errors[i]` of those are mistakes.
    """

    pilot_rows: Count
    cuts: list[Score]
    shares: Counts
    rows: Counts
    errors: Counts

    def __post_init__(self) -> None:
        if not len(self.cuts) == len(self.shares) == len(self.rows) == len(self.errors) or not sum(self.shares):
            raise ValueError("every cut needs a share, rows and errors, and some share must be positive")
        if any(higher <= lower for higher, lower in pairwise(self.cuts)):
            raise ValueError("the cuts do not fall")
        steps = pairwise(zip([0, *self.rows], [0, *self.errors], strict=True))
        if not all(0 <= errors - before <= rows - fewer for (fewer, before), (rows, errors) in steps):
            raise ValueError("a lower cut must keep all the rows and errors of a higher one")
        if self.comparison != ">=" or (self.cut is not None and self.cut not in self.cuts):
            raise ValueError("the rule is not one of those tested")


def allowed_rate(quantity: str, target: float) -> Fraction:
    """The target as a rate of mistakes."""
    return 1 - exact(target) if quantity in SUCCESS_RATES else exact(target)


def few_enough(errors: int, rows: int, rate: Fraction, delta: Fraction) -> bool:
    return binomial_log_tail(errors, rows, rate) <= log_share(delta)


def certified_cuts(quantity: str, ladder: Ladder, delta: Fraction) -> list[float]:
    """The fallback procedure: each cut is tested at its own share of δ, plus the level of the one before if it passed.

    Given the pilot, which cuts miss the target is fixed. At the first of them to pass, every earlier one has failed and
    dropped what was carried, so its level is at most the shares placed since the previous one. Those sums are fixed
    and disjoint, so all the cuts that pass meet the target together. The rate need not be monotone in the cut.
    """
    rate, total = allowed_rate(quantity, ladder.target), sum(ladder.shares)
    log_tails = binomial_log_tail(np.array(ladder.errors), np.array(ladder.rows), rate)
    passed, level = [], 0
    for cut, share, log_tail in zip(ladder.cuts, ladder.shares, log_tails, strict=True):
        level += share
        if level and log_tail <= log_share(delta * level / total):
            passed.append(cut)
        else:
            level = 0
    return passed


def _target_if(proved: bool, evidence: AtCut, side: Side) -> float:
    return evidence.target if proved else float(side == "upper")


def _order_statistic(quantity: str, evidence: OrderStatistic, side: Side, delta: Fraction) -> float:
    """Let j be the most errors that pass the binomial test. Every cut with at most j errors meets the target at once.

    The cuts' sets of errors are nested. So if one of them is too heavy, the lightest tail of the scores that is too
    heavy, which is fixed, holds at most j rows; and that has probability at most δ. Ties do not matter.
    """
    tested = evidence.cut is not None and side == QUANTITIES[quantity].side
    rate = allowed_rate(quantity, evidence.target)
    return _target_if(tested and few_enough(evidence.errors, evidence.rows, rate, delta), evidence, side)


def _fallback(quantity: str, evidence: Ladder, side: Side, delta: Fraction) -> float:
    tested = evidence.cut is not None and side == QUANTITIES[quantity].side
    return _target_if(tested and evidence.cut in certified_cuts(quantity, evidence, delta), evidence, side)


def _describe(cut: float | None, errors: int, rows: int) -> str:
    return "no cut was certified" if cut is None else f"{counted(errors, 'error')} in {counted(rows, 'row')} at the cut"


def _describe_ladder(evidence: Ladder) -> str:
    at = 0 if evidence.cut is None else evidence.cuts.index(evidence.cut)
    return _describe(evidence.cut, evidence.errors[at], evidence.rows[at])


METHODS = {
    "order-statistic": Method(
        OrderStatistic,
        frozenset({"fpr", "specificity", "recall", "fnr"}),
        _order_statistic,
        lambda evidence: _describe(evidence.cut, evidence.errors, evidence.rows),
    ),
    "pilot-fallback": Method(Ladder, frozenset({"precision", "kept_error"}), _fallback, _describe_ladder),
}
