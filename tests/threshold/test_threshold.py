import json

import numpy as np
import pandas as pd
import pytest

import atmost as am
from atmost._support.shuffle import Seed, permutation
from atmost.errors import InputError, VerificationError
from tests.forging import reseal
from tests.paths import outside_data
from tests.writing import write_csv


def sample(rows, seed=0):
    generator = np.random.default_rng(seed)
    labels = (generator.random(rows) < 0.3).astype(int)
    return labels, generator.normal(3 * labels)


CASES = [
    ("precision>=90%", 300, "cut-betting"),
    ("precision>=90%", 800, "cut-betting"),
    ("precision>=90%", 4000, "pilot-fallback"),
    ("fpr<=2%", 800, "order-statistic"),
    ("recall>=90%", 800, "order-statistic"),
]


@pytest.mark.parametrize(("require", "rows", "method"), CASES)
def test_the_claim_is_the_target_and_the_counts_are_the_rules(require, rows, method, tmp_path):
    labels, scores = sample(rows)
    result = am.threshold(labels, scores, require=require)
    claim, flagged = result.certificate.claims[0], result.predict(scores)
    assert (result.verdict, claim.method) == ("pass", method)
    assert (claim.lower, claim.upper) == ((0, 0.02) if "fpr" in require else (0.9, 1))
    assert (result.counts["flagged"], result.counts["false_positives"]) == (flagged.sum(), (flagged > labels).sum())
    assert result.estimates["recall"] == flagged[labels == 1].mean()
    assert "not certified" in str(result)
    result.save(tmp_path / "cut.json")
    assert am.load(tmp_path / "cut.json") == result
    assert am.load(tmp_path / "cut.json").verify()


@pytest.mark.parametrize(("require", "rows", "method"), CASES)
def test_only_the_order_of_the_scores_matters(require, rows, method):
    labels, scores = sample(rows)
    flagged = [
        am.threshold(labels, each, require=require).predict(each).tolist()
        for each in (scores, 1e9 * np.exp(scores), scores - 1000)
    ]
    assert flagged[0] == flagged[1] == flagged[2]


