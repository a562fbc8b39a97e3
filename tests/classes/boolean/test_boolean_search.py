"""The searches against exhaustive twins, on samples that span many words and repeat rows."""

import itertools
from functools import cache
from importlib import import_module

import numpy as np
import pytest

import atmost as am
from atmost._kernels.linking import link_kernels
from atmost.classes.base import Budget
from atmost.classes.literals import bitsets, list_search, term_search
from atmost.classes.literals.bitsets import pack
from atmost.classes.literals.proving import ScoredRule, close_gap
from tests.paths import outside_data

EXACT = [
    (am.Conjunctions(), 6),
    (am.CNF(width=2), 4),
    (am.CNF(width=3), 3),
    (am.DNF(terms=2), 5),
    (am.DNF(terms=3), 4),
    (am.DecisionLists(length=3), 6),
    (am.DecisionLists(length=5), 4),
    (am.DecisionLists(length=2, width=2), 5),
]


def cube(v):
    return np.array(list(itertools.product((0, 1), repeat=v)))


@cache
def members(cls, v):
    return np.array(sorted(import_module(f"tests.classes.twins.{cls._name}").labelings(cls, cube(v))))


def noisy_sample(cls, v, seed):
    """Rows, labels, and the fewest errors of any member. Points are unevenly likely, so weights vary widely."""
    random = np.random.default_rng(seed)
    points = random.choice(2**v, size=random.choice([6, 25, 200, 5000]), p=random.dirichlet(np.full(2**v, 0.7)))
    y = (random.random(len(points)) < random.beta(0.4, random.choice([0.15, 0.4]), 2**v)[points]).astype(int)
    negative, positive = (np.bincount(points[y == label], minlength=2**v) for label in (0, 1))
    return cube(v)[points], y, int((members(cls, v) @ (negative - positive)).min() + positive.sum())


def packed(X, y, width=1):
    link_kernels()
    return pack(X.T == 1, y == 1, [f"x{column}" for column in range(X.shape[1])], width, Budget())


@pytest.mark.parametrize(("cls", "v"), EXACT, ids=str)
@pytest.mark.parametrize("guesses", [True, False], ids=["with guesses", "search alone"])
def test_erm_equals_exhaustive_search(cls, v, guesses, monkeypatch):
    if not guesses:  # Good guesses are often optimal, and would hide a search that prunes too much.
        monkeypatch.setattr(term_search, "_guesses", lambda *_: ())
        monkeypatch.setattr(list_search, "_guesses", lambda *_: ())
    for seed in range(0, 40, 2) if guesses else range(1, 60, 2):
        X, y, least = noisy_sample(cls, v, seed)
        fit = cls.erm(X, y)
        assert (fit.errors, fit.errors_lower) == (least, least), seed
        assert (members(cls, v) == fit.hypothesis.predict(cube(v))).all(axis=1).any()
        assert cls._contains(fit.hypothesis)


@pytest.mark.parametrize(("cls", "v"), [(am.DecisionLists(None), 4), (am.DecisionLists(None, width=2), 3)], ids=str)
def test_the_greedy_list_is_consistent_whenever_any_list_is(cls, v):
    consistent = 0
    for seed in range(100):
        X, y, least = noisy_sample(cls, v, seed)
        fit = cls.erm(X, y)
        assert fit.errors_lower == 0
        assert least <= fit.errors <= min(y.sum(), (1 - y).sum())
        assert fit.optimal == (least == 0)
        consistent += least == 0
    assert 10 < consistent < 90


def test_counts_equal_plain_counts():
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (3000, 7))
    y = (X[:, :3].sum(axis=1) > 1).astype(int)
    sample = packed(X, y, width=3)
    assert sample.weights.max() > 1
    assert len(sample.tests) == 14 + 84 + 280
    for test, (positive, negative) in enumerate(zip(*sample.tally(sample.rows), strict=True)):
        hit = np.all([X[:, int(literal.column[1:])] == literal.value for literal in sample.spell(test)], axis=0)
        assert (positive, negative) == (y[hit].sum(), (1 - y[hit]).sum())


def test_copied_opposite_and_constant_columns_change_nothing():
    for cls, v in EXACT:
        X, y, least = noisy_sample(cls, v, 2)
        assert cls.erm(np.column_stack([np.ones(len(X)), 1 - X[:, :2], X, X[:, -1]]), y).errors == least


