"""Blank rows: missing values under --missing error, and otherwise skipped with a note."""

import gzip
import io
import random
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

import atmost as am
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, opening
from atmost.tables.arriving import follow
from tests.tables.samples import notes, refused

RELEASED = Path(__file__).parents[1] / "data" / "released"
WIDE = "id,ok\n"
# The text, its blank rows under --missing error, and those that are noted without it. Each has five sound rows.
TABLES = {
    "one column, at the end": ("ok\n" + "1\n" * 5 + "\n" * 5, 5, 5),
    "one column, at the start": ("ok\n" + "\n" * 5 + "1\n" * 5, 5, 5),
    "one column, after each row": ("ok\n" + "1\n\n" * 5, 5, 4),
    "one column, before each row": ("ok\n" + "\n1\n" * 5, 5, 5),
    "one column, one at the end": ("ok\n" + "1\n" * 5 + "\n", 1, 0),
    "one column, double-spaced": ("ok\r\r\n" + "1\r\r\n" * 5, 0, 0),
    "one column, double-spaced with gaps": ("ok\r\r\n" + "\r\r\n1\r\r\n" * 5, 5, 5),
    "above the header": ("\n" * 9 + "ok\n" + "1\n" * 5, 0, 0),
    "empty lines": (WIDE + "a,1\n\n\n" + "b,1\n" * 4, 2, 2),
    "separators": (WIDE + "a,1\n,\n , \r\n" + "b,1\n" * 4, 2, 2),
    "beside a value with empty lines": (WIDE + '"a\n\n\nb",1\n\n' + "b,1\n" * 4, 1, 1),
    "a few empty lines at the end": (WIDE + "a,1\n" * 5 + "\n\n", 0, 0),
    "many empty lines at the end": (WIDE + "a,1\n" * 5 + "\n" * 9, 9, 9),
    "a few separators at the end": (WIDE + "a,1\n" * 5 + ",\n,\n\n", 2, 0),
    "many separators at the end": (WIDE + "a,1\n" * 5 + ",\n" * 9, 9, 9),
    "double-spaced": ((WIDE + "a,1\n" * 5).replace("\n", "\r\r\n"), 0, 0),
    "double-spaced at first": (WIDE + "\na,1\n" * 3 + "b,1\n" * 2, 3, 3),
}


def blank_and_noted(path, column="ok", **options):
    with notes() as said:
        blank = open_source(path, ReadOptions(missing="error", **options)).count([column])["",]
    assert not said
    with notes() as said:
        tally = open_source(path, ReadOptions(**options)).count([column])
    assert list(tally) == [("1",)]
    return blank, sum(int(re.match(r"(\d+) blank row", sentence)[1]) for sentence in said)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_blank_rows_in_a_file(table, pack, saved, either_size):
    text, blank, noted = TABLES[table]
    assert blank_and_noted(saved(pack(text.encode()))) == (blank, noted)


@pytest.mark.parametrize("table", TABLES)
def test_blank_rows_as_they_arrive(table, saved):
    text, blank, _ = TABLES[table]
    with follow(saved(text), ReadOptions(missing="error"), wanted=["ok"]) as feed:
        assert sorted(values for _, values in feed.values("ok")) == [[""]] * blank + [["1"]] * 5


def test_a_stream_that_is_left_early_still_has_a_note(saved):
    with notes() as said, follow(saved("ok\n1\n\n1\n1\n1\n"), wanted=["ok"]) as feed:
        rows = feed.values("ok")
        assert next(rows) and next(rows)
    assert len(said) == 1 and said[0].startswith("Blank rows")


def test_duckdb_counts_blank_rows_itself(saved, engine_only):
    assert blank_and_noted(saved(WIDE + "a,1\n" * 2000 + '\n,\n"a\n\nb",1\n' + "\n" * 7)) == (9, 9)


def test_duckdb_and_the_plain_reader_agree(saved, monkeypatch):
    draw = random.Random(0)
    for _ in range(60):
        lines = draw.choices(["a,1\n", "a,1\n\n", "\n", ",\n", '"a\n\nb",1\n'], k=draw.randrange(7))
        path = saved(("id,ok\nb,1\n" + "".join(lines)).replace("\n", draw.choice(["\n", "\r\n", "\n\n"])))
        plain = blank_and_noted(path)
        with monkeypatch.context() as patch:
            patch.setattr(opening, "LARGE_BYTES", 0)
            assert blank_and_noted(path) == plain, path.read_bytes()


def test_a_single_column_with_no_header_has_no_spacing(saved):
    assert blank_and_noted(saved("\n1\n" * 5), "x0", header=False) == (5, 5)


def test_blank_rows_are_not_a_footer_and_do_not_hide_one(saved):
    path = saved("id,ok\na,1\n\nb,1\n\nTotal,2\n\n")
    assert blank_and_noted(path, skip_footer=1) == (1, 1)
    with refused("row of totals"):
        open_source(path, ReadOptions(missing="error")).count(["ok"])


@pytest.mark.parametrize("columns", [["ok"], ["ok", "again"]])
def test_blank_rows_of_a_sheet(columns, saved):
    values = [1, None, None, 1, *[None] * 5]
    pd.DataFrame(dict.fromkeys(columns, values)).to_excel(content := io.BytesIO(), index=False)
    assert blank_and_noted(saved(content.getvalue())) == (7, 7)


def test_formats_below_a_sheets_table_are_no_rows(saved):
    book = openpyxl.Workbook()
    for row in [["id", "ok"], ["a", 1], ["b", 1]]:
        book.active.append(row)
    book.active["A90"].font = Font(bold=True)
    book.save(content := io.BytesIO())
    assert blank_and_noted(saved(content.getvalue())) == (0, 0)


def test_half_a_column_of_empty_lines_does_not_pass(saved):
    path = saved("ok\n" + "1\n" * 500 + "\n" * 500)
    strict = am.certify(path, correct="ok", require="error<=2%", reading=ReadOptions(missing="error"))
    assert strict.verdict == "fail" and strict.claims[0].evidence == {"rows": 1000, "errors": 500}
    assert am.certify(path, correct="ok").notes[0].startswith("500 blank rows")


def test_a_certificate_of_the_first_release_keeps_its_count():
    command = ["verify", RELEASED / "blank_lines.json", "--data", RELEASED / "blank_lines.csv"]
    done = subprocess.run([sys.executable, "-m", "atmost", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
