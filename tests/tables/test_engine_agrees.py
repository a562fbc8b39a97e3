"""Whole columns from DuckDB are those that the row-by-row reader gives. Set ATMOST_FUZZ_EXAMPLES for a longer run."""

import gzip
import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from atmost.errors import AtmostError
from atmost.tables import ReadOptions, open_readers
from atmost.tables.cells import Context
from atmost.tables.features import typed_column
from atmost.tables.reader import joined
from tests.tables.samples import notes, read_as

fuzz = settings(max_examples=int(os.environ.get("ATMOST_FUZZ_EXAMPLES", 50)), deadline=None)
# The first 1,000 rows decide how a column is fetched, so the odd cells come after them.
USUAL = {
    "integers": [str(at % 130 - 9) for at in range(1000)],
    "reals": [str(at % 130 / 8) for at in range(1000)],
    "whole reals": [f"{at % 130}.0" for at in range(1000)],
    "few numbers": ["1", "0"] * 500,
    "few words": ["b", "a"] * 500,
    "ids": [f"r{at % 130}" for at in range(1000)],
}
ODD_NUMBERS = [
    *("007", "-007", "+1", "-0", "-0.0", "1.", ".5", "1_0", "+-1", "0x1", "1e999", "1e-400", "1e0005", "1E5", "1e+22"),
    *("9007199254740991", "9007199254740993", "9" * 19, "1.00000000000000000001", "0." + "3" * 500, "2.5", "1.234"),
    *("inf", "nan", "NaN", "NA", "n/a", "None", "nULL", "-", ".", "", " ", " 1", "1 ", "1\t", "\xa01", "1,5", "1 000"),
    *("12%", "$4", "true", "१", "x", "a", " a"),
]
decimals = st.builds("{}.{}".format, st.integers(-(10**17), 10**17), st.integers(0, 10**25))
numerals = st.sampled_from(ODD_NUMBERS) | st.floats().map(repr) | decimals
options = st.sampled_from([{}, {}, {}, {"decimal": ","}, {"decimal": "."}, {"na": ["1"]}, {"na": ["x"]}])
kinds = st.sampled_from([None, None, "real", "integer", "number", "category", "code", "time"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("agree")


def outcome(read, size):
    with read_as(size), notes() as said:
        try:
            return read(), said
        except AtmostError as refusal:
            return str(refusal)


@fuzz
@given(st.sampled_from(list(USUAL)), st.lists(st.lists(numerals, max_size=3), min_size=1, max_size=2), kinds, options)
@example("whole reals", [["1.00000000000000000001"], ["NA"]], None, {})
@example("integers", [["-0", "NA"]], "real", {})
@example("integers", [["9007199254740993"]], None, {})
@example("reals", [["007"]], None, {})
@example("reals", [["NA", ""], ["+-1"]], None, {})
def test_numbers_are_the_same_to_the_last_bit(folder, usual, late, kind, chosen):
    paths = [folder / f"part{at}" for at in range(len(late))]
    for path, cells in zip(paths, late, strict=True):
        path.write_bytes(("x|label\n" + "".join(f"{cell}|a\n" for cell in USUAL[usual] + cells)).encode())

    def read():
        readers = open_readers(paths, ReadOptions(**chosen))
        cells = joined("x", [next(reader.cells(["x"])) for reader in readers])
        texts, codes = cells.take(slice(990, None)).distinct()
        column = typed_column(cells, kind, Context(readers[0].options, decimal=readers[0].decimal))
        missing = column.missing is not None and column.missing.tolist()
        return column.kind, column.values.tobytes(), missing, column.categories, texts, codes.tolist()

    assert outcome(read, "large") == outcome(read, "small")


ROWS = "".join(f"{at},{'ab'[at % 2]},w{at},c\n" for at in range(24))
PIECES = [
    *',\n\r" \t\0é\\#',
    *('""', '"\n"', "\r\n", "\n\n", ",,,\n", ', "', '" x"', '"a,b"', "\xa0", "\ufeff"),
    *("id,label,word,last\n", "ID, LABEL, WORD, LAST\n", "last,word,label,id\n", "Total,,,9\n"),
]


@fuzz
@given(
    st.lists(st.tuples(st.integers(0, len(ROWS)), st.sampled_from(PIECES), st.booleans()), max_size=3),
    st.lists(st.sampled_from(["id", "label", "word", "last"]), min_size=1, max_size=4),
    st.sampled_from(
        [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("cp1252", "ignore")]
    ),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([{}, {"missing": "error"}, {"as_is": True}]),
    st.sampled_from(["medium", "large"]),
)
def test_rows_and_refusals_are_the_same(folder, edits, columns, encode, line_end, chosen, size):
    text = ROWS
    for at, piece, starts_line in edits:
        at = text.rfind("\n", 0, at) + 1 if starts_line else at
        text = text[:at] + piece + text[at:]
    (path := folder / "table").write_bytes(encode(f"id,label,word,last\n{text}".replace("\n", line_end)))

    def read():
        (reader,) = open_readers(path, ReadOptions(**chosen))
        distinct = [cells.distinct() for cells in reader.cells([name for name in columns if name in reader.names])]
        return [(texts, codes.tolist()) for texts, codes in distinct]

    assert outcome(read, size) == outcome(read, "small")
