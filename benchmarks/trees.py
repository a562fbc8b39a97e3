"""The exact tree search beside pycontree, pytrees-rs and pystreed, with a check that the optima agree.

Times are CPU seconds on one thread, from arrays to a fitted tree, with compilation left out; short ones are the best of
several runs. Each case is compared with its fastest peer. A peer is stopped at the cap, or once another peer has beaten
it. Where all are stopped the case counts at the cap, so its ratio is too low, and is marked >.

    python benchmarks/trees.py                                    about 10 minutes
    python benchmarks/trees.py continuous:2 binary:4
    python benchmarks/trees.py continuous:4 --tables room page --cap 600
"""

import argparse
import csv
import statistics
import time
import warnings
from functools import partial

import numpy as np
from measuring import best_time, in_own_process, print_header, print_row, require_data

import atmost as am

CASES = ["continuous:2", "continuous:3", "continuous:4", "binary:4"]
_NEVER = 1e6
_REPEAT_SECONDS = 0.5


def table_names(kind):
    names = sorted(path.name.removesuffix(".csv.gz") for path in require_data("tables").glob("*.csv.gz"))
    return [name for name in names if not name.startswith("table_") and name.startswith("bin_") == (kind == "binary")]


def read_table(name):
    cells = np.loadtxt(require_data("tables") / f"{name}.csv.gz", delimiter=",", skiprows=1)
    X = np.ascontiguousarray(cells[:, :-1], np.int64 if name.startswith("bin_") else np.float64)
    return X, np.unique(cells[:, -1], return_inverse=True)[1]


def peers(kind, depth):
    """The peers that are exact on this kind of table. pystreed and DL8.5 would have to bin continuous columns."""
    import pycontree
    import pystreed
    import pytrees

    contree = {"pycontree": pycontree.ConTree(max_depth=depth, time_limit=_NEVER)}
    if kind == "continuous":
        return contree | {"pytrees-rs": pytrees.ConTreeClassifier(max_depth=depth, max_time=_NEVER)}
    streed = pystreed.STreeDClassifier(max_depth=depth, cost_complexity=0, time_limit=_NEVER)
    return {"pystreed": streed, "pytrees-rs": pytrees.DL85Classifier(max_depth=depth, max_time=_NEVER)} | contree


def time_peer(peer, X, y):
    # The peers use one thread. The process's clock would be coarse here, since the cap's timer runs on it.
    seconds, _ = best_time(lambda: peer.fit(X, y), seconds=_REPEAT_SECONDS, clock=time.thread_time)
    return seconds, int((peer.predict(X) != y).sum())


def compare(kind, depth, name, cap):
    X, y = read_table(name)
    ours, fit = best_time(lambda: am.Trees(depth).erm(X, y, threads=1), seconds=_REPEAT_SECONDS)
    fastest, seconds, optima = None, max(cap, 5 * ours), set()
    for peer_name, peer in peers(kind, depth).items():
        if result := in_own_process(partial(time_peer, peer, X, y), cpu_seconds=seconds + 2 * _REPEAT_SECONDS):
            optima.add(result[1])
            if result[0] < seconds:
                fastest, seconds = peer_name, result[0]
    agree = "no peer finished" if not optima else "yes" if optima == {fit.errors} else f"NO: {sorted(optima)}"
    mark, size = "" if fastest else ">", f"{X.shape[0]:,} × {X.shape[1]}"
    timings = f"{ours:.4f}", fastest or "", f"{mark}{seconds:.4f}", f"{mark}{seconds / ours:.1f}×"
    print_row(name, size, depth, fit.errors, agree, *timings)
    return seconds / ours, fit.optimal and optima <= {fit.errors}


def default_tables(kind, depth):
    """At depth 4 and beyond, the continuous tables for which some peer is known to have found the optimum."""
    if kind == "binary" or depth < 4:
        return table_names(kind)
    with require_data("optimal_trees.csv").open() as file:
        solved = {row["dataset"] for row in csv.DictReader(file) if int(row["depth"]) == depth}
    return [name for name in table_names(kind) if name in solved]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="KIND:DEPTH", help=f"default: {' '.join(CASES)}")
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument("--cap", type=float, default=20, help="a peer's seconds, or 5 times ours if that is more")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    am.Trees(2).erm([0, 1], [0, 1])
    summary, all_agree = [], True
    print_header("Table", "Size", "Depth", "Errors", "Peers agree", "atmost, s", "Fastest peer", "Peer, s", "Ratio")
    for case in options.cases:
        kind, depth = case.split(":")
        names = [name for name in options.tables or default_tables(kind, int(depth)) if name in table_names(kind)]
        if names:
            ratios, agreed = zip(*(compare(kind, int(depth), name, options.cap) for name in names), strict=True)
            summary.append(
                (kind, depth, len(names), f"{statistics.geometric_mean(ratios):.1f}×", f"{min(ratios):.1f}×")
            )
            all_agree &= all(agreed)
    print_header("Columns", "Depth", "Tables", "Geometric mean", "Least ratio")
    for row in summary:
        print_row(*row)
    raise SystemExit(0 if all_agree else "The optima differ.")


if __name__ == "__main__":
    main()