@pytest.mark.parametrize("rows", [800, 4000])
def test_the_pilots_rows_are_not_counted_and_the_others_do_not_aim_the_test(rows, monkeypatch):
    monkeypatch.setattr("atmost.workflows.threshold.choose.words_sha256", lambda _: "fixed")
    labels, scores = sample(rows)
    others = permutation(rows, Seed(0, "fixed"), "pilot")[rows // 10 :]
    result = am.threshold(labels, scores, require="precision>=90%")
    before = result.certificate.claims[0].evidence
    at = before["rows"] if "aim" in before else before["rows"][before["cuts"].index(result.threshold)]
    assert at == result.predict(scores[others]).sum()
    labels[others], scores[others] = sample(len(others), seed=1)
    after = am.threshold(labels, scores, require="precision>=90%").certificate.claims[0].evidence
    assert [before.get(name) for name in ("aim", "cuts", "shares")] == [
        after.get(name) for name in ("aim", "cuts", "shares")
    ]


def test_constant_scores():
    labels = [0, 1] * 200
    with pytest.warns(am.AtmostWarning, match="flags none"):
        assert not am.threshold(labels, [5] * 400, require="fpr<=5%").predict(5).any()
    assert am.threshold(labels, [5] * 400, require="recall>=95%").predict(5).all()
    assert am.threshold(labels, [5] * 400, require="precision>=60%").threshold is None


@pytest.mark.parametrize("rows", [400, 6000])
def test_scores_of_three_values(rows):
    labels, scores = sample(rows)
    result = am.threshold(labels, np.digitize(scores, [1, 2.3]), require="precision>=85%")
    assert result.predict([0, 1, 2]).tolist() == [False, False, True]


def test_precision_that_is_not_monotone():
    few = am.threshold([1, 0, 1, 1], [4, 3, 2, 1], require="precision>=90%")
    assert (few.threshold, few.verdict, few.verify()) == (None, "undecided", True)
    with pytest.raises(InputError, match="no cut"):
        few.predict([1])
    for rows in (400, 20_000):
        labels, scores = sample(rows)
        labels[np.argsort(scores)[-rows // 200 :]] = 0
        assert am.threshold(labels, scores, require="precision>=85%").estimates["recall"] > 0.7


def test_several_requirements_share_delta():
    labels, scores = sample(5000)
    result = am.threshold(labels, scores, require=["precision>=85%", "recall>=80%", "fpr<=3%"])
    assert [str(claim.delta) for claim in result.certificate.claims] == ["1/60"] * 3
    assert result.verify()
    assert result.estimates["fpr"] < 0.03 and result.estimates["recall"] > 0.8
    assert am.threshold(labels, scores, require=["recall>=99%", "fpr<=1%"]).threshold is None


def test_kept_error_from_predictions_or_from_marks():
    right, sureness = sample(3000)
    result = am.threshold([1] * 3000, sureness, y_pred=right, require="kept_error<=5%")
    assert result == am.threshold(None, sureness, correct=right, require="kept_error<=5%")
    assert result.estimates["coverage"] == result.predict(sureness).mean() > 0.15


def test_a_refusal_says_what_would_do():
    result = am.threshold([0] * 100 + [1] * 100, range(200), require="fpr<=1%")
    assert (result.threshold, result.rows_needed) == (None, 2 * 299)
    assert result.reachable == {"fpr": pytest.approx(1 - 0.05**0.01)}


def test_any_two_labels():
    labels, scores = sample(800)
    expected = am.threshold(labels, scores, require="fpr<=2%").threshold
    names = np.array(["ham", "spam"])[labels]
    for given, more in [(2 * labels - 1, {}), (labels + 1, {"positive": 2}), (names, {"positive": "spam"})]:
        assert am.threshold(given, scores, require="fpr<=2%", **more).threshold == expected
    assert "Flag a row as spam if" in str(am.threshold(names, scores, require="fpr[spam]<=2%"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y_true": [1, 2, 2]}, "positive"),
        ({"y_true": ["a", "b", "b"], "positive": "c"}, "does not occur"),
        ({"y_true": None}, "true classes"),
        ({"y_true": [0, None, 1]}, "row 2"),
        ({"scores": [0, np.nan, 1]}, "row 2"),
        ({"scores": [0, 1]}, "2 rows"),
        ({"scores": np.ones((3, 2))}, "predict_proba"),
        ({"require": "f1>=90%"}, "use certify"),
        ({"require": ["fpr<=1%", "specificity>=95%"]}, "same rate"),
        ({"require": ["kept_error<=1%", "fpr<=1%"]}, "alone"),
        ({"require": "kept_error<=1%"}, "y_pred"),
        ({"require": "recall[*]>=90%"}, "one positive class"),
        ({"group": [1, 1, 2]}, "groups"),
        ({"label": "truth"}, "a table and names"),
        ({"y_true": {"label": [0, 1], "s": [1, 2]}, "scores": "s"}, "a table and names"),
        ({"y_true": {"label": [0, 1], "score": [1, 2]}, "scores": None, "correct": [1, 0]}, "name its columns"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=cause):
        am.threshold(**{"y_true": [0, 1, 1], "scores": [1, 2, 3], "require": "fpr<=5%", **change})


def test_reversed_scores_are_pointed_out():
    labels, scores = sample(500)
    with pytest.warns(am.AtmostWarning, match="negate"):
        am.threshold(labels, -scores, require="precision>=90%")


def in_evidence(change):
    def edit(document):
        for record in (*document["certificate"]["claims"], *document["certificate"]["requirements"]):
            change(record["evidence"])

    return edit


def more_errors(evidence):
    rows = evidence["rows"]
    evidence["errors"] = [each // 2 for each in rows] if isinstance(rows, list) else rows // 2


EDITS = [
    lambda document: document.update(threshold=document["threshold"] - 1),
    lambda document: document.update(comparison={">": ">=", ">=": ">"}[document["comparison"]]),
    lambda document: document["estimates"].update(recall=0.999),
    lambda document: document["counts"].pop("flagged"),
    lambda document: document["certificate"].update(confidence=0.99),
    lambda document: document["certificate"]["claims"][0].update(lower=0.99, upper=0.99),
    in_evidence(more_errors),
    in_evidence(lambda evidence: evidence.update(target=0.999 if evidence["target"] > 0.5 else 0.0001)),
]


@pytest.mark.parametrize(("require", "rows", "method"), CASES)
def test_verify_catches_an_edited_file(require, rows, method, tmp_path):
    text = am.threshold(*sample(rows), require=require).to_json()
    for edit in EDITS:
        edit(document := json.loads(text))
        (tmp_path / "cut.json").write_text(json.dumps(document))
        with pytest.raises(VerificationError):
            am.load(tmp_path / "cut.json").verify()


@pytest.mark.parametrize(("require", "rows", "method"), CASES)
def test_the_command_equals_the_library_and_the_data_catches_a_moved_cut(require, rows, method, cli, tmp_path):
    labels, scores = sample(rows)
    data, saved = (
        write_csv(tmp_path / "a.csv", {"truth": np.array(["no", "yes"])[labels], "s": scores}),
        tmp_path / "cut.json",
    )
    options = ["--label", "truth", "--score", "s", "--map", "yes=1", "--map", "no=0", "--seed", 3]
    run = cli("threshold", data, "--require", require, *options, "-o", saved)
    cut = am.threshold(labels, scores, require=require, seed=3).threshold
    assert (run.returncode, am.load(saved).threshold) == (0, cut)
    assert f"{cut!r}\n" in run.stdout
    assert cli("verify", saved, "--data", data).returncode == 0
    other = write_csv(tmp_path / "b.csv", {"truth": labels, "s": scores + 0.5})
    assert cli("verify", saved, "--data", other).returncode == 1
    moved = json.loads(saved.read_text().replace(repr(cut), repr(cut - 1e-9)))
    reseal(moved["certificate"])
    saved.write_text(json.dumps(moved))
    assert cli("verify", saved).returncode == 0
    assert cli("verify", saved, "--data", data).returncode == 1


def test_files_frames_and_arrays_give_one_cut(tmp_path):
    labels, scores = sample(300)
    columns, expected = {"truth": labels, "s": scores}, am.threshold(labels, scores, require="fpr<=5%")
    for table in (write_csv(tmp_path / "a.csv", columns), columns, pd.DataFrame(columns)):
        cut = am.threshold(table, label="truth", score="s", require="fpr<=5%")
        assert (cut.threshold, cut.counts) == (expected.threshold, expected.counts)


def test_exit_statuses(cli, tmp_path):
    labels, scores = sample(100)
    data = write_csv(tmp_path / "a.csv", {"label": labels, "score": scores, "patient": np.arange(100) // 2})
    run = cli("threshold", data, "--require", "fpr<=1%", "-o", tmp_path / "none.json")
    assert run.returncode == 3
    assert "could support about fpr<=" in run.stdout and "needs about" in run.stdout
    assert cli("verify", tmp_path / "none.json", "--data", data).returncode == 0
    for more in (["--group", "patient"], ["--score", "label"], ["-o", data], ["--prediction", "patient"]):
        assert cli("threshold", data, "--require", "fpr<=9%", *more).returncode == 2
    assert cli("threshold", data).returncode == 2


def test_real_scores(cli):
    run = cli("threshold", outside_data("predictions/imdb.csv"), "--require", "fpr<=1%", "--json")
    result = json.loads(run.stdout)
    assert (run.returncode, round(result["threshold"], 4), round(result["estimates"]["recall"], 3)) == (
        0,
        0.9962,
        0.432,
    )
    tied = cli("threshold", outside_data("predictions/mnist.csv"), "--require", "kept_error<=0.3%", "--json")
    assert json.loads(tied.stdout)["estimates"]["coverage"] > 0.9
