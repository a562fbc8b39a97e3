import json
import math

import numpy as np
import pandas as pd
import pytest

import atmost as am

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.integers(0, 2, (200, 3)), columns=["a", "b", "c"])
FRAME["label"] = (FRAME.a & FRAME.b) ^ (RANDOM.random(200) < 0.1)
FRAME["label"] = FRAME["label"].astype(int)
QUICK = ("--draws", 10, "--points", 5)


@pytest.fixture
def write(tmp_path):
    def written(frame=FRAME):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return written


def document(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def ceilings(found):
    return {comparison["theorem"]: comparison["upper"] for comparison in found["comparisons"]}


def test_a_class_alone(cli):
    result = cli("capacity", "--class", "interval", "--rows", 30)
    assert "VC dimension on 1 column: exactly 2" in result.stdout
    assert "exactly 466 labelings of 30 points" in result.stdout
    found = document(cli("capacity", "--class", "box", "--n-features", 3, "--json"))
    assert am.capacity.shatters(am.Boxes(), found["vc_dimension"]["witness"])
    assert (found["format"], found["vc_dimension"]["upper"], found["rademacher"]) == ("atmost.capacity/1", 6, None)


def test_the_command_gives_the_library_s_numbers(cli, write):
    found = document(cli("capacity", "--class", "conjunction", write(), *QUICK, "--seed", 2, "--delta", "1%", "--json"))
    X, cls = FRAME[["a", "b", "c"]], am.Conjunctions()
    errors, complexity = cls.erm(X, FRAME.label).errors, am.capacity.rademacher(cls, X, draws=10, seed=2)
    assert found["rademacher"] == json.loads(complexity.to_json())
    assert (found["rows"], found["n_features"], found["fit"]["errors"]) == (200, 3, errors)
    assert 2 <= found["growth"]["labelings"] <= 28
    spread = math.sqrt(math.log(100) / 400)
    assert ceilings(found) == pytest.approx(
        {
            "uniform-convergence": errors / 200 + math.sqrt(2 * math.log(28) / 200) + spread,
            "hypergeometric": am.bounds.hypergeometric_upper(errors, 200, 0.01, log_growth=lambda n: math.log(28)),
            "occam": am.bounds.binomial_upper(errors, 200, 0.01 / 28),
            "rademacher": errors / 200 + complexity.value + 3 * spread,
        }
    )


def test_trees_on_a_table(cli, write, tmp_path):
    result = cli(
        "capacity", "--class", "tree", "--depth", 2, write(), *QUICK, "--time-limit", 5, "-o", tmp_path / "out.json"
    )
    for part in ("VC dimension on 3 columns", "Growth function", "Rademacher complexity on 200", "not a certificate"):
        assert part in result.stdout
    assert json.loads((tmp_path / "out.json").read_text())["class"]["depth"] == 2


def test_text_columns_are_charged_more_than_numbers(cli, write):
    arguments = ("capacity", "--depth", 1, *QUICK, "--json")
    numbers = ceilings(document(cli(*arguments, write())))
    text = ceilings(document(cli(*arguments, write(FRAME.assign(c=FRAME.c.map({0: "red", 1: "blue"}))))))
    assert text["hypergeometric"] > numbers["hypergeometric"]
    assert text["rademacher"] == numbers["rademacher"]


def test_only_a_class_that_splits_on_text_is_said_to_gain_from_it(cli, write):
    path = write(FRAME.assign(c=FRAME.c.map({0: "red", 1: "blue"})))
    assert "can give more" in cli("capacity", "--depth", 0, path, *QUICK).stdout
    assert "can give more" not in cli("capacity", "--class", "constant", path, *QUICK).stdout


def test_a_class_that_cannot_be_learned_says_so(cli):
    result = cli("capacity", "--class", "interval", "--count", "none")
    assert "VC dimension: infinite" in result.stdout
    assert "Shatters 8 points" in result.stdout


def test_without_labels(cli, write):
    result = cli("capacity", "--class", "threshold", write(FRAME.drop(columns="label")), *QUICK)
    assert "no training error" in result.stdout
    assert "--label" in result.stderr
    found = document(cli("capacity", "--class", "threshold", write(), "--drop", "label,c", *QUICK, "--json"))
    assert (found["fit"], found["n_features"]) == (None, 2)


def test_with_no_time_nothing_false_is_printed(cli, write):
    found = document(cli("capacity", "--class", "dnf", write(), "--time-limit", 0, "--json"))
    assert found["growth"]["labelings"] is None
    assert found["rademacher"]["cut_short"] and not found["vc_dimension"]["checked"]


def test_bad_input(cli, write):
    path = write(FRAME.assign(label=FRAME.a + FRAME.b))
    for arguments, message in [
        ((path,), "two labels, but there are 3"),
        ((path, "--rows", 5), "leave out"),
        ((path, "--draws", 0), "draws"),
        ((path, "-o", path), "overwrite"),
        ((path, "--drop", "a,b,c"), "no feature column"),
        (("--features", 2), "--n-features"),
        (("--n-features", 0), "n_features"),
    ]:
        result = cli("capacity", "--class", "threshold", *arguments)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_the_rows_that_are_counted_depend_on_the_table(cli, tmp_path, monkeypatch):
    picked = []
    monkeypatch.setattr(
        "atmost.workflows.survey.count_labelings", lambda few, _: picked.append(few.data.columns[0].values % 1000) or 1
    )
    for start in (0, 0, 1000):
        pd.DataFrame({"x": range(start, start + 500)}).to_csv(tmp_path / "t.csv", index=False)
        assert cli("capacity", tmp_path / "t.csv", "--class", "threshold", "--draws", 1).returncode == 0
    assert set(picked[0]) == set(picked[1]) != set(picked[2])


def test_with_no_time_no_draw_is_searched(cli, write):
    found = document(cli("capacity", "--class", "conjunction", write(), "--draws", 10**6, "--time-limit", 0, "--json"))
    assert (found["rademacher"]["cut_short"], found["rademacher"]["value"]) == (10**6, 1)
    assert ceilings(found)["rademacher"] == 1


def test_a_class_of_infinite_dimension_is_not_searched_on_a_million_columns():
    found = am.capacity.vc_dimension(am.Intervals(None), 10**6)
    assert (found.upper, found.witness) == (None, None)
