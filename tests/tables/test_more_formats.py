"""R's tables, columns set apart by spaces, ZIP, ARFF, Parquet folders, odd workbooks, and what is not read."""

import gzip
import io
import pickle
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

from atmost.observations.source import open_source
from atmost.tables import limits
from atmost.tables.columns import ROW_INDEX
from tests.tables.samples import CELLS, CLEAN, COLUMNS, counts, feature, notes, refused, rows_and_errors, values_of

FAULTS = Path(__file__).parents[1] / "data" / "faults"
PAIRS = {("a", "a"): 1, ("a", "b"): 1, ("b", "b"): 1}


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def written(write):
    write(content := io.BytesIO())
    return content.getvalue()


def edited(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes.items():
        assert any(old in text for text in members.values())
        members = {name: text.replace(old, new) for name, text in members.items()}
    return members


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("r_write_table.tsv", (20, 1)),
        ("saved_value.xlsx", (30, 15)),
        ("renamed_part.xlsx", (30, 0)),
        ("x000D.xlsx", (30, 0)),
    ],
)
def test_files_as_they_were_found(name, expected):
    with notes() as said:
        assert rows_and_errors(FAULTS / name) == expected
    assert not said


@pytest.mark.parametrize(
    "text",
    [
        '"label" "prediction"\n"1" "a" "a"\n"2" "a" "b"\n"3" "b" "b"\n',
        '"id" "label" "prediction"\n"Mazda RX4" 7 "a" "a"\n"Fiat, 128" 8 "a" "b"\n"Volvo" 9 "b" "b"\n',
        '"label","prediction"\n"1","a","a"\n"2","a","b"\n"3","b","b"\n',
        "label\tprediction\n4\ta\ta\n9\ta\tb\n2\tb\tb\n",
        "label prediction\n1 a a\n2 a b\n3 b b\n",
        "  label prediction\n0     a          a\n1     a          b\n2     b          b\n",
        "label prediction\na a\na b\nb b\n",
        "  label   prediction \n      a   a\n      a   b   \n      b   b\n",
        "# label prediction\na a\na b\nb b\n",
        "Results of the run\n\nlabel prediction score\na a 0,5\na b 0,5\nb b 0,5\n",
    ],
)
def test_row_names_and_spaces(text, saved, either_size):
    assert open_source(saved(text)).count(["label", "prediction"]) == PAIRS


def test_numbers_set_apart_by_spaces_need_no_usual_names(saved):
    assert values_of(feature(saved("dose age\n1.5 30\n2 41\n"), "age")) == [30, 41]
    assert values_of(feature(saved("1.5e+00 3.0e+01\n2.0e+00 4.1e+01\n"), "x1")) == [30, 41]


@pytest.mark.parametrize(
    "text",
    [
        "true label\nclass 1\nclass 2\n",
        "full name\nAda Lovelace\nAlan Turing\n",
        "address\n12 Main\n14 Oak\n",
        "review\ngood label and score\nbad\n",
        "due date\n2024-01-01 09:30\n2024-01-02 10:30\n",
        "net price\n1 234\n2 345\n",
    ],
)
def test_one_column_of_text_is_not_cut_at_spaces(text, saved):
    name, *rows = text.splitlines()
    assert open_source(saved(text)).count([name]) == {(row,): 1 for row in rows}


@pytest.mark.parametrize(
    "text", ["id,label,prediction\n1,a,a,9\n2,a,b,8\n3,b,b,7\n", "label\tprediction\na\ta\t9\nb\ta\t8\nc\tb\t7\n"]
)
def test_a_header_that_may_lack_its_last_name_is_refused(text, saved):
    with refused("line 2", "too many fields", "row names"):
        counts(saved(text))


INDEXED = pd.DataFrame({"label": list("aab"), "prediction": list("abb")}, index=[5, 5, 7])


