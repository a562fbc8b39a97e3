"""What a selection says of its rows."""

import pandas as pd
import pytest

import atmost as am
from tests.paths import OWN_DATA

FRAUD = OWN_DATA / "faults" / "fraud_never.csv"


@pytest.fixture
def table():
    return pd.read_csv(FRAUD)


@pytest.mark.parametrize("labels_in_each", [True, False])
def test_a_winner_that_predicts_one_class_is_noted_however_it_is_given(table, tmp_path, labels_in_each):
    (sentence,) = am.select(FRAUD).notes
    assert sentence.startswith("The best model, never, predicts only '0'")
    files = [tmp_path / f"{name}.csv" for name in ("old", "new", "never")]
    for file in files:
        columns = ["label"] * (labels_in_each or file.stem == "old") + [file.stem]
        table[columns].rename(columns={file.stem: "prediction"}).to_csv(file, index_label="id")
    assert am.select(files).notes == am.select(table.label, table.drop(columns="label")).notes == (sentence,)


def test_a_loser_that_predicts_one_class_is_not_noted(table):
    assert am.select(table.assign(good=table.label)).notes == ()


def test_indexes_that_differ_are_noted(table):
    shuffled = table[["old", "new"]].sample(frac=1, random_state=0)
    assert "indexes" in am.select(table.label, shuffled).notes[0]


def test_weights_and_ids_are_no_models(table, tmp_path):
    table = table.drop(columns="never").assign(sample_weight=table.label + 1, row_number=table.index)
    result = am.select(table)
    assert result.models == ["old", "new"] and "looks like weights" in result.notes[0]
    files = [tmp_path / "old.csv", tmp_path / "new.csv"]
    for file in files:
        table.rename(columns={file.stem: "prediction"}).to_csv(file, index_label="id")
    assert am.select(files).notes == result.notes


@pytest.mark.parametrize(("lower_is_better", "filled"), [(False, 0), (True, 1)])
def test_a_missing_value_is_the_worst(lower_is_better, filled):
    def chosen(gap, **more):
        values = {"a": [0.5, gap, gap], "b": [0.5] * 3}
        return am.select(value=values, value_range=(0, 1), lower_is_better=lower_is_better, **more)

    result = chosen(None, reading=am.ReadOptions(missing="error"))
    assert (result.best, result.certificate.claims) == ("b", chosen(filled).certificate.claims)
    assert "A row with no value counts as the worst in the range." in result.certificate.assumptions
    assert len(result.notes) == 1
