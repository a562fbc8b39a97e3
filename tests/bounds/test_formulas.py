"""Each closed formula against the same formula at 60 digits, from everyday sizes to absurd ones."""

import inspect
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from atmost import bounds
from atmost.bounds.counts import log_choose
from tests.bounds import precise
from tests.bounds.precise import assert_above, assert_below, kl, mp, number

ln, exp, sqrt = mp.log, mp.exp, mp.sqrt

VALUES = {
    "rows": [1, 37, 10**4, 10**12],
    "epsilon": [1e-7, 0.013, 0.1, 0.97],
    "delta": [1e-200, 0.05, 0.2],
    "log_size": [0, 6.9, 3e4],
    "vc": [2, 17, 90],
    "sides": [1, 2],
    "width": [0.3, 1, 20],
    "variance": [0.01, 0.25],
    "mean": [0.001, 0.3],
    "level": [0.0005, 0.3000003, 0.8],
    "faces": [1, 2, 8],
    "draws": [1, 100],
    "rate": [-3, 0.01],
    "norm": [0.5, 70],
    "features": [2, 9, 1025],
}


def log_sauer(points, vc):
    return ln(precise.sauer(int(points), int(vc)))


def uniform_rows(epsilon, delta, vc):
    return (8 * vc * ln(8 / epsilon**2) + 2 * ln(2 / delta)) / epsilon**2


CEILINGS = {
    "chebyshev_radius": lambda rows, delta, variance: sqrt(variance / delta / rows),
    "chebyshev_tail": lambda rows, epsilon, variance: min(1, variance / rows / epsilon**2),
    "closure_tail": lambda rows, epsilon, faces: precise.binomial_at_most(int(faces) - 1, int(rows), epsilon),
    "finite_consistent_tail": lambda rows, epsilon, log_size: min(1, exp(log_size) * (1 - epsilon) ** rows),
    "finite_consistent_upper": lambda rows, delta, log_size: min(1, (log_size - ln(delta)) / rows),
    "finite_uniform_radius": lambda rows, delta, log_size: sqrt((log_size + ln(2 / delta)) / 2 / rows),
    "hoeffding_lemma": lambda rate, width: exp((rate * width) ** 2 / 8),
    "hoeffding_radius": lambda rows, delta, width, sides: width * sqrt(ln(sides / delta) / 2 / rows),
    "hoeffding_tail": lambda rows, epsilon, width, sides: min(1, sides * exp(-2 * rows * (epsilon / width) ** 2)),
    "chernoff_tail": lambda rows, mean, level: exp(-rows * kl(level, mean)),
    "markov_tail": lambda mean, level: min(1, mean / level),
    "markov_upper": lambda mean, delta: mean / delta,
    "massart": lambda rows, log_size, norm: norm * sqrt(2 * log_size) / rows,
    "rademacher_estimate_radius": lambda rows, delta, draws: sqrt(2 * ln(2 / delta) / rows / draws),
    "vc_consistent_upper": lambda rows, delta, vc: min(1, (log_sauer(2 * rows, vc) + ln(4 / delta)) / ln(2) / rows),
    "vc_uniform_radius": lambda rows, delta, vc, sides: (
        sqrt(2 * log_sauer(rows, vc) / rows) + sqrt(ln(sides / delta) / 2 / rows)
    ),
}
FLOORS = {
    "no_free_lunch_chance": lambda epsilon: max(0, (0.25 - epsilon) / (1 - epsilon)),
    "no_free_lunch_error": lambda rows, vc: (1 - 1 / vc) ** rows / 2,
    "reverse_markov": lambda mean, level: max(0, (mean - level) / (1 - level)),
}
SIZES = {
    "chebyshev_rows": lambda epsilon, delta, variance: variance / delta / epsilon**2 * (1 - mp.mpf("1e-50")),
    "chernoff_rows": lambda mean, level, delta: -ln(delta) / kl(level, mean),
    "closure_rows": lambda epsilon, delta, faces: faces / epsilon * ln(faces / delta),
    "consistent_threshold_rows": lambda epsilon, delta: ln(2 / delta) / epsilon,
    "coordinate_rows": lambda features, delta: ln((features - 1) / delta, 2),
    "finite_agnostic_rows": lambda epsilon, delta, log_size: 2 * (log_size + ln(2 / delta)) / epsilon**2,
    "finite_realizable_rows": lambda epsilon, delta, log_size: (log_size - ln(delta)) / epsilon,
    "finite_uniform_rows": lambda epsilon, delta, log_size: (log_size + ln(2 / delta)) / 2 / epsilon**2,
    "hoeffding_rows": lambda epsilon, delta, width, sides: width**2 * ln(sides / delta) / 2 / epsilon**2,
    "vc_agnostic_rows": lambda epsilon, delta, vc: uniform_rows(epsilon / 2, delta, vc),
    "vc_realizable_rows": lambda epsilon, delta, vc: 2 / epsilon * (vc * ln(6 / epsilon, 2) + ln(4 / delta, 2)),
    "vc_uniform_rows": uniform_rows,
}


