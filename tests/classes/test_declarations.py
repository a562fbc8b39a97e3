"""Code outside `classes/` asks what a hypothesis class can do, and never which class it is."""

import ast
from pathlib import Path

import numpy as np
import pytest

import atmost as am
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget, as_examples
from atmost.classes.finite import Member
from atmost.classes.registry import CLASSES, class_type

SOURCE = Path(am.__file__).parent

BUILT_IN = [class_type(name) for name in CLASSES]
TYPES = {
    base
    for kind in (*BUILT_IN, *(each._hypothesis for each in BUILT_IN), am.Finite, Member)
    for base in kind.__mro__
    if base.__module__.startswith("atmost")
}
TYPE_NAMES = {kind.__name__ for kind in TYPES}
# "threshold" also names a verb, so it tells nothing.
REGISTRY_TEXTS = {repr(name) for name in CLASSES if name != "threshold"}
PRIVATE_MEMBERS = {name for kind in TYPES for name in vars(kind) if name[0] == "_" and not name.endswith("__")}
TELLING_MEMBERS = {
    *PRIVATE_MEMBERS,
    *("erm", "log_size", "vc_bounds", "log_growth", "depth", "leaves", "nodes", "to_sql", "to_python", "at_most"),
}


def spellings(node):
    """The names and texts in an operand, which may be a tuple or a union of them."""
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word):
            return {word}
        case ast.Constant(value=str(text)):
            return {text, repr(text)}
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
            return set().union(*map(spellings, parts))
        case ast.BinOp(left=left, right=right):
            return spellings(left) | spellings(right)
    return set()


def is_type_test(node):
    match node:
        case ast.Call(func=ast.Name("isinstance" | "issubclass"), args=[_, kind]) | ast.MatchClass(cls=kind):
            return bool(spellings(kind) & TYPE_NAMES)
        case ast.Call(func=ast.Name("hasattr" | "getattr"), args=[_, ast.Constant(member), *_]):
            return member in TELLING_MEMBERS
        case ast.Compare(left=left, comparators=others):
            return any(spellings(each) & (TYPE_NAMES | REGISTRY_TEXTS) for each in (left, *others))
        case ast.Attribute(value=owner, attr=member):
            return member in PRIVATE_MEMBERS and spellings(owner) != {"self"}
    return False


def type_tests(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if is_type_test(node)]


def test_no_source_outside_classes_tests_for_a_class():
    paths = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    found = {
        name: tests
        for name, path in paths.items()
        if not name.startswith("classes/") and (tests := type_tests(path.read_text(encoding="utf-8")))
    }
    assert found == {}


@pytest.mark.parametrize(
    "line",
    [
        "isinstance(each, Finite | Trees)",
        "isinstance(rule, (int, trees.Tree))",
        "type(each) is Boxes",
        "type(each).__name__ == 'Intervals'",
        "name in ('tree', 'constant')",
        "getattr(rule, 'leaves', None)",
        "hasattr(each, '_noun')",
        "each._may_be_slow(1, 1)",
        "match rule:\n    case Box(): pass",
    ],
)
def test_the_scan_catches(line):
    assert type_tests(line)


def test_the_scan_allows_making_a_class():
    assert not type_tests("given = Trees(depth=2) if given is None else given")


def test_a_search_with_costs_reports_its_cost_and_claims_no_least_errors():
    rows = as_examples(np.zeros((5, 1)), [0, 0, 0, 1, 1])
    found = class_abilities(am.Trees(1)).search(*rows, Budget(), [2, 7])
    assert (found.errors, found.errors_lower, found.cost, found.cost_lower) == (3, 0, 6, 6)


def test_a_class_with_nothing_but_erm_is_learned_and_measured():
    class Bare:
        def erm(self, X, y):
            return am.Thresholds().erm(X, y)

    X = np.arange(200.0)[:, None]
    model = am.learn(X, X[:, 0] % 100 > 20, Bare())
    assert 0 < model.floor.lower < model.certificate.upper < 0.5
    assert am.capacity.growth(Bare(), X[:4]) == 8


def test_the_facts_of_a_users_subclass_are_relied_on_only_when_asked_and_then_named():
    class Understated(am.Halfspaces):
        def log_growth(self, n, n_features=1):
            return 0.0

    random = np.random.default_rng(0)
    X, coins = random.normal(size=(60, 40)), random.integers(0, 2, 60)
    assert am.learn(X, coins, Understated()).certificate.upper > 0.5
    asked = am.learn(X, coins, Understated(), method="all-rows")
    assert any("facts that it states" in sentence for sentence in asked.certificate.assumptions)