@pytest.mark.parametrize("cls", [cls for cls, _ in EXACT] + [am.DecisionLists(None)], ids=str)
@pytest.mark.parametrize("y", [[0, 0, 1], [0, 1, 1], [0, 1], [1], [0]], ids=str)
def test_equal_rows_get_their_commoner_label(cls, y):
    assert cls.erm([[0, 1]] * len(y), y).errors == min(y.count(0), y.count(1))


@pytest.mark.parametrize("hardest", [0, 1, 6, 23, 39, 40])
def test_only_finished_attempts_raise_the_lower_bound(hardest):
    def attempt(cap, floor, budget):
        return (ScoredRule("best", 37) if cap > 37 else None), cap <= hardest

    best, lower = close_gap(attempt, ScoredRule("guess", 40), 0, packed(cube(1), np.array([0, 1])))
    assert (best.rule, lower) == ("best", min(hardest, 37))


@pytest.mark.parametrize(("cls", "v"), EXACT, ids=str)
def test_the_bound_is_true_wherever_the_clock_stops(cls, v, monkeypatch):
    monkeypatch.setattr(bitsets, "_WORK_BETWEEN_CHECKS", 0)
    cut_short = 0
    for seed, reads in itertools.product(range(3), (0, 2, 5, 10, 20, 40, 80)):
        X, y, least = noisy_sample(cls, v, seed)
        clock = itertools.count(reads, -1)
        monkeypatch.setattr(Budget, "seconds_left", property(lambda _, clock=clock: float(next(clock) > 0)))
        fit = cls.erm(X, y)
        assert fit.errors_lower <= least <= fit.errors
        assert cls._contains(fit.hypothesis)
        cut_short += not fit.optimal
    assert cut_short


def test_a_search_that_outgrows_its_stack_proves_nothing_beyond_it(monkeypatch):
    monkeypatch.setattr(term_search, "_STACK_WORDS", 0)
    monkeypatch.setattr(term_search, "_guesses", lambda *_: ())
    missed = 0
    for seed in range(20):
        X, y, least = noisy_sample(am.DNF(terms=2), 5, seed)
        fit = am.DNF(terms=2).erm(X, y)
        assert fit.errors_lower <= least <= fit.errors
        missed += fit.errors > least
    assert missed


def test_elimination_recovers_planted_rules_among_100_variables():
    X = np.random.default_rng(0).integers(0, 2, (4000, 100))
    x = X.T == 1
    conjunction = am.Conjunctions().erm(X, (x[3] & ~x[50] & x[99]).astype(int))
    assert str(conjunction.hypothesis) == "if x3 and not x50 and x99\nthen 1\nelse 0"
    y = ((x[0] & ~x[1]) | (x[2] & x[3] & x[4])).astype(int)
    improper, proper = am.CNF(width=2).erm(X, y), am.DNF(terms=2).erm(X, y)
    assert improper.errors == proper.errors == 0
    assert set(improper.hypothesis.clauses) == set(proper.hypothesis.to_cnf().clauses)


def test_a_wide_list_learns_a_tree():
    X = np.random.default_rng(0).integers(0, 2, (4000, 20))
    x = X.T == 1
    y = np.where(x[0], np.where(x[1], x[2], ~x[3]), np.where(x[4], ~x[5], x[6])).astype(int)
    fit = am.DecisionLists(length=None, width=3).erm(X[:2000], y[:2000])
    assert fit.optimal
    assert len(fit.hypothesis.rules) <= 8
    assert (fit.hypothesis.predict(X[2000:]) == y[2000:]).all()


@pytest.mark.parametrize(("name", "list_errors"), [("vote", 15), ("heart-cleveland", 52), ("kr-vs-kp", 306)])
def test_public_tables_are_solved(name, list_errors):
    """The counts for lists are those of the enumeration in benchmarks/classes_boolean.py."""
    table = np.loadtxt(outside_data(f"tables/bin_{name}.csv.gz"), delimiter=",", skiprows=1, dtype=int)
    X, y = table[:, :-1], table[:, -1]
    fit = am.DecisionLists(length=3).erm(X, y)
    assert (fit.errors, fit.optimal) == (list_errors, True)
    conjunction = am.Conjunctions().erm(X, y)
    assert conjunction.optimal
    # A conjunction of up to three literals is such a list.
    assert len(conjunction.hypothesis.literals) > 3 or conjunction.errors >= list_errors
