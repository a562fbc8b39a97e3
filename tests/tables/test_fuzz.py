"""Seeded fuzzing. Set ATMOST_FUZZ_EXAMPLES for a longer run."""

import csv
import gzip
import io
import json
import os
from contextlib import suppress
from decimal import Decimal
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atmost.errors import AtmostError
from atmost.observations.feed import read_arriving
from atmost.observations.history import History
from atmost.observations.labels import as_labels
from atmost.observations.query import ColumnNames, Query
from atmost.observations.source import open_source
from atmost.tables import ReadOptions, as_table, opening
from atmost.tables.dates import read_moment
from atmost.tables.numerals import read_numeral
from atmost.tables.reader import Grid
from tests.paths import OWN_DATA
from tests.tables.samples import CLEAN, RECORDS, counts, errors_in

fuzz = settings(max_examples=int(os.environ.get("ATMOST_FUZZ_EXAMPLES", 50)))

WORDS = [
    "label",
    "prediction",
    "score",
    "segment",
    "id",
    "cat",
    "Cat",
    "NA",
    "Total",
    "true",
    "é",
    "sep=",
    "inf",
    "---",
]
NUMBERS = ["0", "1", "1.0", "0.5", "1,234", "-", "12%", "1e999", "9" * 30, "01/02/2024", "2024-02-30", "$1", "²", "1_0"]
MARKS = [*',;|\t\n\r" \\#{}[]:\0\x1a\x0c\x85\xa0\ufeff\u2028', '""', "\r\n", "\n\n", ",,,,\n", "null", "\\ud800"]
pieces = st.sampled_from(WORDS + NUMBERS + MARKS)
options = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.sampled_from(["error", "drop", "class"]),
        "as_is": st.just(True),
        "header": st.booleans(),
        "skip": st.integers(0, 2),
        "skip_footer": st.integers(0, 2),
        "quotes": st.sampled_from(["none", "backslash"]),
        "delimiter": st.sampled_from([",", " ", "\\", "'", "1"]),
        "encoding": st.sampled_from(["utf-16", "latin-1", "utf-7", "idna", "unicode_escape"]),
        "decimal": st.sampled_from(".,"),
        "na": st.lists(pieces, max_size=1),
        "map": st.dictionaries(pieces, pieces, max_size=1),
    },
)
few_options = st.just({}) | options.map(lambda chosen: dict(list(chosen.items())[-2:]))


@st.composite
def edited(draw, originals, inserts):
    content = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)))
        content = content[:at] + draw(inserts) + content[at + draw(st.integers(0, 4)) :]
    return content


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table"


def use_in_every_way(data, chosen):
    with suppress(AtmostError):
        source = open_source(data, ReadOptions(**chosen))
        first, last = (source.names or ["absent"])[0], (source.names or ["absent"])[-1]
        for use in (
            lambda: counts(data, **chosen),
            lambda: source.counts(correct=first, group=last),
            lambda: source.value_counts(source.find("score"), Grid(0, 1, 10), segment=last),
            lambda: source.read(features=source.names, label=last),
            lambda: source.read(numbers=[first], ids=[last], copied=[first]),
            source.note_other_columns,
        ):
            with suppress(AtmostError):
                use()


JSON_TEXTS = [json.dumps(RECORDS), "\n".join(map(json.dumps, RECORDS)), '{"columns": ["label"], "data": [[1]]}']
texts = edited([CLEAN, CLEAN.replace(",", ";"), *JSON_TEXTS], pieces) | st.lists(pieces, max_size=30).map("".join)


