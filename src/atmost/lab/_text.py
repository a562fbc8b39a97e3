"""The tables of an experiment, and a whole result as text."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from atmost._support.numbers import decimal_text, percent
from atmost._support.text import aligned, printable

_WIDTH = 100
_VERDICTS = {
    "pass": "Nothing measured contradicts a theorem by more than chance explains.",
    "fail": "FAIL: a measurement contradicts a theorem by more than chance explains.",
    "undecided": "Undecided: run more trials.",
}


def count(value: float) -> str:
    return f"{round(value):,}" if value < 10**12 else f"{value:.2e}"


def number(value: float) -> str:
    return decimal_text(float(value), "nearest", 3)


def share(value: float) -> str:
    """Something measured, as a percentage."""
    return percent(float(value), "nearest")


def ceiling(value: float) -> str:
    """An upper bound, as a percentage."""
    return percent(float(value), "up")


def floor(value: float) -> str:
    """A lower bound, as a percentage."""
    return percent(float(value), "down")


class Column(NamedTuple):
    """`key` names it in rows and JSON. `header` may have line breaks. A column shown by `str` is aligned left."""

    key: str
    header: str
    show: Callable[[Any], str] = share


@dataclass(frozen=True)
class Table:
    """Rows of plain values by key. None, for what does not apply, shows as a dash."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]

    def values(self, key: str) -> list[Any]:
        return [row[key] for row in self.rows]

    def __str__(self) -> str:
        depth = max(column.header.count("\n") for column in self.columns) + 1
        headings = [([""] * depth + column.header.split("\n"))[-depth:] for column in self.columns]
        cells = [["-" if row[key] is None else show(row[key]) for key, _, show in self.columns] for row in self.rows]
        lines = aligned([*zip(*headings, strict=True), *cells], [column.show is str for column in self.columns])
        return "\n".join([_wrapped(self.title), *(f"  {line}".rstrip() for line in lines)])


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def result_text(description: str, tables: Iterable[Table], findings: Sequence[str], verdict: str | None) -> str:
    ending = [_wrapped(f"- {finding}", "  ") for finding in findings] + ([_VERDICTS[verdict]] if verdict else [])
    return "\n\n".join(filter(None, [_wrapped(description), *map(str, tables), "\n".join(ending)]))
