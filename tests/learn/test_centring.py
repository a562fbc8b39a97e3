import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import atmost as am
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget, as_examples, rule_abilities, wrong_rows


def centred_tree(hypothesis_class, X, y):
    return class_abilities(hypothesis_class).search(*as_examples(X, y), Budget()).hypothesis


def test_a_cut_moves_to_the_middle_of_the_equally_good_ones():
    # Below 20 only `low` tells the label, from 80 on only `high`, and in between both do.
    x, y = np.arange(100).repeat(2), np.tile([0, 1], 100)
    X = {"x": x, "low": np.where(x < 80, y, 1 - y), "high": np.where(x >= 20, y, 0)}
    root = centred_tree(am.Trees(depth=2), X, y).nodes[0]
    assert (root.column, root.at_most) == ("x", 49.5)


NUMBERS = st.sampled_from([None, 0.0, 5e-324, 1.0, 1.0000000000000002, 2.0, 7.5, -1.7e308, 1.7e308])
INTEGERS = st.sampled_from([0, 1, 2, 5, 2**62, 2**62 + 1, 2**62 + 2])
ROWS = st.tuples(NUMBERS, INTEGERS, st.sampled_from(["a", "b", None]), st.integers(0, 2))


@settings(max_examples=200)
@given(st.lists(ROWS, min_size=1, max_size=25), st.integers(1, 3), st.sampled_from([None, 3]))
def test_the_tree_stays_as_good_as_small_and_in_its_class(rows, depth, leaves):
    *columns, y = map(list, zip(*rows, strict=True))
    X, trees = dict(zip("abc", columns, strict=True)), am.Trees(depth, leaves)
    fit, tree = trees.erm(X, y), centred_tree(trees, X, y)
    assert wrong_rows(tree, *as_examples(X, y)).sum() == rule_abilities(tree).training_counts[1] == fit.errors
    assert class_abilities(trees).contains(tree)
    assert tree.leaves <= fit.hypothesis.leaves
