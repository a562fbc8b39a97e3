"""Printing, JSON, membership, refusals and the stated facts of the Boolean classes."""

import itertools
import json
import math
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import atmost as am
from atmost.classes.dnf import DNFFormula
from atmost.classes.literals.rules import Literal
from atmost.errors import InputError
from atmost.tables import ColumnType

CLASSES = [am.Conjunctions(), am.CNF(), am.DNF(), am.DecisionLists(), am.DecisionLists(None, width=2)]
CUBE = np.array(list(itertools.product((0, 1), repeat=4)))
A, B, C, D = CUBE.T == 1
FRAME = pd.DataFrame(CUBE == 1, columns=["a", "b", "c", "d"])


def labelings(cls, X):
    return import_module(f"tests.classes.twins.{cls._name}").labelings(cls, X)


def formula(terms, v=4):
    columns = tuple(ColumnType(f"x{i}", "integer") for i in range(v))
    spelled = tuple(tuple(Literal(f"x{i}", value) for i, value in term) for term in terms)
    return DNFFormula(columns=columns, labels=(0, 1), terms=spelled)


@pytest.mark.parametrize(
    ("cls", "y", "text"),
    [
        (am.Conjunctions(), A & ~C, "if a and not c\nthen 1\nelse 0"),
        (am.CNF(), (A | ~B) & D, "if d and (a or not b)\nthen 1\nelse 0"),
        (am.CNF(), A | B, "if a or b\nthen 1\nelse 0"),
        (am.DNF(), (A & ~B) | D, "if d or (a and not b)\nthen 1\nelse 0"),
        (am.DecisionLists(), ~A & (B | C), "if a then 0\nelse if b then 1\nelse if c then 1\nelse 0"),
        *[(cls, A | ~A, "always 1") for cls in CLASSES],
        *[(cls, A & ~A, "always 0") for cls in CLASSES],
    ],
)
def test_rules_print_without_redundant_parts(cls, y, text):
    hypothesis = cls.erm(FRAME, y.astype(int)).hypothesis
    assert str(hypothesis) == text
    assert am.Hypothesis.from_json(hypothesis.to_json()) == hypothesis


def test_names_cannot_pass_for_logic_or_steer_a_terminal():
    frame = FRAME.set_axis(["not b", "b", "\x1b[2J", "d"], axis=1)
    assert str(am.Conjunctions().erm(frame, A & C).hypothesis).startswith("if 'not b' and '\\x1b[2J'\n")


def test_a_long_rule_takes_a_line_for_each_part():
    frame = FRAME.rename(columns=lambda name: name * 30)
    assert str(am.Conjunctions().erm(frame, A & B & C & D).hypothesis).count("\n  and ") == 3


@given(st.lists(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=4), max_size=4))
def test_to_cnf_is_the_same_function_within_the_width(terms):
    dnf = formula(terms)
    cnf = dnf.to_cnf()
    assert (cnf.predict(CUBE) == dnf.predict(CUBE)).all()
    assert am.DNF(max(1, len(terms))).to_cnf()._contains(cnf)
    assert not any(set(one) <= set(other) for one, other in itertools.permutations(cnf.clauses, 2))


def test_to_cnf_refuses_to_explode():
    with pytest.raises(InputError, match="keep it as a DNF"):
        formula([[(500 * term + i, True) for i in range(500)] for term in range(2)], v=1000).to_cnf()


def test_membership_is_strict():
    parity = A ^ B
    cnf, dnf = am.CNF().erm(CUBE, parity).hypothesis, am.DNF().erm(CUBE, parity).hypothesis
    rules = am.DecisionLists(2, width=2).erm(CUBE, parity).hypothesis
    assert am.CNF(2)._contains(cnf) and not am.CNF(1)._contains(cnf)
    assert am.DNF(2)._contains(dnf) and not am.DNF(1)._contains(dnf)
    assert am.DecisionLists(None, 2)._contains(rules)
    assert not am.DecisionLists(1, 2)._contains(rules) and not am.DecisionLists(None, 1)._contains(rules)
    assert not any(cls._contains(dnf) for cls in (am.Conjunctions(), am.CNF(4), am.DecisionLists(None, 4)))


