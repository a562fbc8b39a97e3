import math

import numpy as np
import pytest

import atmost as am
from atmost.errors import InputError

X = np.arange(10)
y = np.array([0, 0, 1, 0, 1, 1, 1, 1, 1, 0])
STEPS = [lambda X, cut=cut: cut <= X for cut in range(8)]


class Model:
    def predict(self, X):
        return np.where(X["age"] > 30, "old", "young")


def test_it_returns_the_first_with_the_fewest_errors():
    fit = am.Finite(iter(STEPS)).erm(X, y)
    assert (fit.errors, fit.optimal, fit.hypothesis.index) == (2, True, 2)
    assert fit.hypothesis.original is STEPS[2]
    assert fit.hypothesis.predict(np.array([1, 2])).tolist() == [False, True]


def test_models_get_the_data_as_it_was_given_and_keep_their_names():
    cls = am.Finite({"never": lambda X: ["young"] * 3, "by age": Model()})
    fit = cls.erm({"age": np.array([20, 40, 60])}, ["young", "old", "ancient"])
    assert (fit.errors, str(fit.hypothesis)) == (1, "hypothesis 1 (by age)")


def test_nothing_is_proved_about_hypotheses_that_never_ran():
    fit = am.Finite(STEPS).erm(X, y, time_limit=0)
    assert (fit.errors, fit.errors_lower) == (4, 0)


def test_capacity_follows_from_the_size():
    cls = am.Finite(STEPS)
    assert math.log(8) <= cls.log_size() <= math.log(8) + 1e-12
    assert cls.vc_bounds() == (0, 3)


def test_it_says_why_it_cannot_be_saved():
    with pytest.raises(InputError, match=r"cannot be saved.*Python code"):
        am.Finite(STEPS).erm(X, y).hypothesis.to_json()


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (lambda X: 1 / 0, "raised ZeroDivisionError"),
        (lambda X: np.where(X > 3, 1, np.nan), "missing"),
        (lambda X: X[:3] > 1, "returned 3 labels"),
        (lambda X: None, "one label for each row"),
        (lambda X: np.ones((10, 2)), "one label for each row"),
    ],
)
def test_a_broken_hypothesis_is_named(broken, cause):
    with pytest.raises(InputError, match=f"hypothesis 1 .*{cause}"):
        am.Finite([STEPS[0], broken]).erm(X, y)


def test_predictions_in_another_vocabulary_are_refused():
    with pytest.raises(InputError, match="return only 0 and 1"):
        am.Finite(STEPS).erm(X, np.array(["no", "yes"])[y])


@pytest.mark.parametrize("hypotheses", [[], [3], [Model], Model(), STEPS[0], 1000])
def test_what_is_not_a_list_of_classifiers_is_refused(hypotheses):
    with pytest.raises(InputError):
        am.Finite(hypotheses)
