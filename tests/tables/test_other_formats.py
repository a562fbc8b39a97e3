"""JSON, xlsx and Parquet."""

import datetime
import gzip
import io
import json
import sys
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from atmost.observations.source import open_source
from tests.tables.samples import (
    CELLS,
    CLEAN,
    COLUMNS,
    HEADER,
    RECORDS,
    ROWS,
    counts,
    errors_in,
    feature,
    notices,
    refused,
    rows_and_errors,
    values_of,
)

LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
JSON_FORMS = {
    "lines": LINES,
    "lines with a BOM, CRLF and gaps": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "lines in gzip": gzip.compress(LINES.encode()),
    "lines with NaN": LINES.replace("0.9", "NaN"),
    "lines in any order of keys": LINES[: LINES.rindex("{")] + json.dumps(dict(reversed(RECORDS[-1].items()))),
    "indented objects": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "array": json.dumps(RECORDS),
    "indented array in UTF-16": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
    "array under a key": json.dumps({"model": "small", "results": RECORDS}),
    "array of arrays": json.dumps([HEADER, *ROWS]),
    "columns": json.dumps(COLUMNS),
    **{orient: pd.DataFrame(COLUMNS).to_json(orient=orient) for orient in ("split", "index", "table")},
    "columns by index": pd.DataFrame(COLUMNS).to_json(),
}


@pytest.mark.parametrize("form", JSON_FORMS)
def test_json(form, saved):
    assert counts(saved(JSON_FORMS[form])).cells == CELLS


def test_members_of_nested_objects_are_columns(saved):
    source = open_source(saved('{"label": 1, "out": {"class": 1, "tokens": [1]}}\n{"label": 0, "out": {"class": 1}}'))
    assert errors_in(source.counts(label="label", prediction="out.class")) == 1
    with refused("'out.tokens' holds lists"):
        source.counts(label="label", prediction="out.tokens")


def test_json_keeps_long_ids_apart(saved):
    rows = [{"label": 2**63 + 1, "prediction": 2**63 + wrong} for wrong in (1, 2)]
    assert rows_and_errors(saved("\n".join(map(json.dumps, rows)))) == (2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES[:-9], ["line 6", "not valid JSON"]),
        (json.dumps(RECORDS, indent=1)[:-9], ["line 42", "not valid JSON"]),
        (LINES + '{"label": "cat", "segment": "a"}', ["line 7", "'prediction' is missing"]),
        (LINES + "[1, 2]", ["line 7", "not a JSON object"]),
        (LINES + '{"label": "cat", "prediction": "dog", "prediction": "cat", "segment": "a"}', ["line 7", "twice"]),
        ('[{"label": 1, "prediction": 0, "prediction": 1}]', ["'prediction' twice"]),
        (json.dumps([*RECORDS, None]), ["row 7", "not a JSON object"]),
        (json.dumps({"label": [1, 0], "prediction": [1]}), ["holds lists"]),
        ("[]", ["no data rows"]),
    ],
)
def test_json_refusals(text, message, saved):
    with refused(*message):
        counts(saved(text))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_table_anywhere_in_a_sheet(saved):
    rows = [["Results"], [], *([None, *row] for row in [HEADER, *ROWS[:3]]), [], *([None, *row] for row in ROWS[3:])]
    assert counts(saved(workbook(run=rows))).cells == CELLS


def test_choosing_a_sheet(saved):
    with notices() as said:
        assert counts(saved(workbook(notes=[["Read me"]], run=[HEADER, *ROWS]))).cells == CELLS
    assert "reading the sheet 'run'" in said[0]
    path = saved(workbook(first=[HEADER, *ROWS[:2]], Second=[HEADER, *ROWS]))
    with refused("'first' and 'Second'", "--sheet"):
        counts(path)
    assert counts(path, sheet="second").cells == counts(path, sheet=2).cells == CELLS
    with refused("no sheet 'third'"):
        counts(path, sheet="third")
    with refused("--sheet is for xlsx"):
        counts(saved(CLEAN), sheet="run")


def test_the_users_own_names_find_the_header_of_a_sheet(saved):
    path = saved(workbook(run=[["model", "small"], ["seen", "said"], ["cat", "cat"], ["dog", "cat"]]))
    assert open_source(path, wanted=["seen", "said"]).counts(label="seen", prediction="said").rows == 2


