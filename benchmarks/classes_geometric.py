"""The learners over numbers at the sizes that they must handle, each beside a plain way to do the same job.

Times are CPU seconds, with compilation left out. Run: python benchmarks/classes_geometric.py
"""

import argparse
from functools import partial

import numpy as np
from measuring import best_time, print_header, print_row
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from threadpoolctl import threadpool_limits

import atmost as am


def planted(rows, columns, target, noise):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (rows, columns))
    return X, (target(X) ^ (random.random(rows) < noise)).astype(int)


def positive_first(X):
    return X[:, 0] > 0


def stripes(X):
    return np.sin(10 * np.pi * X[:, 0]) > 0


def central_box(X):
    """It holds 40% of the rows in any dimension."""
    return (np.abs(X) < 0.4 ** (1 / X.shape[1])).all(axis=1)


def tilted_plane(X):
    return X @ np.random.default_rng(1).normal(size=X.shape[1]) > 0.2


def numpy_sort(X, y):
    np.sort(X, axis=0)
    return ""


def numpy_counts(hypotheses, X, y):
    return min(np.count_nonzero(hypothesis(X) != y) for hypothesis in hypotheses)


def numpy_signs(X, y):
    return np.count_nonzero((X > 0) != y[:, None], axis=0).min()


def numpy_commonest(X, y):
    return len(y) - np.bincount(y).max()


def highs_separation(X, y):
    signed = np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    weights = linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(X)), bounds=(None, None)).x
    return np.count_nonzero(signed @ weights <= 0)


def highs_halfspace(seconds, X, y):
    """The usual big-M programme. Its plane is recounted; its bound rests on the margin and on rounding."""
    signed = np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    rows, width = signed.shape
    is_error = np.arange(width + rows) >= width
    right_or_paid = sparse.hstack([signed, sparse.diags_array(np.abs(signed).sum(axis=1) + 1e-4)])
    result = milp(
        is_error.astype(float),
        constraints=LinearConstraint(right_or_paid, lb=1e-4),
        integrality=is_error,
        bounds=Bounds(is_error - 1.0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    found = "none" if result.x is None else np.count_nonzero(signed @ result.x[:width] <= 0)
    return found if result.status == 0 else f"{found}, unfinished"


def cases(peer_seconds):
    """A class, the rows, columns, target and noise of its data, and a peer."""
    cuts = [lambda X, cut=cut: X[:, 0] > cut for cut in np.linspace(-1, 1, 1000)]
    yield am.Finite(cuts), (100_000, 1, positive_first, 0.1), ("NumPy loop", partial(numpy_counts, cuts))
    yield am.Coordinates(), (100_000, 1000, positive_first, 0.1), ("NumPy", numpy_signs)
    yield am.Constants(), (100_000, 1, positive_first, 0.1), ("NumPy", numpy_commonest)
    sorting, programme = ("np.sort alone", numpy_sort), ("HiGHS MILP", partial(highs_halfspace, peer_seconds))
    for noise in (0.1, 0.5):
        yield am.Thresholds(), (1_000_000, 10, positive_first, noise), sorting
        yield am.Intervals(count=10), (1_000_000, 1, stripes, noise), sorting
    for noise in (0, 0.1, 0.5):
        yield am.Boxes(), (5000, 2, central_box, noise), None
        yield am.Boxes(), (500, 4, central_box, noise), None
    yield am.Halfspaces(), (10_000, 50, tilted_plane, 0), ("HiGHS LP", highs_separation)
    for noise in (0.1, 0.5):
        yield am.Halfspaces(), (2000, 2, tilted_plane, noise), programme
        yield am.Halfspaces(), (100, 4, tilted_plane, noise), programme


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for each of our searches")
    parser.add_argument("--peer-time-limit", type=float, default=10, help="seconds for each integer programme")
    options = parser.parse_args()
    for warm_up in (am.Boxes(), am.Halfspaces()):
        warm_up.erm([0, 1, 2], [1, 0, 1])
    threadpool_limits(1)
    print_header(
        "Class", "Rows × columns", "Noise", "Errors", "Proved", "Seconds", "Peer", "Its errors", "Our time ÷ its"
    )
    for hypothesis_class, (rows, columns, target, noise), peer in cases(options.peer_time_limit):
        X, y = planted(rows, columns, target, noise)
        seconds, fit = best_time(partial(hypothesis_class.erm, X, y, time_limit=options.time_limit, threads=1))
        beside = ["", "", ""]
        if peer is not None:
            peer_seconds, errors = best_time(partial(peer[1], X, y))
            beside = [peer[0], errors, f"{'under ' * ('unfinished' in str(errors))}{seconds / peer_seconds:.2f}"]
        shape = f"{rows:,} × {columns:,}"
        print_row(
            f"`{hypothesis_class}`", shape, f"{noise:.0%}", fit.errors, fit.errors_lower, f"{seconds:.3f}", *beside
        )


if __name__ == "__main__":
    main()
