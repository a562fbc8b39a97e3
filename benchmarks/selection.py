"""How quickly the best of many models is certified, beside errorbars' leaderboard.

    python benchmarks/selection.py

The models' true errors run from 10% to 14%, and their mistakes are correlated, as real models' are. The two tools
differ in what they give: errorbars tests all pairs approximately, and does not correct the winner's interval.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from errorbars.io import EvalData
from errorbars.leaderboard import build_leaderboard
from measuring import best_time, in_own_process, print_header, print_row
from scipy.special import ndtr, ndtri

import atmost as am

PEER_SECONDS = 20


def margins(models, rows):
    """For each model, a number for each row that is positive where the model is right."""
    rng = np.random.default_rng(0)
    difficulty = 0.9 * rng.normal(size=rows) + np.sqrt(1 - 0.9**2) * rng.normal(size=(models, rows))
    skills = ndtri(1 - np.linspace(0.10, 0.14, models))
    return {f"model_{number}": line for number, line in enumerate(skills[:, None] - difficulty)}


def peer_seconds(correct):
    rows = len(next(iter(correct.values())))
    data = EvalData(
        question_id=list(map(str, range(rows))) * len(correct),
        model=[name for name in correct for _ in range(rows)],
        score=np.concatenate(list(correct.values())).astype(float).tolist(),
    )
    return in_own_process(lambda: best_time(partial(build_leaderboard, data))[0], cpu_seconds=PEER_SECONDS)


def beside_the_peer():
    print_header("Models x rows", "atmost, CPU s", "errorbars, CPU s", "Ratio")
    for models, rows in [(2, 10_000), (25, 500), (25, 10_000), (200, 10_000)]:
        correct = {name: line > 0 for name, line in margins(models, rows).items()}
        ours, theirs = best_time(partial(am.select, correct=correct))[0], peer_seconds(correct)
        over = "over " * (theirs is None)
        theirs = theirs or PEER_SECONDS
        print_row(f"{models} x {rows:,}", f"{ours:.3f}", f"{over}{theirs:.3f}", f"{over}{theirs / ours:.1f}")


def write_csv(path, columns):
    np.savetxt(path, np.column_stack(list(columns.values())), "%d", ",", header=",".join(columns), comments="")
    return path


def by_kind_of_input(folder, models=200, rows=10_000):
    lines, ids = margins(models, rows), np.arange(rows)
    labels = ids % 10
    predictions = {name: np.where(line > 0, labels, (labels + 1) % 10) for name, line in lines.items()}
    values = {name: ndtr(line) for name, line in lines.items()}
    wide = write_csv(folder / "wide.csv", {"id": ids, "label": labels, **predictions})
    files = [
        write_csv(folder / f"{name}.csv", {"id": ids, "label": labels, "prediction": predicted})
        for name, predicted in predictions.items()
    ]
    command = [sys.executable, "-m", "atmost", "select"]
    run = partial(subprocess.run, capture_output=True, check=True)
    cases = {
        "arrays of classes": partial(am.select, labels, predictions),
        "arrays of fractional scores": partial(am.select, value=values, value_range=(0, 1)),
        "one CSV file, start-up included": partial(run, [*command, wide]),
        f"{models} CSV files joined on an id, start-up included": partial(run, [*command, *files]),
    }
    print_header(f"{models} models x {rows:,} rows", "Seconds")
    for name, call in cases.items():
        print_row(name, f"{best_time(call, seconds=2, most=5, clock=time.perf_counter)[0]:.2f}")


if __name__ == "__main__":
    beside_the_peer()
    with tempfile.TemporaryDirectory() as scratch:
        by_kind_of_input(Path(scratch))
