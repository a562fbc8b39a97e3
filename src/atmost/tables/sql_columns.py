"""Taking a column of any type out of DuckDB, with the values that a frame would give and without Arrow or pandas."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from atmost.tables.cells import Cells, compound_values

_NUMBERS = {"FLOAT", "DOUBLE", "TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
_NUMBERS |= {"UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "BOOLEAN"}
_IN_UTC = {
    "TIMESTAMP WITH TIME ZONE": "make_timestamp(epoch_us({}))",
    "TIMESTAMPTZ_NS": "make_timestamp_ns(epoch_ns({}))",
}
_UNIT_WORDS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


@dataclass(frozen=True)
class SqlColumn:
    """`sql` refers to the column, and `kind` is DuckDB's type. With a `unit`, its integers are durations."""

    name: str
    sql: str
    kind: str
    unit: str | None = None
    categorical: bool = False

    @property
    def is_number(self) -> bool:
        return self.kind in _NUMBERS and self.unit is None

    def with_frame_values(self) -> "SqlColumn":
        """Intervals become durations, and times of day are spelled as Python spells them."""
        if self.kind == "INTERVAL":
            return SqlColumn(self.name, f"epoch_us({self.sql})", "BIGINT", "us")
        if self.kind in ("TIME", "TIME_NS"):
            text = f"{self.sql}::VARCHAR"
            padded = f"CASE WHEN contains({text}, '.') THEN rpad({text}, 15, '0') ELSE {text} END"
            return SqlColumn(self.name, padded, "VARCHAR")
        return self

    def for_array(self) -> str:
        """The column in a type that reaches NumPy unchanged."""
        if self.kind.endswith("]") or self.kind.startswith(("STRUCT", "MAP", "UNION")):
            raise compound_values(self.name)
        column = _IN_UTC.get(self.kind, "{}").format(self.sql)
        is_plain = self.kind in _NUMBERS or self.kind.startswith(("DATE", "TIMESTAMP"))
        return column if is_plain else f"{column}::VARCHAR"

    def for_rows(self) -> str:
        """The column in a type that reaches Python unchanged. Its times have no nanoseconds, so they come as text."""
        if self.unit:
            return f"({self.sql} || ' {_UNIT_WORDS[self.unit]}')::VARCHAR"
        column = self.for_array()
        return f"regexp_replace({column}::VARCHAR, ' 00:00:00$', '')" if self.kind.startswith("TIMESTAMP") else column

    def cells(self, array: Any) -> Cells:
        """From what `for_array` fetched."""
        values = np.asarray(array).astype(f"m8[{self.unit}]") if self.unit else np.asarray(array)
        missing = np.ma.getmaskarray(array) if isinstance(array, np.ma.MaskedArray) else None
        return Cells(self.name, values, missing, self.categorical)
