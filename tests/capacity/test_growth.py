import itertools
import json
import math
import pickle
from importlib import import_module
from types import SimpleNamespace

import mpmath
import numpy as np
import pandas as pd
import pytest

import atmost as am
from atmost.capacity import growth, growth_function, shatters
from atmost.capacity.patterns import _every_labeling
from atmost.classes.facts import log_growth_bound, vc_bounds
from atmost.errors import InputError, SearchCutShortError
from tests.capacity.own_classes import Parities, Rays, Unproved, Wrapped, stating


def line(n):
    return np.arange(n, dtype=float)[:, None]


def test_intervals_on_30_points_take_far_fewer_searches_than_labelings_there_are(monkeypatch):
    calls, erm = itertools.count(), am.Intervals.erm
    monkeypatch.setattr(am.Intervals, "erm", lambda *arguments, **options: (next(calls), erm(*arguments, **options))[1])
    assert growth(am.Intervals(), line(30)) == 466
    assert 466 <= next(calls) <= 30 * 466


def test_halfspaces_on_12_points_in_the_plane():
    assert growth(am.Halfspaces(), np.random.default_rng(0).normal(size=(12, 2))) == 134


@pytest.mark.parametrize(
    "cls", [am.Conjunctions(), am.CNF(), am.DNF(), am.DecisionLists(2), am.DecisionLists(None)], ids=str
)
def test_growth_equals_the_twin_on_the_cube(cls):
    cube = np.array(list(itertools.product((0, 1), repeat=3)))
    assert growth(cls, cube) == len(import_module(f"tests.classes.twins.{cls._name}").labelings(cls, cube))


def test_growth_of_users_classes():
    assert growth(Rays(), line(20)) == 21
    assert growth(Rays(), pd.DataFrame({"a": [1, 1, 2, 2]})) == 3
    assert growth(Parities(), list(itertools.product((0, 1), repeat=3))) == 8
    assert growth(Rays(), line(0)) == growth(am.Intervals(), line(0)) == 1


def test_finite_members_get_the_frame_that_was_passed():
    cuts = am.Finite([lambda X, cut=cut: X["age"] > cut for cut in (0, 25, 26, 50)])
    frame = pd.DataFrame({"age": [20, 30, 40]}, index=[7, 8, 9])
    assert growth(cuts, frame) == 3
    assert (shatters(cuts, frame[:1]), shatters(cuts, frame)) == (True, False)


def test_a_learner_that_sorts_in_place_does_no_harm():
    class Sorting(Rays):
        def erm(self, X, y):
            order = np.argsort(X[:, 0])
            X[:], y[:] = X[order], y[order]
            return super().erm(X, y)

    assert growth(Sorting(), line(6)[::-1]) == 7


def test_growth_raises_when_it_cannot_be_sure():
    with pytest.raises(SearchCutShortError, match="time ran out"):
        growth(am.Intervals(None), line(60), time_limit=0.05)
    with pytest.raises(SearchCutShortError, match="errors_lower"):
        growth(Unproved(slack=1), line(3))


def test_shatters_has_three_answers():
    assert shatters(am.Intervals(), [1, 2]) is True
    assert shatters(am.Intervals(), [1, 2, 3]) is False
    assert shatters(am.Intervals(None), [1, 2, 1]) is False
    assert shatters(am.Intervals(10), range(500)) is False
    assert shatters(am.Halfspaces(), [[0, 0], [0, 1], [1, 0], [1, 1]]) is False
    assert shatters(am.DecisionLists(None), [[0, 0], [0, 1], [1, 0], [1, 1]]) is False
    assert shatters(Unproved(slack=1), line(1)) is True
    assert shatters(Unproved(slack=1), line(2)) is None
    assert shatters(am.Intervals(None), line(60), time_limit=0.05) is None


@pytest.mark.parametrize("n", range(1, 11))
def test_every_labeling_is_tried_once(n):
    assert sorted(tuple(labels) for labels in _every_labeling(n)) == list(itertools.product((0, 1), repeat=n))


