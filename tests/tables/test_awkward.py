"""The files of tests/data/awkward, through the command, and the public tables."""

import csv
import gzip
import json

import pytest

from atmost.observations.source import open_source
from tests.paths import OWN_DATA, outside_data
from tests.tables.samples import counts, notices, rows_and_errors, values_of

FOLDER = OWN_DATA / "awkward"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
CAUSES = {
    "yes_no_vs_int.csv": ["share no class", "--map"],
    "probability_as_prediction.csv": ["line 2", "scores and not classes"],
    "na_only_in_label.csv": ["line 3", "'NA'", "--missing class"],
    "empty_prediction.csv": ["line 3", "'prediction' is missing", "--missing error"],
    "leading_zeros_lost.csv": ["share no class", "leading zeros"],
    "late_fraction.csv.gz": ["line 100,102", "fractions"],
    "duplicate_columns.csv": ["two columns are named 'prediction'"],
    "ragged_short.csv": ["line 4", "too few fields"],
    "ragged_long.csv": ["line 4", "too many fields"],
    "unclosed_quote.csv": ["line 3", "unclosed quote"],
    "two_stray_quotes.csv": ["lines 3-6", "3 more rows"],
    "repeated_header.csv": ["line 8", "repeats the header"],
    "empty.csv": ["is empty"],
    "header_only.csv": ["no data rows"],
    "gzip_truncated.csv.gz": ["gzip stream is cut short"],
    "error_cell.xlsx": ["row 3", "spreadsheet error #DIV/0!"],
    "late_fraction.jsonl": ["line 201", "fractions"],
    "nan_labels.parquet": ["row 2", "'label' is missing"],
    "total_row_numeric.csv": ["line 5", "row of totals", "--skip-footer 1"],
    "segment_near_duplicates.csv": ["'NORTH' and 'north'", "--map"],
}
NOTES = {
    "bool_vs_int.csv": "true and false are matched with 1 and 0",
    "na_class_names.csv": "NA, None and null: read as classes",
    "cp1252.csv": "Windows-1252",
    "title_rows.csv": "the header is on line 3",
}


def test_every_file_has_an_expectation():
    assert {path.name for path in FOLDER.iterdir()} == {*EXPECTED, "expected.json"}
    assert CAUSES.keys() == {name for name, entry in EXPECTED.items() if isinstance(entry["expected"], str)}


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in CAUSES])
def test_readable_files(name, cli, either_size):
    result = cli("certify", FOLDER / name, "--json")
    evidence = json.loads(result.stdout)["claims"][0]["evidence"]
    assert {"rows": evidence["rows"], "errors": evidence["errors"]} == EXPECTED[name]["expected"]
    assert NOTES.get(name, "") in result.stderr
    assert name.startswith("late") or rows_and_errors(FOLDER / name) == (evidence["rows"], evidence["errors"])


@pytest.mark.parametrize("name", CAUSES)
def test_refusals_name_the_cause_and_leave_the_output_alone(name, cli, either_size, saved):
    output = saved("an older certificate")
    result = cli("certify", FOLDER / name, "-o", output, *["--by", "segment"] * name.startswith("segment"))
    assert (result.returncode, result.stdout) == (2, "")
    assert [part for part in CAUSES[name] if part not in result.stderr] == []
    assert output.read_text() == "an older certificate"


def test_values_survive_the_encoding_and_the_decimal_comma():
    assert "Zürich" in {key[2] for key in counts(FOLDER / "cp1252.csv").cells}
    assert set(open_source(FOLDER / "semicolon_decimal_comma.csv").read(numbers=["score"]).numbers["score"]) == {0.5}


def whole(path):
    source = open_source(path)
    return source.read(features=source.names[:-1], label=source.names[-1])


@pytest.mark.parametrize("name", ["table_adult", "table_banknote", "table_german", "table_penguins"])
def test_public_tables_match_the_csv_module_cell_by_cell(name):
    path = outside_data(f"tables/{name}.csv.gz")
    with gzip.open(path, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    read = whole(path)
    *features, labels = zip(*rows, strict=True)
    assert [column.name for column in read.table.columns] == header[:-1]
    assert [str(read.labels.classes[code]) for code in read.labels.codes] == list(labels)
    for column, texts in zip(read.table.columns, features, strict=True):
        numeric = all(text[-1].isdigit() and not text[0].isalpha() for text in texts if text)
        assert values_of(column) == [(float(text) if numeric else text) if text else None for text in texts]


@pytest.mark.parametrize(("published", "tidy"), [("banknote_authentication", "banknote"), ("german", "german")])
def test_a_published_table_without_a_header_keeps_its_first_row(published, tidy):
    with notices() as said:
        bare = whole(outside_data(f"tables/as-published/{published}.csv"))
    named = whole(outside_data(f"tables/table_{tidy}.csv.gz"))
    assert any("no header row" in note for note in said)
    assert list(map(values_of, bare.table.columns)) == list(map(values_of, named.table.columns))


def test_published_penguins():
    source = open_source(outside_data("tables/as-published/penguins.csv"))
    read = source.read(features=source.names[1:], label="species")
    assert len(read.table) == 344
    kinds = [column.kind for column in read.table.columns]
    assert kinds == ["category", "real", "real", "integer", "integer", "category"]
    assert values_of(read.table.columns[-1]).count(None) == 11


@pytest.mark.parametrize(("name", "expected"), [("cifar10", (10_000, 706)), ("imdb", (25_000, 2606))])
def test_public_predictions(name, expected, either_size):
    assert rows_and_errors(outside_data(f"predictions/{name}.csv")) == expected