@pytest.mark.parametrize(
    "write",
    [INDEXED.to_csv, INDEXED.to_excel, INDEXED.to_parquet, lambda file: INDEXED.to_csv(file, index_label="Unnamed: 0")],
)
def test_an_index_is_no_column_but_can_be_counted(write, saved, either_size):
    (reader,) = open_source(saved(written(write)))._parts
    assert reader.names == ["label", "prediction"] and reader.has_index
    assert reader.spread(ROW_INDEX, 100) == (3, 2)
    assert reader.count([ROW_INDEX]) == {("5",): 2, ("7",): 1}
    assert [int(value) for value in next(reader.cells([ROW_INDEX])).values] == [5, 5, 7]
    assert not open_source(saved(CLEAN))._parts[0].has_index


@pytest.mark.parametrize(
    "content",
    [CLEAN, written(pd.DataFrame(COLUMNS).to_parquet), written(pd.DataFrame(COLUMNS).to_excel)],
    ids=["csv", "parquet", "xlsx"],
)
def test_a_zip_of_one_table(content, saved, either_size):
    members = {"run/": "", "run/t": content, "__MACOSX/run/._t": "\0", "run/.DS_Store": "\0"}
    assert counts(saved(zipped(members))).cells == CELLS


def test_a_zip_keeps_to_the_limit(saved, monkeypatch):
    monkeypatch.setattr(limits, "FREE_DECOMPRESSED_BYTES", 1000)
    with refused("unpacks to more than"):
        counts(saved(zipped({"t.csv": "label,prediction\n" + "1,1\n" * 100_000})))


ARFF = """% a, comment
@RELATION r
@ATTRIBUTE\t'real size'\tINTEGER
@attribute code {1, 2, 'é, 3'}
@attribute day date "yyyy-MM-dd"
@attribute text string
@data
9007199254740993,1,2024-01-02,'a b'
% between
?, 'é, 3', ?, c
{1 2, 2 1970-01-01, 3 d}
"""


def test_arff(saved):
    path = saved(ARFF)
    assert values_of(feature(path, "real size")) == [9007199254740993, None, 0]
    assert values_of(feature(path, "code")) == ["1", "é, 3", "2"]
    assert feature(path, "day").kind == "time"
    assert feature(saved("@relation r\n@attribute x {1,2}\n@data\n1\n2\n")).kind == "category"
    assert open_source(FAULTS / "small.arff").names == ("height", "shade", "class")


@pytest.mark.parametrize(("row", "cause"), [("1,1", "one value for each"), ("1,5%,?,a", "5% not found")])
def test_a_faulty_arff_row(row, cause, saved):
    with refused("line 12", cause):
        feature(saved(ARFF + row), "code")


@pytest.mark.parametrize("writer", ["pandas", "duckdb"])
def test_a_partitioned_folder(writer, tmp_path):
    folder, frame = tmp_path / "label=parent" / "t.parquet", pd.DataFrame(COLUMNS)
    folder.parent.mkdir()
    if writer == "pandas":
        frame.to_parquet(folder, partition_cols=["segment", "prediction"])
    else:
        duckdb.from_df(frame).write_parquet(str(folder), partition_by=["segment", "prediction"])
    for litter in ("_SUCCESS", "._SUCCESS.crc", "_metadata"):
        (folder / litter).write_text("crc")
    assert counts(folder).cells == CELLS
    assert sorted(values_of(feature(folder, "segment"))) == sorted(COLUMNS["segment"])
    assert "segment" not in open_source(next(folder.glob("segment=*"))).names
    with refused("the same file"):
        counts([folder, next(folder.rglob("*.parquet"))])


def test_parts_come_in_order_and_a_partition_may_have_no_value(tmp_path):
    for key, number in [("1", 10), ("1", 2), ("__HIVE_DEFAULT_PARTITION__", 0)]:
        (tmp_path / f"k={key}").mkdir(exist_ok=True)
        pd.DataFrame({"x": [number]}).to_parquet(tmp_path / f"k={key}" / f"part.{number}.parquet")
    assert values_of(feature(tmp_path)) == [2, 10, 0]
    assert values_of(feature(tmp_path, "k")) == [1, 1, None]


