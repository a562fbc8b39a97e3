"""CSV and its relatives, as people save them. Each form gives the clean file's counts, or a refusal with a way out."""

import bz2
import codecs
import gzip
import io
import lzma
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atmost.observations.source import open_source
from atmost.tables import ReadOptions, opening, streams
from tests.tables.samples import CELLS, CLEAN, HEADER, ROWS, counts, notices, refused, rows_and_errors, text_of, zstd

TABLE = [HEADER, *ROWS]
LINES = CLEAN.splitlines(keepends=True)
QUOTED = text_of([f'"{cell}"' for cell in row] for row in TABLE)


def with_line(number, text):
    return "".join([*LINES[: number - 1], text, "\n", *LINES[number:]])


FORMS = {
    "clean": CLEAN,
    "semicolons": text_of(TABLE, ";"),
    "decimal commas": text_of(TABLE, ";").replace(".", ","),
    "tabs": text_of(TABLE, "\t"),
    "tabs and decimal commas": text_of(TABLE, "\t").replace(".", ","),
    "bars": text_of(TABLE, "|"),
    "declared separator": "sep=;\n" + text_of(TABLE, ";"),
    "spaces after commas": text_of(TABLE, ", "),
    "padded cells": text_of(TABLE, "  ,  "),
    "all quoted": QUOTED,
    "all quoted, CRLF": QUOTED.replace("\n", "\r\n"),
    "spaces before quotes": QUOTED.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": with_line(3, ",,,,\n" + LINES[2].strip()) + ",,,,\n,,,,\n",
    "a line of spaces": CLEAN + "   \n",
    "title": "Results of run 7\n\n" + CLEAN,
    "padded title": "Results,,,,\nMade on,2024-05-01,,,\n,,,,\n" + CLEAN,
    "comments": "# model: small, seed: 3\n# date: today\n" + CLEAN,
    "as NumPy writes it": "# " + text_of(row[1:] for row in TABLE),
    "underlined header": with_line(2, "---,-----,=====,:---:,---\n" + LINES[1].strip()),
    "Markdown": text_of((["", *row, ""] for row in [HEADER, [":---"] * 5, *ROWS]), " | "),
    "upper-case header": CLEAN.replace(LINES[0], LINES[0].upper()),
    "other usual names": CLEAN.replace("label,prediction", " Y True ,y-pred"),
    "row index": text_of([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "header ends with a separator": CLEAN.replace("\n", ",\n", 1),
    "rows end with a separator": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "empty first column": text_of(["", *row] for row in TABLE),
    "reversed columns": text_of(row[::-1] for row in TABLE),
    "a line break in the header": CLEAN.replace("score", '"model\nscore"'),
    "prose": text_of([[*HEADER, "note"], *([*row, '"Well, no.\nHe said ""yes""."'] for row in ROWS)]),
    "inch marks": text_of([[*HEADER, "item"], *([*row, '5" screen'] for row in ROWS)]),
    "a row that starts with #": CLEAN.replace("\n3,", "\n#3,"),
    "no-break spaces": CLEAN.replace("new york", "new\xa0york", 1),
    "decomposed letters": CLEAN.replace("ü", "u\u0308", 1),
    "BOM": codecs.BOM_UTF8 + text_of(row[1:] for row in TABLE).encode(),
    "BOM before a quote": codecs.BOM_UTF8 + QUOTED.encode(),
    "UTF-16": text_of(TABLE, "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16, unmarked": CLEAN.encode("utf-16-le"),
    "UTF-16, unmarked, big end first": CLEAN.encode("utf-16-be"),
    "UTF-16 that starts with a picture": ("📊 Results\n\n" + CLEAN).encode("utf-16"),
    "UTF-32": CLEAN.encode("utf-32"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress("".join(LINES[:3]).encode()) + gzip.compress("".join(LINES[3:]).encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "Zstandard": zstd.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms(form, saved):
    path = saved(FORMS[form])
    assert counts(path).cells == CELLS
    score = next(name for name in open_source(path).names if "score" in name.lower())
    assert open_source(path).read(numbers=[score]).numbers[score].tolist() == [row[3] for row in ROWS]


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_of_large_files(form, saved, request, monkeypatch):
    if form in ("spaces before quotes", "a line of spaces"):
        monkeypatch.setattr(opening, "LARGE_BYTES", 0)
    else:
        request.getfixturevalue("engine_only")
    test_ordinary_forms(form, saved)


@pytest.mark.parametrize("form", ["CRLF", "CR CR LF", "UTF-16", "cp1252", "gzip of UTF-16", "prose", "BOM"])
@pytest.mark.parametrize("size", [4, 7])
def test_the_ends_of_blocks_may_fall_anywhere(form, size, saved, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", size)
    assert counts(saved(FORMS[form])).cells == CELLS


@pytest.mark.parametrize(("form", "name"), [("clean", "t.gz"), ("clean", "t.zst"), ("gzip", "t.csv"), ("xz", "t.gz")])
def test_the_name_does_not_choose_the_codec(form, name, saved, either_size):
    assert counts(saved(FORMS[form], name)).cells == CELLS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@given(st.lists(st.text("01é€½°ß“×", min_size=1, max_size=4), min_size=1, max_size=4))
def test_no_text_is_too_odd_to_be_decoded(encoding, words):
    # Windows-1252 that happens to be sound UTF-8 is read as that.
    text = "x\n" + "".join(f"é {word}\n" for word in words)
    assert b"".join(streams.text_blocks(io.BytesIO(text.encode(encoding)), "text", None)).decode() == text


@pytest.mark.parametrize("form", ["BOM", "UTF-16", "gzip of UTF-16", "Zstandard"])
def test_text_that_is_not_a_table(form, saved):
    with streams.open_text(saved(FORMS[form])) as file:
        assert file.readlines()[-1].endswith("0.7\tnew york\n" if form == "UTF-16" else "0.7,new york\n")


@pytest.mark.parametrize("form", ["clean", "gzip", "UTF-16"])
def test_standard_input(form, monkeypatch, either_size):
    content = FORMS[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode() if form == "clean" else content)))
    assert counts("-").cells == CELLS


WAYS_THROUGH = {
    "totals": (CLEAN + "Total,,,4.325,\n", ["line 8", "totals", "--skip-footer 1"], {"skip_footer": 1}),
    "footnote": (CLEAN + "\nSource: our own\n", ["line 9", "too few", "--skip-footer 1"], {"skip_footer": 1}),
    "a quote that opens a value": (with_line(3, '"2,dog,cat,0.55,Zürich'), ["line 3", "--quotes"], {"quotes": "none"}),
    "backslashes": (with_line(3, r'"a \"b\" c",dog,cat,0.5,Zürich'), ["line 3", "--quotes"], {"quotes": "backslash"}),
    "stray quotes": (
        CLEAN.replace("\n2,", '\n"2,').replace("\n4,", '\n4",'),
        ["lines 3-5", "--quotes none"],
        {"quotes": "none"},
    ),
    "another separator": (text_of(TABLE, ":"), ["--delimiter"], {"delimiter": ":"}),
    "another encoding": (CLEAN.encode("cp850"), ["line 2", "--encoding"], {"encoding": "cp850"}),
}


@pytest.mark.parametrize("form", WAYS_THROUGH)
def test_a_refusal_names_the_option_that_settles_it(form, saved, either_size):
    content, message, option = WAYS_THROUGH[form]
    with refused(*message):
        counts(saved(content))
    assert counts(saved(content), **option).cells == CELLS


PACKED = gzip.compress(CLEAN.encode())
DAMAGED = {
    "cut short": (CLEAN + "7,cat,c", ["line 8", "too few fields"]),
    "cut inside quotes": (QUOTED[:-4], ["line 7", "unclosed quote"]),
    "a surplus value": (with_line(4, "3,dog,dog,0,75,Zürich"), ["line 4", "too many fields"]),
    "a surplus empty value": (with_line(4, "3,dog,dog,0.75,Zürich,"), ["line 4", "too many fields"]),
    "header again": (CLEAN + CLEAN, ["line 8", "repeats the header"]),
    "header again, with its BOM": (CLEAN + "\ufeff" + CLEAN, ["line 8", "repeats the header"]),
    "header again, in capitals": (CLEAN + LINES[0].upper() + LINES[1], ["line 8", "repeats the header"]),
    "names twice": (CLEAN.replace("score", "label "), ["two columns are named 'label'"]),
    "names twice but for case": (CLEAN.replace("score", "Label"), ["'label' or 'Label'", "--label"]),
    "zero bytes": (CLEAN.replace("0.75", "\0\0\0"), ["line 4", "zero byte"]),
    "two encodings": (CLEAN.encode() + LINES[1].encode("cp1252"), ["line 8", "--encoding"]),
    "half a UTF-16 letter": (CLEAN.encode("utf-16")[:-1], ["utf-16", "--encoding"]),
    "gzip without its end": (PACKED[:-4], ["cut short"]),
    "gzip with a wrong checksum": (PACKED[:-8] + bytes(4) + PACKED[-4:], ["damaged"]),
    "xz cut short": (FORMS["xz"][:-20], ["xz stream is cut short"]),
    "Zstandard cut short": (FORMS["Zstandard"][:-9], ["Zstandard stream is cut short"]),
    "blank": ("\n \n,,\n", ["is empty"]),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(99), ["save it as xlsx"]),
}


@pytest.mark.parametrize("form", DAMAGED)
def test_damage_is_refused_with_its_place(form, saved, either_size):
    with refused(*DAMAGED[form][1]):
        counts(saved(DAMAGED[form][0]))


@pytest.mark.parametrize(
    "text", ["1,2,0\n3,4,1\n5,6,0\n", "a,1.5,yes\nb,2.5,no\na,3.5,no\n", "red,y\nblue,n\nred,n\n", "7,2,1\n"]
)
def test_a_first_row_of_data_is_never_taken_for_names(text, saved):
    with notices() as said:
        source = open_source(saved(text))
    assert source.names[:2] == ("x0", "x1") and "no header row" in said[0]
    assert source.count(["x0"]).total() == text.count("\n")


def test_a_doubtful_first_row_is_asked_about(saved):
    path = saved("0,1,2\n5,6,7\n8,9,1\n")
    with refused("line 1", "--header or --no-header"):
        open_source(path)
    assert rows_with(path, header=True) == 2 and rows_with(path, header=False) == 3


def rows_with(path, **options):
    source = open_source(path, ReadOptions(**options))
    return source.count(source.names[:1]).total()


def test_a_title_as_wide_as_the_table_is_skipped_on_request(saved):
    assert rows_with(saved("a,b\nc,d\n1,2\n3,4\n"), skip=1) == 2


def test_several_files_are_one_table_whatever_their_forms(saved, either_size):
    files = [saved(FORMS[form]) for form in ("reversed columns", "upper-case header", "gzip", "cp1252")]
    assert counts(files).cells == {key: 4 * rows for key, rows in CELLS.items()}


def test_a_fault_in_a_later_file_names_that_file(saved):
    first = saved(CLEAN)
    with refused("line 3 of", "second", "'prediction' is missing"):
        counts([first, saved(with_line(3, "2,dog,,0.5,Zürich"), "second")])
    with refused("second has no column 'prediction'"):
        counts([first, saved(CLEAN.replace("prediction", "guess"), "second")])
    with refused("line 4 of", "second", "'low'"):
        open_source([first, saved(CLEAN.replace("0.75", "low"), "second")]).read(numbers=["score"])


def test_a_file_does_not_count_twice(saved, tmp_path):
    (link := tmp_path / "link").symlink_to(path := saved(CLEAN))
    with refused("the same file"):
        counts([path, link])


def test_what_is_no_file(tmp_path):
    with refused("cannot read", "absent.csv"):
        counts(tmp_path / "absent.csv")
    with refused("is a folder"):
        counts(tmp_path)


def test_a_last_row_may_be_called_total(saved):
    path = saved("name,label,prediction\nsum,1,1\nmean,0,1\nTotal,1,1\n")
    assert rows_and_errors(path, skip_footer=0) == (3, 1)


def test_numbers_as_names_are_not_taken_for_data(saved):
    rows = "0.5,1.5,setosa\n2.5,3.5,virginica\n" * 10
    assert open_source(saved("0,1,label\n" + rows)).names == ("0", "1", "label")
    assert open_source(saved("2019,2020,species\n" + rows), wanted=["species"]).has_header
    with refused("--header or --no-header"):
        open_source(saved("0,1,species\n" + rows))
