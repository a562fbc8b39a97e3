"""Faults that people have reported in other evaluation tools."""

import math

import pytest

import atmost as am
from tests.certify.samples import refusal
from tests.logs.samples import harness_row, inspect_sample, write_harness, write_inspect
from tests.paths import outside_data


def test_no_errors_give_an_interval_and_not_nan():
    certificate = am.certify(errors=0, rows=8, two_sided=True)
    assert (certificate.lower, certificate.upper) == (0, pytest.approx(0.369417, abs=1e-6))


def test_a_tiny_delta_does_not_send_the_bound_to_one():
    assert am.certify(errors=0, rows=800, delta=1e-8).upper == pytest.approx(0.0227628, abs=1e-7)


def test_a_far_tail_is_inverted_exactly():
    verdicts = [am.certify(errors=k, rows=2000, require="error<=1e-4", delta=1e-18).verdict for k in (12, 13)]
    assert verdicts == ["undecided", "fail"]


def test_a_score_of_zero_or_one_keeps_its_uncertainty():
    assert am.certify(correct=[0] * 10, claim="accuracy", two_sided=True, delta=0.1).upper == pytest.approx(
        0.258866, 1e-5
    )
    assert am.certify(correct=[1] * 20, claim="accuracy", two_sided=True).lower == pytest.approx(0.025 ** (1 / 20))


def test_an_unweighted_mean_is_not_given_the_pooled_error_bar():
    labels = ["small"] * 10 + ["large"] * 1000
    predictions = ["small", "large"] * 505
    claims = am.certify(labels, predictions, claim=["accuracy", "balanced_accuracy"]).claims
    assert 0.5 - claims[0].lower < 2 * 0.016 < 1.645 * 0.079 < 0.5 - claims[1].lower


def test_filters_are_not_extra_rows(tmp_path):
    log = write_harness(
        tmp_path, [harness_row(i, name, exact_match=1) for name in ("strict", "loose") for i in range(10)]
    )
    assert "--filter" in refusal(log)
    assert am.certify(log, filter="strict", claim="accuracy").lower == pytest.approx(0.741134, abs=1e-6)


def test_epochs_are_not_extra_rows(tmp_path):
    samples = [inspect_sample(i, epoch=epoch) for i in range(10) for epoch in range(1, 6)]
    log = write_inspect(tmp_path / "run.eval", samples, epochs=5)
    assert am.certify(log, claim="accuracy").lower == pytest.approx(0.741134, abs=1e-6)


def test_an_interval_stays_within_the_range():
    certificate = am.certify(outside_data("eval-logs/inspect/epochs.json"))
    assert certificate.claims[0].evidence["rows"] == 10
    assert 0 <= certificate.lower < certificate.upper <= 1


def test_an_undefined_precision_is_not_a_number_and_does_not_pass():
    certificate = am.certify([1, 0], [0, 0], require="precision>=1%", two_sided=True)
    assert (certificate.lower, certificate.upper, certificate.verdict) == (0, 1, "undecided")


def test_one_error_is_not_counted_as_two():
    assert am.certify([1] * 46 + [0], [1] * 47, require="precision>=90%").verdict == "pass"


@pytest.mark.parametrize(
    ("no", "yes", "positive"), [(-1, 1, None), (1, 2, 2), ("ham", "spam", "spam"), (False, True, None)]
)
def test_any_coding_of_two_classes_gives_the_same_bound(no, yes, positive):
    certificate = am.certify([yes] * 46 + [no] * 9, [yes] * 47 + [no] * 8, claim="precision", positive=positive)
    assert certificate.claims[0].evidence == {"rows": 47, "errors": 1}


@pytest.mark.parametrize(
    "options", [{"errors": 11}, {"errors": 0.9}, {"errors": math.nan}, {"errors": -1}, {"errors": 1, "delta": 0.95}]
)
def test_impossible_counts_and_a_swapped_alpha_are_refused(options):
    assert refusal(rows=10, **options)


def test_the_side_follows_the_quantity_and_no_convention():
    certificate = am.certify(errors=10, rows=100, claim="accuracy")
    assert (round(certificate.lower, 3), certificate.upper) == (0.836, 1)


def test_an_empty_cell_does_not_slip_through_a_gate():
    labels, segments = [0] * 200 + [1] * 100, ["a"] * 100 + ["b"] * 200
    assert am.certify(labels, labels, by=segments, require="recall[*]>=90%").verdict == "undecided"


def test_rows_sorted_by_value_do_not_cross_the_bounds():
    certificate = am.certify(value=[0] * 500 + [1] * 500, value_range=(0, 1))
    assert 0.4 < certificate.lower < 0.5 < certificate.upper < 0.6


def test_one_and_one_point_zero_are_the_same_class():
    assert am.certify(["1", "0"], ["1.0", "0.0"]).claims[0].evidence == {"rows": 2, "errors": 0}