@pytest.mark.parametrize(("other", "cause"), [("_delta_log", "Delta"), ("_temporary", "failed"), ("test", "'test'")])
def test_a_folder_whose_files_may_not_be_its_rows(other, cause, tmp_path):
    pd.DataFrame(COLUMNS).to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / other).mkdir()
    with refused(cause):
        counts(tmp_path)


NOT_READ = {
    "Strict Open XML": (FAULTS / "strict.xlsx").read_bytes(),
    "line 1 of": (FAULTS / "comment.jsonl").read_bytes(),
    "is a comment": '{"label": 1, "prediction": 1}\n{"label": 1, "prediction": 1}\n# done\n',
    "is a Markdown fence": '```json\n{"label": 1, "prediction": 1}\n```\n',
    "(npy)": written(lambda file: np.save(file, np.eye(2))),
    "(npz)": written(lambda file: np.savez(file, np.eye(2))),
    "a Python pickle": pickle.dumps(COLUMNS),
    "pickle, which": gzip.compress(pickle.dumps(COLUMNS)),
    "Feather": written(pd.DataFrame(COLUMNS).to_feather),
    "2 files ('a' and 'b')": zipped({"a": CLEAN, "b": CLEAN}),
    "packed twice": zipped({"a": gzip.compress(CLEAN.encode())}),
    "damaged": zipped({"a": CLEAN})[:-30],
}


@pytest.mark.parametrize("cause", NOT_READ)
def test_what_is_not_read_is_named(cause, saved):
    with refused(cause):
        counts(saved(NOT_READ[cause]))


def test_databases_are_named(tmp_path):
    for name, connect in (("SQLite", sqlite3.connect), ("DuckDB", duckdb.connect)):
        with closing(connect(str(tmp_path / name))) as database:
            database.execute("CREATE TABLE t (label INT)")
        with refused(f"{name} database"):
            counts(tmp_path / name)


def test_zeros_that_a_library_left_for_formulas_are_not_values(saved):
    members = edited(FAULTS / "saved_value.xlsx", {"</f><v>1</v>": "</f><v>0</v>"})
    with refused("row 2", "never computed"):
        counts(saved(zipped(members)))


def test_escapes_in_shared_strings(saved):
    strings = '<Override PartName="/xl/s.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>'  # noqa: E501
    changes = {'t="inlineStr"><is><t>cat_x000D_</t></is>': 't="s"><v>0</v>', "</Types>": strings + "</Types>"}
    members = edited(FAULTS / "x000D.xlsx", changes)
    members["xl/s.xml"] = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        "<si><t>_x005F_x0041_ _x0041_ _xD83D__xDE00_</t></si></sst>"
    )
    assert values_of(feature(saved(zipped(members)), "label"))[0] == "_x0041_ A 😀"


def test_merged_cells_are_noted_but_not_in_a_title(saved):
    with notes() as said:
        open_source(FAULTS / "merged.xlsx")
    assert len(said) == 1 and "merged cells in 'site'." in said[0]
    book = openpyxl.Workbook()
    for row in [["Run 7"], ["label", "prediction"], [1, 1], [0, 1]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    with notes() as said:
        assert rows_and_errors(saved(written(book.save))) == (2, 1)
    assert not said


@pytest.mark.parametrize(
    ("second", "noted"),
    [
        ("true,m1,", True),
        ("string,string,", True),
        ("-,-,kg", True),
        ("bird,bird,", False),
        ("bird,fish,3", False),
        ("cat,bird,", False),
        ("NA,NA,NA", False),
    ],
)
def test_a_second_header_is_noted(second, noted, saved):
    with notes() as said:
        open_source(saved(f"label,prediction,mass\n{second}\n" + "cat,cat,1\ndog,dog,2\n" * 5))
    assert ["second header" in sentence for sentence in said] == [True] * noted
