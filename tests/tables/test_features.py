"""What a feature's cells mean. A column of numbers never silently becomes categories, and no value is rounded."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atmost.observations.source import open_source
from atmost.tables import ColumnType, as_table, table_array
from tests.tables.samples import feature, notices, refused, values_of

DAY = 86_400 * 10**9


@pytest.fixture
def column(saved):
    def read(cells, separator=",", **options):
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([["x", "label"], *([c, 1] for c in cells)])
        return feature(saved(text.getvalue()), **options)

    return read


def moment(*parts):
    return int(datetime.datetime(*parts, tzinfo=datetime.UTC).timestamp()) * 10**9


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "2.0", "-3"], "integer", [1, 2, -3]),
        (["1e-3", ".5", "+2."], "real", [0.001, 0.5, 2]),
        (["1.5", "", "NA", "?", "n/a", "NaN", "null", "-", "None", "#N/A"], "real", [1.5] + [None] * 9),
        (["1,234.5", "12", "1,000,000"], "real", [1234.5, 12, 1e6]),
        (["1.234,5", "0,25"], "real", [1234.5, 0.25]),
        (["1 234", "1\u202f234", "1'234", "12,34,567"], "integer", [1234, 1234, 1234, 1234567]),
        (["－１．５", "＋２"], "real", [-1.5, 2]),
        (["12%", "0.7 %", "0"], "real", [0.12, 0.007, 0]),
        (["$1,200.50", "($3.00)", "-$4"], "real", [1200.5, -3, -4]),
        (["−1", "２", "3-"], "integer", [-1, 2, -3]),
        (["True", "false", ""], "integer", [1, 0, None]),
        (["1700000000000000001", "1700000000000000002"], "integer", [1700000000000000001, 1700000000000000002]),
        (["1970-01-02", "1970-01-01T00:00:00.000000001Z", ""], "time", [DAY, 1, None]),
        (["2024-03-01 09:30+09:00", "2024/03/01 12:30 AM"], "time", [moment(2024, 3, 1, 0, 30)] * 2),
        (["13/02/2024", "01/02/2024"], "time", [moment(2024, 2, 13), moment(2024, 2, 1)]),
        (["2/13/2024", "1/2/2024"], "time", [moment(2024, 2, 13), moment(2024, 1, 2)]),
        (["1 Feb 2024", "February 2nd, 2024", "03-Feb-2024"], "time", [moment(2024, 2, day) for day in (1, 2, 3)]),
        (["red", " blue ", "?", "None"], "category", ["red", "blue", None, "None"]),
        (["1.2.3", "1.2.10"], "category", ["1.2.3", "1.2.10"]),
    ],
)
def test_types_and_values(cells, kind, values, column):
    read = column(cells)
    assert (read.kind, values_of(read)) == (kind, values)


@pytest.mark.parametrize(
    ("cells", "message", "option", "values"),
    [
        (["1", "2", "tbd"], ["line 4", "'tbd'", "--na 'tbd'"], {"na": ["tbd"]}, [1, 2, None]),
        (["1", "2", "3+"], ["line 4", "--type 'x=category'"], {"type": {"x": "category"}}, ["1", "2", "3+"]),
        (["1", "2", "#DIV/0!"], ["spreadsheet error"], {"na": ["#DIV/0!"]}, [1, 2, None]),
        (["1", "2", "inf"], ["line 4", "--na 'inf'"], {"na": ["inf"]}, [1, 2, None]),
        (["1,234", "5,678"], ["line 2", "--decimal"], {"decimal": ","}, [1.234, 5.678]),
        (["1,234", "5,678"], ["line 2", "--decimal"], {"decimal": "."}, [1234, 5678]),
        (["01/02/1970", "02/01/1970"], ["line 2", "--dates dmy or --dates mdy"], {"dates": "mdy"}, [DAY, 31 * DAY]),
        (["1970-01-02", "1970-01-03", "soon"], ["line 4", "dates"], {"na": ["soon"]}, [DAY, 2 * DAY, None]),
        (["1970-01-02", "9999-12-31"], ["line 3", "--na '9999-12-31'"], {"na": ["9999-12-31"]}, [DAY, None]),
        (["0.5", "9007199254740993"], ["line 3", "exactly"], {"na": ["0.5"]}, [None, 9007199254740993]),
        (["1", "1e999"], ["line 3", "exactly"], {"na": ["1e999"]}, [1, None]),
    ],
)
def test_a_doubt_is_refused_and_has_a_way_through(cells, message, option, values, column):
    with refused(*message):
        column(cells)
    assert values_of(column(cells, **option)) == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12%", "13"], "one unit"),
        (["$1", "€2"], "one unit"),
        (["1.5", "2.5", "3,5"], "one style"),
        (["13/01/2024", "01/13/2024"], "one order"),
    ],
)
def test_mixed_styles_are_refused(cells, message, column):
    with refused(message):
        column(cells)


def test_with_semicolons_a_point_may_separate_thousands(column, saved):
    with refused("'1.234'", "--decimal"):
        column(["1.234", "2.500"], ";")
    assert values_of(feature(saved("x;y\n1.234;0,5\n2.500;1,5\n"))) == [1234, 2500]
    assert values_of(feature(saved("x;y\n1.234;0.5\n2.500;1.5\n"))) == [1.234, 2.5]


def test_one_late_word_among_many_numbers(column):
    with refused("line 3,002", "'twelve'"):
        column([*range(3000), "twelve"])


def test_numbers_with_units_become_categories_only_with_a_notice(column):
    with notices() as said:
        assert column([f"{n} kg" for n in range(20)]).kind == "category"
    assert "read as categories" in said[0]


def test_a_number_may_stand_for_missing(column):
    assert values_of(column(["1", "-999"], na=["-999"])) == [1, None]
    assert values_of(column(["1.5", "-999.0"], na=["-999"])) == [1.5, None]
    assert values_of(feature({"x": np.array([1.5, -999])}, na=[-999])) == [1.5, None]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_floats_survive_as_text(numbers):
    assert values_of(as_table({"x": list(map(repr, numbers))}, [ColumnType("x", "real")]).columns[0]) == numbers


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=6))
def test_integers_survive_as_text(numbers):
    assert values_of(as_table({"x": [f"{number:_}".replace("_", " ") for number in numbers]}).columns[0]) == numbers


def test_a_model_reads_new_files_by_its_trained_types(saved):
    like = [ColumnType("zip", "category"), ColumnType("size", "real"), ColumnType("count", "integer")]
    table = open_source(saved("Count,extra,SIZE,zip\n1.5,a,1,007\n2,b,,12.0\n")).read(like=like).table
    assert [column.name for column in table.columns] == ["zip", "size", "count"]
    assert list(map(values_of, table.columns)) == [["007", "12"], [1.0, None], [1.5, 2.0]]
    with refused("line 2", "'size' must hold numbers"):
        open_source(saved("zip,size,count\na,large,1\n")).read(like=like)
    with refused("needs the columns 'size' and 'count'"):
        open_source(saved("zip,label\na,1\n")).read(like=like)
    with refused("must hold dates"):
        open_source(saved("day,label\n45379,1\n")).read(like=[ColumnType("day", "time")])


BIG = 2**62 + 1
FRAMES = {
    "pandas": lambda: pd.DataFrame(
        {
            "big": pd.array([BIG, None], "Int64"),
            "real": np.array([0.5, np.nan], np.float32),
            "flag": pd.array([True, None], "boolean"),
            "word": ["a", None],
            "code": pd.Categorical([7, None]),
            "time": pd.to_datetime([1, None], utc=True).tz_convert("Asia/Tokyo"),
        },
        index=[9, 3],
    ),
    "polars": lambda: pl.DataFrame(
        {
            "big": [BIG, None],
            "real": [0.5, float("nan")],
            "flag": [True, None],
            "word": ["a", None],
            "code": pl.Series(["7", None], dtype=pl.Categorical),
            "time": pl.Series([1, None], dtype=pl.Datetime("ns")),
        }
    ),
    "lazy polars": lambda: FRAMES["polars"]().lazy(),
    "Arrow": lambda: pa.Table.from_pandas(FRAMES["pandas"](), preserve_index=False),
}


@pytest.mark.parametrize("library", FRAMES)
def test_frames_keep_their_values(library):
    table = as_table(FRAMES[library]())
    assert [column.kind for column in table.columns] == ["integer", "real", "integer", "category", "category", "time"]
    assert list(map(values_of, table.columns)) == [[value, None] for value in (BIG, 0.5, 1, "a", "7", 1)]


def test_arrays_and_lists():
    assert list(map(values_of, as_table([[BIG, 0.5, "a"], [1, None, "b"]]).columns)) == [
        [BIG, 1],
        [0.5, None],
        ["a", "b"],
    ]
    assert values_of(as_table(np.ma.array([[1], [2]], mask=[[0], [1]])).columns[0]) == [1, None]
    assert as_table([{"a": 1}, {"b": 2}]).types == (ColumnType("a", "integer"), ColumnType("b", "integer"))
    assert as_table(pd.DataFrame(np.eye(2))).types == as_table(np.eye(2)).types
    assert table_array(as_table([[BIG, 0.5]])).tolist() == [[BIG, 0.5]]


def test_frames_are_matched_by_name_and_arrays_by_position():
    like = as_table({"a": [1], "b": [2]}).types
    assert table_array(as_table(pd.DataFrame({"b": [2], "c": [3], "a": [1]}), like)).tolist() == [[1, 2]]
    assert table_array(as_table(np.array([[1, 2]]), like)).tolist() == [[1, 2]]
    with refused("3 columns", "trained on 2"):
        as_table(np.ones((1, 3)), like)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1.0], [np.inf]]), "row 2"),
        (np.array([2**64 - 1, 1], np.uint64), "exactly"),
        ([[BIG], [0.5]], "exactly"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((2, 2, 2)), "one row for each example"),
        (np.array([1j]), "compound"),
        ({"a": [1], "b": [1, 2]}, "1 row but b has 2"),
        ({1: [1], "1": [2]}, "two columns are named"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are named"),
        (pl.DataFrame({"a": [[1]]}), "compound"),
        (np.array(["3000-01-01"], "datetime64[D]"), "1678 to 2261"),
        ("table.csv", "must be an array"),
    ],
)
def test_what_cannot_be_held_exactly_is_refused(X, message):
    with refused(message):
        as_table(X)


def test_a_row_or_a_column_with_no_values_is_pointed_out(saved):
    with notices() as said:
        open_source(saved("a,b,c,label\n-,-,,1\n1,2,,0\n3,,,1\n")).read(features=["a", "b", "c"])
    assert said[0] == "There is no value at all in 'c'."
    assert said[1].startswith("Data row 1 ") and "no value in any feature (1 row in all)" in said[1]
