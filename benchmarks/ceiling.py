"""The certified error of `learn` at depth 3, over that of CART on half the rows with an exact bound on the other half.

Usage: python benchmarks/ceiling.py [SHARE ...], to try hold-out shares other than the default.
"""

import sys
import warnings
from statistics import geometric_mean

import numpy as np
import pandas as pd
from measuring import print_header, print_row, require_data
from sklearn.tree import DecisionTreeClassifier

import atmost as am
from atmost._support.shuffle import Seed
from atmost.observations.hashing import draw_sha256
from atmost.observations.labels import as_labels
from atmost.tables import as_table
from atmost.workflows.learn.split import split_rows

DEPTH, SEEDS = 3, range(5)


def cart_ceiling(X, y, seed):
    training, held_out = split_rows(np.arange(len(y)), len(y) // 2, Seed(seed, draw_sha256(as_table(X), as_labels(y))))
    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=seed).fit(X[training], y[training])
    return am.bounds.binomial_upper(int((tree.predict(X[held_out]) != y[held_out]).sum()), len(held_out), 0.05)


def main(shares):
    warnings.simplefilter("ignore", am.AtmostWarning)
    paths = sorted(require_data("tables").glob("*.csv.gz"))
    print_header(
        "Table", "Rows", "CART's ceiling", *(f"Ours over it, holding out {share or 'the default'}" for share in shares)
    )
    ratios = []
    for path in (path for path in paths if not path.name.startswith(("bin_", "table_"))):
        frame = pd.read_csv(path)
        y, X = frame.pop("label").to_numpy(), frame.to_numpy()
        baseline = geometric_mean(cart_ceiling(X, y, seed) for seed in SEEDS)
        ceilings = [
            geometric_mean(
                am.learn(X, y, am.Trees(DEPTH), holdout=share, seed=seed).certificate.upper for seed in SEEDS
            )
            for share in shares
        ]
        ratios.append([ceiling / baseline for ceiling in ceilings])
        print_row(path.name.partition(".")[0], f"{len(y):,}", f"{baseline:.2%}", *(f"{r:.3f}" for r in ratios[-1]))
    print_row("Geometric mean", "", "", *(f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True)))


if __name__ == "__main__":
    main(sys.argv[1:] or [None])
