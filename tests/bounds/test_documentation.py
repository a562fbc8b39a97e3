import doctest
import inspect
import re

import pytest

import atmost as am
from atmost import bounds
from tests.paths import ROOT

MANUAL = (ROOT / "docs" / "theorems.md").read_text(encoding="utf-8")
TABLES = "\n".join(line for line in MANUAL.splitlines() if line.startswith("|"))
FUNCTIONS = {name: getattr(bounds, name) for name in bounds.__all__}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bound_says_what_it_states_assumes_and_which_way_it_rounds(name):
    prose = re.split(r"\n(?:Args|Examples):", inspect.getdoc(FUNCTIONS[name]) or "")[0]
    statement, prose = prose.partition("\n")[0], " ".join(prose.lower().split())
    assert len(statement.split()) >= 6, "the first line must state the bound"
    assert re.search(r"\bassum(es|ptions)\b", prose), "it must say what it assumes"
    assert re.search(r"rounded (up|down|to nearest)|nothing is rounded", prose), "it must say which way it rounds"


def test_the_manual_lists_every_bound_and_no_other():
    named = set(re.findall(r"`(\w+)`", TABLES))
    arguments = {argument for each in FUNCTIONS.values() for argument in inspect.signature(each).parameters}
    assert FUNCTIONS.keys() - named == set()
    assert named - FUNCTIONS.keys() - arguments - set(am.__all__) == set()


def test_every_function_of_the_package_is_declared_public():
    assert {name for name, value in vars(bounds).items() if inspect.isfunction(value)} == FUNCTIONS.keys()


def test_the_examples_in_docstrings_run():
    runner = doctest.DocTestRunner()
    for function in [*FUNCTIONS.values(), am.plan, am.sample_complexity]:
        for example in doctest.DocTestFinder().find(function):
            runner.run(example)
    assert runner.tries >= 12
    assert not runner.failures
