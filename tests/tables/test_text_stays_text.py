"""Names and values are never run: not as SQL, a pattern, an escape code or a formula."""

import csv
import io
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atmost._options import as_flag, spell
from atmost.cli.reading import pairs
from atmost.errors import InputError
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, csv_chunks, streams
from tests.tables.samples import CELLS, CLEAN, counts, refused

NAMES = ["x'); DROP TABLE t; --", 'a"b', "*", "c0", "COLUMNS('.*')", "$1", "{x}", "a.b", "count(*)"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_column_names_and_classes(form, saved, engine_only):
    table = {name: [name, f"other {at}", f"other {at}"] for at, name in enumerate(NAMES)}
    if form == "csv":
        csv.writer(text := io.StringIO()).writerows([NAMES, *list(zip(*table.values(), strict=True))[1:]])
        path = saved(text.getvalue())
    else:
        pq.write_table(pa.table(table).slice(1), path := saved(""))
    source = open_source(path, ReadOptions(header=True))
    for at, name in enumerate(NAMES):
        assert source.count([name]) == {(f"other {at}",): 2}


@pytest.mark.parametrize("has_proc", [True, False])
@pytest.mark.parametrize("name", ["run[1].csv", "run*.csv", "run?.csv", "it's.csv", "run.csv.gz", "~", "\udcff.csv"])
def test_file_names(name, has_proc, saved, engine_only, monkeypatch, tmp_path):
    if not has_proc:
        monkeypatch.setattr(streams, "OPEN_FILES", tmp_path / "absent")
    saved("label,prediction,segment\n1,1,a\n", "run1.csv")
    saved(CLEAN, name)
    monkeypatch.chdir(tmp_path)
    assert counts(name).cells == CELLS


def test_a_quote_as_the_separator(saved, engine_only):
    assert counts(saved(CLEAN.replace(",", "'")), delimiter="'").cells == CELLS


def test_messages_hold_no_escape_codes(saved, cli):
    path = saved("label,prediction\n\x1b[2Ja,b\nb,b\n", "\x1b]0;title\x07[bold]")
    for arguments in ([], ["--by", "\x1b[31m"], ["--as-is", "--claim", "recall[*]"]):
        result = cli("certify", path, *arguments)
        assert "\\x1b" in result.stderr + result.stdout and "\x1b" not in result.stderr + result.stdout


def test_advice_can_be_pasted_into_a_shell():
    with pytest.raises(InputError) as refusal:
        counts({"label": ["it's $(a)"] * 2, "prediction": ["it's $(a)", "It's $(a)"]})
    advice = spell(refusal.value.template, as_flag).partition("Pass ")[2].partition(" if they")[0]
    assert shlex.split(advice) == ["--map", "It's $(a)=it's $(a)"]


def written(value):
    (_, (cell, _)) = csv.reader(io.StringIO("".join(csv_chunks(["a", "b"], [[value], [1]])), newline=""))
    return cell


@pytest.mark.parametrize(
    "formula",
    [
        "=1+1",
        "\t=1",
        "\r\n=1",
        "\x00=1",
        "\u200b=1",
        "+A1",
        "-2+3",
        "@SUM(A1)",
        " =1+1",
        "＝1+1",
        '=HYPERLINK("a","b")',
    ],
)
def test_a_formula_is_written_as_text(formula):
    assert written(formula) == f"'{formula}"


@pytest.mark.parametrize("value", [-1, "-1.5e-3", "+1", "-", "<=50K", "a,b", "a;=1+1", 'say "no"', "Zürich"])
def test_other_values_are_written_as_they_are(value):
    assert written(value) == str(value)


@given(st.text('a,;" \t\r\n\x1b\u200c\u2028\xa0\\', max_size=6))
def test_a_file_keeps_every_character(value):
    assert written(value) == value


@given(st.text('=+-@;,"\t\r\n \x1b1a', max_size=6))
def test_no_cell_starts_a_formula_whichever_the_list_separator(value):
    shown = "".join(csv_chunks([value], [[]], for_terminal=True))
    assert shown.count("\n") == 1 and shown[:-1].isprintable()
    for delimiter in ",;":
        (row,) = csv.reader(io.StringIO("".join(csv_chunks([value], [[]])), newline=""), delimiter=delimiter)
        for cell in row:
            assert not cell.lstrip().startswith(("=", "@")) or len(cell.strip()) == 1


def test_pairs_in_options_may_hold_equals_signs():
    found = pairs(["<=50K=0", "1=>=50K", "a=b=c", "=none"], "--map", "yes=1")
    assert found == {"<=50K": "0", "1": ">=50K", "a=b": "c", "": "none"}
    with pytest.raises(InputError, match="yes=1"):
        pairs(["yes"], "--map", "yes=1")


@pytest.mark.parametrize(
    "option",
    [
        {"missing": "skip"},
        {"encoding": "rot13"},
        {"encoding": "no such"},
        {"encoding": 8},
        {"delimiter": "::"},
        {"delimiter": 1},
        {"skip": -1},
        {"type": {"a": "text"}},
        {"type": ["a"]},
        {"map": "yes=1"},
        {"na": None},
    ],
)
def test_bad_options(option):
    with refused(*(name.removesuffix("s") for name in option)):
        ReadOptions(**option)
