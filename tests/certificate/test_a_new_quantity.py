"""One definition is all that a new rate takes."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import atmost as am
from atmost.certificate.quantities import PREDICTED, QUANTITIES, Rate, RowSet
from atmost.observations.confusion import Cell, Confusion, cells_of_rows
from atmost.observations.labels import as_labels
from atmost.observations.missing import NO_PREDICTION

LABELS, PREDICTIONS = [1] * 300 + [0] * 10 + [0] * 300, [1] * 310 + [0] * 300


@pytest.fixture(autouse=True)
def false_discovery_rate(monkeypatch):
    monkeypatch.setitem(QUANTITIES, "fdr", Rate("fdr", "false discovery rate", "upper", PREDICTED))


def test_certify_verify_and_report_follow(cli, tmp_path):
    (rows := tmp_path / "rows.csv").write_text(
        "\n".join(["label,prediction", *map("{},{}".format, LABELS, PREDICTIONS)])
    )
    saved = tmp_path / "certificate.json"
    assert "False discovery rate is at most" in cli("certify", rows, "--require", "fdr<=10%", "-o", saved).stdout
    assert am.load(saved).upper == pytest.approx(1 - am.certify(rows, claim="precision").lower)
    assert cli("verify", saved, "--data", rows).returncode == 0
    assert cli("report", saved, "-o", tmp_path / "page.md").returncode == 0
    assert "alse discovery rate" in (tmp_path / "page.md").read_text(encoding="utf-8")


def test_plan_watch_and_threshold_follow():
    assert am.plan("fdr<=10%", expect="5%").rows == am.plan("precision>=90%", expect="95%").rows
    order = np.random.default_rng(0).permutation(len(LABELS))
    new, old = am.Monitor("fdr<=10%"), am.Monitor("precision>=90%")
    for monitor in (new, old):
        assert monitor.update(np.array(LABELS)[order], np.array(PREDICTIONS)[order]) == "pass"
    assert new.rows == old.rows
    cuts = [am.threshold(LABELS, -np.arange(610.0), require=text) for text in ("fdr<=12.5%", "precision>=87.5%")]
    assert cuts[0].threshold == cuts[1].threshold is not None


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["a", "b", "d", NO_PREDICTION])), min_size=1))
def test_rows_and_their_tally_give_every_rate_the_same_counts(rows):
    confusion = Confusion()
    for label, prediction in rows:
        confusion.add(label, prediction, 1)
    cells = cells_of_rows(*map(as_labels, zip(*rows, strict=True)), "a", missing_is_wrong=True)
    for rate in (each for each in QUANTITIES.values() if isinstance(each, Rate)):
        inside, wrong = rate.mark(cells)
        assert rate.count(confusion.cells("a")) == (inside.sum(), (inside & wrong).sum())
        assert rate.mistake_rate(rate.value_at(Fraction(2, 7))) == Fraction(2, 7)


def test_a_rate_among_other_rows_is_not_passed_by_a_misspelt_class(monkeypatch):
    unflagged = RowSet((Cell.MISS, Cell.REJECTION), "unflagged rows", "rows not predicted as {}")
    monkeypatch.setitem(QUANTITIES, "npv", Rate("npv", "negative predictive value", "lower", unflagged))
    labels, predictions = np.random.default_rng(0).choice(["cat", "dog"], (2, 500))
    with pytest.raises(am.errors.InputError, match="names none of the classes"):
        am.certify(labels, predictions, require="npv[cta]>=95%")
    assert am.Monitor("npv[cta]>=95%").update(labels, predictions) == "undecided"