def pairs(name, formula):
    names = list(inspect.signature(formula).parameters)
    for values in itertools.product(*(VALUES[each] for each in names)):
        yield getattr(bounds, name)(**dict(zip(names, values, strict=True))), formula(*map(number, values))


@pytest.mark.parametrize("name", CEILINGS)
def test_ceilings(name):
    for found, truth in pairs(name, CEILINGS[name]):
        assert_above(found, truth)


@pytest.mark.parametrize("name", FLOORS)
def test_floors(name):
    for found, truth in pairs(name, FLOORS[name]):
        assert_below(found, truth)


@pytest.mark.parametrize("name", SIZES)
def test_sizes(name):
    for found, truth in pairs(name, SIZES[name]):
        assert type(found) is int
        assert truth <= found <= mp.ceil(truth * (1 + 1e-9))


@pytest.mark.parametrize(("epsilon", "delta"), list(itertools.product([1e-9, 0.01, 0.125], [1e-200, 0.05, 0.249])))
def test_necessary_sizes(epsilon, delta):
    e, d = number(epsilon), number(delta)
    agnostic = ln(1 / (4 * d)) / (e * ln((1 + e) / (1 - e)))
    assert agnostic * (1 - 1e-9) <= bounds.agnostic_lower_rows(epsilon, delta) <= mp.ceil(agnostic)
    for vc in (2, 33, 10**6):
        needed = max(math.floor((vc - 1) / (32 * Fraction(str(epsilon)))) + 1, ln(2 * d) / mp.log1p(-e))
        assert needed * (1 - 1e-9) <= bounds.realizable_lower_rows(epsilon, delta, vc=vc) <= mp.ceil(needed)


@pytest.mark.parametrize(
    ("epsilon", "delta", "vc"), list(itertools.product([1e-4, 0.05, 0.9], [1e-30, 0.4], [0, 1, 300]))
)
def test_the_closed_vc_sizes_do_what_they_promise(epsilon, delta, vc):
    assert bounds.vc_consistent_upper(bounds.vc_realizable_rows(epsilon, delta, vc=vc), delta, vc=vc) <= epsilon
    assert bounds.vc_uniform_radius(bounds.vc_uniform_rows(epsilon, delta, vc=vc), delta, vc=vc) <= epsilon
    assert 2 * bounds.vc_uniform_radius(bounds.vc_agnostic_rows(epsilon, delta, vc=vc), delta, vc=vc) <= epsilon
    faces = vc + 1
    assert bounds.closure_tail(bounds.closure_rows(epsilon, delta, faces=faces), epsilon, faces=faces) <= delta


@pytest.mark.parametrize(("mean", "rows"), list(itertools.product([0, 1e-9, 0.2, 0.999], [3, 10**8])))
def test_the_inverses_of_relative_entropy(mean, rows):
    q = number(mean)
    assert_above(bounds.chernoff_upper(mean, rows, 0.01), precise.kl_upper(q, ln(100) / rows))
    assert_below(bounds.chernoff_lower(mean, rows, 0.01), precise.kl_lower(q, ln(100) / rows))
    divergence = (5 + ln(200 * sqrt(rows))) / rows
    assert_above(bounds.pac_bayes_upper(mean, rows, 0.01, divergence=5), precise.kl_upper(q, divergence))


@pytest.mark.parametrize(("errors", "rows"), [(0, 40), (9, 3000)])
def test_bounds_that_spend_a_share_of_delta(errors, rows):
    def check(found, weight, fresh=rows, errors=errors):
        assert_above(found, precise.binomial_upper(errors, fresh, mp.mpf(weight) / 20))

    check(bounds.occam_upper(errors, rows, log_size=12.5), exp(-12.5))
    check(bounds.occam_upper(errors, rows, bits=20), 2**-20)
    check(bounds.occam_upper(errors, rows, bits=20, prefix_free=False), mp.mpf(2**-20) / (21 * 22))
    by_set = bounds.compression_upper(errors, rows, kept=3, message_bits=2)
    check(by_set, 1 / mp.binomial(rows, 3) / (4 * 5) / 2**2, rows - 3)
    for kept, fresh in [(None, rows - 4), (2, rows - 2)]:
        by_pointer = bounds.pointer_compression_upper(errors, rows, slots=4, log_skeletons=3, kept=kept)
        check(by_pointer, exp(-3) / rows**4, fresh)
    check(bounds.closure_upper(rows, faces=4), 1, errors=3)


