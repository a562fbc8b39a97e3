"""Which method gives the lower ceiling, all rows or a hold-out, and how much does `method="auto"` lose by its rule?

Each target is a member of its class. Ceilings are geometric means over label noise of 0, 5 and 20% and over seeds.
"""

import itertools
import warnings
from statistics import geometric_mean

import numpy as np
from measuring import print_header, print_row

import atmost as am

SIZES, NOISES, SEEDS = (30, 100, 300, 1000, 3000), (0, 0.05, 0.2), range(4)
# Class, columns, whether they are bits, and the target.
CASES = [
    (am.Coordinates(), 10, False, lambda X: X[:, 0] > 0),
    (am.Thresholds(), 1, False, lambda X: X[:, 0] > 0.2),
    (am.Thresholds(), 10, False, lambda X: X[:, 0] > 0.2),
    (am.Intervals(1), 1, False, lambda X: abs(X[:, 0]) < 0.5),
    (am.Intervals(3), 1, False, lambda X: np.floor(3.5 * (X[:, 0] + 1)) % 2 == 1),
    (am.Boxes(), 2, False, lambda X: (abs(X) < 0.7).all(axis=1)),
    (am.Halfspaces(), 2, False, lambda X: X[:, 0] + X[:, 1] > 0.2),
    (am.Conjunctions(), 5, True, lambda X: X[:, 0] & ~X[:, 1]),
    (am.Conjunctions(), 20, True, lambda X: X[:, 0] & ~X[:, 1]),
    (am.DecisionLists(3), 10, True, lambda X: X[:, 0] | (X[:, 1] & ~X[:, 2])),
    (am.Trees(1), 2, False, lambda X: X[:, 0] > 0.2),
    (am.Trees(2), 2, False, lambda X: (X[:, 0] > 0) ^ (X[:, 1] > 0.3)),
]


def compare(hypothesis_class, columns, are_bits, target, rows):
    """The all-rows ceiling over the hold-out's, and whether auto takes all rows."""
    ratios = []
    for noise, seed in itertools.product(NOISES, SEEDS):
        rng = np.random.default_rng(seed)
        X = rng.random((rows, columns)) < 0.5 if are_bits else rng.uniform(-1, 1, (rows, columns))
        y = target(X) ^ (rng.random(rows) < noise)
        by_all, by_holdout = (am.learn(X, y, hypothesis_class, method=method) for method in ("all-rows", "holdout"))
        ratios.append(by_all.certificate.upper / by_holdout.certificate.upper)
    return geometric_mean(ratios), am.learn(X, y, hypothesis_class).fit.rows == rows


def main():
    warnings.simplefilter("ignore", am.AtmostWarning)
    print("All-rows ceiling over hold-out ceiling; * marks where auto takes all rows.")
    print_header("Class", "Columns", *(f"{rows:,} rows" for rows in SIZES))
    losses = []
    for case in CASES:
        results = [compare(*case, rows) for rows in SIZES]
        losses += [(ratio if takes_all else 1) / min(ratio, 1) for ratio, takes_all in results]
        print_row(case[0]._noun(), case[1], *(f"{ratio:.2f}{'*' * takes_all}" for ratio, takes_all in results))
    print(f"\nauto over the better method: {geometric_mean(losses):.3f} on average, {max(losses):.2f} at worst.")


if __name__ == "__main__":
    main()
