"""Faults that a library would pass over, far into a file."""

import bz2
import lzma
import subprocess
import sys

import pytest

import atmost as am
from atmost.tables.csv_reader import CsvReader

HEADER, ROWS = b"label,prediction,remark,other\n", b"1,1,a,b\n0,0,c,d\n" * 1500


@pytest.mark.parametrize("codec", [bz2, lzma])
def test_a_later_stream_that_cannot_be_unpacked_is_refused(codec, tmp_path):
    first, second, path = codec.compress(HEADER + ROWS), codec.compress(ROWS), tmp_path / "rows.csv"
    path.write_bytes(first + second)
    assert am.certify(path).provenance["rows"] == 6000
    path.write_bytes(first + b"\n" + second)
    with pytest.raises(am.errors.InputError, match="stream is damaged"):
        am.certify(path)


@pytest.mark.parametrize("row", [b'1,1,"re" "d",b', b'1,1,a,"b" ', b'1,1,  "a,b"'])
def test_a_loose_quote_is_refused_by_its_line(row, tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(HEADER + ROWS + row + b"\n" + ROWS)
    with pytest.raises(am.errors.InputError, match="line 3,002"):
        am.certify(path)


@pytest.mark.parametrize("row", [b'1:1:"a" :b', b'1:1:  "a:b"'])
def test_a_loose_quote_is_refused_beside_any_separator(row, tmp_path):
    (path := tmp_path / "rows.csv").write_bytes((HEADER + ROWS + row + b"\n" + ROWS).replace(b",", b":"))
    with pytest.raises(am.errors.InputError, match="line 3,002"):
        am.certify(path, reading=am.ReadOptions(delimiter=":"))


@pytest.mark.parametrize("text", [b'"well, yes.  "', b'"    def f(a, b):"', b'"he said ""no"" , twice"'])
def test_spaces_within_quotes_do_not_make_a_large_file_slow(text, tmp_path, monkeypatch):
    (path := tmp_path / "rows.csv").write_bytes(HEADER + ROWS * 100 + b"1,1,a," + text + b"\n" + ROWS)
    monkeypatch.setattr(CsvReader, "batches", lambda *_: pytest.fail("read row by row"))
    assert am.certify(path).provenance["rows"] == 303_001


def test_a_process_that_has_read_a_file_can_fork(tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(HEADER + ROWS)
    script = (
        "import os, sys, atmost; atmost.certify(sys.argv[1]); child = os.fork(); atmost.certify(sys.argv[1]);"
        " sys.exit(child and os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))"
    )
    assert subprocess.run([sys.executable, "-c", script, path], timeout=120, check=False).returncode == 0
