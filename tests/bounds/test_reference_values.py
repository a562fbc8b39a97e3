"""Every row of the table of 30-digit values: on the safe side, and within 1e-9."""

import json
import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import atmost as am
from atmost import bounds
from tests.bounds.precise import assert_above, assert_below, mp
from tests.paths import OWN_DATA

ROWS = json.loads((OWN_DATA / "reference_values.json").read_text())


def level(row):
    return {"delta": row["delta"]} if "delta" in row else {"log_delta": float(row["log_delta"])}


def finite(formula, row, **options):
    log_size = row["size_exponent"] * math.log(row["size_base"])
    return formula(row["epsilon"], row["delta"], log_size=log_size, **options)


def hypergeometric(row):
    growth = {"sauer_sum": bounds.log_sauer_sum, "em_over_d": bounds.log_sauer_power}[row["growth"]]
    log_growth = partial(growth, vc=row["d"])
    return bounds.hypergeometric_upper(row["k"], row["n"], row["delta"], log_growth=log_growth, ghost=row["ghost"])


def planned(row):
    power = 1 - Fraction(row["beta"])
    return am.plan(f"error<={row['epsilon']}", expect=row["true_error"], power=power, delta=row["delta"])


ABOVE = {
    "anytime_uniform_mixture_upper": lambda r: bounds.anytime_upper(r["k"], r["n"], r["delta"]),
    "binomial_upper": lambda r: bounds.binomial_upper(r["k"], r["n"], **level(r)),
    "chebyshev_tail": lambda r: bounds.chebyshev_tail(1, r["a"], variance=r["variance"]),
    "compression": lambda r: bounds.compression_upper(
        r["k_outside"], r["n"], r["delta"], kept=r["kept"], message_bits=r["message_bits"]
    ),
    "empirical_bernstein_upper": lambda r: bounds.empirical_bernstein_upper(
        r["mean"], r["sample_variance"], r["n"], r["delta"]
    ),
    "hoeffding_radius": lambda r: bounds.hoeffding_radius(r["n"], sides=r["sides"], **level(r)),
    "hypergeometric_vc": hypergeometric,
    "kl_upper": lambda r: bounds.kl_upper(r["q"], r["c"]),
    "log_sauer_sum": lambda r: bounds.log_sauer_sum(r["n"], r["d"]),
    "pac_bayes_kl": lambda r: bounds.pac_bayes_upper(
        r["gibbs_error"], r["n"], r["delta"], divergence=r["kl_divergence"]
    ),
    "vc_consistent_bound": lambda r: bounds.vc_consistent_upper(r["n"], r["delta"], vc=r["d"]),
    "vc_uniform_radius": lambda r: bounds.vc_uniform_radius(r["n"], r["delta"], vc=r["d"], sides=r["sides"]),
}
BELOW = {
    "binomial_lower": lambda r: bounds.binomial_lower(r["k"], r["n"], **level(r)),
    "kl_lower": lambda r: bounds.kl_lower(r["q"], r["c"]),
    "reverse_markov": lambda r: bounds.reverse_markov(r["mean"], r["a"]),
}
WHOLE = {
    "binomial_n_for_k": lambda r: bounds.binomial_rows(r["epsilon"], r["delta"], errors=r["k"]),
    "chebyshev_n": lambda r: bounds.chebyshev_rows(r["epsilon"], r["delta"], variance=r["variance"]),
    "coordinate_uniform_n": lambda r: bounds.coordinate_rows(r["features"], r["delta"]),
    "finite_agnostic_n": partial(finite, bounds.finite_agnostic_rows),
    "finite_population_max_errors": lambda r: bounds.finite_population_upper(
        r["k"], r["n"], r["population"], r["delta"]
    ),
    "finite_realizable_exact_n": partial(finite, bounds.finite_realizable_rows, exact=True),
    "finite_realizable_n": partial(finite, bounds.finite_realizable_rows),
    "hoeffding_n": lambda r: bounds.hoeffding_rows(r["epsilon"], r["delta"], sides=r["sides"]),
    "power_n_first": lambda r: planned(r).first_rows,
    "power_n_stable": lambda r: planned(r).rows,
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["kind"])
def test_each_row_is_safe_and_tight(row):
    kind = row["kind"]
    if kind in WHOLE:
        assert WHOLE[kind](row) == int(row["value"])
    elif kind in BELOW:
        assert_below(BELOW[kind](row), mp.mpf(row["value"]))
    else:
        assert_above(ABOVE[kind](row), mp.mpf(row["value"]))


@pytest.mark.parametrize(("kind", "check"), [("binomial_upper", assert_above), ("binomial_lower", assert_below)])
def test_the_binomial_rows_hold_as_one_array(kind, check):
    rows = [row for row in ROWS if row["kind"] == kind]
    logs = [float(row.get("log_delta") or mp.log(mp.mpf(row["delta"]))) for row in rows]
    found = getattr(bounds, kind)([row["k"] for row in rows], np.array([row["n"] for row in rows]), log_delta=logs)
    for bound, row in zip(found.tolist(), rows, strict=True):
        check(bound, mp.mpf(row["value"]))


def test_bounds_near_one_are_safe_in_the_digits_after_the_nines():
    for row in ROWS:
        if row["kind"] == "binomial_upper":
            assert 1 - mp.mpf(ABOVE[row["kind"]](row)) <= mp.mpf(row["one_minus_value"])
        if row["kind"] == "binomial_lower":
            assert 1 - mp.mpf(BELOW[row["kind"]](row)) >= mp.mpf(row["one_minus_value"])
