"""The learners over 0/1 columns at the sizes that they must handle, each beside a plain way to do the same job.

Times are CPU seconds on one thread, with compilation left out. Run: python benchmarks/classes_boolean.py
"""

import argparse
import itertools
from functools import partial

import numpy as np
from measuring import best_time, print_header, print_row, require_data
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from threadpoolctl import threadpool_limits

import atmost as am


def with_opposites(X):
    return np.hstack([X == 1, X == 0])


def numpy_elimination(X, y):
    literals = with_opposites(X)
    return f"{(literals[:, literals[y == 1].all(axis=0)].all(axis=1) != y).sum()}"


def numpy_clause_elimination(X, y):
    """Keep the two-literal clauses that no positive row breaks, with one matrix product."""
    literals = with_opposites(X).astype(np.float32)
    kept = (literals[y == 1].T @ literals[y == 1] == 0).astype(np.float32)
    return f"{((((literals @ kept) * literals).sum(axis=1) == 0) != y).sum()}"


def highs_conjunction(X, y, seconds):
    """The usual integer programme: one variable for each literal, and one for each row's error."""
    fails = sparse.csr_array(np.unique(~with_opposites(X), axis=1).astype(float))
    rows, literals = fails.shape
    row, literal = fails[y == 1].nonzero()
    each_error, each_literal = sparse.eye_array(rows, format="csr"), sparse.eye_array(literals, format="csr")
    kept = LinearConstraint(sparse.hstack([-each_literal[literal], each_error[y == 1][row]]), lb=0)
    rejected = LinearConstraint(sparse.hstack([fails[y == 0], each_error[y == 0]]), lb=1)
    is_error = np.arange(literals + rows) >= literals
    result = milp(
        is_error.astype(float),
        constraints=[kept, rejected],
        integrality=~is_error,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    found = "none" if result.x is None else f"{result.fun:.0f}"
    return found if result.status == 0 else f"{found}, unfinished"


def numpy_lists(X, y):
    """Every list of three one-literal rules. For each first rule, matrix products count all pairs that can follow."""
    literals = np.unique(with_opposites(X), axis=1).astype(np.float32)
    sides, best = (literals[y == 0], literals[y == 1]), len(y)
    for first in range(literals.shape[1]):
        rest = [side[side[:, first] == 0] for side in sides]
        second = [side.sum(axis=0) for side in rest]
        third = [(1 - side).T @ side for side in rest]
        last = [len(side) - count[:, None] - pairs for side, count, pairs in zip(rest, second, third, strict=True)]
        errors = min(side[:, first].sum() for side in sides) + np.minimum(*second)[:, None]
        best = min(best, int((errors + np.minimum(*third) + np.minimum(*last)).min()))
    return f"{best}"


def numpy_greedy_list(X, y):
    """Take the largest error-free rule of up to three literals until one label is left."""
    literals = with_opposites(X).astype(np.float32)
    while y.min() < y.max():
        counts = [
            np.stack([side[side[:, first] == 1].T @ side[side[:, first] == 1] for first in range(side.shape[1])])
            for side in (literals[y == 0], literals[y == 1])
        ]
        size = (counts[0] + counts[1]) * (np.minimum(*counts) == 0)
        if not size.any():
            return "stuck"
        left = literals[:, np.unravel_index(size.argmax(), size.shape)].min(axis=1) == 0
        literals, y = literals[left], y[left]
    return "0"


def planted(rows, columns, target, noise=0.0):
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (rows, columns))
    return X, (target(X.T == 1) ^ (random.random(rows) < noise)).astype(int)


def conjunction(x):
    return x[0] & ~x[3] & x[7] & x[11]


def two_terms(x):
    return (x[0] & ~x[3] & x[7]) | (~x[5] & x[11] & x[19])


def depth_three_tree(x):
    return np.where(x[0], np.where(x[1], x[2], ~x[3]), np.where(x[4], ~x[5], x[6]))


def cases(peer_seconds):
    elimination, clauses = ("NumPy elimination", numpy_elimination), ("NumPy elimination", numpy_clause_elimination)
    yield am.Conjunctions(), "a conjunction", planted(100_000, 100, conjunction), elimination
    yield am.CNF(width=2), "a 2-term DNF", planted(100_000, 100, two_terms), clauses
    for rows, noise in itertools.product((100, 10_000), (0, 0.1)):
        yield am.DNF(terms=2), f"a 2-term DNF, {noise:.0%} noise", planted(rows, 20, two_terms, noise), None
    greedy = ("NumPy greedy", numpy_greedy_list)
    yield am.DecisionLists(length=None, width=3), "a depth-3 tree", planted(100_000, 20, depth_three_tree), greedy
    for path in sorted(require_data("tables").glob("bin_*.csv.gz")):
        table, name = np.loadtxt(path, delimiter=",", skiprows=1, dtype=int), path.name.removesuffix(".csv.gz")
        X, y = table[:, :-1], table[:, -1]
        yield am.Conjunctions(), name, (X, y), ("HiGHS", lambda X, y: highs_conjunction(X, y, peer_seconds))
        yield am.Conjunctions(), f"{name}, labels swapped", (X, 1 - y), None
        yield am.DecisionLists(length=3), name, (X, y), ("NumPy, every list", numpy_lists)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for each of our searches")
    parser.add_argument("--peer-time-limit", type=float, default=3, help="seconds for each integer programme")
    options = parser.parse_args()
    for warm_up in (am.Conjunctions(), am.DecisionLists()):
        warm_up.erm([[0], [1]], [0, 1])
    threadpool_limits(1)
    print_header(
        "Class", "Data", "Rows × columns", "Errors", "Proved", "Seconds", "Peer", "Its errors", "Our time ÷ its"
    )
    for hypothesis_class, name, (X, y), peer in cases(options.peer_time_limit):
        seconds, fit = best_time(partial(hypothesis_class.erm, X, y, time_limit=options.time_limit, threads=1))
        cells = [f"`{hypothesis_class}`", name, f"{len(X):,} × {X.shape[1]}", fit.errors, fit.errors_lower]
        beside = ["", "", ""]
        if peer is not None:
            peer_seconds, errors = best_time(partial(peer[1], X, y))
            beside = [peer[0], errors, f"{'under ' * ('unfinished' in errors)}{seconds / peer_seconds:.3g}"]
        print_row(*cells, f"{seconds:.3f}", *beside)


if __name__ == "__main__":
    main()
