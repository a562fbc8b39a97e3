import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import atmost as am
from atmost.certificate.claim import derive_claim
from atmost.classes.abilities import class_abilities
from atmost.errors import InputError
from atmost.tables import as_table

COMPRESSIBLE = [am.Thresholds(), am.Thresholds(midpoint=True), am.Intervals(2), am.Intervals(None), am.Boxes()]


def sample(rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, ((X[:, 0] > 0) ^ (rng.random(rows) < noise)).astype(int)


@pytest.mark.parametrize("hypothesis_class", COMPRESSIBLE, ids=str)
@given(st.lists(st.tuples(st.integers(-3, 3), st.floats(-9, 9), st.integers(0, 1)), min_size=1, max_size=12))
def test_the_shipped_rule_is_rebuilt_from_the_kept_rows_and_the_message_alone(hypothesis_class, rows):
    first, second, y = zip(*rows, strict=True)
    table = as_table({"first": list(first), "second": list(second)})
    shipped = am.learn(table, list(y), hypothesis_class, method="all-rows").hypothesis
    compression = class_abilities(hypothesis_class).compression
    kept, message = compression.compress(shipped, table)
    assert compression.rebuild(table.take(np.array(kept, int)), message, shipped.labels) == shipped
    assert len(kept) == compression.slots_used(shipped)


def test_a_threshold_inside_a_gap_costs_two_slots():
    X, y = sample(50, noise=0)
    fits = [(each, each.erm(X, y).hypothesis) for each in COMPRESSIBLE[:2]]
    assert [class_abilities(each).compression.slots_used(rule) for each, rule in fits] == [1, 2]


def test_occam_is_the_binomial_bound_at_delta_over_the_size():
    X, y = sample(80)
    members = [lambda X, cut=cut: (X[:, 0] > cut).astype(int) for cut in np.linspace(-1, 1, 25)]
    model = am.learn(X, y, am.Finite(members), method="all-rows")
    assert model.certificate.upper == pytest.approx(am.bounds.binomial_upper(model.fit.errors, 80, 0.05 / 25))
    with pytest.raises(InputError, match="cannot be saved"):
        model.to_json()


@pytest.mark.parametrize("hypothesis_class", [am.Coordinates(), am.Thresholds(), am.Halfspaces(), am.Trees(1)], ids=str)
@pytest.mark.parametrize("rows", [20, 200])
def test_method_theorem_and_ghost_depend_on_the_sizes_alone(hypothesis_class, rows):
    def choices(method, noise, delta):
        claim = am.learn(*sample(rows, noise=noise), hypothesis_class, method=method, delta=delta).certificate.claims[0]
        return claim.method, claim.evidence["rows"], claim.evidence.get("ghost")

    for method in ("auto", "all-rows"):
        assert choices(method, 0, 0.2) == choices(method, 0.4, 1e-6)


def test_auto_holds_rows_out_for_trees_but_not_for_a_small_class():
    methods = [am.learn(*sample(60), each).certificate.claims[0].method for each in (am.Trees(1), am.Coordinates())]
    assert methods == ["binomial", "occam"]


def test_labels_that_were_read_off_the_sample_are_paid_for():
    X, y = sample(100)
    usual = am.learn(X, y, am.Thresholds(), method="all-rows")
    named = am.learn(X, np.array(["no", "yes"])[y], am.Thresholds(), method="all-rows", positive="yes")
    assert named.fit.errors == usual.fit.errors
    assert named.certificate.upper > usual.certificate.upper


def test_a_tree_pays_for_labels_types_and_missing_values_among_the_ghost_rows():
    evidence = am.learn(*sample(100), am.Trees(1), method="all-rows").certificate.claims[0].evidence
    points = evidence["rows"] + evidence["ghost"]
    labels, tests = points + 1, 2 * ((2 * points - 3) + (2 * points - 1))
    assert evidence["log_growth"] >= math.log(tests * labels**2)


def test_the_unlearnable_class_proves_nothing_about_noise():
    model = am.learn(*sample(200, noise=0.5), am.Intervals(None), method="all-rows")
    assert (model.fit.errors, model.certificate.upper) == (0, 1)


@pytest.mark.parametrize("hypothesis_class", [am.Coordinates(), am.Intervals(), am.Halfspaces()], ids=str)
def test_a_smaller_charge_with_its_own_bound_is_a_mismatch(cli, tmp_path, hypothesis_class):
    model = am.learn(*sample(100), hypothesis_class, method="all-rows")
    document, claim = json.loads(model.to_json()), model.certificate.claims[0]
    evidence = {name: 0.0 if name.startswith("log_") else value for name, value in claim.evidence.items()}
    upper = derive_claim("error", claim.method, evidence, claim.delta).upper
    document["certificate"]["claims"][0].update(evidence=evidence, upper=upper)
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    result = cli("verify", path)
    assert (result.returncode, "its evidence has log_" in result.stdout) == (1, True)


def test_explain_marks_the_one_theorem_that_was_certified():
    model = am.learn(*sample(300, noise=0), am.Thresholds(), method="all-rows")
    comparisons = model.explain()
    assert [each.upper for each in comparisons if each.certified] == [model.certificate.upper]
    assert comparisons[0].theorem == "VC uniform convergence"
