import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from atmost.cli import build_app, wildcards
from tests.writing import write_csv


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"run1.csv": 10, "run2.csv": 200, "run[1].csv": 3000, "model_a": 2}.items():
        write_csv(tmp_path / name, {"label": [0, 1] * (rows // 2), "prediction": [0, 1] * (rows // 2)})


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(wildcards, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [("run?.csv", 210), ("*.csv", 3210), ("run[1].csv", 3000), ("run[1]*", 3000), ("~/run2.*", 200)],
)
def test_windows_expands_the_names_of_files(cli, windows, monkeypatch, tmp_path, pattern, rows):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert json.loads(cli("certify", pattern, "--json").stdout)["claims"][0]["evidence"]["rows"] == rows


@pytest.mark.parametrize("pattern", ["run[2].csv", "absent*.csv"])
def test_a_name_that_matches_nothing_is_refused_as_typed(cli, windows, pattern):
    result = cli("certify", pattern)
    assert (result.returncode, pattern in result.stderr) == (2, True)


def test_elsewhere_expanding_is_left_to_the_shell(cli):
    assert cli("certify", "run?.csv").returncode == 2


def test_options_that_name_inputs_are_expanded(cli, windows):
    assert cli("certify", "run1.csv", "run2.csv", "-o", "a.json").stderr == ""
    assert cli("verify", "*.json", "--data", "run?.csv").returncode == 0
    Path("b.json").touch()
    assert "must name one file, but matches a.json and b.json" in cli("verify", "*.json").stderr


def test_other_arguments_stay_as_typed(windows):
    import typer

    command = typer.main.get_command(build_app(["select"])).commands["select"]
    given = ["run?.csv", "--task", "*", "--prediction", "model_*", "--require", "recall[*]>=90%", "-o", "run*"]
    values = command.make_context("select", given).params
    typed = dict(values)
    wildcards.expand_file_names(command.params, values)
    assert values == typed | {"files": ["run1.csv", "run2.csv"]}
