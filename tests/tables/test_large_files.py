"""Files past the size at which DuckDB counts, with no limit patched. Each oddity lies beyond the first blocks."""

import gzip
import io
import sys

import pytest

from atmost.observations.source import open_source
from atmost.tables import engine, open_readers
from atmost.tables.csv_reader import CsvReader
from atmost.tables.reader import Grid
from tests.tables.samples import counts, refused, rows_and_errors

PAIRS = 11_000
PADDING = "x" * 90
HEADER = "note,label,prediction,score,segment\n"
BODY = f"{PADDING},cat,cat,0.25,north\n{PADDING},dog,cat,0.75,south\n" * PAIRS
LATE = f"line {2 * PAIRS + 2:,}"


@pytest.fixture
def few_rows_parsed(monkeypatch):
    """Fail if the slow reader is asked for all the rows."""
    records = CsvReader.records

    def first_only(self):
        for record in records(self):
            assert record[0] < PAIRS
            yield record

    monkeypatch.setattr(CsvReader, "records", first_only)


@pytest.mark.parametrize("pack", [bytes, lambda content: gzip.compress(content, 1)], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    "row",
    [
        b'5" screen,cat,dog,1,north\n',
        b'"two\nlines",cat,dog,1,north\n',
        b"a,cat,dog,1,north\r\n",
        b"\n,,,,\na,cat,dog,1,north\n\n",
        "a,cat,dog,1,Zürich\n".encode("cp1252"),
        b"#a,cat,dog,1,north",
    ],
)
def test_a_late_oddity_is_counted_by_the_engine(row, pack, saved, few_rows_parsed):
    assert rows_and_errors(saved(pack((HEADER + BODY).encode() + row))) == (2 * PAIRS + 1, PAIRS + 1)


@pytest.mark.parametrize(
    ("row", "cause"), [("a,cat,c", "too few"), ("a,b,cat,cat,1,north\n", "too many"), (HEADER, "repeats the header")]
)
def test_a_late_odd_line_is_found_without_parsing_the_rest(row, cause, saved, few_rows_parsed):
    with refused(LATE, cause):
        counts(saved(HEADER + BODY + row))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('"a,cat,dog,1,north\nb,cat,dog,1,north\nc",cat,cat,1,north\n', "swallows"),
        ("a\0\0\0b,cat,cat,1,north\n", "zero byte"),
        ("a,cat,,1,north\n", "is missing"),
        ("Total,,,20000,\n", "totals"),
    ],
)
def test_other_late_faults(rows, cause, saved):
    with refused(LATE.removeprefix("line"), cause):
        counts(saved(HEADER + BODY + rows))


def test_a_late_end_of_a_gzip_stream_is_not_the_end_of_the_table(saved):
    with refused("cut short"):
        counts(saved(gzip.compress((HEADER + BODY).encode(), 1)[:-100]))


def test_standard_input_to_its_last_row(monkeypatch, few_rows_parsed):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((HEADER + BODY).encode())))
    assert rows_and_errors("-") == (2 * PAIRS, PAIRS)


@pytest.mark.parametrize("late", ["Genève", "€ zone"])
def test_windows_letters_in_later_blocks(late, saved):
    text = HEADER + BODY.replace("north", "Zürich") + f"a,cat,cat,1,{late}\n"
    assert {key[2] for key in counts(saved(text.encode("cp1252"))).cells} == {"Zürich", "south", late}


@pytest.mark.parametrize("above", ["", "A title\n"], ids=["in place", "piped"])
@pytest.mark.parametrize("end", ["", "\n", "\r\n\r\n"])
def test_quotes_alone_cost_no_second_pass(above, end, saved, monkeypatch):
    queries, grouped = [], engine.grouped
    monkeypatch.setattr(engine, "grouped", lambda *given: queries.append(given) or grouped(*given))
    text = above + HEADER + BODY.replace("north", '"north"').rstrip()
    assert counts(saved((text.replace("\n", "\r\n") if "\r" in end else text) + end)).rows == 2 * PAIRS
    assert len(queries) == 1


def test_values(saved, few_rows_parsed):
    assert open_source(saved(HEADER + BODY + ",,,,\n")).value_counts("score", Grid(0, 1, 2)).cells == {
        (None, None, 0): (PAIRS, 0.25, 0.25),
        (None, None, 1): (PAIRS, 0.75, 0.75),
    }


def test_rows_keep_their_order_when_several_threads_parse_them(saved):
    rows = "".join(f"{at},{'w' * 1000},r{at},{at % 2}\n" for at in range(8000))
    (reader,) = open_readers(saved("number,filler,word,label\n" + rows))
    for _ in range(10):
        numbers, words = reader.cells(["number", "word"])
        assert numbers.values.tolist() == list(range(8000))
        assert words.values.tolist() == [f"r{at}" for at in range(8000)]
