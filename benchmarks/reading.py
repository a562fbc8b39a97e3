"""Each verb on a large CSV input, beside a bare DuckDB load of the same columns. Both run as whole processes.

    python benchmarks/reading.py [JOB ...] [--repeats 1] [--folder DIR] [--show]

The jobs are learn, predict, threshold, watch, select, segments, classes and certify. `learn` stops at constant rules,
so that nearly all its time is reading. `threshold` and `watch` are set beside `certify` on the same file instead.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import print_header, print_row
from scale import bare_count, measure, table_file

ATMOST = ["-m", "atmost"]
SQL = "import duckdb, sys; duckdb.execute('SET enable_progress_bar = false'); duckdb.execute(sys.argv[1])"
LOAD = SQL + ".fetchnumpy()"
FEATURES = {
    **{f"real{at}": (f"hash(i, {at}) % 1000000 / 1000", "DOUBLE") for at in range(6)},
    **{f"whole{at}": (f"hash(i, {at + 6}) % {10 ** (at + 1)}", "BIGINT") for at in range(3)},
    "region": ("['north', 'south', 'east', 'west'][(hash(i, 9) % 4)::INT + 1]", "VARCHAR"),
}
LABEL = {"label": ("(hash(i, 0) % 1000000 + hash(i, 10) % 300000 > 650000)::INT", "BIGINT")}


class Job(NamedTuple):
    ours: list
    beside: list
    target: str


def copy_query(path, columns, rows):
    """Each column has an SQL expression in the row's number `i`, and a type."""
    values = ", ".join(f"{value} AS {name}" for name, (value, _) in columns.items())
    return f"COPY (SELECT {values} FROM range({rows}) t(i)) TO '{path}' (FORMAT csv)"


def written(path, columns, rows):
    if not path.exists():
        measure(["-c", SQL, copy_query(path, columns, rows)])
    return path


def bare_load(path, columns, names=None):
    types = ", ".join(f"{name}: '{kind}'" for name, (_, kind) in columns.items())
    table = f"read_csv('{path}', auto_detect = false, header = true, columns = {{{types}}})"
    return ["-c", LOAD, f"SELECT {', '.join(names or columns)} FROM {table}"]


def predictions(classes, salt=0):
    label = f"hash(i, 1) % {classes}"
    guess = f"CASE WHEN hash(i, 2, {salt}) % 10 = 0 THEN hash(i, 3) % {classes} ELSE {label} END"
    return {"label": (label, "BIGINT"), "prediction": (guess, "BIGINT")}


def learn(folder):
    path = written(folder / "features.csv", FEATURES | LABEL, 1_000_000)
    return Job([*ATMOST, "learn", path, "--class", "constant"], bare_load(path, FEATURES | LABEL), "2 times")


def predict(folder):
    path, model = written(folder / "features.csv", FEATURES | LABEL, 1_000_000), folder / "model.json"
    if not model.exists():
        few = written(folder / "few_features.csv", FEATURES | LABEL, 1000)
        measure([*ATMOST, "learn", few, "--depth", "2", "-o", model])
    return Job([*ATMOST, "predict", model, path], bare_load(path, FEATURES | LABEL, FEATURES), "3 times")


def scores(folder):
    score = "(hash(i, 1) % 2 * 400000 + hash(i, 4) % 600000) / 1000000"
    return written(folder / "scores.csv", predictions(2) | {"score": (score, "DOUBLE")}, 2_000_000)


def threshold(folder):
    path = scores(folder)
    return Job([*ATMOST, "threshold", path, "--require", "precision>=90%"], [*ATMOST, "certify", path], "3 times")


def watch(folder):
    # The limit is the true error, so every row is read.
    path = scores(folder)
    return Job([*ATMOST, "watch", path, "--require", "error<=5%"], [*ATMOST, "certify", path], "3 times")


def select(folder):
    (models := folder / "models").mkdir(exist_ok=True)
    tables = [{"id": ("i", "BIGINT")} | predictions(10, at) for at in range(200)]
    paths = [models / f"model{at}.csv" for at in range(len(tables))]
    if not paths[-1].exists():
        measure(["-c", SQL, ";".join(copy_query(*pair, 10_000) for pair in zip(paths, tables, strict=True))])
    return Job([*ATMOST, "select", *paths], bare_load(models / "*.csv", tables[0]), "5 s")


def segments(folder):
    columns = predictions(2) | {"segment": ("'shop' || hash(i, 5) % 10000", "VARCHAR")}
    path = written(folder / "segments.csv", columns, 1_000_000)
    return Job([*ATMOST, "certify", path, "--by", "segment"], bare_load(path, columns), "3 s")


def classes(folder):
    path = written(folder / "classes.csv", columns := predictions(10_000), 1_000_000)
    return Job([*ATMOST, "certify", path, "--require", "recall[*]>=50%"], bare_load(path, columns), "3 s")


def certify(folder):
    path = table_file(folder, "csv", 20_000_000)
    return Job([*ATMOST, "certify", path, "--by", "segment"], bare_count(path, "csv"), "1.5 times, 150 MB")


JOBS = {job.__name__: job for job in (learn, predict, threshold, watch, select, segments, classes, certify)}


def report(name, job, repeats):
    turns = [(measure(job.ours), measure(job.beside)) for _ in range(repeats)]
    ours, beside = (min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*turns, strict=True))
    times = (ours.cpu_seconds, beside.cpu_seconds, ours.cpu_seconds / beside.cpu_seconds)
    print_row(name, *(f"{each:.2f}" for each in times), f"{ours.megabytes:.0f}", job.target)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="Default: all.")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="Keep the files here. They take 0.9 GB.")
    parser.add_argument("--show", action="store_true", help="Write the files and print each command, to profile it.")
    chosen = parser.parse_args()
    if unknown := set(chosen.jobs) - JOBS.keys():
        parser.error(f"there is no job {min(unknown)}")
    if not chosen.show:
        print_header("Job", "CPU s", "Beside it", "Ratio", "Peak MB", "Target")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := chosen.folder or Path(scratch)).mkdir(exist_ok=True)
        for name in chosen.jobs or JOBS:
            job = JOBS[name](folder)
            if chosen.show:
                print(shlex.join(map(str, [sys.executable, *job.ours])))
            else:
                report(name, job, chosen.repeats)


if __name__ == "__main__":
    main()
