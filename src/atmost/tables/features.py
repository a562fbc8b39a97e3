"""Deciding a feature's type, and holding its values exactly."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import notice
from atmost._support.text import listed
from atmost.errors import InputError
from atmost.tables.cells import IN_MEMORY, Cells, Context, quoted
from atmost.tables.dates import ORDERS, read_moment
from atmost.tables.names import MISSING_WORDS, PLACEHOLDERS, SPREADSHEET_ERRORS, category_name, cell_text
from atmost.tables.numerals import Numeral, proven_marks, read_numeral
from atmost.tables.table import Column

_NUMERIC = ("number", "real", "integer")
_PLAIN_CHARACTERS = re.compile(r"[0-9eE+\-. ]*")
_TRUTHS = {"true": Numeral(Decimal(1), Decimal(1)), "false": Numeral(Decimal(0), Decimal(0))}


def typed_column(cells: Cells, kind: str | None = None, context: Context = IN_MEMORY) -> Column:
    """A feature of the given kind, or of the kind that its values show.

    "integer" and "real" are preferences: where the values would have to be rounded, the other one is used.
    """
    native = cells.values.dtype.kind
    if kind == "category" or (kind is None and cells.categorical):
        return _Spellings(cells, context).categories()
    if native in "biufm" and kind != "time" and not context.options.na:
        return as_preferred(_from_numbers(cells, context), kind)
    if native == "M" and kind in (None, "time"):
        return _from_times(cells, context)
    if kind != "time" and (plain := _plain_numbers(cells, context)) is not None:
        return as_preferred(plain, kind or "integer")
    return as_preferred(_Spellings(cells, context).column(kind), kind)


def _plain_numbers(cells: Cells, context: Context) -> Column | None:
    """The quick way for the usual column of text, in which every cell is empty or a number as a program writes it."""
    if cells.values.dtype.kind not in "OU" or cells.missing is not None:
        return None
    texts = cells.values.tolist()
    try:
        joined = " ".join(texts)
        if not _PLAIN_CHARACTERS.fullmatch(joined) or any(map(_PLAIN_CHARACTERS.fullmatch, context.options.na)):
            return None
        values = np.array([text or "nan" for text in texts] if "" in texts else texts, np.float64)
    except (TypeError, ValueError):
        return None
    point_is_decimal = "." not in joined or (context.options.decimal or context.decimal() or ".") == "."
    if not point_is_decimal or (abs(values) >= 2**53).any():
        return None
    return _masked(cells.name, "real", values, np.isnan(values))


def finite_numbers(
    cells: Cells, context: Context, within: tuple[float, float] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
    """A column of scores or values as float64, and where it is missing. Only `--missing drop` allows that."""
    column = typed_column(cells, "real", context)
    shown = Cells(cells.name, column.values, column.missing)
    if column.kind != "real":
        rounded = (column.values > 2**53) | (column.values < -(2**53))
        _refuse_any(rounded, shown, context, "which float64 does not hold exactly; rescale the column")
    if column.missing is not None and context.options.missing != "drop":
        raise InputError(
            f"{context.place(int(column.missing.argmax()))}: {quoted(cells.name)} is missing (empty or NaN)."
            " Fill it in, or leave such rows out with --missing drop"
        )
    if within is not None:
        outside = (column.values < within[0]) | (column.values > within[1])
        _refuse_any(outside, shown, context, outside_range(*within))
    return column.values, column.missing


def outside_range(low: float, high: float) -> str:
    return f"which is outside the range {low:g} to {high:g}. --range must cover every value that is possible"


def as_preferred(column: Column, kind: str | None) -> Column:
    """The column as "integer" or "real", if that changes no value."""
    values = column.values
    if (column.kind, kind) == ("real", "integer") and ((values == np.floor(values)) & (abs(values) < 2.0**63)).all():
        return replace(column, kind="integer", values=values.astype(np.int64))
    if (column.kind, kind) == ("integer", "real") and ((values >= -(2**53)) & (values <= 2**53)).all():
        return replace(column, kind="real", values=values.astype(np.float64))
    return column


def _masked(name: str, kind: Any, values: NDArray[Any], missing: NDArray[np.bool_] | None) -> Column:
    if missing is None or not missing.any():
        return Column(name, kind, np.ascontiguousarray(values))
    return Column(name, kind, np.where(missing, 0, values), missing)


def _refuse_any(bad: NDArray[np.bool_], cells: Cells, context: Context, why: str) -> None:
    if (bad := bad if cells.missing is None else bad & ~cells.missing).any():
        row = int(bad.argmax())
        raise InputError(f"{context.place(row)}: {quoted(cells.name)} is {cells.values[row]}, {why}")


def _from_numbers(cells: Cells, context: Context) -> Column:
    values, missing = cells.values, cells.missing
    if values.dtype.kind == "m":
        values = np.where(np.isnat(values), np.nan, values / np.timedelta64(1, "s"))
    if values.dtype.kind != "f":
        if values.dtype == np.uint64 and (values >= 2**63).any():
            return _Spellings(cells, context).column("number")
        return _masked(cells.name, "integer", values.astype(np.int64, copy=False), missing)
    if not np.isfinite(values).all():
        _refuse_any(np.isinf(values), cells, context, "which is not finite; replace it, or pass --na inf --na -inf")
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    if values.dtype.itemsize > 8:
        with np.errstate(over="ignore"):
            rounded = (values.astype(np.float64) != values) & ~np.isnan(values)
        _refuse_any(rounded, cells, context, "which float64 does not hold exactly; convert it to float64 first")
    return _masked(cells.name, "real", values.astype(np.float64, copy=False), missing)


def _from_times(cells: Cells, context: Context) -> Column:
    missing = np.isnat(cells.values) if cells.missing is None else cells.missing | np.isnat(cells.values)
    why = "which nanoseconds from 1678 to 2261 do not hold; drop the column or make it a number"
    try:
        moments = np.where(missing, np.zeros(1, cells.values.dtype), cells.values).astype("datetime64[ns]")
    except OverflowError:
        raise InputError(f"{quoted(cells.name)} has a time {why}") from None
    _refuse_any((moments.astype(cells.values.dtype) != cells.values) & ~missing, cells, context, why)
    return _masked(cells.name, "time", moments.view(np.int64), missing)


class _Spellings:
    """A column of text or of mixed Python values. Each distinct value is read once."""

    def __init__(self, cells: Cells, context: Context) -> None:
        self.name, self.context = cells.name, context
        self.values, self.codes = cells.distinct()
        self.texts = [cell_text(value) for value in self.values]
        absent = PLACEHOLDERS.union(context.options.na)
        self.present = [index for index, text in enumerate(self.texts) if text.lower() not in absent]

    def column(self, kind: str | None) -> Column:
        numerals = {index: self._numeral(index) for index in self.present}
        numbers = {index: numeral for index, numeral in numerals.items() if numeral is not None}
        if kind in _NUMERIC or (kind is None and self._mostly(numbers)):
            self._refuse_strays(numbers, "numbers", kind)
            return self._numbers(numbers)
        moments = {index: moment for index in self.present if (moment := read_moment(self.texts[index]))}
        if kind == "time" or self._mostly(moments):
            self._refuse_strays(moments, "dates", kind)
            return self._times(moments)
        if any(numeral.unit or numeral.value(".") != numeral.value(",") for numeral in numbers.values()):
            notice(f"{quoted(self.name)} holds some numbers but mostly words, so it is read as categories")
        return self.categories()

    def categories(self) -> Column:
        absent = MISSING_WORDS.union(self.context.options.na)
        names = [None if text.lower() in absent else category_name(text) for text in self.texts]
        categories = tuple(sorted({name for name in names if name is not None}))
        positions = {name: position for position, name in enumerate(categories)}
        column = self._spread("category", {i: positions[name] for i, name in enumerate(names) if name is not None})
        return replace(column, categories=categories)

    def _numeral(self, index: int) -> Numeral | None:
        value, text = self.values[index], self.texts[index]
        if text.lower() in _TRUTHS:
            return _TRUTHS[text.lower()]
        if isinstance(value, float | np.floating | int | np.integer | Decimal):
            number = Decimal(text)
            return Numeral(number, number) if number.is_finite() else None
        return read_numeral(text)

    def _mostly(self, read: dict[int, Any]) -> bool:
        """Whether the column is meant to hold such values: half of its rows do, or all but a word or two."""
        if len(read) == len(self.present):
            return bool(read) or all(text.lower() in MISSING_WORDS for text in self.texts)
        rows = np.bincount(self.codes, minlength=len(self.texts))
        return bool(2 * rows[list(read)].sum() >= rows[self.present].sum()) or (
            len(read) >= 10 and len(self.present) - len(read) <= 2
        )

    def _first(self, indexes: Sequence[int]) -> tuple[str, str]:
        """Where the first of these values is, and the value."""
        row = int(np.isin(self.codes, indexes).argmax())
        return self.context.place(row), self.texts[self.codes[row]]

    def _refuse_strays(self, read: dict[int, Any], what: str, kind: str | None) -> None:
        if strays := [index for index in self.present if index not in read]:
            place, text = self._first(strays)
            found = f"the spreadsheet error {text}" if text in SPREADSHEET_ERRORS else quoted(text)
            other = f", or --type {quoted(self.name + '=category')} if the column holds categories"
            raise InputError(
                f"{place}: {quoted(self.name)} {'must hold' if kind else 'holds'} {what}, but here it has {found}."
                f" Correct it, or pass --na {quoted(text)} if it means 'missing'{'' if kind else other}"
            )

    def _numbers(self, numerals: dict[int, Numeral]) -> Column:
        self._check_units(numerals)
        mark = self._decimal_mark(numerals)
        numbers = {index: number for index, n in numerals.items() if (number := n.value(mark)) is not None}
        if unread := [index for index in numerals if index not in numbers]:
            place, text = self._first(unread)
            raise InputError(
                f"{place}: {quoted(self.name)} has {quoted(text)}, but its decimal mark is '{mark}'."
                " Write all its numbers in one style; --decimal names the mark"
            )
        if all(-(2**63) <= number < 2**63 and number == number.to_integral_value() for number in numbers.values()):
            return self._spread("integer", {index: int(number) for index, number in numbers.items()})
        reals = {index: float(number) for index, number in numbers.items()}
        if inexact := [index for index in numbers if not self._holds(reals[index], numbers[index], index)]:
            place, text = self._first(inexact)
            raise InputError(
                f"{place}: {quoted(self.name)} has {quoted(text)}, and neither float64 nor int64 holds the whole column"
                f" exactly. Drop or rescale it, or pass --type {quoted(self.name + '=category')}"
            )
        return self._spread("real", reals)

    def _holds(self, real: float, number: Decimal, index: int) -> bool:
        """Decimal fractions mean the nearest float64, but an integer written out in full must not change."""
        if math.isinf(real):
            return False
        return abs(real) < 2**53 or "e" in self.texts[index].lower() or number in (Decimal(real), Decimal(repr(real)))

    def _check_units(self, numerals: dict[int, Numeral]) -> None:
        units = {numeral.unit for numeral in numerals.values()} - {""}
        # Beside percentages, a bare 12 may mean 12% or 1,200%, and a bare 0.5 may mean 0.5% or 50%.
        bare = [index for index, n in numerals.items() if not n.unit and (n.point or n.comma)] if "%" in units else []
        if len(units) > 1 or bare:
            place, text = self._first(bare or [index for index, n in numerals.items() if n.unit == max(units)])
            raise InputError(
                f"{place}: {quoted(self.name)} has {quoted(text)}, but other values in it are in"
                f" {listed(sorted(units if bare else units - {max(units)}))}. Write them all in one unit"
            )

    def _decimal_mark(self, numerals: dict[int, Numeral]) -> str:
        if self.context.options.decimal:
            return self.context.options.decimal
        if marks := proven_marks(numerals.values()):
            rows = np.bincount(self.codes)
            return max(sorted(marks), key=lambda m: sum(rows[i] for i, n in numerals.items() if n.value(m) is not None))
        if not (unsure := [index for index, numeral in numerals.items() if numeral.point != numeral.comma]):
            return "."
        suggested = self.context.decimal()
        if suggested in (".", ","):
            return suggested
        if suggested is None and not any("," in self.texts[index] for index in unsure):
            return "."
        place, text = self._first(unsure)
        raise InputError(
            f"{place}: {quoted(self.name)} has {quoted(text)}, where the mark may separate thousands or decimals."
            " Name the decimal mark with --decimal . or --decimal ,"
        )

    def _times(self, moments: dict[int, dict[str, int]]) -> Column:
        allowed = [self.context.options.dates] if self.context.options.dates else list(ORDERS)
        orders = [order for order in allowed if all(order in moment for moment in moments.values())]
        if not orders:
            place, text = self._first([index for index, moment in moments.items() if allowed[0] not in moment])
            raise InputError(
                f"{place}: {quoted(self.name)} has {quoted(text)}, which is no date in the order {allowed[0]}."
                " Write all its dates in one order, and name it with --dates dmy, mdy or ymd"
            )
        if unsure := [index for index, moment in moments.items() if len({moment[order] for order in orders}) > 1]:
            place, text = self._first(unsure)
            raise InputError(
                f"{place}: {quoted(self.name)} has the date {quoted(text)}, whose order of day, month and year is"
                f" unclear. Pass {' or '.join(f'--dates {order}' for order in orders)}"
            )
        values = {index: moment[orders[0]] for index, moment in moments.items()}
        if outside := [index for index, value in values.items() if abs(value) >= 2**63]:
            place, text = self._first(outside)
            raise InputError(
                f"{place}: {quoted(self.name)} has {quoted(text)}, but dates run from 1678 to 2261."
                f" Pass --na {quoted(text)} if it means 'missing'"
            )
        return self._spread("time", values)

    def _spread(self, kind: str, read: dict[int, Any]) -> Column:
        """The column in which each row has its distinct value's reading, and is missing where there is none."""
        values = np.zeros(len(self.texts), np.float64 if kind == "real" else np.int64)
        missing = np.ones(len(self.texts), bool)
        values[list(read)], missing[list(read)] = list(read.values()), False
        return _masked(self.name, kind, values[self.codes], missing[self.codes])
