"""`atmost certify FILE --by segment` on large files, against a bare strict DuckDB count of the same file.

    python benchmarks/scale.py [--rows 20000000] [--formats csv gzip ...] [--repeats 1] [--folder DIR]

Both run as whole processes, and their counts must agree. Start-up is the time of the same command on 1,000 rows.
The targets: under 500 MB, at most 1.5 times the bare count (for Parquet, start-up aside), and time linear in the rows.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from measuring import print_header, print_row

FORMATS = ("csv", "parquet", "gzip", "cp1252", "quoted", "utf-16")
FEW_ROWS = 1000
WRITE = """
import duckdb, sys
duckdb.execute("SET enable_progress_bar = false")
duckdb.execute(f'''COPY (
    SELECT i AS id, 'class' || hash(i) % 10 AS label,
        'class' || CASE WHEN hash(3 * i + 1) % 14 = 0 THEN hash(7 * i + 2) % 10 ELSE hash(i) % 10 END AS prediction,
        hash(11 * i + 3) % 10000 / 10000 AS score,
        ['north', 'south', 'east', 'west', 'Zürich'][(hash(13 * i + 4) % 5)::INT + 1] AS segment
    FROM range({sys.argv[2]}) t(i)) TO '{sys.argv[1]}' ({sys.argv[3]})''')
"""
BARE = """
import duckdb, json, sys
duckdb.execute("SET enable_progress_bar = false")
query = f"SELECT segment, count(*), count(*) FILTER (label <> prediction) FROM {sys.argv[1]} GROUP BY ALL"
print(json.dumps({segment: counts for segment, *counts in duckdb.execute(query).fetchall()}))
"""
STRICT = (
    "auto_detect = false, strict_mode = true, header = true, delim = ',', quote = '\"', escape = '\"',"
    " columns = {id: 'VARCHAR', label: 'VARCHAR', prediction: 'VARCHAR', score: 'VARCHAR', segment: 'VARCHAR'}"
)


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


def measure(arguments):
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    # 3 is a verdict: undecided.
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        sys.exit(f"This failed: {arguments}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, output)


def table_file(folder, form, rows):
    """The table in this form, written unless the folder has it already."""
    path = folder / f"{rows}.{form}"
    if path.exists():
        return path
    unfinished = folder / "unfinished"
    if options := {"csv": "FORMAT csv", "quoted": "FORMAT csv, FORCE_QUOTE *", "parquet": "FORMAT parquet"}.get(form):
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-c", WRITE, unfinished, str(rows), options], check=True)
    elif form == "gzip":
        with table_file(folder, "csv", rows).open("rb") as plain, gzip.open(unfinished, "wb", 1) as packed:
            shutil.copyfileobj(plain, packed, 2**20)
    else:
        with table_file(folder, "csv", rows).open(encoding="utf-8") as old, unfinished.open("w", encoding=form) as new:
            shutil.copyfileobj(old, new, 2**20)
    return unfinished.rename(path)


def bare_count(path, form):
    extra = {"gzip": ", compression = 'gzip'", "cp1252": ", encoding = 'latin-1'", "utf-16": ", encoding = 'utf-16'"}
    table = f"read_parquet('{path}')" if form == "parquet" else f"read_csv('{path}', {STRICT}{extra.get(form, '')})"
    return ["-c", BARE, table]


def compare(path, form, repeats):
    """The best runs of atmost and of the bare count, taken in turns."""
    commands = ["-m", "atmost", "certify", path, "--by", "segment", "--json"], bare_count(path, form)
    turns = [[measure(command) for command in commands] for _ in range(repeats)]
    ours, bare = (
        Run(min(walls), min(cpus), max(peaks), outputs[0])
        for walls, cpus, peaks, outputs in (zip(*runs, strict=True) for runs in zip(*turns, strict=True))
    )
    counted = {
        claim["scope"]["segment"]: [claim["evidence"]["rows"], claim["evidence"]["errors"]]
        for claim in json.loads(ours.output)["claims"]
        if claim["scope"]
    }
    if counted != json.loads(bare.output):
        sys.exit(f"The counts of {path.name} differ: {counted} against {bare.output.decode()}")
    return ours, bare


def ratio(ours, bare):
    """On a busy machine, start-up varies by more than a short run takes."""
    return f"{ours / bare:.2f}" if min(ours, bare) > 0 else "too noisy"


def report(folder, form, rows, repeats):
    # A run on Parquet is so short that its start-up must be known well.
    repeats *= 5 if form == "parquet" else 1
    start, bare_start = compare(table_file(folder, form, FEW_ROWS), form, max(repeats, 2))
    tenth, _ = compare(table_file(folder, form, rows // 10), form, repeats)
    ours, bare = compare(table_file(folder, form, rows), form, repeats)
    print_row(
        form,
        f"{ours.seconds:.2f}",
        f"{bare.seconds:.2f}",
        ratio(ours.seconds, bare.seconds),
        ratio(ours.seconds - start.seconds, bare.seconds - bare_start.seconds),
        ratio(ours.cpu_seconds, bare.cpu_seconds),
        ratio(ours.cpu_seconds - start.cpu_seconds, bare.cpu_seconds - bare_start.cpu_seconds),
        f"{ours.megabytes:.0f}",
        f"{bare.megabytes:.0f}",
        f"{start.seconds:.2f}",
        f"{tenth.seconds:.2f}",
        f"{tenth.megabytes:.0f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS[:4])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="Keep the files here. They take 1.8 GB by default.")
    chosen = parser.parse_args()
    print(f"{chosen.rows:,} rows, on {os.cpu_count()} cores. Times are in seconds, and ratios are to the bare count.")
    print_header(
        *("Format", "atmost", "Bare", "Ratio", "Ratio, start-up aside", "CPU ratio", "CPU ratio, start-up aside"),
        *("Peak MB", "Bare MB", "Start-up", "A tenth of the rows", "Its peak MB"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for form in chosen.formats:
            report(chosen.folder or Path(scratch), form, chosen.rows, chosen.repeats)


if __name__ == "__main__":
    main()
