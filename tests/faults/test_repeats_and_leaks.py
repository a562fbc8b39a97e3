"""Copied rows, repeated units and leaks are noted however the rows are ordered, split, stored or grouped."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import atmost as am
from atmost.errors import InputError
from tests.faults.test_notes import FAULTS, FRAME, ROWS, STEPS, monitored

RANDOM = np.random.default_rng(1)
COINS = RANDOM.integers(2, size=200)
STUMP = am.Trees(depth=1)


def said(result):
    return " ".join(result.notes)


def right_answers(**columns):
    table = pd.DataFrame(columns)
    return table.assign(label=np.arange(len(table)) % 2, prediction=np.arange(len(table)) % 2)


@pytest.mark.parametrize("first", ["row", "No.", "key", "n", "sample", "patient", "line", "id"])
def test_a_header_that_lacks_its_last_name_does_not_shift_the_columns(tmp_path, first):
    rows = "".join(f"{row},{int(row % 3 == 0)},0,0\n" for row in range(1, 501))
    (path := tmp_path / "rows.csv").write_text(f"{first},label,prediction\n{rows}")
    with pytest.raises(InputError, match="line 2"):
        am.certify(path)


@pytest.mark.parametrize(
    ("name", "units", "each", "is_noted"),
    [("patient", 20, 600, True), ("image", 200, 30, True), ("subject", 57, 100, False), ("prompt", 3, 2000, False)],
)
def test_sorting_by_the_unit_changes_no_note(name, units, each, is_noted):
    words = ["".join(chr(97 + int(digit)) for digit in str(unit)) for unit in range(units)]
    table = right_answers(**{name: np.repeat(words, each)})
    assert (f"'{name}' repeats" in said(am.certify(table))) == is_noted
    assert am.certify(table).notes == am.certify(table.sample(frac=1, random_state=0)).notes


@pytest.mark.parametrize(
    ("name", "start", "is_noted"), [("patient", 1, True), ("chart", 5001, True), ("n", 0, False), ("n", 1, False)]
)
def test_numbers_that_recur_in_a_second_file_are_noted_unless_they_count_its_rows(cli, tmp_path, name, start, is_noted):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for path, rows in zip(paths, (200, 190), strict=True):
        right_answers(**{name: start + np.arange(rows)}).to_csv(path, index=False)
    assert (f"'{name}' repeats" in cli("certify", *paths).stdout) == is_noted


@pytest.mark.parametrize(
    "run",
    [
        lambda table, group: am.certify(table, group=group),
        lambda table, group: am.learn(table, "label", STUMP, group=group, features=["x"]),
        lambda table, group: am.learn(table.drop(columns="label"), table.label, STUMP, group=group, features=["x"]),
    ],
)
def test_a_group_hides_only_the_ids_that_lie_within_it(run):
    table = FRAME.assign(visit_id=STEPS // 2, patient_id=STEPS // 4)
    assert "'patient_id' repeats" in said(run(table, "visit_id"))
    assert run(table, "patient_id").notes == ()


def test_a_monitor_notes_copied_rows_of_a_frame():
    copied = pd.concat([FRAME, FRAME])
    assert "index repeats" in said(monitored(copied.label, copied.prediction))


@pytest.mark.parametrize(("other", "count"), [("height", 0), ("age", 1)])
def test_a_pipe_tells_a_weight_from_weights_as_a_file_does(other, count, cli_process):
    rows = f"label,prediction,weight,{other}\n1,1,70,80\n"
    assert cli_process("watch", "--require", "error<=5%", input=rows).stderr.count("looks like weights") == count


def flatten(images):
    return images.reshape(len(images), -1)


TEXTS = np.array([f"word{number} more" for number in range(200)], object)
UNTABLED = {
    "sparse reals": (csr_matrix(RANDOM.random((200, 5))), lambda X: X, []),
    "sparse flags": (csr_matrix(RANDOM.integers(2, size=(200, 30))), lambda X: X, []),
    "13 flags": (RANDOM.integers(2, size=(200, 13)), lambda X: X, []),
    "images": (RANDOM.random((200, 3, 3)), lambda X: X, [FunctionTransformer(flatten)]),
    "list of texts": (TEXTS, list, [CountVectorizer()]),
    "series of texts": (TEXTS, pd.Series, [CountVectorizer()]),
}


@pytest.mark.parametrize("kind", UNTABLED)
def test_copied_rows_are_noted_whatever_holds_them(kind):
    X, form, steps = UNTABLED[kind]
    for times in (1, 5):
        rows = np.tile(np.arange(200), times)
        estimator = am.CertifiedClassifier(make_pipeline(*steps, DecisionTreeClassifier(random_state=0)))
        assert ("duplicates" in said(estimator.fit(form(X[rows]), COINS[rows]).certificate_)) == (times > 1)


def test_duplicates_that_chance_explains_are_not_saved():
    X = RANDOM.integers(2, size=(200, 3))
    for given in (X, csr_matrix(X)):
        assert am.CertifiedClassifier(LogisticRegression()).fit(given, COINS).certificate_.notes == ()


POINTS = RANDOM.random((200, 2))
FITTED = DecisionTreeClassifier().fit(POINTS, COINS)


def in_a_comprehension(X):
    return np.column_stack([FITTED.predict_proba(X)[:, column] for column in range(2)])


def through_a_helper(X):
    return in_a_comprehension(X)


@pytest.mark.parametrize("stacked", [in_a_comprehension, through_a_helper])
def test_a_fitted_model_is_found_in_inner_code_and_in_helpers(stacked):
    estimator = am.CertifiedClassifier(make_pipeline(FunctionTransformer(stacked), LogisticRegression()))
    assert "DecisionTreeClassifier" in said(estimator.fit(POINTS, COINS).certificate_)


def test_the_estimator_notes_a_mark_for_no_label():
    labels = FRAME.label.where(STEPS % 10 > 0, -100)
    assert "'-100'" in said(am.CertifiedClassifier(LogisticRegression()).fit(FRAME[["x"]], labels).certificate_)


def test_fresh_rows_do_not_wash_out_a_leak_or_a_date():
    def rows():
        label = RANDOM.integers(2, size=ROWS)
        return pd.DataFrame({"x": RANDOM.random(ROWS), "refund": label, "label": label})

    assert "'refund' copies the label" in said(am.certify(rows(), model=am.learn(rows(), "label", STUMP)))
    assert am.certify(rows(), model=am.learn(rows(), "label", STUMP, drop="refund")).notes == ()
    dated = pd.read_csv(FAULTS / "date_split.csv", parse_dates=["date"])
    model = am.learn(dated[::2], "label", am.Trees(depth=2))
    assert "tests the date" in said(am.certify(dated[1::2], model=model))