def test_a_sheets_cells_keep_their_types(saved):
    path = saved(
        workbook(run=[["x", "day", "code"], [1, datetime.date(1970, 1, 2), "007"], ["2.5", "1970-01-03", "a"]])
    )
    assert values_of(feature(path)) == [1.0, 2.5]
    assert values_of(feature(path, "day")) == [86_400 * 10**9, 2 * 86_400 * 10**9]
    assert values_of(feature(path, "code", type={"code": "category"})) == ["007", "a"]


def test_a_formula_that_was_never_computed_is_not_a_missing_value(saved):
    with refused("row 3", "formula"):
        feature(saved(workbook(run=[["x", "label"], [1, 0], ["=A2+1", 1], [3, 0]])))


def test_a_damaged_workbook(saved):
    with refused("damaged xlsx"):
        counts(saved(workbook(run=[HEADER, *ROWS])[:-200]))


def parquet(table, **options):
    pq.write_table(pa.table(table), content := io.BytesIO(), **options)
    return content.getvalue()


def test_parquet_from_a_file_and_from_a_pipe(saved, monkeypatch):
    assert counts(saved(parquet(COLUMNS))).cells == CELLS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(parquet(COLUMNS))))
    assert counts("-").cells == CELLS


def test_one_parquet_file_is_never_remembered_as_the_next(saved):
    for errors in range(4):
        content = parquet({"label": [1] * 3, "prediction": [0] * errors + [1] * (3 - errors)}, compression="none")
        assert rows_and_errors(saved(content, "same name")) == (3, errors)


@pytest.mark.parametrize(
    "labels",
    [
        pa.array([True, False, True]),
        pa.array([1, 0, 1], pa.uint8()),
        pa.array([1, -0.0, 1], pa.float32()),
        pa.array([Decimal("1.00"), Decimal("0.00"), Decimal("1.00")]),
        pa.array(["1", "0", "1.0"]).dictionary_encode(),
        pa.array([b"1", b"0", b"1"]),
    ],
    ids=lambda labels: str(labels.type),
)
def test_parquet_types_name_the_same_classes(labels, saved):
    assert rows_and_errors(saved(parquet({"label": labels, "prediction": [1, 1, 1]}))) == (3, 1)


def test_parquet_features_are_exact(saved):
    times = [1_700_000_000_000_000_001, None, 1_700_000_000_000_000_002]
    table = {
        "x": pa.array([2**62 + 1, None, 2**62]),
        "real": pa.array([0.1, float("nan"), None]),
        "money": pa.array([Decimal("1.10"), None, Decimal("2.25")]),
        "time": pa.array(times, pa.timestamp("ns")),
        "zoned": pa.array([0, None, 5], pa.timestamp("us", "Asia/Tokyo")),
        "zoned_ns": pa.array(times, pa.timestamp("ns", "UTC")),
        "day": pa.array([datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 1)]),
        "word": pa.array(["b", None, "a"]),
    }
    read = open_source(saved(parquet(table))).read(features=list(table)).table
    assert list(map(values_of, read.columns)) == [
        [2**62 + 1, None, 2**62],
        [0.1, None, None],
        [1.1, None, 2.25],
        times,
        [0, None, 5000],
        times,
        [86_400 * 10**9, None, 0],
        ["b", None, "a"],
    ]


def test_parquet_columns_are_the_files_own(saved, tmp_path):
    (tmp_path / "segment=zzz").mkdir()
    table = {"meta": [{"a": 1, "b": [2]}] * 6, "Score": COLUMNS["id"], **COLUMNS, "__index_level_0__": COLUMNS["id"]}
    path = saved(parquet(table), "segment=zzz/run[1]*.parquet")
    assert open_source(path).names == ("meta", "Score", *HEADER)
    assert counts(path).cells == CELLS
    assert values_of(feature(path, "score")) == COLUMNS["score"]


@pytest.mark.parametrize("other", ["x", "file_row_number"])
def test_repeated_ids_in_parquet(other, saved):
    source = open_source(saved(parquet({"id": ["a", "b", "a", None, ""], other: [10**7] * 5})))
    with notices() as said:
        assert source.note_other_columns() == "id"
    assert "3 rows have 2 distinct values" in said[0]


def test_damaged_parquet(saved):
    with refused("damaged"):
        counts(saved(parquet(COLUMNS)[:-30]))
    with refused("no data rows"):
        counts(saved(parquet(pa.table(COLUMNS).slice(0, 0))))