@pytest.mark.parametrize("cls", CLASSES, ids=str)
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([0, 2], "2 in row 2"),
        ([0.5, 1], "0.5 in row 1"),
        ([1, -1], "-1 in row 2"),
        (["yes", "no"], "'yes' in row 1"),
        ([0, None], "missing"),
    ],
)
def test_other_input_is_refused_in_learning_and_in_predicting(cls, column, cause):
    bad = pd.DataFrame({"a": [0, 1], "b": column})
    with pytest.raises(InputError, match=f"(?s){cause}.*atmost.Trees"):
        cls.erm(bad, [0, 1])
    with pytest.raises(InputError, match="b"):
        cls.erm(pd.DataFrame({"a": [0, 1], "b": [0, 0]}), [0, 1]).hypothesis.predict(bad)


@pytest.mark.parametrize("cls", CLASSES, ids=str)
def test_every_spelling_of_a_bit_gives_the_same_rule(cls):
    spellings = [FRAME.astype(kind) for kind in (bool, int, float, str, "category")]
    assert len({str(cls.erm(frame, A & ~D).hypothesis) for frame in spellings}) == 1


def test_labels_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match=r"two labels.*atmost.Trees"):
        am.Conjunctions().erm(CUBE, CUBE.sum(axis=1))
    with pytest.raises(InputError, match="positive="):
        am.DNF().erm(CUBE, np.where(A, "spam", "ham"))
    assert am.DecisionLists().erm(CUBE, np.where(A, "spam", "ham")).errors == 0


def test_too_many_tests_are_refused_before_any_is_made():
    with pytest.raises(InputError, match="smaller width"):
        am.CNF(width=5).erm(np.eye(200), np.arange(200) % 2)


@pytest.mark.parametrize("bad", [0, -1, 1.5, True, "2", math.nan])
def test_options_are_validated(bad):
    for build in (am.CNF, am.DNF, am.DecisionLists, lambda width: am.DecisionLists(3, width)):
        with pytest.raises(InputError, match="whole number"):
            build(bad)


@pytest.mark.parametrize(
    "damage",
    [
        lambda d: d["rules"][0]["literals"][0].update(column="z"),
        lambda d: d["rules"][0]["literals"][0].update(value=2),
        lambda d: d["rules"][0].update(literals=[]),
        lambda d: d.update(labels=[1, 1]),
        lambda d: d.update(labels=[0, 1, 2]),
        lambda d: d.update(columns=d["columns"] * 2),
        lambda d: d.pop("otherwise"),
    ],
)
def test_a_damaged_file_is_refused(damage):
    document = json.loads(am.DecisionLists().erm(FRAME, A | B).hypothesis.to_json())
    damage(document)
    with pytest.raises(InputError):
        am.Hypothesis.from_json(json.dumps(document))


SIZED = [
    am.Conjunctions(),
    *[am.CNF(width) for width in (1, 2, 3)],
    *[am.DNF(terms) for terms in (1, 2, 3)],
    *[am.DecisionLists(length, width) for length in (1, 2, 3, None) for width in (1, 2)],
]


@pytest.mark.parametrize("cls", SIZED, ids=str)
@pytest.mark.parametrize("v", [1, 2, 3])
def test_facts_hold_on_the_whole_cube(cls, v):
    functions = labelings(cls, np.array(list(itertools.product((0, 1), repeat=v))))
    subsets = (subset for size in range(2**v + 1) for subset in itertools.combinations(range(2**v), size))
    dimension = max(len(s) for s in subsets if len({tuple(f[i] for i in s) for f in functions}) == 2 ** len(s))
    lower, upper = cls.vc_bounds(v)
    assert lower <= dimension <= upper
    assert math.log(len(functions)) <= cls.log_growth(2**v, v) <= cls.log_size(v)


@pytest.mark.parametrize("cls", SIZED, ids=str)
def test_each_lower_bound_has_points_that_the_twin_shatters(cls):
    for v in range(1, 8):
        points = np.array(cls._shattered_points(v))
        assert points.shape == (cls.vc_bounds(v)[0], v)
        if len(points) <= 9:
            assert len(labelings(cls, points)) == 2 ** len(points)


def test_facts_at_large_sizes():
    assert am.Conjunctions().vc_bounds(100) == (100, 100)
    assert am.CNF(2).log_size(100) == pytest.approx(20_000 * math.log(2))
    assert am.CNF(2).vc_bounds(100) == (4950, 19_800)
    assert am.DNF(2).vc_bounds(100) == (198, 316)
    assert am.DecisionLists(None, 3).vc_bounds(20) == (1351, 1351)
    assert all(math.isfinite(cls.log_growth(10**12, 10**6)) for cls in SIZED)
