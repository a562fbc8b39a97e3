import itertools

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import atmost as am
from atmost.errors import InputError
from atmost.lab import Distribution, Inside, Points, Uniform
from atmost.lab._learners import best_error, best_labels

TWO_BOXES = Inside([(0.1, 0.5), (0.2, 0.9)], [(0.4, 0.8), (0.0, 0.3)])


def test_errors_on_uniform_inputs_are_areas():
    data = Distribution(TWO_BOXES, Uniform(2), noise="10%")
    area = 0.4 * 0.7 + 0.4 * 0.3 - 0.1 * 0.1
    assert data.bayes_error == data.true_error(TWO_BOXES) == 0.1
    assert data.true_error(Inside([(2, 3), (2, 3)])) == pytest.approx(0.9 * area + 0.1 * (1 - area), abs=1e-13)


@pytest.mark.parametrize(
    "learner",
    [am.Constants(), am.Coordinates(), am.Thresholds(), am.Intervals(3), am.Boxes(), am.Trees(depth=2)],
    ids=repr,
)
def test_the_exact_error_of_a_learned_rule_is_what_fresh_rows_show(learner):
    """Each comparison is a false alarm with a chance below 1e-6."""
    data = Distribution(TWO_BOXES, Uniform(2), noise=0.1)
    rule = learner.erm(*data.sample(25, seed=1)).hypothesis
    X, y = data.sample(200_000, seed=2)
    assert abs(data.true_error(rule) - np.mean(rule.predict(X) != y)) < am.bounds.hoeffding_radius(len(y), 1e-6)


def test_a_learned_model_has_the_error_of_its_hypothesis():
    data = Distribution(Inside((0.3, 0.6)), Uniform())
    model = am.learn(*data.sample(100), am.Intervals())
    ((low, high),) = model.hypothesis.intervals
    assert data.true_error(model) == pytest.approx(0.3 - (high - low))


def test_weighted_points_with_noise_that_varies():
    data = Distribution(
        lambda X: X[:, 0] > 1, Points([0, 1, 2], [1, 1, 2]), lambda X: np.array([0, 0.75, 0.25])[X[:, 0]]
    )
    assert data.bayes_error == 0.25 * 0.25 + 0.5 * 0.25
    assert data.true_error(lambda X: X[:, 0] > 1) == 0.25 * 0.75 + 0.5 * 0.25
    X, y = data.sample(100_000)
    assert np.bincount(X[:, 0]) / len(X) == pytest.approx([0.25, 0.25, 0.5], abs=0.01)
    assert [y[X[:, 0] == x].mean() for x in range(3)] == pytest.approx([0, 0.75, 0.75], abs=0.02)


def test_any_predictor_has_an_exact_error_on_points():
    data = Distribution(TWO_BOXES, Points.grid(2, steps=10))
    model = KNeighborsClassifier(1).fit(*data.sample(30))
    grid = (np.array(list(itertools.product(range(10), repeat=2))) + 0.5) / 10
    assert data.true_error(model) == np.mean(model.predict(grid) != TWO_BOXES.predict(grid)) > 0
    assert Distribution(lambda X: X.all(axis=1), Points.bits(4)).true_error(lambda X: X[:, 0]) == 7 / 16


def test_a_seed_fixes_the_sample():
    data = Distribution(TWO_BOXES, Uniform(2), 0.2)
    first, again, other = (np.column_stack(data.sample(20, seed)) for seed in (3, 3, 4))
    assert (first == again).all() and (first != other).any()


def intervals_of(size):
    places = np.arange(size)
    return [(places >= low) & (places < high) for low in range(size) for high in range(low, size + 1)]


def test_weighted_optima_match_trying_every_interval():
    random, X = np.random.default_rng(0), np.arange(7.0)[:, None]
    for _ in range(25):
        gains, weights = random.integers(-4, 5, 7), random.integers(1, 6, 7)
        assert gains @ best_labels(am.Intervals(), X, gains) == max(gains @ inside for inside in intervals_of(7))
        data = Distribution(lambda X, gains=gains: gains[X[:, 0].astype(int)] > 0, Points(X, weights), 0.1)
        least = min(data.true_error(lambda _, inside=inside: inside) for inside in intervals_of(7))
        assert best_error(am.Intervals(), data) == pytest.approx(least, abs=1e-12)


def test_the_best_error_is_exact_or_unknown():
    target = Inside((0.1, 0.4), (0.55, 0.8))
    assert best_error(am.Intervals(), Distribution(target, Uniform(), 0.1)) == pytest.approx(0.1 + 0.8 * 0.15)
    assert best_error(am.Intervals(2), Distribution(target, Uniform(), 0.1)) == 0.1
    assert best_error(am.Intervals(), Distribution(target, Points([0.2, 0.5, 0.6], [np.pi, 1, np.e]))) is None
    assert best_error(am.Intervals(), Distribution(target, Uniform(), 0.5)) == 0.5


LINE = Distribution(Inside((0, 0.5)), Points.grid())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Distribution(lambda X: X[:, 0] > 0.5, Uniform()), "Use Points.grid"),
        (lambda: Distribution(Inside((0, 1)), Uniform()).true_error(lambda X: X[:, 0] > 0), "Use Points.grid"),
        (lambda: Distribution(Inside((0, 1)), Uniform(), lambda X: X), "on Points only"),
        (lambda: Distribution(Inside((0, 1)), Uniform(2)), "but the inputs have 2"),
        (lambda: Distribution(Inside((0, 1)), [1, 2]), "inputs must be"),
        (lambda: Distribution(Inside((0, 1)), Points([1, 2]), lambda X: X), "a chance from 0 to 1"),
        (lambda: Distribution(Inside((0, 1)), Uniform(), 10), "write 10%"),
        (lambda: LINE.true_error(lambda X: np.sign(X - 0.5)), "labels 0 and 1, not -1"),
        (lambda: LINE.true_error(lambda X: X * np.nan), "labels 0 and 1, not nan"),
        (lambda: LINE.true_error(lambda X: 1), "one label for each"),
        (lambda: LINE.true_error(am.Intervals()), "predict method"),
        (lambda: Points([1, np.nan]), "finite numbers"),
        (lambda: Points([[1], [1, 2]]), "equal length"),
        (lambda: Points([1, 2], [1, -1]), "none negative"),
        (lambda: Points.grid(5), "fewer columns"),
        (lambda: Inside((1, 0)), "low <= high"),
    ],
)
def test_what_cannot_be_exact_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
