"""An exact check of each method in the certificate's closed table."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from atmost.certificate import parse_requirement
from atmost.certificate.claim import derive_claim
from atmost.certificate.methods.anytime import RunningMistakes
from atmost.certificate.methods.balanced import Recalls
from atmost.certificate.methods.capacity import Description, Growth
from atmost.certificate.methods.counts import Mistakes
from atmost.certificate.methods.cuts import Bet, Counted, Ladder
from atmost.certificate.methods.paired import Disagreements
from atmost.certificate.methods.population import Audit
from atmost.certificate.methods.values import CappedGroups, Groups, Values, values_of
from atmost.certificate.quantities import Side
from atmost.lab._audit.checks import HAIR, Exact
from atmost.lab._audit.enumeration import BOTH, chance_of_ever, is_false, worst_chances
from atmost.lab._inputs import Array
from atmost.workflows.watch.trackers import trackers_for

Chances = Mapping[str, float]

_MEMBERS = 20
_LOW, _MIDDLE, _HIGH = -1.0, -0.2, 3.0
_GROUP_SIZES, _GROUP_ERRORS = np.array([1, 12, 20]), np.array([0, 1, 20])


def derived(quantity: str, method: str, evidence: object, side: Side, delta: Fraction) -> float:
    claim = derive_claim(quantity, method, evidence, delta, side=side)
    return claim.upper if side == "upper" else claim.lower


def of_a_count(quantity: str, method: str, sides: tuple[Side, ...], delta: Fraction) -> Chances:
    def bound(side: Side, wrong: int, right: int) -> float:
        return derived(quantity, method, Mistakes(wrong + right, wrong), side, delta)

    return worst_chances(bound, lambda wrong, _: wrong, kinds=2, rows=60, sides=sides)


def _f1(delta: Fraction) -> Chances:
    def bound(side: Side, hits: int, wrong: int, _: int) -> float:
        return derived("f1", "binomial", Mistakes(hits + wrong, wrong), side, delta)

    return worst_chances(bound, lambda hits, wrong, _: 2 * hits / (2 * hits + wrong), kinds=3, rows=14)


def _mean_of_recalls(delta: Fraction) -> Chances:
    def bound(side: Side, a: int, not_a: int, b: int, not_b: int) -> float:
        evidence = Recalls(a + not_a + b + not_b, ["a", "b"], [a + not_a, b + not_b], [not_a, not_b])
        return derived("balanced_accuracy", "mean-of-recalls", evidence, side, delta)

    return worst_chances(bound, lambda a, not_a, b, not_b: (a / (a + not_a) + b / (b + not_b)) / 2, kinds=4, rows=10)


def _finite_population(delta: Fraction) -> Chances:
    batch, rows = 70, 25

    def worst(side: Side) -> float:
        bounds = [derived("error", "finite-population", Audit(rows, k, batch), side, delta) for k in range(rows + 1)]
        return max(
            ways(is_false(bounds, wrong / batch, side).nonzero()[0].tolist(), wrong) for wrong in range(batch + 1)
        )

    def ways(counts: list[int], wrong: int) -> float:
        return sum(math.comb(wrong, k) * math.comb(batch - wrong, rows - k) for k in counts) / math.comb(batch, rows)

    return {side: worst(side) for side in BOTH}


def _of_a_difference(method: str, delta: Fraction) -> Chances:
    def bound(side: Side, first: int, second: int, alike: int) -> float:
        return derived("error_difference", method, Disagreements(first + second + alike, first, second), side, delta)

    return worst_chances(bound, lambda first, second, _: first - second, kinds=3, rows=20)


def _of_independent_members(method: str, delta: Fraction) -> Chances:
    """Members that are equally good and err independently leave a union bound the least slack.

    For compression, each of 20 rows names a member, which is right on that row and is judged on the other 19.
    """

    def bound(side: Side, wrong: int, right: int) -> float:
        rows, log_size = wrong + right, math.log(_MEMBERS)
        evidence = {
            "occam": Description(rows, wrong, log_size, 0),
            "compression": Description(rows + 1, wrong, 0.0, 1),
            "hypergeometric": Growth(rows, wrong, 4 * rows, log_size),
        }
        return derived("error", method, evidence[method], side, delta)

    one = worst_chances(bound, lambda wrong, _: wrong, kinds=2, rows=_MEMBERS - 1, sides=["upper"])
    return {"upper": 1 - (1 - one["upper"]) ** _MEMBERS}


def _of_values(quantity: str, method: str, delta: Fraction, *, in_one_bin: bool) -> Chances:
    def bound(side: Side, *counts: int) -> float:
        values = np.repeat([_LOW, _MIDDLE, _HIGH], counts)
        evidence, least, most = values_of(values, _LOW, _HIGH), float(values[0]), float(values[-1])
        if in_one_bin:
            mean = float(np.clip(values.mean(), least, most))
            evidence = Values(len(values), _LOW, _HIGH, [len(values)], [least], [mean], [mean], [most])
        return derived(quantity, method, evidence, side, delta)

    return worst_chances(bound, lambda a, b, c: a * _LOW + b * _MIDDLE + c * _HIGH, kinds=3, rows=10)


def _of_groups(delta: Fraction, *, capped: bool) -> Chances:
    def bound(side: Side, *counts: int) -> float:
        seen = np.array(counts) > 0
        facts = (each[seen].tolist() for each in (np.array(counts), _GROUP_SIZES, _GROUP_ERRORS))
        groups = Groups(int(_GROUP_SIZES @ counts), sum(counts), *facts)
        if not capped:
            return derived("group_error", "betting-on-groups", groups, side, delta)
        evidence = CappedGroups(groups.rows, groups.groups, groups.counts, groups.sizes, groups.errors, 20)
        return derived("error", "betting-on-capped-groups", evidence, side, delta)

    def truth(*chances: Array) -> Array:
        laws = np.array(chances)
        return np.asarray(
            _GROUP_ERRORS @ laws / (_GROUP_SIZES @ laws) if capped else _GROUP_ERRORS / _GROUP_SIZES @ laws
        )

    return worst_chances(bound, truth, kinds=3, rows=10)


def _anytime_binomial(delta: Fraction) -> Chances:
    rate, aim = 0.4, 0.2

    def is_wrong(side: Side, errors: int, rows: int) -> bool:
        evidence = RunningMistakes(rows, errors, aim_below=aim, aim_above=1 - aim)
        quantity, truth = ("error", rate) if side == "upper" else ("accuracy", 1 - rate)
        return bool(is_false(derived(quantity, "anytime-binomial", evidence, side, delta), truth, side))

    return {side: chance_of_ever(partial(is_wrong, side), rate, 80) for side in BOTH}


def _anytime_betting(delta: Fraction) -> Chances:
    """Most values lie between two marks at one end of the range, and the rest at the other end."""
    rate, offset = 0.1, 0.013
    (tracker,) = trackers_for([parse_requirement("mean<=1")], None, (_LOW, _HIGH), delta)

    def is_wrong(side: Side, events: int, rows: int) -> bool:
        usual, rare = (_LOW + offset, _HIGH) if side == "upper" else (_HIGH - offset, _LOW)
        evidence = tracker.after(tracker.evidence, np.repeat([usual, rare], [rows - events, events]))
        bound = derived("mean", "anytime-betting", evidence, side, delta)
        return bool(is_false(bound, usual + rate * (rare - usual), side))

    return {side: chance_of_ever(partial(is_wrong, side), rate, 100) for side in BOTH}


def _order_statistic(delta: Fraction) -> Chances:
    def bound(side: Side, top: int, middle: int, bottom: int) -> list[float]:
        cuts = [Counted(0.25 - HAIR, 0.0, ">=", top + middle + bottom, above) for above in (top, top + middle)]
        return [derived("fpr", "order-statistic", evidence, side, delta) for evidence in cuts]

    return worst_chances(bound, lambda top, middle, _: [top, top + middle], kinds=3, rows=21, sides=["upper"])


def _pilot_fallback(delta: Fraction) -> Chances:
    def bound(side: Side, bad: int, good: int, lower_bad: int, lower_good: int) -> list[float]:
        rows, errors = [bad + good, bad + good + lower_bad + lower_good], [bad, bad + lower_bad]
        ladders = [Ladder(0.5 - HAIR, cut, ">=", 0, [2.0, 1.0], [1, 1], rows, errors) for cut in (2.0, 1.0)]
        return [derived("kept_error", "pilot-fallback", ladder, side, delta) for ladder in ladders]

    return worst_chances(
        bound, lambda bad, good, lower_bad, _: [bad / (bad + good), bad + lower_bad], kinds=4, rows=12, sides=["upper"]
    )


def _cut_betting(delta: Fraction) -> Chances:
    """If the score says nothing, the rows from the top down are a stream, and each of them is a cut."""
    target = 0.3

    def is_wrong(errors: int, rows: int) -> bool:
        return derived("kept_error", "cut-betting", Bet(target, 0.0, ">=", rows, errors, 0, 0.22), "upper", delta) < 1

    return {"upper": chance_of_ever(is_wrong, target + HAIR, 600)}


CHECKS = (
    Exact("binomial", "any error, 60 rows", partial(of_a_count, "error", "binomial", BOTH)),
    Exact("binomial", "any F1, 14 rows", _f1),
    Exact("class-floor", "one member, so no slack", partial(of_a_count, "best_error", "class-floor", ("lower",))),
    Exact("mean-of-recalls", "a class may be rare or unseen", _mean_of_recalls),
    Exact("finite-population", "25 of 70 items, any number wrong", _finite_population),
    Exact("paired-binomial", "the models may seldom disagree", partial(_of_a_difference, "paired-binomial")),
    Exact("sign-test", "the models may be equally good", partial(_of_a_difference, "sign-test")),
    Exact("occam", "20 members that err independently", partial(_of_independent_members, "occam")),
    Exact("hypergeometric", "20 members that err independently", partial(_of_independent_members, "hypergeometric")),
    Exact("compression", "each row names a rule of its own", partial(_of_independent_members, "compression")),
    Exact("betting", "rare extremes, pooled in one bin", partial(_of_values, "mean", "betting", in_one_bin=True)),
    Exact(
        "betting-on-group-means",
        "rare extremes",
        partial(_of_values, "group_mean", "betting-on-group-means", in_one_bin=False),
    ),
    Exact("betting-on-groups", "rare large groups, all wrong", partial(_of_groups, capped=False)),
    Exact("betting-on-capped-groups", "rare large groups, all wrong", partial(_of_groups, capped=True)),
    Exact("anytime-binomial", "a look after each of 80 rows", _anytime_binomial),
    Exact("anytime-betting", "100 looks, rare extremes", _anytime_betting),
    Exact("order-statistic", "three tied scores, either cut", _order_statistic),
    Exact("pilot-fallback", "two starts, any rates, either cut", _pilot_fallback),
    Exact("cut-betting", "600 cuts, each just too poor", _cut_betting),
)