def answering(predict, errors=0, errors_lower=0):
    fit = SimpleNamespace(hypothesis=SimpleNamespace(predict=predict), errors=errors, errors_lower=errors_lower)
    return SimpleNamespace(erm=lambda X, y: fit)


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (am.Boxes, r"an instance, such as Boxes\(\)"),
        ("tree", "needs a method erm"),
        (SimpleNamespace(erm=lambda X, y: 0), "must return atmost.Fit"),
        (answering(lambda X: np.zeros(len(X))), "reported 0 errors, but its hypothesis makes 1"),
        (answering(lambda X: np.zeros(len(X)), 0, 2), "errors_lower"),
        (answering(lambda X: np.zeros(1)), "gave 1 label to 3 points"),
        (answering(lambda X: -np.ones(len(X))), "labels 0 and 1.*-1"),
        (am.Finite([lambda X: ["cat"] * len(X)]), "labels 0 and 1.*'cat'"),
    ],
)
def test_a_class_that_breaks_the_protocol_is_refused(cls, message):
    with pytest.raises(InputError, match=message):
        growth(cls, line(3))


@pytest.mark.parametrize(
    ("cls", "n", "n_features", "value", "exact"),
    [
        (am.Intervals(), 30, 1, 466, True),
        (am.Halfspaces(), 12, 2, 134, True),
        (am.Intervals(None), 70, 1, 2**70, True),
        (am.Boxes(), 4, 2, 16, True),
        (am.Boxes(), 5, 2, 31, False),
        (am.Conjunctions(), 100, 3, 28, False),
        (am.CNF(2), 100, 2, 16, True),
        (Rays(), 10, 1, 1024, False),
        (Rays(), 0, 1, 1, True),
        (stating(Rays(), vc_bounds=(1, 1)), 10**18, 1, 10**18 + 1, False),
        (stating(Rays(), log_size=math.log(10)), 10, 1, 10, False),
        (am.Intervals(None), 10**9, 1, None, True),
    ],
)
def test_growth_function(cls, n, n_features, value, exact):
    result = growth_function(cls, n, n_features)
    assert result.value == value
    assert result.exact is exact
    assert result.log_value == pytest.approx(math.log(value) if value else n * math.log(2))
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(result.to_json())["value"] == (value if value and value < 2**63 else None)


@pytest.mark.parametrize(
    ("facts", "count"),
    [
        ({}, 2**100),
        ({"log_size": math.log(8)}, 8),
        ({"vc_bounds": (0, 2)}, 5051),
        ({"vc_bounds": (0, 2), "log_growth": lambda n, _: math.log(n + 1), "log_size": 9}, 101),
        ({"vc_bounds": (0, math.inf), "log_size": math.inf}, 2**100),
    ],
)
def test_the_best_stated_fact_is_used_and_rounded_up(facts, count):
    bound = log_growth_bound(stating(Rays(), **facts), 100)
    with mpmath.workdps(50):
        assert mpmath.log(count) <= bound <= mpmath.log(count) * (1 + 1e-11)


def test_an_upper_bound_on_the_dimension_follows_from_size_or_growth():
    assert vc_bounds(Wrapped(am.Boxes())) == (0, None)
    assert all(vc_bounds(stating(Rays(), log_size=math.log(2**d))) == (0, d) for d in range(200))
    assert vc_bounds(stating(Rays(), log_size=math.log(15))) == (0, 3)
    assert vc_bounds(stating(Rays(), log_growth=lambda n, _: math.log(n * (n + 1) // 2 + 1))) == (0, 2)
    assert vc_bounds(stating(Rays(), log_growth=lambda n, _: n * math.log(2))) == (0, None)


@pytest.mark.parametrize(
    "facts",
    [{"log_size": math.nan}, {"log_size": -1}, {"log_growth": "3"}, {"vc_bounds": 2}, {"vc_bounds": (3, 2)}],
    ids=str,
)
def test_impossible_facts_are_refused(facts):
    with pytest.raises(InputError, match="Rays"):
        growth_function(stating(Rays(), **facts), 10)


def test_a_huge_growth_prints_its_whole_exponent():
    assert str(growth_function(am.Intervals(None), 10**9)).startswith("about 10^301029995.67 ")
