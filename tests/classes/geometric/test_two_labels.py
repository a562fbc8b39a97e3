import pytest

from atmost.classes.two_labels import two_labels
from atmost.errors import InputError
from atmost.observations.labels import as_labels


@pytest.mark.parametrize(
    ("y", "positive", "pair"),
    [
        ([1, 0], None, (0, 1)),
        ([1, -1], None, (-1, 1)),
        ([True, False], None, (False, True)),
        ([1, 0], 0, (1, 0)),
        (["ham", "spam"], "ham", ("spam", "ham")),
        ([1, 1], None, (0, 1)),
        ([0.0], None, (0.0, 1.0)),
        ([-1], None, (-1, 1)),
        ([True], None, (False, True)),
        ([0], 0, (1, 0)),
        (["ham"], "spam", ("ham", "spam")),
        (["spam"], "spam", ("not spam", "spam")),
        (["ham"], None, ("ham", "not ham")),
    ],
)
def test_which_label_is_positive(y, positive, pair):
    labels, target = two_labels(as_labels(y, positive), "Boxes")
    assert repr(labels) == repr(pair)
    assert target.tolist() == [label == pair[1] for label in y]


def test_only_a_symmetric_class_does_without_a_positive_label():
    assert two_labels(as_labels([2, 1]), "Halfspaces", symmetric=True).labels == (1, 2)
    with pytest.raises(InputError, match=r"Boxes must know which of the labels 1 and 2 .*positive="):
        two_labels(as_labels([2, 1]), "Boxes")


def test_a_misspelt_positive_label_is_refused():
    with pytest.raises(InputError, match="spma"):
        two_labels(as_labels(["ham", "spam"], "spma"), "Halfspaces", symmetric=True)
