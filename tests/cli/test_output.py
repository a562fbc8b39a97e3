"""What goes to which stream, and in which encoding."""

import json
import os
import select
import subprocess
import sys

import pytest

from tests.writing import write_csv

SENTENCE = "Something about these rows is odd."
# Every reading of a table notes something.
NOTING = f"""
import atmost.cli, atmost.tables.streams as streams
from atmost._support.notices import note
opened = streams.opened
streams.opened = lambda *given: note({SENTENCE!r}) or opened(*given)
atmost.cli.main()
"""


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-16"])
def test_json_is_utf8_whatever_the_locale(cli, cli_process, tmp_path, encoding):
    table = write_csv(tmp_path / "t.csv", {"label": ["é", "猫😀"] * 20, "prediction": ["é", "猫😀"] * 20})
    for arguments in (["certify", table, "--claim", "recall[猫😀]", "--json"], ["simulate", "--list", "--json"]):
        printed = cli_process(*arguments, env=os.environ | {"PYTHONIOENCODING": encoding}, text=False).stdout
        assert json.loads(printed.decode()) == json.loads(cli(*arguments).stdout)


@pytest.fixture
def noting(tmp_path):
    write_csv(tmp_path / "t.csv", {"label": [0, 1] * 20, "prediction": [0, 1] * 20})

    def start(*arguments, stderr=subprocess.STDOUT, program=("-c", NOTING)):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        return subprocess.Popen([sys.executable, *program, *arguments], cwd=tmp_path, text=True, **pipes)

    return start


def test_separate_streams_each_get_the_note(noting):
    printed, warned = noting("certify", "t.csv", stderr=subprocess.PIPE).communicate()
    assert SENTENCE in printed
    assert warned == f"note: {SENTENCE}\n"


@pytest.mark.parametrize("arguments", [["certify", "t.csv"], ["watch", "t.csv", "--require", "error<=50%"]])
def test_one_stream_gets_it_once_in_the_result(noting, arguments):
    printed = noting(*arguments).communicate()[0]
    assert printed.count(SENTENCE) == 1
    assert f"note: {SENTENCE}" not in printed


@pytest.mark.parametrize(("options", "then"), [(["--json"], "{"), (["--label", "absent"], "error: ")])
def test_it_is_said_first_where_no_text_follows(noting, options, then):
    assert noting("certify", "t.csv", *options).communicate()[0].startswith(f"note: {SENTENCE}\n{then}")


def test_an_endless_pipe_gets_it_at_once(noting):
    with noting("watch", "--require", "error<=1%", "--missing", "drop", program=("-m", "atmost")) as process:
        process.stdin.write("label,prediction\n1,1\n1,\n0,0\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        assert process.stdout.readline().startswith("note: 1 row with no ")
