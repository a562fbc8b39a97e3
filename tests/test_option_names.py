"""An error carries the names of its options, and each front end spells them."""

import ast
import inspect
import pickle
import re
import warnings

import pytest

import atmost as am
from atmost._options import READING_OPTIONS, as_argument, as_flag, option, spell
from tests.paths import ROOT

SOURCE = ROOT / "src" / "atmost"
LIBRARY = [path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] != "cli"]


def test_one_refusal_is_spelled_for_python_and_for_the_command(cli, tmp_path):
    (path := tmp_path / "rows.csv").write_text("label,prediction,g\n1,1,a\n0,0,b\n")
    with pytest.raises(am.errors.InputError) as refusal:
        am.certify(path, group="g", require="error<=5%")
    assert refusal.value.options == ("group", "max_group_size")
    assert "needs `max_group_size=`" in str(refusal.value)
    assert "needs --max-group-size" in cli("certify", path, "--group", "g", "--require", "error<=5%").stderr
    again = pickle.loads(pickle.dumps(refusal.value))
    assert (str(again), again.options) == (str(refusal.value), refusal.value.options)


@pytest.mark.parametrize(
    ("name", "value", "flag", "argument"),
    [
        ("value_range", [0, 1], "--range 0 1", "value_range=(0, 1)"),
        ("missing", "drop", "--missing drop", "reading=ReadOptions(missing='drop')"),
        ("header", False, "--no-header", "reading=ReadOptions(header=False)"),
        ("na", ["-100", "n a"], "--na=-100 --na 'n a'", "reading=ReadOptions(na=['-100', 'n a'])"),
        ("map", {"it's": "é\n"}, """--map 'it'"'"'s=é\\n'""", """reading=ReadOptions(map={"it's": 'é\\n'})"""),
    ],
)
def test_a_value_can_be_pasted(name, value, flag, argument):
    assert (spell(option(name, value), as_flag), spell(option(name, value), as_argument)) == (flag, argument)


def test_a_users_text_that_looks_like_a_flag_stays_as_it_is():
    with pytest.raises(am.errors.InputError, match="no column '--group'"):
        am.certify({"label": [1], "prediction": [1]}, by="--group")


@pytest.mark.parametrize("inside", ['["seed", 1, false]', '["seed", oops]'])
def test_a_users_text_cannot_pass_for_the_mark_of_an_option(inside):
    with pytest.raises(am.errors.InputError, match=r"no column '\\ufdd0") as refusal:
        am.certify({"label": [1], "prediction": [1]}, by=f"\ufdd0{inside}\ufdd1")
    assert "seed" not in refusal.value.options


def test_a_warning_is_filtered_by_the_text_that_it_shows():
    rows = {"label": [1, 0, 0] * 90, "prediction": [1, 0, 0] * 90, "patient_id": list(range(90)) * 3}
    with pytest.warns(am.errors.AtmostWarning) as shown:
        am.certify(rows)
    assert any(each.message.options for each in shown)
    with warnings.catch_warnings(action="error"):
        for each in shown:
            warnings.filterwarnings("ignore", message=re.escape(str(each.message)))
        am.certify(rows)


def test_the_reading_options_are_those_of_read_options():
    assert set(READING_OPTIONS) == set(inspect.signature(am.ReadOptions).parameters)


def _calls(*names):
    for path in LIBRARY:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and re.fullmatch("|".join(names), getattr(node.func, "id", "")):
                yield path, node


def test_no_error_or_warning_spells_a_flag():
    spelled = [
        f"{path.name}:{call.lineno}"
        for path, call in _calls(r"\w+Error", "note", "notice")
        for part in ast.walk(call)
        if isinstance(part, ast.Constant) and re.search(r"(?<![\w-])--(?!log_samples|no-log)[a-z]", str(part.value))
    ]
    assert not spelled


def test_every_option_that_is_named_is_a_flag():
    flags = set(re.findall(r"--[a-z-]+", (ROOT / "tests" / "data" / "public_surface.txt").read_text(encoding="utf-8")))
    named = {call.args[0].value for _, call in _calls("option") if isinstance(call.args[0], ast.Constant)}
    assert len(named) > 40
    assert {name for name in named if as_flag(name) not in flags} <= {"reading"}