def test_the_remaining_formulas():
    assert bounds.union_tail([0.1, "15%", Fraction(1, 4)]) == 0.5
    assert [bounds.union_tail([]), bounds.union_tail(np.full(3, 0.5))] == [0, 1]
    assert_above(bounds.mcdiarmid_tail([0.1, 0.2, 0], 0.4), 2 * exp(-2 * number(0.16) / number(0.05)))
    assert_above(bounds.mcdiarmid_radius([0.1, 0.2, 0], sides=1), sqrt(number(0.05) * ln(20) / 2))
    assert_above(bounds.massart(50, log_size=3), sqrt(mp.mpf(6) / 50))
    assert_above(bounds.rademacher_upper(7, 900, complexity=0.25), mp.mpf(7) / 900 + 0.25 + 3 * sqrt(ln(20) / 1800))
    assert_above(bounds.log_choice_cost(3), ln(20))
    assert bounds.hoeffding_lemma(1000) == math.inf
    assert [bounds.no_free_lunch_rows(vc) for vc in (1, 10, 11)] == [0, 5, 5]


def test_counts_of_descriptions():
    for v in (1, 2, 9, 700):
        assert_above(bounds.log_conjunction_count(v), ln(3**v + 1))
        assert_above(bounds.log_dnf_count(v, 3), ln((3**v + 1) ** 3))
        assert_above(bounds.log_cnf_count(v, 2), 2 * v * v * ln(2))
        assert_above(bounds.log_cnf_count(min(v, 600), 10**6), (3 ** min(v, 600) - 1) * ln(2))
        assert_above(bounds.log_boolean_function_count(v), 2**v * ln(2))
        assert_above(bounds.log_weight_count(v, 32), 32 * v * ln(2))
    for tests, length, labels in itertools.product([0, 1, 6, 150], [0, 2, 100, None], [1, 2, 5]):
        lengths = range((tests if length is None else min(tests, length)) + 1)
        lists = sum(labels ** (i + 1) * math.perm(tests, i) for i in lengths)
        assert_above(bounds.log_decision_list_count(tests, length, labels=labels), ln(lists))
    for tests, labels in itertools.product([0, 1, 10**6], [1, 2, 7]):
        trees = labels
        for depth in range(9):
            assert_above(bounds.log_tree_count(tests, depth, labels=labels), ln(trees))
            trees = labels + tests * trees**2


@pytest.mark.parametrize("points", [0, 1, 16, 35, 36, 67, 300, 10**6, 2**53 - 1, 10**40])
def test_sauer_sums_on_every_route(points):
    for vc in (0, 1, 16, 17, 18, 33, 34, 149, 150, 299, 300):
        total = precise.sauer(points, vc)
        assert bounds.sauer_sum(points, vc) == total
        assert_above(bounds.log_sauer_sum(points, vc), ln(total))
        simpler = vc * ln(mp.e * points / vc) if points >= vc >= 1 else ln(total)
        assert_above(bounds.log_sauer_power(points, vc), simpler)
        assert simpler >= ln(total)
        if vc <= points:
            assert_above(log_choose(points, vc), ln(math.comb(points, vc)))


def test_information():
    p, q = [0.5, 0.25, 0.25, 0], [0.25, 0.25, 0.25, 0.25]
    assert bounds.code_lengths(p, unit="bits").tolist() == [1, 2, 2, math.inf]
    in_bits = [1.5, 2, 0.5]
    for unit, scale in [("bits", 1), ("nats", math.log(2))]:
        found = [
            bounds.entropy(p, unit=unit),
            *(f(p, q, unit=unit) for f in (bounds.cross_entropy, bounds.relative_entropy)),
        ]
        assert found == pytest.approx([value * scale for value in in_bits], rel=1e-14)
    assert bounds.relative_entropy(q, p) == bounds.cross_entropy(q, p) == math.inf
    assert bounds.relative_entropy(p, p) == bounds.entropy([1]) == 0


def test_no_classifier_beats_the_bayes_rule():
    joint = np.random.default_rng(0).dirichlet(np.ones(12)).reshape(4, 3)
    errors = {rule: 1 - joint[range(4), rule].sum() for rule in itertools.product(range(3), repeat=4)}
    assert tuple(bounds.bayes_rule(joint)) == min(errors, key=errors.get)
    assert bounds.bayes_error(joint) == pytest.approx(min(errors.values()), rel=1e-12)
    assert bounds.bayes_rule([[0.25, 0.25], [0.4, 0.1]]).tolist() == [1, 0]
