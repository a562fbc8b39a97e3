"""Past a limit, the refusal is quick and small."""

import gzip
import io
import json
import re
import subprocess
import sys
import zipfile

import duckdb
import numpy as np
import pytest

from atmost.observations.source import open_source
from atmost.tables import limits
from tests.paths import OWN_DATA, ROOT
from tests.tables.samples import CLEAN, RECORDS, counts, notices, refused

MOST_CPU_SECONDS, MOST_MEGABYTES = 60, 500
# One process for all the files, since starting one costs more than any refusal.
CAPPED = f"""
import contextlib, io, json, os, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_CPU_SECONDS},) * 2)
resource.setrlimit(resource.RLIMIT_DATA, (2**31,) * 2)
from atmost.cli import run
results = {{}}
for name, arguments in json.load(sys.stdin).items():
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = run(["certify", *arguments])
    peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
    results[name] = status, said.getvalue(), peak / 1024
json.dump(results, sys.stdout)
"""
HEADER = b"label,prediction\n"
EXPECTED = {
    "long line": ["line 2", "longer than the limit of 2,000,000 bytes"],
    "endless line in gzip": ["line 2", "longer than the limit"],
    "endless quote": ["line 2", "unclosed quote"],
    "columns": ["20,001 columns", "limit is 20,000"],
    "keys": ["20,001 columns", "limit is 20,000"],
    "deep object": ["nested more than 100 levels"],
    "deep array": ["nested more than 100 levels"],
    "gzip bomb": ["unpacks to more than 1 GB"],
    "workbook bomb": ["unpacks to", "limits for a workbook"],
    "zeros without end": ["zero byte"],
    "id as label in CSV": ["in 100,000 rows", "limit is 50,000 classes"],
    "id as segment in CSV": ["in 100,000 rows", "limit is 10,000 segments", "--group"],
    "id as label in Parquet": ["in 100,000 rows", "limit is 50,000 classes"],
}


def workbook_bomb():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**25 + b" ")
    return content.getvalue()


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("memory is read from /proc")
    folder = tmp_path_factory.mktemp("limits")
    contents = {
        "long line": HEADER + b"1," + b"a" * 2_000_001 + b"\n",
        "endless line in gzip": gzip.compress(HEADER) + gzip.compress(b"a" * 2**20) * 10_000,
        "endless quote": HEADER + b'1,"1\n' + b"0,0\n" * 1_000_000,
        "columns": b",".join(b"c%d" % at for at in range(20_001)) + b"\n",
        "keys": json.dumps(dict.fromkeys(range(20_001), 1)).encode(),
        "deep object": b'{"a":' * 110 + b"1" + b"}" * 110,
        "deep array": b"[" * 1_000_000,
        "gzip bomb": gzip.compress(HEADER) + gzip.compress(b"1,1\n" * 2**18) * 10_000,
        "workbook bomb": workbook_bomb(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    ids = duckdb.sql("SELECT hash(i) AS id, i % 2 AS label, i % 3 % 2 AS prediction FROM range(700000) t(i)")
    ids.write_csv(str(folder / "ids.csv"))
    ids.write_parquet(str(folder / "ids.parquet"))
    commands = {name: [name] for name in contents} | {
        "zeros without end": ["/dev/zero"],
        "id as label in CSV": ["ids.csv", "--label", "id"],
        "id as segment in CSV": ["ids.csv", "--by", "id"],
        "id as label in Parquet": ["ids.parquet", "--label", "id"],
    }
    capped = subprocess.run(
        [sys.executable, "-c", CAPPED], input=json.dumps(commands), cwd=folder, capture_output=True, text=True
    )
    assert capped.returncode == 0, capped.stderr
    return json.loads(capped.stdout)


@pytest.mark.parametrize("name", EXPECTED)
def test_under_a_cap_on_time_and_memory(name, outcomes):
    status, message, megabytes = outcomes[name]
    assert status == 2 and [part for part in EXPECTED[name] if part not in message] == []
    assert len(message) < 500 and megabytes < MOST_MEGABYTES


def test_an_id_in_a_long_array_is_refused_from_its_first_rows():
    with refused("100,000 distinct values in 100,000 rows"):
        counts({"label": np.arange(300_000), "prediction": np.zeros(300_000)})


def test_the_limit_on_combinations(saved, either_size, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMBINATIONS", 5)
    with refused("more than 5 distinct values together"):
        open_source(saved(CLEAN)).counts(label="label", prediction="prediction", group="id")


def test_the_limit_on_a_json_document(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_ARRAY_BYTES", 100)
    with refused("JSON Lines"):
        counts(saved(json.dumps(RECORDS, indent=1)))


def test_the_limit_on_a_sheet(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_CELLS", 1000)
    with refused("1,000 cells"):
        counts(OWN_DATA / "awkward" / "late_text.xlsx")


@pytest.mark.parametrize("files", [1, 2])
def test_ids_are_compared_in_the_first_rows_only(files, saved, either_size, monkeypatch):
    monkeypatch.setattr(limits, "ID_CHECK_ROWS", 4)
    others = [saved("id,label\n1,0\n")] * (files - 1)
    assert open_source([saved("id,label\n1,0\n2,0\n3,0\n4,0\n1,0\n"), *others]).note_other_columns() is None
    with notices() as said:
        open_source([saved("id,label\n1,0\n2,0\n3,0\n1,0\n5,0\n"), *others]).note_other_columns()
    assert "the first 4 rows have 3 distinct values" in said[0]


def test_the_manual_states_each_limit():
    page = (ROOT / "docs" / "inputs.md").read_text(encoding="utf-8").partition("## Limits")[2]
    stated = {
        int(number.replace(",", "")) * {"": 1, " MiB": 2**20, " GiB": 2**30}[unit]
        for number, unit in re.findall(r"([0-9][0-9,]*)( [MG]iB)?", page)
    }
    assert {name for name, limit in vars(limits).items() if name.isupper() and limit not in stated} == set()
