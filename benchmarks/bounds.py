"""How quickly the exact binomial bound and the planner answer.

    python benchmarks/bounds.py

The peer is SciPy's beta quantile, which rounds in no set direction. A bound counts as unsafe if it lies on the wrong
side of a 30-digit reference value, or is NaN. All times are the least of several runs.
"""

import json
import math
import shlex
import subprocess
import sys
import time
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
from measuring import best_time, print_header, print_row
from scipy import stats

from atmost import bounds

REFERENCES = Path(__file__).parent.parent / "tests" / "data" / "reference_values.json"
CALLS = {
    "12 errors in 1,000 rows": (12, 1000),
    "706 in 10,000": (706, 10**4),
    "10 million in a billion": (10**7, 10**9),
    "every count in 5,000 rows": (np.arange(5000), 5000),
    "100,000 counts in a million rows": (np.arange(100_000), 10**6),
}
PLANS = [
    "--require 'error<=2%' --expect 1%",
    "--require 'error<=0.01%' --expect 0.005%",
    "--require 'error<=0.01%' --expect 0.0099%",
    "--margin 5% --confidence 90%",
    "--margin 0.01%",
    "--hypotheses 1000 --epsilon 5%",
    "--class tree --depth 3 --n-features 10 --epsilon 0.01%",
]


def scipy_upper(errors, rows, delta):
    return stats.beta.isf(delta, errors + 1, rows - errors)


def compare_speed():
    print_header("binomial_upper", "atmost, ms", "SciPy, ms", "SciPy / atmost")
    for name, counts in CALLS.items():
        ours, theirs = (
            best_time(partial(upper, *counts, 0.05), most=200)[0] for upper in (bounds.binomial_upper, scipy_upper)
        )
        print_row(name, f"{ours * 1e3:.3g}", f"{theirs * 1e3:.3g}", f"{theirs / ours:.2f}")


def compare_safety():
    """On the reference values that SciPy can be asked for: δ fits in a float, and not every row is wrong."""
    rows = json.loads(REFERENCES.read_text())
    rows = [row for row in rows if row["kind"] == "binomial_upper" and "delta" in row and row["k"] < row["n"]]
    print_header(f"On {len(rows)} reference ceilings", "unsafe", "worst shortfall", "worst excess")
    for name, upper in [("atmost", bounds.binomial_upper), ("SciPy", scipy_upper)]:
        found = [float(upper(row["k"], row["n"], float(row["delta"]))) for row in rows]
        gaps = [
            -1 if math.isnan(value) else Decimal(value) / Decimal(row["value"]) - 1
            for value, row in zip(found, rows, strict=True)
        ]
        print_row(name, sum(gap < 0 for gap in gaps), f"{float(max(0, -min(gaps))):.2g}", f"{float(max(gaps)):.2g}")


def time_plans():
    print_header("atmost plan, as a whole process", "rows", "seconds")
    for line in PLANS:
        command = [sys.executable, "-m", "atmost", "plan", *shlex.split(line), "--json"]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        seconds, result = best_time(run, seconds=3, most=3, clock=time.perf_counter)
        print_row(f"`{line}`", f"{json.loads(result.stdout)['rows']:,}", f"{seconds:.2f}")


if __name__ == "__main__":
    compare_speed()
    compare_safety()
    time_plans()
