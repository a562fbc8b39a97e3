import json
import pickle

import numpy as np
import pytest

import atmost as am
from atmost.capacity import growth, vc_dimension
from atmost.errors import InputError
from tests.capacity.own_classes import Enumerated, Parities, Rays, Rectangles, Unproved, Wrapped, stating

KNOWN = [
    (am.Thresholds(), 1, 2),
    *[(am.Intervals(count), 1, 2 * count) for count in (1, 2, 3)],
    *[(am.Boxes(), f, 2 * f) for f in (1, 2, 3)],
    *[(am.Halfspaces(), f, f + 1) for f in (1, 2, 3, 5)],
    (am.Halfspaces(intercept=False), 3, 3),
    (am.Conjunctions(), 4, 4),
    (am.CNF(2), 2, 4),
    (am.DecisionLists(None), 4, 5),
    (am.Coordinates(), 8, 3),
]


@pytest.mark.parametrize(("cls", "n_features", "dimension"), KNOWN, ids=str)
def test_the_bounds_meet_with_a_checked_witness(cls, n_features, dimension):
    found = vc_dimension(cls, n_features)
    assert (found.lower, found.upper, found.checked) == (dimension, dimension, True)
    assert found.witness.shape == (dimension, n_features)
    assert growth(cls, found.witness) == 2**dimension


@pytest.mark.parametrize(
    ("cls", "n_features", "dimension"),
    [(am.Intervals(), 1, 2), (am.Boxes(), 2, 4), (am.Halfspaces(), 2, 3), (am.Conjunctions(), 4, 4)],
    ids=str,
)
def test_the_search_alone_finds_them_and_claims_no_upper_bound(cls, n_features, dimension):
    found = vc_dimension(Wrapped(cls), n_features)
    assert (found.lower, found.upper) == (dimension, None)


@pytest.mark.parametrize(("cls", "n_features", "dimension"), [(Rays(), 1, 1), (Parities(), 4, 4)])
def test_users_classes(cls, n_features, dimension):
    found = vc_dimension(cls, n_features)
    assert (found.lower, found.upper, len(found.witness)) == (dimension, None, dimension)


def test_where_the_bounds_differ_the_witness_is_still_real():
    for cls, n_features in [(am.DNF(), 3), (am.Trees(depth=2), 1), (am.Trees(depth=2, max_leaves=3), 2)]:
        found = vc_dimension(cls, n_features)
        assert max(4, cls.vc_bounds(n_features)[0]) <= found.lower <= found.upper
        assert growth(cls, found.witness) == 2**found.lower


def test_a_stated_lower_bound_is_not_taken_on_trust():
    found = vc_dimension(stating(Rays(), vc_bounds=(3, 3)))
    assert (found.lower, found.upper) == (1, 3)


def test_a_false_upper_bound_is_exposed():
    with pytest.raises(InputError, match="at 3 or less, but it shatters these 4 points"):
        vc_dimension(stating(Rectangles(), vc_bounds=(0, 3)), 2)


def test_a_learner_that_proves_nothing_still_gives_a_lower_bound():
    assert vc_dimension(Unproved(slack=99)).lower == 1


def test_candidates_reach_a_class_that_lives_elsewhere():
    class FarAway(Enumerated):
        def rules(self, X):
            return [lambda X, ones=ones: np.isin(X[:, 0], ones) for ones in ([], [5000], [7000], [5000, 7000])]

    assert vc_dimension(FarAway()).lower == 0
    assert sorted(vc_dimension(FarAway(), candidates=range(0, 9000, 1000)).witness[:, 0]) == [5000, 7000]
    with pytest.raises(InputError, match="n_features is 2"):
        vc_dimension(FarAway(), 2, candidates=[1, 2])
    with pytest.raises(InputError, match="finite numbers"):
        vc_dimension(FarAway(), candidates=["a"])


def test_a_set_too_large_to_check_says_so():
    found = vc_dimension(am.Intervals(50))
    assert (found.lower, found.upper, len(found.witness), found.checked) == (100, 100, 100, False)
    assert vc_dimension(am.CNF(3), 200).witness is None
    assert vc_dimension(am.Boxes(), 2, time_limit=0).checked is False


def test_columns_too_many_to_search_still_get_the_stated_bounds():
    for cls, n_features in [(am.Thresholds(), 10**6), (am.DecisionLists(width=3), 300)]:
        found = vc_dimension(cls, n_features)
        assert (found.lower, found.upper, found.checked) == (*cls.vc_bounds(n_features), False)


def test_a_wrong_witness_of_ours_is_a_fault(monkeypatch):
    monkeypatch.setattr(am.Boxes, "_shattered_points", lambda self, f: np.arange(8.0).reshape(4, 2))
    with pytest.raises(AssertionError, match="does not shatter"):
        vc_dimension(am.Boxes(), 2)


def test_the_result_prints_saves_and_pickles():
    found = pickle.loads(pickle.dumps(vc_dimension(am.Boxes(), n_features=2)))
    assert str(found) == "VC dimension on 2 columns: exactly 4"
    document = json.loads(found.to_json())
    assert (document["format"], document["witness"]) == ("atmost.vc_dimension/1", found.witness.tolist())
