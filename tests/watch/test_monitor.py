import json
import pickle

import numpy as np
import pytest

import atmost as am
from atmost.errors import InputError, VerificationError


def sample(rows, rate, seed=0):
    generator = np.random.default_rng(seed)
    labels = (generator.random(rows) < 0.4).astype(int)
    return labels, labels ^ (generator.random(rows) < rate)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
@pytest.mark.parametrize(
    "require", ["error<=10%", "precision>=85%", "fpr[0]<=10%", ["recall>=90%", "specificity>=85%", "accuracy>=80%"]]
)
def test_a_batch_equals_its_rows_one_at_a_time(require, rate):
    labels, predictions = sample(350, rate)
    whole, single, ragged = (am.Monitor(require) for _ in range(3))
    whole.update(labels, predictions)
    for label, prediction in zip(labels.tolist(), predictions.tolist(), strict=True):
        single.update(label, prediction)
    for piece in np.split(np.arange(350), [0, 1, 3, 50, 51, 300]):
        ragged = pickle.loads(pickle.dumps(ragged))
        ragged.update(labels[piece], predictions[piece])
    assert whole.to_json() == single.to_json() == ragged.to_json()
    assert whole.verify() and whole.verdict == whole.certificate.verdict


@pytest.mark.parametrize(("require", "verdict"), [("mean>=2", "pass"), ("mean<=2", "fail"), ("mean<=2.5", "undecided")])
def test_so_does_a_batch_of_values(require, verdict):
    values = np.random.default_rng(1).uniform(1, 4, 300)
    whole, single = (am.Monitor(require, value_range=(-1, 5)) for _ in range(2))
    assert whole.update(value=values) == verdict
    for value in values:
        single.update(value=value)
    assert whole.to_json() == single.to_json()
    assert whole.verify() and whole.certificate.lower <= 2.5 <= whole.certificate.upper


def test_long_batches_stop_at_the_same_row():
    correct = np.arange(1, 60_000) % 58 > 0
    whole, pieces = am.Monitor("error<=2%"), am.Monitor("error<=2%")
    whole.update(correct=correct)
    for piece in np.array_split(correct, 41):
        pieces.update(correct=piece)
    assert (whole.verdict, whole.to_json()) == ("pass", pieces.to_json())
    assert whole.rows > 2 * 8192


@pytest.mark.parametrize(
    ("require", "rows", "errors"),
    [("error<=50%", 10, 5), ("precision>=50%", 3, 2), ("recall>=50%", 4, 3), ("fnr<=50%", 4, 3), ("fpr<=50%", 6, 2)],
)
def test_each_quantity_counts_its_own_rows(require, rows, errors):
    monitor = am.Monitor(require, delta=1e-9)
    monitor.update([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 1, 0, 0, 0, 0])
    evidence = monitor.certificate.claims[0].evidence
    assert (evidence["rows"], evidence["errors"]) == (rows, errors)


def test_a_quantity_with_no_rows_or_a_misspelt_class_never_passes():
    assert am.Monitor("precision>=50%").update([1, 0] * 200, [0] * 400) == "undecided"
    assert am.Monitor("fpr[spma]<=5%").update(["spam", "ham"] * 200, ["spam"] * 400) == "undecided"


def test_the_verdict_is_final_but_later_rows_that_refute_it_shut_the_gate(cli, tmp_path):
    monitor = am.Monitor("error<=10%")
    assert monitor.update(correct=[1] * 100) == "pass"
    claims = monitor.check().certificate.claims
    with pytest.warns(am.AtmostWarning, match="stream has changed"):
        assert monitor.update(correct=[0] * 100) == "pass"
    monitor.save(state := tmp_path / "state.json")
    for each in (monitor, am.load(state)):
        assert not each and not each.certificate and each.certificate.claims == claims and each.verify()
        with pytest.raises(am.errors.GateError, match="stream has changed"):
            each.check()
    (rows := tmp_path / "rows.csv").write_text("ok\n1\n")
    options = "--correct", "ok", "--require", "error<=10%", "--state", state, "--part", "new"
    assert "Fail" in cli("report", state, "--format", "markdown").stdout.partition("###")[0]
    resumed = cli("watch", rows, *options)
    assert resumed.returncode == 1 and resumed.stdout.startswith("FAIL")


