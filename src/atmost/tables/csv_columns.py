"""Taking a whole column of a CSV file out of DuckDB, without making a Python string of every cell."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from atmost.tables.cells import Cells
from atmost.tables.engine import literal
from atmost.tables.names import PLACEHOLDERS
from atmost.tables.reader import objects

# DuckDB also casts 1_000, +-1 and inf, and 007 is due a note. These forms have one value, whoever reads them.
_INTEGER = r" *(?:0|-?[1-9][0-9]*)"
_REAL = r" *-?(?:0|[1-9][0-9]*)(?:\.[0-9]{1,40})?(?:[eE][+-]?[0-9]{1,2})?"
_NO_NUMBER = {"NaN", *(form for word in PLACEHOLDERS for form in (word, word.upper(), word.title()))}


def _literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


@dataclass(frozen=True)
class CsvColumn:
    """`sql` refers to the column. It comes as numbers if it has a `pattern`, and its `common` texts come as codes."""

    name: str
    sql: str
    common: Sequence[str] = ()
    pattern: str | None = None

    @classmethod
    def suited_to(cls, sample: list[str], name: str, sql: str, *, as_numbers: bool) -> "CsvColumn":
        """The sample decides only how quick the reading is."""
        texts = list(dict.fromkeys(sample))
        if 8 * len(texts) <= len(sample):
            return cls(name, sql, common=texts)
        numerals = [text for text in texts if text not in _NO_NUMBER] if as_numbers else []
        fitting = (form for form in (_INTEGER, _REAL) if numerals and all(map(re.compile(form).fullmatch, numerals)))
        return cls(name, sql, pattern=next(fitting, None))

    def for_arrays(self) -> list[str]:
        if self.pattern:
            # An empty cell is NaN, a word such as NA is null, and anything else is infinite.
            return [
                f"CASE WHEN regexp_full_match({self.sql}, '{self.pattern}') THEN {self.sql}::DOUBLE"
                f" WHEN {self.sql} = '' THEN 'nan'::DOUBLE"
                f" WHEN trim({self.sql}) NOT IN ({_literals(_NO_NUMBER)}) THEN 'inf'::DOUBLE END"
            ]
        if not self.common:
            return [self.sql]
        code = f"coalesce(list_position([{_literals(self.common)}], {self.sql}), 0)::SMALLINT"
        return [code, f"CASE WHEN {code} = 0 THEN {self.sql} ELSE '' END"]

    def numbers(self, array: Any, written: Callable[[], Cells]) -> Cells | None:
        """None if some value is in another form, or too large for float64 to be sure to hold it."""
        is_word = np.ma.getmaskarray(array)
        values = np.ma.filled(array, np.nan)
        if (abs(values) >= 2**53).any():
            return None
        if self.pattern == _INTEGER:
            return Cells(self.name, np.nan_to_num(values).astype(np.int64), np.isnan(values), written=written)
        return Cells(self.name, values, is_word if is_word.any() else None, written=written)

    def texts(self, arrays: Sequence[Any], *, has_quotes: bool) -> Cells | None:
        """None if there is a quote, a line end or a space that DuckDB and the csv module may see differently."""
        rare = arrays[0] == 0 if self.common else slice(None)
        texts = [*self.common, *arrays[-1][rare].tolist()]
        joined = "\0".join(["", *texts])
        if '\0"' in joined or "\r" in joined or (has_quotes and "\0 " in joined):
            return None
        cells = Cells(self.name, objects([text.lstrip(" ") for text in texts] if "\0 " in joined else texts))
        if not self.common:
            return cells
        distinct, positions = cells.distinct()
        codes = arrays[0].astype(np.int64) - 1
        codes[rare] = positions[len(self.common) :]
        return Cells(self.name, objects(distinct)[codes], codes=codes)
