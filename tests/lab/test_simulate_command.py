import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import atmost as am
from atmost.lab._experiments import growth

GROWTH = ("simulate", "growth", "--class", "interval", "--points", 5, "--threads", 1)


def test_the_list_names_every_experiment(cli):
    names = [line.split()[0] for line in cli("simulate", "--list").stdout.splitlines()[1:]]
    assert names == list(json.loads(cli("simulate", "--list", "--json").stdout)["experiments"])
    assert names == list(am.lab.list_experiments()) and {"pac", "no-free-lunch", "peeking"} < set(names)


def test_the_command_prints_what_the_library_returns(cli, tmp_path):
    result = am.lab.simulate("growth", am.Intervals(), points=5, threads=1)
    assert cli(*GROWTH).stdout == f"{result}\n"
    assert cli(*GROWTH, "--json", "-o", tmp_path / "a.json").stdout == (tmp_path / "a.json").read_text()
    assert (tmp_path / "a.json").read_text() == result.to_json()


def test_plots_are_written_by_their_suffix_and_repeat_exactly(cli, tmp_path):
    for name in ("a.PNG", "a.svg", "b.svg"):
        assert cli(*GROWTH, "-o", tmp_path / name).returncode == 0
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert "Sauer's sum" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_a_contradicted_theorem_sets_the_exit_status(cli, monkeypatch):
    true = growth.growth_function
    monkeypatch.setattr(growth, "growth_function", lambda *given: replace(true(*given), value=3))
    done = cli(*GROWTH)
    assert done.returncode == 1 and "FAIL" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name an experiment"),
        (("nothing",), "there is no experiment"),
        (("growth", "--noise", "1%"), "does not take --noise; it takes --class, --n-features"),
        (("peeking", "--learner", "SVC"), "does not take --learner"),
        (("pac", "--class", "box", "--learner", "SVC"), "not both"),
        (("pac", "-o", "plot.jpg"), ".png or .svg"),
        (("pac", "-o", "absent/plot.png"), "no folder"),
        (("pac", "--epsilon", "5"), "write 5%"),
    ],
)
def test_misuse_is_explained(cli, arguments, message):
    done = cli("simulate", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
