"""Rows from a pipe, as they arrive."""

import bz2
import json
import os
import threading
import zlib

import pytest

from atmost.observations.feed import read_arriving
from atmost.observations.history import History
from atmost.observations.query import ColumnNames, Query
from atmost.tables import ReadOptions
from atmost.tables.arriving import follow
from tests.tables.samples import CLEAN, RECORDS, ROWS, refused, zstd

PAIRS = [(row[1], row[2]) for row in ROWS]


def flushed_gzip(parts):
    packer = zlib.compressobj(wbits=31)
    return [packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH) for part in parts]


SENT_AS = {
    "plain": list,
    "UTF-16": lambda parts: [part.decode().encode("utf-16-le") for part in parts],
    "one gzip stream": flushed_gzip,
    "bzip2 members": lambda parts: map(bz2.compress, parts),
    "Zstandard frames": lambda parts: map(zstd.compress, parts),
}


def entries(path, seen, **query):
    read_arriving(path, Query(**query), History(), lambda read: seen.extend(read.data.outcome.entries.tolist()))
    return seen


@pytest.mark.parametrize("form", SENT_AS)
@pytest.mark.parametrize(
    "text", [CLEAN, "A longer title\n\n" + CLEAN, "".join(json.dumps(row) + "\n" for row in RECORDS)]
)
def test_a_row_is_given_before_the_next_is_written(text, form):
    lines = text.encode().splitlines(keepends=True)
    start, *later = SENT_AS[form]([b"".join(lines[:-5]), *lines[-5:]])
    outlet, inlet = os.pipe()
    os.write(inlet, start)
    seen = []
    # A reader that holds a row back would otherwise wait for ever.
    giving_up = threading.Timer(20, os.write, (inlet, b"?\n" * 2**13))
    giving_up.start()

    def write_more():
        if len(seen) == len(ROWS) - len(later):
            os.write(inlet, later.pop(0))

    with follow(f"/dev/fd/{outlet}", before_waiting=write_more) as feed:
        for _, pair in feed.values("label", "prediction"):
            seen.append(tuple(pair))
            if len(seen) == len(ROWS):
                break
    giving_up.cancel()
    os.close(outlet)
    os.close(inlet)
    assert seen == PAIRS


def test_the_callers_own_failure_is_not_blamed_on_the_input(saved):
    with pytest.raises(BrokenPipeError), follow(saved(CLEAN)):
        raise BrokenPipeError


@pytest.mark.parametrize(
    ("rows", "message", "given"),
    [
        ("yes,1\nno,0\n", ["share no class"], 0),
        ("1,1\n0,0.4\n", ["line 3", "scores"], 1),
        ("a,a\nb,\n", ["line 3", "--missing error"], 1),
        ("a,a\nb,b\nb,B\n", ["line 4", "differ only in case"], 2),
        ("a,a\nb\n", ["line 3", "too few"], 1),
    ],
)
def test_a_row_is_checked_before_it_is_given(rows, message, given, saved):
    seen = []
    with refused(*message):
        entries(saved("label,prediction\n" + rows), seen)
    assert len(seen) == given


def test_marks_and_numbers(saved):
    path = saved("id;ok;score\n1;yes;0,5\n2;0;\n3;;1\n")
    marks, scores = ColumnNames(correct="ok"), ColumnNames(value="score")
    assert entries(path, [], columns=marks, options=ReadOptions(missing="error")) == [False, True, True]
    assert entries(path, [], columns=scores, value_range=(0, 1), options=ReadOptions(missing="drop")) == [0.5, 1]
    with refused("line 2", "outside the range"):
        entries(path, [], columns=scores, value_range=(0, 0.1))
