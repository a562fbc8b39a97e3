"""The search at the limits of its integers, and on large tables whose optimum is known."""

import numpy as np
import pytest

import atmost as am
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget, as_examples
from atmost.classes.trees import state
from atmost.classes.trees.chains import MOST_WEIGHT
from tests.classes.trees.problems import awkward_column, noisy_table
from tests.classes.twins.tree import least_cost


@pytest.fixture(params=["pair counts", "sweeps"])
def both_routines(request, monkeypatch):
    monkeypatch.setattr(state, "_MOST_TESTS_PER_CHAIN", 0 if request.param == "sweeps" else 10**6)


def check_least_cost(cls, columns, y, costs):
    table, labels = as_examples({f"x{place}": column for place, column in enumerate(columns)}, y)
    found = class_abilities(cls).search(table, labels, Budget(), [costs[label] for label in labels.classes])
    cost = sum(costs[label] for label, said in zip(y, found.hypothesis.predict(table), strict=True) if label != said)
    assert (cost, found.is_cheapest) == (least_cost(cls, columns, y, costs), True)


@pytest.mark.parametrize("cls", [am.Trees(2), am.Trees(3), am.Trees(3, max_leaves=5)], ids=repr)
@pytest.mark.parametrize(
    ("counts", "costs"),
    [
        pytest.param([7, 31], [4681, 1057], id="two classes of 2^15 - 1"),
        pytest.param([16, 16], [2**11, 2**11], id="two classes of 2^15"),
        pytest.param([16, 16], [1, 2**11], id="one class of 2^15"),
        pytest.param([10, 10, 11], [1057] * 3, id="2^15 - 1 in all"),
        pytest.param([10, 11, 11], [2**10] * 3, id="2^15 in all"),
        pytest.param([10, 11, 11], [2**11] * 3, id="2^16 in all"),
        pytest.param([16, 15], [MOST_WEIGHT // 31] * 2, id="two classes at the most"),
        pytest.param([10, 10, 11], [MOST_WEIGHT // 31] * 3, id="three classes at the most"),
        pytest.param([1, 2, 3] * 7, [1] * 21, id="more classes than lanes"),
    ],
)
def test_weights_at_the_limits(cls, counts, costs, both_routines):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(range(len(counts)), counts)).tolist()
    columns = [random.integers(0, 8, len(y)).tolist(), awkward_column(random, len(y)), awkward_column(random, len(y))]
    check_least_cost(cls, columns, y, costs)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("depth", "copies"), [(2, 1023), (2, 1024), (2, 2047), (2, 2048), (3, 100)])
def test_many_distinct_rows(classes, depth, copies):
    """Blur each row of a table without ties into a cloud that overlaps no other in any column.

    Take from each cloud a row that a tree gets right, if there is one. Those rows are ordered as the small table is,
    so the tree gets at least the small table's optimum of whole clouds wrong.
    """
    random, cls = np.random.default_rng(classes), am.Trees(depth)
    X, y = np.transpose([random.permutation(32) for _ in range(2)]), np.arange(32) % classes
    fit = cls.erm(X.repeat(copies, axis=0) + random.random((32 * copies, 2)), y.repeat(copies))
    assert fit.errors == fit.errors_lower == copies * least_cost(cls, X.T.tolist(), y.tolist(), [1] * classes)


@pytest.mark.parametrize("depth", [2, 3])
def test_centring_moves_cuts_and_keeps_the_cost(depth):
    cls, moved = am.Trees(depth), 0
    for seed in range(8):
        X, y = noisy_table(60, 3, seed=seed)
        # As floats, neighbours in the last column are equal.
        columns = {"a": X[:, 0], "b": np.where(X[:, 1] > 1, np.nan, X[:, 1]), "c": 2**60 + (X[:, 2] * 200).astype(int)}
        plain, centred = cls.erm(columns, y), class_abilities(cls).search(*as_examples(columns, y), Budget())
        assert (centred.errors, centred.optimal) == (plain.errors, True)
        assert centred.hypothesis.depth <= depth
        moved += centred.hypothesis != plain.hypothesis
    assert moved


def test_a_very_deep_tree_can_be_learned():
    found = class_abilities(am.Trees(None)).search(*as_examples(np.arange(1000), np.arange(1000) % 2), Budget())
    assert (found.hypothesis.leaves, found.errors_lower) == (1000, 0)
