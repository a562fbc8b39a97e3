"""What `predict` writes is what the model said, beside the columns that went in."""

import csv
import io
import json
import sys
from pathlib import Path

import pytest

from tests.writing import write_csv

FAULTS = Path(__file__).parents[1] / "data" / "faults"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def column_of(path, name):
    return [row[name] for row in rows_of(path.read_bytes().decode())]


@pytest.fixture
def predict(cli, tmp_path):
    def learn_and_predict(table, *options, learning=()):
        learned = cli("learn", table, "--depth", 2, "-o", tmp_path / "model.json", *learning)
        assert learned.returncode == 0, learned.stderr
        predicted = cli("predict", tmp_path / "model.json", table, *options)
        assert predicted.returncode == 0, predicted.stderr
        return predicted.stdout

    return learn_and_predict


def errors_in(cli, path, *options):
    result = cli("certify", path, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["claims"][0]["evidence"]["errors"]


def test_a_joiner_stays_in_a_class_name(predict, cli, tmp_path):
    predict(FAULTS / "joiner.csv", "--keep", "label", "-o", out := tmp_path / "out.csv")
    assert column_of(out, "prediction") == column_of(FAULTS / "joiner.csv", "label")
    assert errors_in(cli, out) == 0


def test_a_kept_column_has_its_line_breaks_in_a_pipe(predict, cli, tmp_path):
    training = write_csv(tmp_path / "t.csv", {"sex": ["female", "male"] * 40, "label": ["a", "b"] * 40})
    predict(training)
    piped = cli("predict", tmp_path / "model.json", FAULTS / "keep_newline.csv", "--keep", "note").stdout
    assert [row["note"] for row in rows_of(piped)] == column_of(FAULTS / "keep_newline.csv", "note")


@pytest.mark.parametrize(
    "classes",
    [
        ["-1", "+x", "=a"],
        [" -1", " +x", "=a "],
        ["007", "7", "07"],
        ["a\nb", "a\r\nc", "a\rd"],
        ["a\\nb", 'a "b"', "a;b,c"],
        ["-5%", "@home", "-"],
        ["+1", "2.0", "1.50"],
    ],
)
def test_a_perfect_model_is_certified_on_its_own_predictions(classes, predict, cli, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"x": [0, 1, 2] * 40, "label": classes * 40})
    as_is = ["--as-is"] if "\n" in classes[0] else []
    predict(table, "--keep", "label", "-o", out := tmp_path / "out.csv", learning=as_is)
    assert len(set(column_of(out, "prediction"))) == 3
    assert errors_in(cli, out, *as_is) == 0


def test_only_a_terminal_gets_control_codes_spelled_out(predict, cli, tmp_path, monkeypatch):
    table = write_csv(tmp_path / "t.csv", {"x": [0, 1] * 40, "note": ["a\x1b[2J"] * 80, "label": ["a", "b"] * 40})
    assert "a\x1b[2J," in predict(table, "--keep", "note")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    arguments = ["predict", tmp_path / "model.json", table, "--keep", "note"]
    assert "a\\x1b[2J," in cli(*arguments).stdout
    cli(*arguments, "-o", tmp_path / "out.csv")
    assert set(column_of(tmp_path / "out.csv", "note")) == {"a\x1b[2J"}
