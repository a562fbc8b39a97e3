"""Statements that are often misprinted. Each test shows the misprint failing, and our version holding."""

import itertools
import math

import pytest
from scipy import stats

from atmost import bounds
from atmost.errors import InputError


def test_a_vc_radius_must_not_vanish_as_delta_grows():
    """For thresholds on uniform inputs, the largest deviation is the Kolmogorov-Smirnov statistic."""
    exceeded = stats.kstwo(1000).sf
    assert exceeded(math.sqrt(math.log(1 / 0.7) / 1000)) == pytest.approx(0.861, abs=5e-4)
    assert exceeded(bounds.vc_uniform_radius(1000, 0.7, vc=1)) <= 0.7
    assert bounds.vc_uniform_radius(1000, 0.999, vc=0) > 0.01


@pytest.mark.parametrize("vc", [10, 1000, 10**6])
def test_a_uniform_size_must_exceed_the_dimension_however_large_epsilon_is(vc):
    """The sets of at most d points reach deviation 1 on any d rows."""
    epsilon = 1 - 1 / vc
    assert (vc * math.log(1 / epsilon) + math.log(20) + 1) / epsilon**2 < vc
    assert bounds.vc_uniform_rows(epsilon, vc=vc) > vc


def test_a_midpoint_threshold_can_err_on_either_side():
    """Mass 0.0101 lies at each of -1 and 1, and the rest at -100 and 100. If one is unseen, the cut passes it."""

    def failure(rows):
        return 2 * ((1 - 0.0101) ** rows - (1 - 0.0202) ** rows)

    assert bounds.closure_rows(0.01, faces=1) == 300
    assert failure(300) == pytest.approx(0.091, abs=5e-4)
    assert failure(bounds.consistent_threshold_rows(0.01)) <= 0.05


def test_the_bracket_in_the_finite_size():
    misprint = math.ceil(math.log(2 + math.log(1e6)) / 0.01)
    ours = bounds.finite_realizable_rows(0.01, 1e-6, log_size=math.log(2))
    assert (misprint, ours) == (277, 1451)
    assert (1 - 0.0101) ** misprint > 0.06
    assert (1 - 0.0101) ** ours <= 1e-6


def test_the_finite_theorem_gives_trees_a_sufficient_size_not_a_necessary_one():
    claimed_minimum = math.ceil(2**10 / 0.1 * math.log(100))
    enough = bounds.finite_realizable_rows(0.1, 0.01, log_size=bounds.log_boolean_function_count(10))
    assert (claimed_minimum, enough) == (47_157, 7144)
    assert bounds.realizable_lower_rows(0.1, 0.01, vc=2**10) == 320


def test_the_size_for_dnf_is_a_sum_not_a_product():
    """Of 100 shattered points with random labels, each unseen one is a coin flip."""
    misprint = math.ceil(100 / 0.1 * math.log(1 / 0.99))
    assert misprint == 11
    assert stats.binom.cdf(10, 100 - misprint, 0.5) < 1e-13
    ours = bounds.finite_realizable_rows(0.1, 0.99, log_size=bounds.log_dnf_count(100, 2))
    assert ours == math.ceil((100 * math.log(9) - math.log(0.99)) / 0.1)
    some_point_unseen = 100 * 0.99**ours
    assert some_point_unseen < 1e-6


def test_markov_needs_a_variable_that_is_never_negative_and_a_positive_level():
    for misuse in [(-0.5, 1), (0.5, 0)]:
        with pytest.raises(InputError):
            bounds.markov_tail(*misuse)
    with pytest.raises(InputError):
        bounds.chebyshev_tail(1, 0)
    # A fair sign reaches 1 half the time. Shifted to 0 or 2, it meets the condition.
    assert bounds.markov_tail(1, 2) == 0.5


def test_chernoff_takes_nats():
    assert math.exp(-bounds.relative_entropy([1, 0], [0.5, 0.5], unit="bits")) < 0.5
    assert 0.5 <= bounds.chernoff_tail(1, 0.5, 1) < 0.5 + 1e-9


@pytest.mark.parametrize(("rows", "vc", "delta"), [(50, 1, 0.5), (1000, 3, 0.05), (10**6, 40, 1e-9)])
def test_the_consistent_bound_implies_both_printed_forms(rows, vc, delta):
    with_one_over_delta = 2 / rows * math.log2(bounds.sauer_sum(2 * rows, vc) / delta)
    assert bounds.vc_consistent_upper(rows, delta, vc=vc) <= with_one_over_delta


def test_sizes_and_radii_round_up():
    assert bounds.hoeffding_tail(59_914, 0.005) > 0.1 >= bounds.hoeffding_tail(bounds.hoeffding_rows(0.005, 0.1), 0.005)
    assert bounds.hoeffding_radius(1, 0.1) > 1.22


def test_a_weight_costs_more_than_22_nats():
    assert [round(bounds.log_weight_count(1, bits), 3) for bits in (32, 64)] == [22.181, 44.361]
    ours = bounds.finite_realizable_rows(0.01, log_size=bounds.log_weight_count(100, 32))
    assert ours - math.ceil((2200 + math.log(20)) / 0.01) == 1807


@pytest.mark.parametrize(("variables", "dnfs", "cnfs"), [(1, 4, 4), (2, 16, 16), (3, 158, 166)])
def test_the_counts_cover_the_functions(variables, dnfs, cnfs):
    inputs = frozenset(itertools.product([0, 1], repeat=variables))
    literals = [frozenset(x for x in inputs if x[i] == value) for i in range(variables) for value in (0, 1)]

    def conjunctions_of(parts):
        found = {inputs}
        for part in parts:
            found |= {each & part for each in found}
        return found

    terms = conjunctions_of(literals)
    assert len({a | b for a in terms for b in terms}) == dnfs
    assert len(conjunctions_of(a | b for a in literals for b in literals)) == cnfs
    assert bounds.log_conjunction_count(variables) >= math.log(len(terms))
    assert bounds.log_dnf_count(variables, 2) >= math.log(dnfs)
    assert bounds.log_cnf_count(variables, 2) >= math.log(cnfs)


def test_the_simple_form_of_sauer_needs_enough_points():
    assert (math.e * 1 / 5) ** 5 < 2 <= math.exp(bounds.log_sauer_power(1, 5))


def test_no_factor_of_two_is_given_away():
    cost = math.log(1000) + math.log(40)
    assert bounds.hoeffding_radius(500) == pytest.approx(math.sqrt(math.log(40) / 500) / math.sqrt(2))
    assert bounds.finite_uniform_radius(500, log_size=math.log(1000)) == pytest.approx(math.sqrt(2 * cost / 500) / 2)
    assert bounds.finite_uniform_rows(0.05, log_size=math.log(1000)) == math.ceil(2 * cost / 0.05**2 / 4)
    assert bounds.massart(100, log_size=3, norm=math.sqrt(100) / 2) == pytest.approx(math.sqrt(2 * 3 / 100) / 2)


def test_no_training_errors_do_not_make_a_problem_realizable():
    """With coin-flip labels on a band of mass 0.02, every threshold has a true error of 0.01 or more."""
    separable = sum(stats.binom.pmf(inside, 300, 0.02) * (inside + 1) / 2**inside for inside in range(60))
    assert separable == pytest.approx(0.198, abs=5e-4)
    assert bounds.closure_upper(300, faces=1) < 0.01
    assert bounds.compression_upper(0, 300, kept=1) > 0.01
    assert bounds.hypergeometric_upper(0, 300, vc=1) > 0.01
