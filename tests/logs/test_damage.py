"""Whatever is in the file, the result is usable values or an InputError."""

import contextlib
import copy
import random
import struct
import tracemalloc

import pytest

from atmost.errors import InputError
from atmost.observations.logs import is_log, read_log, runs
from tests.logs.samples import harness_row, inspect_sample, write_harness, write_inspect, zipfile

ODD = [None, True, -1, 0, 10**400, 1e308, float("nan"), "", "\ud800", "\x1b[2J", [], [[]], [{}], {}, {"value": []}]
ROWS = [harness_row(i, acc=i % 2) for i in range(3)]
SAMPLES = [inspect_sample(i, epoch=epoch, metadata={"level": 1}) for i in range(2) for epoch in (1, 2)]


def reads_or_refuses(path):
    assert is_log(path) in (True, False)
    try:
        log = read_log(path, fields=["level"])
    except InputError as error:
        assert "\x1b" not in str(error)
        return False
    assert len(log) == len(log.values) > 0
    assert ((log.values >= 0) & (log.values <= 1)).all()
    return True


def with_each_odd_value(document):
    keys = document if isinstance(document, dict) else range(len(document)) if isinstance(document, list) else ()
    for key in keys:
        for value in [*ODD, *with_each_odd_value(document[key])]:
            changed = copy.copy(document)
            changed[key] = value
            yield changed


def test_any_value_in_any_place(tmp_path):
    header = {"eval": {"task": "t", "config": {"epochs": 2}, "dataset": {"sample_ids": [0]}}, "results": {}}
    log = tmp_path / "log.json"
    outcomes = {reads_or_refuses(write_harness(tmp_path, [ROWS[1], row])) for row in with_each_odd_value(ROWS[0])}
    outcomes |= {reads_or_refuses(write_inspect(log, [sample])) for sample in with_each_odd_value(SAMPLES[0])}
    outcomes |= {reads_or_refuses(write_inspect(log, SAMPLES, **changed)) for changed in with_each_odd_value(header)}
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["rows.jsonl", "log.json", "zstd.eval", "deflate.eval"])
def test_damaged_bytes(tmp_path, name):
    compression = zipfile.ZIP_DEFLATED if name == "deflate.eval" else zipfile.ZIP_ZSTANDARD
    harness = name == "rows.jsonl"
    path = write_harness(tmp_path, ROWS) if harness else write_inspect(tmp_path / name, SAMPLES, compression, epochs=2)
    original, chance = path.read_bytes(), random.Random(0)
    assert reads_or_refuses(path)
    for _ in range(300):
        data, start = bytearray(original), chance.randrange(len(original))
        size = chance.choice([1, 1, 1, 4, len(original)])
        data[start : start + size] = chance.randbytes(min(size, 4))
        path.write_bytes(data)
        reads_or_refuses(path)


def test_deep_nesting_is_refused(tmp_path):
    path = write_harness(tmp_path, ROWS)
    path.write_text(path.read_text().replace('[["a"]]', "[" * 100_000 + "]" * 100_000))
    with pytest.raises(InputError, match="nested too deeply"):
        read_log(path)


@pytest.mark.parametrize("limit", ["MAX_RECORD_BYTES", "MAX_UNPACKED_BYTES", "MAX_ANSWERS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(runs, limit, 2)
    for path in (write_harness(tmp_path, ROWS), write_inspect(tmp_path / "log.eval", SAMPLES)):
        with pytest.raises(InputError, match="limit"):
            read_log(path)


def test_a_member_larger_than_it_claims_is_not_unpacked(tmp_path):
    path = tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive, archive.open("header.json", "w") as member:
        for _ in range(800):
            member.write(bytes(2**20))
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 800 * 2**20), struct.pack("<I", 100)))
    with contextlib.ExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        with pytest.raises(InputError, match="damaged"):
            read_log(path)
        assert tracemalloc.get_traced_memory()[1] < 400 * 2**20