@fuzz
@given(texts, st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"]), few_options, st.sampled_from([2**21] * 5 + [0]))
def test_text_raises_only_our_errors(path, text, encoding, chosen, large):
    path.write_bytes(text.encode(encoding, "replace"))
    with patch.object(opening, "LARGE_BYTES", large):
        use_in_every_way(path, chosen)
    for names, value_range in (({}, None), ({"value": "score"}, (-1e9, 1e9)), ({"correct": "id"}, None)):
        with suppress(AtmostError):
            query = Query(columns=ColumnNames(**names), value_range=value_range, options=ReadOptions(**chosen))
            read_arriving(path, query, History(), lambda _: False)


BINARY = [
    (OWN_DATA / "awkward" / name).read_bytes() for name in ("gzip.csv.gz", "nan_labels.parquet", "error_cell.xlsx")
]


@fuzz
@given(edited(BINARY, st.binary(max_size=4)) | st.binary(max_size=20))
def test_damaged_bytes_raise_only_our_errors(path, content):
    path.write_bytes(content)
    use_in_every_way(path, {})


scalars = st.none() | st.booleans() | st.integers() | st.floats() | pieces
documents = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS[:3]), inner),
    max_leaves=9,
)


@fuzz
@given(st.lists(documents, min_size=1, max_size=2))
def test_json_of_any_shape_raises_only_our_errors(path, values):
    path.write_text("\n".join(map(json.dumps, values)))
    use_in_every_way(path, {})


ODDITIES = [10**5000, "\ud800", b"\xff", 1j, Decimal("sNaN"), Decimal("1e5000"), np.timedelta64(1, "Y"), object(), (1,)]


@fuzz
@given(st.lists(st.tuples(scalars | st.datetimes() | st.decimals(), st.integers(0, 2 * len(ODDITIES))), max_size=3))
def test_python_values_raise_only_our_errors(drawn):
    # Oddities go by number, since Hypothesis prints what it draws.
    values = [ODDITIES[at] if at < len(ODDITIES) else value for value, at in drawn]
    for read in (as_table, as_labels):
        with suppress(AtmostError):
            read(values)
    use_in_every_way({"label": values, "score": values, "prediction": values[::-1]}, {})


@fuzz
@given(edited(["-1,234.50 %", "Mon, 1 Feb 2024 10:20:30.5 pm +01:00", "(€1.234,5)"], pieces | st.text(max_size=2)))
def test_numbers_and_dates_are_read_or_passed_over(text):
    assert read_numeral(text) is None or not read_moment(text)


def outcome(read):
    try:
        return read().cells
    except AtmostError:
        return "refused"


LONGER = CLEAN + "".join(CLEAN.splitlines(keepends=True)[1:])
SEPARATORS = [*',\n\r" \t\0', '""', '"\n"', "\r\n", "\n\n", ",,,,\n", ', "', "\nlabel,", "1_0", "0x1", "nan", "\xa0"]


@fuzz
@given(
    edited(
        [LONGER, LONGER.replace("\n", "\r\n"), LONGER.replace("new york", '"new york"')], st.sampled_from(SEPARATORS)
    ),
    st.booleans(),
    st.sampled_from([{}, {"missing": "error"}, {"missing": "drop", "as_is": True}]),
)
def test_the_engine_agrees_with_the_plain_reader(path, text, packed, chosen):
    path.write_bytes(gzip.compress(text.encode()) if packed else text.encode())

    def both():
        return [
            outcome(lambda: counts(path, **chosen)),
            outcome(lambda: open_source(path, ReadOptions(**chosen)).value_counts("score", Grid(0, 1, 8))),
        ]

    plain = both()
    with patch.object(opening, "LARGE_BYTES", 0):
        assert both() == plain


@fuzz
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from("ab"), st.text('a ,;|\t"\n\\#é', max_size=6)), min_size=1
    ),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([2**21, 0]),
)
def test_whatever_the_csv_module_writes_is_counted_right(path, rows, delimiter, quoting, large):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(
        [("label", "pred", "note"), *rows]
    )
    path.write_bytes(text.getvalue().encode())
    with patch.object(opening, "LARGE_BYTES", large):
        found = counts(path, as_is=True)
    assert (found.rows, errors_in(found)) == (len(rows), sum(label != prediction for label, prediction, _ in rows))
