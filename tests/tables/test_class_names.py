"""One policy for class names, wherever they come from."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from atmost.observations.labels import as_labels, label_array, mistakes
from atmost.observations.missing import MISSING, NO_PREDICTION
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, class_key, positive_class
from atmost.tables.reader import Grid
from tests.tables.samples import counts, errors_in, notices, refused, rows_and_errors, text_of

ORIGINS = ["csv", "jsonl", "dict", "arrays", "pandas", "polars"]


@pytest.fixture(params=ORIGINS)
def table(request, saved):
    def make(**columns):
        rows = list(zip(*columns.values(), strict=True))
        if request.param == "csv":
            return saved(text_of([columns, *(["" if cell is None else cell for cell in row] for row in rows)]))
        if request.param == "jsonl":
            return saved("\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows))
        if request.param == "arrays":
            return {name: np.array(values) for name, values in columns.items()}
        return {"dict": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame}[request.param](columns)

    return make


def test_spellings_of_one_class():
    ones = [
        1,
        1.0,
        True,
        "1",
        "1.0",
        "+1",
        " 1 ",
        "TRUE",
        "1.000e+00",
        "1E+00",
        b"1",
        Decimal("1.00"),
        np.float32(1),
        np.True_,
    ]
    assert set(map(class_key, ones)) == {"1"}
    assert set(map(class_key, [0, -0.0, "-0", "false", "0.00"])) == {"0"}
    assert set(map(class_key, [None, np.nan, pd.NA, pd.NaT, "", "  ", np.datetime64("NaT")])) == {""}


@pytest.mark.parametrize(
    ("one", "other"),
    [("007", "7"), ("1.10", "1.1"), ("Cat", "cat"), ("1E5", "100000"), ("yes", "1"), (2**62 + 1, 2**62), ("١", "1")],
)
def test_different_classes(one, other):
    assert class_key(one) != class_key(other)


@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        ([1, 0, 1], [1.0, 0.0, 0.0]),
        (["1", "0", "1"], ["1.0", "0.0", "0.0"]),
        ([True, False, True], [1, 0, 0]),
        (["007", "7", "007"], ["007", "7", "7"]),
        ([2**62 + 1, 2**62, 2**62 + 1], [2**62 + 1, 2**62, 2**62]),
        ([-1, 1, 1], [-1, 1, -1]),
        ([1, 2, 2], ["1", "2", "1"]),
        (["NA", "EU", "NA"], ["NA", "EU", "EU"]),
    ],
)
def test_every_origin_finds_the_one_mistake(labels, predictions, table):
    assert rows_and_errors(table(label=labels, prediction=predictions)) == (3, 1)
    assert mistakes(as_labels(labels), as_labels(predictions)).tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("labels", "predictions", "message", "option", "errors"),
    [
        (["yes", "no", "no"], [1, 0, 1], "--map", {"map": {"yes": 1, "no": 0}}, 1),
        ([-1, 1, 1], [0, 1, 0], "number the classes differently", {"map": {-1: 0}}, 1),
        ([1, 2] * 20, [0, 1] * 20, "number the classes differently", {"as_is": True}, 40),
        (["cat", "dog", "cat"], ["Cat", "dog", "dog"], "--map 'Cat=cat'", {"map": {"Cat": "cat"}}, 1),
        (["cat", "dog", "cat"], ["cat.", "dog", "cat"], "--as-is", {"as_is": True}, 1),
        ([1, 0, 1], [1.0, 0.0, 0.6], "scores and not classes", {"as_is": True}, 1),
        (["a", "b", "a"], ["a", None, "a"], "--missing error", {"missing": "error"}, 1),
        (["a", "NA", "a"], ["a", "a", "a"], "--missing class", {"missing": "class"}, 1),
        ([1.0, 0.0, 1.0], [1.0, 0.0, float("nan")], "--missing drop", {"missing": "drop"}, 0),
        (["007", "12", "12"], ["7", "12", "7"], "--map '7=007'", {"map": {7: "007"}}, 1),
        (["'1", "0"], ["1", "0"], "never predicted", {"as_is": True}, 1),
        ([0, 1] * 10, list(range(20)), "scores and not classes", {"as_is": True}, 18),
        ([3, 1, 0, 1, 1], [4, 1, 1, 1, 1], "row of totals", {"as_is": True}, 2),
        ([1, 0, 0, 1, 4], [1, 1, 0, 1, 4], "row of totals", {"skip_footer": 0}, 1),
        (["a", "y_true", "b"], ["a", "prediction", "a"], "repeats the header", {"as_is": True}, 2),
        (["1", "0", "#WERT!"], ["1", "0", "#WERT!"], "spreadsheet error", {"missing": "error"}, 1),
        (["1.23457E+18", "7"], ["1.23457E+18", "7"], "a spreadsheet has rounded", {"as_is": True}, 0),
    ],
)
def test_a_doubt_is_refused_and_has_a_way_through(labels, predictions, message, option, errors, table):
    data = table(label=labels, prediction=predictions)
    with refused(message):
        counts(data)
    assert errors_in(counts(data, **option)) == errors


def test_each_rule_for_missing_values(table):
    data = table(label=["a", None, "a", None], prediction=["a", "a", None, None], id=[1, 2, 3, 4])
    assert rows_and_errors(data, missing="error") == (4, 3)
    assert (MISSING, NO_PREDICTION, None, None) in counts(data, missing="error").cells
    assert rows_and_errors(data, missing="class") == (4, 2)
    with notices() as said:
        assert rows_and_errors(data, missing="drop") == (1, 0)
    assert said[0].startswith("2 rows with no 'label': left out")


def test_a_placeholder_on_both_sides_among_numbers_is_not_a_right_answer(table):
    for word in ("NA", "-", "None", "nan", "inf"):
        with refused(f"'{word}'"):
            counts(table(label=["1", "0", word], prediction=["1", "0", word]))


@pytest.mark.parametrize("classes", [[1, 2, 3], [0, 1, 1, 2], [0, 1, 2, 3], [1, 2, 3, 6], [1, 1, 1, 2, 2, 3]])
def test_a_rare_class_is_not_a_total(classes):
    assert rows_and_errors({"label": classes, "prediction": classes}) == (len(classes), 0)


@pytest.mark.parametrize("columns", [{"a": ["a", "b"], "b": ["b", "a"]}, {"0": [0, 0], "1": [1, 1]}])
def test_a_class_may_be_named_like_its_column(columns):
    assert errors_in(open_source(columns).counts(**dict(zip(("label", "prediction"), columns, strict=True)))) == 2


def test_a_word_among_numbered_classes_is_pointed_out(table):
    with notices() as said:
        counts(table(label=["int", "1", "0"], prediction=["int", "1", "1"]))
    assert said == ["'label' holds numbers, but also 'int': read as classes."]


def test_na_names_another_missing_word(table):
    data = table(label=["a", "b", "unknown"], prediction=["a", "a", "unknown"])
    assert rows_and_errors(data) == (3, 1)
    assert rows_and_errors(data, na=["Unknown"], missing="error") == (3, 2)


def test_an_id_is_not_a_label_or_a_segment(table):
    ids, classes = list(range(100)), [0, 1] * 50
    with refused("100 distinct values in 100 rows", "--label"):
        counts(table(label=ids, prediction=classes))
    with refused("looks like an id", "--by", "--group"):
        counts(table(label=classes, prediction=classes, segment=ids))
    assert rows_and_errors(table(label=ids, prediction=ids)) == (100, 0)


def test_right_and_wrong(table):
    assert errors_in(open_source(table(ok=["yes", "FAIL", "1.0", "true"], id=[1, 2, 3, 4])).counts(correct="ok")) == 1
    with refused("must be 1 for right or 0 for wrong", "'0.5'"):
        open_source(table(ok=[1.0, 0.5], id=[1, 2])).counts(correct="ok")


def test_the_hash_depends_on_the_counts_alone(table):
    expected = counts({"label": ["1", "0", "0"], "prediction": ["1", "0", "1"]}).data_sha256
    assert counts(table(prediction=[True, False, True], label=[0, 0, 1])).data_sha256 == expected
    assert counts(table(prediction=[True, False, False], label=[0, 0, 1])).data_sha256 != expected


def test_values_are_counted_on_a_grid(table):
    data = table(loss=[0.0, 0.24, 0.25, 1.0, 0.1], segment=["a", "a", "a", "a", "b"])
    assert open_source(data).value_counts("loss", Grid(0, 1, 4), segment="segment").cells == {
        ("a", None, 0): (2, 0.0, 0.24),
        ("a", None, 1): (1, 0.25, 0.25),
        ("a", None, 4): (1, 1.0, 1.0),
        ("b", None, 0): (1, 0.1, 0.1),
    }
    with refused("outside the range 0 to 0.5", "--range"):
        open_source(data).value_counts("loss", Grid(0, 0.5, 4))


def test_scores_are_finite_and_present(table):
    data = table(score=[0.5, float("nan")], label=[1, 0])
    with refused("'score' is missing", "--missing drop"):
        open_source(data).read(numbers=["score"])
    read = open_source(data, ReadOptions(missing="drop")).read(numbers=["score"], label="label")
    assert (read.numbers["score"].tolist(), read.labels.classes, read.kept.tolist()) == ([0.5], (1,), [True, False])
    with refused("inf"):
        open_source(table(score=[0.5, float("inf")], label=[1, 0])).read(numbers=["score"])


def test_repeated_ids_are_noticed(table):
    assert open_source(table(patient_id=[1, 2, 3], label=[0, 1, 1])).note_other_columns() is None
    with notices() as said:
        assert open_source(table(patient_id=[1, 2, 2], label=[0, 1, 1])).note_other_columns() == "patient_id"
    assert "3 rows have 2 distinct values" in said[0] and "group='patient_id'" in said[0]


def test_copied_columns_are_neither_checked_nor_respelled(saved):
    read = open_source(saved("note,label\n1.0,1\n,0\nTRUE,1\nNA,0\n")).read(copied=["note"])
    assert read.copied["note"].tolist() == ["1.0", "", "TRUE", "NA"]


def test_labels_keep_the_values_that_they_were_given_in_an_order_of_their_own():
    assert as_labels(["10", "9", "b", "a"]).classes == ("9", "10", "a", "b")
    assert as_labels(np.array([True, False])).classes == (False, True)
    assert as_labels(pd.Series(["b", "a"], index=[5, 3], dtype="category")).codes.tolist() == [1, 0]
    for bad in ([1.0, np.nan], ["a", None], [1.0, np.inf], np.ma.array([1, 2], mask=[0, 1])):
        with refused("row 2"):
            as_labels(bad)


def test_the_positive_class():
    assert positive_class((False, True)) is True
    assert positive_class((-1, 1)) == positive_class((0,)) == 1
    assert positive_class(("ham", "spam"), "spam") == "spam"
    with refused("--positive"):
        positive_class((1, 2))
    with refused("'spom' does not occur"):
        positive_class(("ham", "spam"), "spom")


@pytest.mark.parametrize(
    "classes", [("a", "a\0"), (1, 2**63), (-1, 2**63), (2**70, 1), (1, "a"), (True, False), (0.5,)]
)
def test_an_array_of_classes_changes_none(classes):
    assert [(type(one), one) for one in label_array(classes).tolist()] == [(type(one), one) for one in classes]


@pytest.mark.parametrize(
    "choices",
    [
        np.array([False, True]),
        np.int8([-128, 5, 127]),
        np.uint64([2**64 - 1, 2**64 - 3]),
        np.int64([-(2**63), 2**63 - 1]),
    ],
)
def test_long_columns_of_integers(choices):
    y = np.random.default_rng(0).choice(choices, 1000)
    labels = as_labels(y)
    assert labels.classes == tuple(sorted(choices.tolist()))
    assert [labels.classes[code] for code in labels.codes] == y.tolist()
