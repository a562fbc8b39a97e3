"""Ordinary input that once got a false certificate, or passed a gate that it had not passed."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import atmost as am
from atmost.bounds import binomial_lower
from tests.paths import OWN_DATA

FAULTS, RELEASED = OWN_DATA / "faults", OWN_DATA / "released"
AS_ERRORS = am.ReadOptions(missing="error")


def test_ceilings_hold_on_rows_that_are_sorted_by_label():
    random, false = np.random.default_rng(0), 0
    for _ in range(runs := 200):
        y = np.sort(random.random(1000) < 0.1).astype(int)
        model = am.learn(random.integers(2, size=(1000, 1)), y, am.Trees(depth=2), threads=1)
        false += model.certificate.upper < 0.1 + 0.8 * model.predict([[0], [1]]).mean()
    assert binomial_lower(false, runs, 0.001) <= 0.05


def held_out_errors(X, y, **options):
    return am.learn(X, y, am.Constants(), method="holdout", **options).certificate.claims[0].evidence["errors"]


def test_the_split_depends_on_the_seed_and_the_rows_but_not_on_how_they_are_spelled():
    random, y = np.random.default_rng(1), np.arange(4000) // 2400
    a, b = random.random(4000), random.integers(2, size=4000)
    usual = held_out_errors({"a": a, "b": b}, y)
    assert held_out_errors({"b": np.where(b, "x", "y"), "a": a}, np.where(y, "fraud", "ok")) == usual
    assert len({held_out_errors({"a": a, "b": b}, y, seed=seed) for seed in range(5)}) > 2
    assert len({held_out_errors({"a": a + step, "b": b}, y) for step in range(5)}) > 2


def test_rows_that_form_no_table_are_hashed_too():
    y, zero = np.arange(4000) // 2400, am.Finite([lambda images: np.zeros(len(images), int)])
    models = [am.learn(np.full((4000, 2, 2), step), y, zero, method="holdout") for step in (0, 0, 1, 2, 3)]
    errors = [model.certificate.claims[0].evidence["errors"] for model in models]
    assert errors[0] == errors[1] and len(set(errors)) > 2


def test_the_pilot_of_a_threshold_depends_on_the_rows():
    y, pilots = np.arange(4000) // 2000, set()
    for seed in range(6):
        scores = y + np.random.default_rng(seed).random(4000) / 2
        evidence = am.threshold(y, scores, require="precision>=90%").certificate.claims[0].evidence
        # The lowest cut flags every positive outside the pilot.
        pilots.add(evidence["rows"][-1] - evidence["errors"][-1])
    assert len(pilots) > 3


@pytest.mark.parametrize(
    ("saved", "table"), [("cut-pilot.json", "scores.csv"), ("blank-precision.json", "../faults/blank_predictions.csv")]
)
def test_a_file_of_the_first_release_is_counted_again_by_its_rules(cli, saved, table):
    result = cli("verify", RELEASED / saved, "--data", RELEASED / table)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "first release" in result.stdout


RANDOM = np.random.default_rng(0)
X, COINS = RANDOM.random((300, 3)), RANDOM.integers(2, size=300)
TREE = DecisionTreeClassifier().fit(X, COINS)


def with_tree(tree, rows):
    return tree.predict_proba(rows)


@pytest.mark.parametrize(
    "estimator",
    [
        FrozenEstimator(TREE),
        make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()),
        VotingClassifier([("new", LogisticRegression()), ("old", FrozenEstimator(TREE))]),
        CalibratedClassifierCV(FrozenEstimator(TREE)),
        [LogisticRegression(), FrozenEstimator(TREE)],
        *(
            make_pipeline(FunctionTransformer(function), LogisticRegression())
            for function in (TREE.predict_proba, partial(with_tree, TREE), lambda rows: TREE.predict_proba(rows))
        ),
    ],
)
def test_whatever_stays_fitted_is_noted_and_assumed(estimator):
    with pytest.warns(am.AtmostWarning, match="already fitted"):
        certificate = am.CertifiedClassifier(estimator).fit(X, COINS).certificate_
    assert "void" in certificate.notes[0]
    assert any("already fitted" in sentence for sentence in certificate.assumptions)


@pytest.mark.parametrize(
    "estimator",
    [TREE, make_pipeline(make_pipeline(StandardScaler(), Normalizer()), FunctionTransformer(), LogisticRegression())],
)
def test_what_cloning_resets_or_needs_no_fit_is_not_noted(estimator):
    assert am.CertifiedClassifier(estimator).fit(X, COINS).certificate_.notes == ()


def test_the_estimator_matches_numbered_columns_by_position():
    y = (X[:, 0] > 0.5).astype(int)
    fitted = am.CertifiedClassifier(am.Trees(depth=1)).fit(pd.DataFrame(X, columns=[2, 0, 1]), y)
    for rows in (X, pd.DataFrame(X), pd.DataFrame(X, columns=[7, 8, 9])):
        assert (fitted.predict(rows) == y).mean() > 0.97


def results(limit):
    y = np.arange(400) % 2
    wrong = np.where(np.arange(400) % 20, y, 1 - y)
    monitor = am.Monitor(f"error<={limit}")
    monitor.update(y, wrong)
    return [
        am.certify(y, wrong, require=f"error<={limit}"),
        am.select(y, {"a": wrong, "b": 1 - y}, require=f"error<={limit}"),
        am.learn(wrong[:, None], y, am.Trees(depth=1), epsilon=limit),
        am.threshold(None, np.zeros(400), correct=y == wrong, require=f"kept_error<={limit}"),
        monitor,
    ]


@pytest.mark.parametrize("limit", ["0.1%", "5%"])
def test_a_requirement_that_is_not_proved_makes_a_result_false(limit):
    for result in results(limit):
        assert not result
        with pytest.raises(am.errors.GateError, match=f"error<={limit}") as raised:
            result.check()
        assert isinstance(raised.value, AssertionError)
        assert result.verify()


def test_a_proved_result_is_true_and_check_returns_it():
    assert all(result and result.check() is result for result in results("30%"))


def test_a_result_with_no_requirement_is_true_but_has_passed_no_gate():
    certificate = am.certify(errors=500, rows=1000)
    assert certificate
    with pytest.raises(am.errors.GateError, match="nothing was required"):
        certificate.check()


def test_a_false_result_is_saved_whole_and_still_sealed(tmp_path):
    for result in results("0.1%"):
        document = json.loads(result.to_json())
        document.get("certificate", document)["assumptions"].pop()
        (path := tmp_path / "edited.json").write_text(json.dumps(document))
        with pytest.raises(am.errors.VerificationError):
            am.load(path).verify()
    assert not pickle.loads(pickle.dumps(results("0.1%")[0]))


@pytest.mark.parametrize(
    ("subject", "rows", "errors"),
    [("precision", 110, 10), ("f1", 120, 20), ("recall", 110, 10), ("fpr", 110, 10), ("precision[*]", 110, 10)],
)
def test_a_missing_prediction_counts_against_each_rate_that_it_could_hurt(subject, rows, errors):
    certificate = am.certify(FAULTS / "blank_predictions.csv", claim=subject, reading=AS_ERRORS)
    assert [claim.evidence for claim in certificate.claims][-1] == {"rows": rows, "errors": errors}
    assert sum(claim.delta for claim in certificate.claims) <= certificate.delta


@pytest.mark.parametrize(("require", "worst"), [("mean>=0.5", 0), ("mean<=0.99", 1)])
def test_a_missing_value_is_the_worst_in_the_range(require, worst):
    path, options = FAULTS / "ragas_shape.csv", {"value_range": (0, 1), "require": require}
    filled = am.certify(value=pd.read_csv(path)["faithfulness"].fillna(worst), **options)
    certificate = am.certify(path, value="faithfulness", reading=AS_ERRORS, **options)
    assert certificate.claims == filled.claims
    assert "worst" in certificate.notes[0] and any("worst" in sentence for sentence in certificate.assumptions)


def test_with_no_requirement_each_side_takes_its_own_worst_value():
    values = np.where(np.arange(400) % 10, 0.5, np.nan)
    both = am.certify(value=values, value_range=(0, 1), reading=AS_ERRORS)
    low, high = (am.certify(value=np.nan_to_num(values, nan=end), value_range=(0, 1)) for end in (0, 1))
    assert (both.lower, both.upper) == pytest.approx((low.lower, high.upper))


@pytest.mark.parametrize(
    ("require", "edit"),
    [
        ("recall>=90%", lambda cut: cut["counts"].update(flagged=cut["counts"]["flagged"] + 1, false_positives=1)),
        ("recall>=99.9%", lambda cut: cut.update(rows_needed=cut["rows_needed"] + 1)),
        ("recall>=99.9%", lambda cut: cut["reachable"].update(recall=0.999)),
    ],
)
def test_an_edit_to_what_a_cut_found_is_caught(tmp_path, require, edit):
    from atmost.workflows.threshold.result import estimates_from

    document = json.loads(am.threshold(np.arange(200) // 100, np.arange(200), require=require).to_json())
    edit(document)
    document["estimates"] = estimates_from(document["counts"])
    (path := tmp_path / "cut.json").write_text(json.dumps(document))
    with pytest.raises(am.errors.VerificationError, match="not what was issued"):
        am.load(path).verify()


def test_the_time_limit_starts_after_reading(monkeypatch):
    import time

    now, waited = time.monotonic, []

    class SlowRows:
        def __array__(self, dtype=None, copy=None):
            waited.append(1000)
            return X

    monkeypatch.setattr(time, "monotonic", lambda: now() + sum(waited))
    model = am.learn(SlowRows(), COINS, am.Trees(depth=2), time_limit=100)
    assert waited and model.fit.optimal and model.floor.lower > 0.2


def test_test_labels_that_differ_by_a_period_name_that_cause(cli):
    arguments = ["learn", FAULTS / "period_train.csv", "--test", FAULTS / "period_test.csv", "--depth", "1"]
    result = cli(*arguments)
    assert result.returncode == 2 and "final period" in result.stderr and "--map 'high.=high'" in result.stderr
    assert cli(*arguments, "--map", "high.=high", "--map", "low.=low").returncode == 0


def test_a_model_of_the_first_release_reads_parquet_durations_as_it_was_trained(cli):
    table = FAULTS / "durations.parquet"
    printed = cli("predict", RELEASED / "durations-model.json", table, "--keep", "label").stdout
    assert set(printed.split()[1:]) == {"0,0", "1,1"}


def test_kept_columns_come_out_as_they_went_in(cli, tmp_path):
    cli("learn", FAULTS / "case_train.csv", "--depth", "1", "-o", model := tmp_path / "model.json")
    (table := tmp_path / "new.csv").write_text('sex,name\nmale," e\u0301\xa0"\n', encoding="utf-8")
    assert cli("predict", model, table, "--keep", "name").stdout == "name,prediction\n e\u0301\xa0,no\n"


def test_exported_sql_reads_the_durations_of_its_training_file():
    import duckdb

    tree = am.learn(table := FAULTS / "durations.parquet", None, am.Trees(depth=1)).hypothesis
    assert duckdb.read_parquet(str(table)).aggregate(f"bool_and(({tree.to_sql()}) = label)").fetchall() == [(True,)]
