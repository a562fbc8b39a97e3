"""Small distributions whose true errors are known exactly."""

import itertools

import numpy as np

GRID = np.array(list(itertools.product(range(4), repeat=2)))
CHANCE_OF_ONE = np.where((GRID[:, 0] >= 2) ^ (GRID[:, 1] >= 1), 0.8, 0.2)
# The rule is a tree of depth 2, so this is the least error of that class.
BAYES_ERROR = 0.2


def noisy_grid(rows, seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.integers(len(GRID), size=rows)
    return GRID[cells], (rng.random(rows) < CHANCE_OF_ONE[cells]).astype(int)


def true_error(model):
    return float(np.where(model.predict(GRID) == 1, 1 - CHANCE_OF_ONE, CHANCE_OF_ONE).mean())


def customers(rows=400, seed=0):
    """Numbers, categories and missing values, with text labels."""
    rng = np.random.default_rng(seed)
    age, plan, spend = rng.integers(18, 90, rows), rng.choice(["basic", "plus", "pro"], rows), rng.gamma(2, 30, rows)
    leaves = ((plan == "basic") & (spend < 60)) ^ (rng.random(rows) < 0.1)
    return {
        "age": [None if blank else int(years) for years, blank in zip(age, rng.random(rows) < 0.1, strict=True)],
        "plan": plan.tolist(),
        "spend": spend.round(2).tolist(),
        "label": np.where(leaves, "leaves", "stays").tolist(),
    }