def test_rows_after_a_pass_add_up_over_saving_and_loading(tmp_path):
    monitor, state = am.Monitor("error<=5%"), tmp_path / "state.json"
    monitor.update(correct=[1] * 300)
    for _ in range(10):
        monitor.save(state)
        (monitor := am.load(state)).update(correct=0)
    assert not monitor and monitor.verify() and len(monitor.notes) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"require": "f1>=90%"}, "use certify"),
        ({"require": []}, "needs `require=`"),
        ({"require": "recall[*]>=90%"}, "one class"),
        ({"expect": 0.02}, "better than"),
        ({"require": ["error<=2%", "fpr<=1%"], "expect": 0.01}, "single"),
        ({"require": "mean>=0.5"}, "value_range="),
        ({"require": "mean>=50%", "value_range": (0, 10)}, "own units"),
        ({"require": "mean>=5", "value_range": (0, 1)}, "inside the range"),
        ({"require": "mean>=0.5", "value_range": (0, [1])}, "end of the range"),
        ({"value_range": (0, 1)}, "goes with"),
        ({"group": "patient"}, "groups"),
    ],
)
def test_refused_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        am.Monitor(**{"require": "error<=2%", **settings})


@pytest.mark.parametrize(
    ("require", "given", "cause"),
    [
        ("error<=2%", {"y_true": [1, 0], "y_pred": [1, None]}, "row 2: 'y_pred' is missing"),
        ("error<=2%", {"y_true": [1, 0], "y_pred": [1]}, "2 rows but y_pred has 1"),
        ("error<=2%", {"y_true": 1, "y_pred": 0.7}, "scores"),
        ("error<=2%", {"y_true": ["no", "yes"] * 20, "y_pred": [0, 1] * 20}, "share no class"),
        ("error<=2%", {"correct": [1, 2]}, "1 for right or 0"),
        ("error<=2%", {"value": 0.5}, "mean>="),
        ("error<=2%", {"y_true": 1}, "give y_true and y_pred"),
        ("recall>=90%", {"correct": [1]}, "labels and predictions"),
        ("recall>=90%", {"y_true": ["a"], "y_pred": ["a"]}, "positive="),
        ("mean>=0.5", {"value": [0.5, 1.5]}, "row 2"),
        ("mean>=0.5", {"value": [0.5, np.nan]}, "row 2"),
    ],
)
def test_a_refused_update_changes_nothing(require, given, cause):
    monitor = am.Monitor(require, value_range=(0, 1) if "mean" in require else None)
    before = monitor.to_json()
    with pytest.raises(InputError, match=cause):
        monitor.update(**given)
    assert (monitor.rows, monitor.to_json()) == (0, before)


@pytest.mark.parametrize("settings", [{"require": "error<=5%", "expect": "2%"}, {"require": "fpr<=6%", "positive": 0}])
def test_a_saved_monitor_goes_on(settings, tmp_path):
    labels, predictions = sample(3000, 0.03)
    whole, first = am.Monitor(**settings), am.Monitor(**settings)
    assert whole.update(labels, predictions) == "pass"
    assert first.update(labels[:40], predictions[:40]) == "undecided"
    first.save(tmp_path / "state.json")
    resumed = am.load(tmp_path / "state.json")
    resumed.update(labels[40:], predictions[40:])
    assert json.loads(resumed.to_json()) == json.loads(whole.to_json())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"undecided"', '"pass"'),
        ('"errors": 3', '"errors": 0'),
        ('"rows": 100', '"rows": 150'),
        ("error<=5%", "error<=50%"),
        ('"aim_below": 0.02', '"aim_below": 0.03'),
        ('"aim_above": 0.0952', '"aim_above": 0.0752'),
        ('"expect": "1/50"', '"expect": "1/100"'),
        ('"confidence": 0.95', '"confidence": 0.99'),
    ],
)
def test_verify_catches_an_edited_file(old, new, tmp_path):
    monitor = am.Monitor("error<=5%", expect=0.02)
    monitor.update(correct=np.arange(1, 101) % 30 > 0)
    assert old in monitor.to_json()
    (tmp_path / "state.json").write_text(monitor.to_json().replace(old, new))
    with pytest.raises(VerificationError):
        am.load(tmp_path / "state.json").verify()


@pytest.mark.filterwarnings("ignore::atmost.errors.AtmostWarning")
@pytest.mark.parametrize("missing", ["error", "drop"])
@pytest.mark.parametrize(("first", "then"), [(("cat", "none"), ("none", "none")), (("none", "none"), ("cat", "cat"))])
def test_a_word_cannot_change_its_meaning_after_it_was_counted(missing, first, then):
    monitor = am.Monitor("error<=5%", reading=am.ReadOptions(missing=missing))
    monitor.update(*first)
    with pytest.raises(am.errors.InputError, match="the new rows make it a class"):
        monitor.update(*then)
