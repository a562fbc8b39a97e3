"""The tree that users get, and the facts that the class states."""

import json
import math
import re
import subprocess
import sys

import numpy as np
import pytest

import atmost as am
from atmost.classes.base import rule_abilities
from atmost.errors import InputError
from tests.classes.trees.problems import awkward_column
from tests.classes.twins.tree import labelings

SAVED = {
    "kind": "tree",
    "columns": [{"name": "age", "type": "integer"}, {"name": "home town", "type": "category"}],
    "labels": ["no", "yes"],
    "nodes": [
        {"node": "split", "column": "age", "at_most": 30.5, "missing": True},
        {"node": "leaf", "label": 0, "rows": 1200, "errors": 4},
        {"node": "split", "column": "home town", "equals": 'a "b"', "missing": False},
        {"node": "leaf", "label": 1, "rows": 1, "errors": 0},
        {"node": "split", "column": "home town", "missing": True},
        {"node": "leaf", "label": 1, "rows": 5, "errors": 2},
        {"node": "leaf", "label": 0, "rows": 7, "errors": 1},
    ],
}


def test_the_saved_format_and_its_meaning():
    tree = am.Hypothesis.from_json(json.dumps(SAVED))
    assert json.loads(tree.to_json()) == SAVED
    assert (tree.leaves, tree.depth, rule_abilities(tree).training_counts) == (4, 3, (1213, 7))
    assert str(tree).splitlines() == [
        "if age <= 30.5 or is missing: no   (1,200 rows, 4 wrong)",
        "else:",
        """    if 'home town' == "a \\"b\\"": yes   (1 row, 0 wrong)""",
        "    else:",
        "        if 'home town' is missing: yes   (5 rows, 2 wrong)",
        "        else: no   (7 rows, 1 wrong)",
    ]
    rows = {"age": [30, None, 31, 31, 31], "home town": [None, None, 'a "b"', None, "never seen"]}
    assert tree.predict(rows).tolist() == ["no", "no", "yes", "yes", "no"]


@pytest.mark.parametrize(
    ("place", "change"),
    [
        (0, {"column": "height"}),
        (0, {"equals": "a"}),
        (0, {"at_most": 2**63}),
        (0, {"at_most": "30"}),
        (0, {"at_least": 1}),
        (1, {"label": 2}),
        (1, {"label": -1}),
        (1, {"errors": 1201}),
        (2, {"at_most": 1}),
        (4, {"missing": False}),
    ],
    ids=str,
)
def test_an_impossible_node_is_refused(place, change):
    nodes = [node | change if at == place else node for at, node in enumerate(SAVED["nodes"])]
    with pytest.raises(InputError):
        am.Hypothesis.from_json(json.dumps(SAVED | {"nodes": nodes}))


@pytest.mark.parametrize(
    "change",
    [
        {"nodes": SAVED["nodes"][:-1]},
        {"nodes": SAVED["nodes"] * 2},
        {"nodes": SAVED["nodes"][:1] * 100_000},
        {"labels": ["no", "no"]},
        {"columns": SAVED["columns"] * 2},
    ],
)
def test_an_impossible_tree_is_refused(change):
    with pytest.raises(InputError):
        am.Hypothesis.from_json(json.dumps(SAVED | change))


def test_the_printed_tree_is_the_tree_that_predicts():
    for seed in range(40):
        random = np.random.default_rng(seed)
        columns = {name: awkward_column(random, 90) for name in "abc"}
        training = {name: column[:40] for name, column in columns.items()}
        tree = am.Trees(3).erm(training, random.integers(0, 3, 40)).hypothesis
        code = re.sub(r"(\d)   \(.*", r"answer = \1", str(tree)).removeprefix("always ")
        code = re.sub(r"if (\w) (.*) or is missing:", r"if \1 is None or \1 \2:", code).replace("is missing", "is None")
        code = re.sub(r"if (\w) <=", r"if \1 is not None and \1 <=", code)
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        for row in rows:
            exec(code, row)
        assert [row["answer"] for row in rows] == tree.predict(columns).tolist()


@pytest.mark.parametrize(
    ("values", "cut"),
    [
        ([1, 2], "1.5"),
        ([-2, -1], "-1.5"),
        ([1, 3], "2"),
        ([87, 131], "100"),
        ([0.1234, 0.4321], "0.3"),
        ([2**60, 2**60 + 1], str(2**60)),
        (np.array(["2024-03-01", "2024-03-05"], "datetime64[D]"), "2024-03-03"),
    ],
)
def test_a_cut_is_short_and_in_the_middle_of_its_gap(values, cut):
    assert str(am.Trees(1).erm({"x": values}, [0, 1]).hypothesis).startswith(f"if x <= {cut}:")


def test_predicting_does_not_import_numba():
    script = (
        f"import sys, atmost as am; tree = am.Hypothesis.from_json({json.dumps(SAVED)!r})\n"
        "tree.predict({'age': [1], 'home town': ['a']}); print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("cls", [am.Trees(1), am.Trees(2), am.Trees(3, max_leaves=3), am.Trees(None, 4)], ids=repr)
def test_stated_growth_covers_counted_labelings_where_it_is_below_the_trivial_bound(cls):
    X = np.random.default_rng(0).normal(size=(22, 2))
    assert math.log(len(labelings(cls, X))) <= cls.log_growth(22, 2) <= 22 * math.log(2) + 1e-9
    assert cls.log_growth(200, 2) < cls._undeclared_log_growth(200, 2) < 200 * math.log(2)


def test_undeclared_growth_is_the_count_of_trees_over_all_tests():
    n, labels, tests = 50, 51, 3 * (2 * 50 - 3) + 3 * (2 * 50 - 1)
    count = labels + tests * (labels + tests * labels**2) ** 2
    assert math.log(count) <= am.Trees(2)._undeclared_log_growth(n, 3) <= math.log(count) + 1e-9


@pytest.mark.parametrize("cls", [am.Trees(62), am.Trees(10**30), am.Trees(None, 10**400), am.Trees(10**9, 5)], ids=str)
def test_huge_sizes(cls):
    lower, upper = cls.vc_bounds(3)
    assert upper is None or lower <= upper
    assert 0 < cls.log_growth(1000, 3) <= cls._undeclared_log_growth(1000, 3)
    assert cls.erm([1, 2, 3, 4], [0, 1, 0, 1]).errors == 0
