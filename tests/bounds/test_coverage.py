"""The theorems against the truth: by summing the law where that is possible, and by seeded runs where not."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from atmost import bounds
from atmost.bounds.population import hypergeometric_log_tail
from tests.bounds.precise import assert_above, hypergeometric_at_most, mp, number

RATES = np.linspace(0.005, 0.995, 199)


def worst_miss(uppers, rows):
    """The largest chance, over true rates, that the ceiling for the count seen is too low."""
    rates = np.concatenate([RATES, np.minimum(1, np.nextafter(uppers, 2))])[:, None]
    return (stats.binom.pmf(np.arange(rows + 1), rows, rates) * (np.array(uppers) < rates)).sum(axis=1).max()


@pytest.mark.parametrize("rows", [1, 12, 80])
def test_ceilings_for_one_classifier_cover(rows):
    delta, counts = 0.2, range(rows + 1)
    means = [Fraction(errors, rows) for errors in counts]
    for uppers in [
        [bounds.chernoff_upper(mean, rows, delta) for mean in means],
        [1 - bounds.chernoff_lower(1 - mean, rows, delta) + 1e-15 for mean in means],
        [mean + bounds.hoeffding_radius(rows, delta, sides=1) for mean in means],
        [mean + bounds.chebyshev_radius(rows, delta) for mean in means],
        [mean + bounds.mcdiarmid_radius([1 / rows] * rows, delta, sides=1) for mean in means],
    ]:
        assert worst_miss(uppers, rows) <= delta
    assert worst_miss([float(mean) + 0.1 / math.sqrt(rows) for mean in means], rows) > delta


@pytest.mark.parametrize(("rows", "rate"), [(1, "1/2"), (10, "1/10"), (40, "1/2"), (40, "3/4")])
def test_tails_are_above_the_true_chances(rows, rate):
    rate = Fraction(rate)
    law = {Fraction(k, rows): math.comb(rows, k) * rate**k * (1 - rate) ** (rows - k) for k in range(rows + 1)}
    for level in law.keys() - {rate}:
        gap = abs(level - rate)
        one_side = sum(p for mean, p in law.items() if (mean >= level if level > rate else mean <= level))
        both_sides = sum(p for mean, p in law.items() if abs(mean - rate) >= gap)
        assert one_side <= bounds.chernoff_tail(rows, rate, level) <= bounds.hoeffding_tail(rows, gap, sides=1)
        assert both_sides <= bounds.hoeffding_tail(rows, gap)
        assert both_sides <= bounds.chebyshev_tail(rows, gap, variance=rate * (1 - rate))
        if 0 < level < 1:
            beyond = sum(p for mean, p in law.items() if mean > level)
            assert bounds.reverse_markov(rate, level) <= beyond <= bounds.markov_tail(rate, level) - law[level] + 1e-15
    for tilt in (-4, 0.3, 9):
        assert rate * math.exp(tilt * (1 - rate)) + (1 - rate) * math.exp(-tilt * rate) <= bounds.hoeffding_lemma(tilt)


@pytest.mark.parametrize("size", [1, 5, 1000])
def test_finite_classes_cover_when_the_members_err_independently(size):
    """That is nearly the worst case for the union bound."""
    rows, delta, log_size = 60, 0.1, math.log(size)

    def some_member_missed(uppers):
        return 1 - (1 - worst_miss(uppers, rows)) ** size

    occam = [bounds.occam_upper(errors, rows, delta, log_size=log_size) for errors in range(rows + 1)]
    assert 0.95 * delta <= some_member_missed(occam) <= delta
    radius = bounds.finite_uniform_radius(rows, delta, log_size=log_size)
    assert some_member_missed(np.arange(rows + 1) / rows + radius) <= delta / 2
    assert some_member_missed([bounds.finite_consistent_upper(rows, delta, log_size=log_size)] + [1] * rows) <= delta
    least = bounds.finite_realizable_rows(0.05, delta, log_size=log_size, exact=True)
    assert size * 0.95**least <= delta < size * 0.95 ** (least - 1)


def test_coordinates_are_told_apart():
    for features, delta in itertools.product([2, 10, 1000], [0.25, 0.01]):
        assert 1 - (1 - 0.5 ** bounds.coordinate_rows(features, delta)) ** (features - 1) <= delta


@pytest.mark.parametrize(("rows", "total"), [(0, 5), (1, 1), (7, 7), (5, 12), (20, 45)])
@pytest.mark.parametrize("delta", [Fraction(1, 21), Fraction(7, 11)])
def test_a_finite_population_is_bounded_exactly(rows, total, delta):
    for errors in range(rows + 1):
        possible = range(errors, total - rows + errors + 1)
        few = [marked for marked in possible if hypergeometric_at_most(errors, rows, marked, total) >= delta]
        many = [marked for marked in possible if 1 - hypergeometric_at_most(errors - 1, rows, marked, total) >= delta]
        assert bounds.finite_population_upper(errors, rows, total, delta) == max(few)
        assert bounds.finite_population_lower(errors, rows, total, delta) == min(many)


def test_hypergeometric_tails_are_safe_and_tight():
    generator = np.random.default_rng(0)
    for _ in range(150):
        total = int(10 ** generator.uniform(0.5, 15))
        rows, marked = int(generator.integers(1, min(total, 200))), int(total ** generator.uniform(0.7, 1))
        errors = int(generator.integers(max(0, rows - (total - marked)), rows + 1))
        tail = hypergeometric_at_most(errors, rows, marked, total)
        truth = mp.log(number(tail)) if tail < 0.5 else mp.log1p(-number(1 - tail))
        assert_above(hypergeometric_log_tail(errors, rows, marked, total), truth)


@pytest.mark.parametrize("faces", [1, 2])
def test_the_closure_bound_is_attained_by_uniform_positives(faces):
    """What the smallest region misses is then `faces` uniform spacings."""
    missed = stats.beta(faces, 50 - faces + 1)
    assert missed.sf(bounds.closure_upper(50, faces=faces)) == pytest.approx(0.05, rel=1e-8)
    assert missed.sf(0.03) <= bounds.closure_tail(50, 0.03, faces=faces) <= missed.sf(0.03) * (1 + 1e-9)


def test_no_free_lunch_is_attained_by_a_memoriser():
    points, rows = 6, 3
    unseen = [1 - len(set(sample)) / points for sample in itertools.product(range(points), repeat=rows)]
    assert bounds.no_free_lunch_rows(points) == rows
    assert bounds.no_free_lunch_error(rows, vc=points) == pytest.approx(np.mean(unseen) / 2)
    often_wrong = np.mean([stats.binom.sf(points / 8, round(share * points), 0.5) for share in unseen])
    assert often_wrong >= bounds.no_free_lunch_chance(1 / 8)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 0.05), (0.02, 0.001), (0.125, 0.2)])
def test_the_best_learner_fails_below_the_lower_bounds(epsilon, delta):
    """On the hardest distributions the best learner is the majority, with a coin for ties and for unseen points."""
    rows = bounds.agnostic_lower_rows(epsilon, delta) - 1
    votes = stats.binom(rows, (1 + epsilon) / 2)
    assert (votes.cdf(rows // 2) + votes.cdf((rows - 1) // 2)) / 2 > delta
    rows = bounds.realizable_lower_rows(epsilon, delta, vc=2) - 1
    assert (1 - epsilon) ** rows / 2 > delta


def test_massart_is_above_the_exact_complexity():
    vectors = np.triu(np.ones((10, 10))) * 2 - 1
    signs = np.array(list(itertools.product([-1, 1], repeat=10)))
    assert 0.3 < (signs @ vectors.T).max(axis=1).mean() / 10 <= bounds.massart(10, log_size=math.log(10))


def test_bounds_for_a_class_hold_for_all_thresholds_at_once():
    """Inputs are uniform, and a fifth of the labels of "x >= 1/2" are flipped.

    A bound that failed with chance exactly δ would set off the alarm less than once in a million seeds.
    """
    rows, delta, runs, generator = 150, 0.1, 300, np.random.default_rng(0)
    counts, cuts = np.arange(rows + 1), np.linspace(0, 1, 401)
    x = generator.random((runs, rows, 1))
    labels = (x >= 0.5) ^ (generator.random(x.shape) < 0.2)
    errors, truth = ((x >= cuts) != labels).sum(axis=1), 0.2 + 0.6 * abs(cuts - 0.5)
    # The signs take the place of the labels. On sorted inputs, a threshold's correlation is a partial sum.
    walks = np.cumsum(generator.choice([-1, 1], (runs, rows)), axis=1)
    complexities = (walks[:, -1] - 2 * np.minimum(0, walks.min(axis=1))) / rows
    over_the_mean = [bounds.rademacher_upper(0, rows, delta, complexity=value) for value in complexities]
    # The posterior sits on one cut, and the prior is uniform on all 401.
    pac_bayes = [bounds.pac_bayes_upper(Fraction(int(k), rows), rows, delta, divergence=math.log(401)) for k in counts]
    compression = [bounds.compression_upper(min(k, rows - 1), rows, delta, kept=1) for k in counts]
    on_a_row = x[:, :, 0]
    snapped_errors = ((x >= on_a_row[:, None, :]) != labels).sum(axis=1)

    def misses(uppers, truth=truth):
        return (uppers < truth).any(axis=1).sum()

    alarm = stats.binom.isf(1e-6, runs, delta)
    assert misses(np.array([bounds.hypergeometric_upper(k, rows, delta, vc=1) for k in counts])[errors]) <= alarm
    assert misses(errors / rows + bounds.vc_uniform_radius(rows, delta, vc=1, sides=1)) <= alarm
    assert misses(errors / rows + np.array(over_the_mean)[:, None]) <= alarm
    assert misses(np.array(pac_bayes)[errors]) <= alarm
    assert misses(np.array(compression)[snapped_errors], 0.2 + 0.6 * abs(on_a_row - 0.5)) <= alarm
    # The bound for one fixed classifier is caught.
    assert misses(bounds.binomial_upper(counts, rows, delta)[errors]) > alarm


@pytest.mark.parametrize(("rows", "vc"), [(30, 1), (200, 2), (5000, 2)])
def test_consistent_bounds_cover_the_worst_consistent_interval(rows, vc):
    """On uniform positives, the smallest region misses `vc` spacings."""
    missed = stats.beta(vc, rows - vc + 1)
    assert missed.sf(bounds.vc_consistent_upper(rows, vc=vc)) <= 0.05
    assert missed.sf(bounds.hypergeometric_upper(0, rows, vc=vc)) <= 0.05
    assert missed.sf(bounds.pointer_compression_upper(0, rows, slots=vc, log_skeletons=0)) <= 0.05
