"""Where the table is among the first rows of a file or a sheet, and which rows further down are not data."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

from atmost._options import option
from atmost._support.notices import note, notice
from atmost._support.text import format_count, format_list, quote
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.blanks import FEW_AT_END, BlankRows
from atmost.tables.columns import ROLE_OF, ROW_INDEX, fold
from atmost.tables.dates import read_moment
from atmost.tables.names import PLACEHOLDERS, cell_text, class_key
from atmost.tables.numerals import read_numeral
from atmost.tables.options import ReadOptions

# A row's first line, and its fields.
Record = tuple[int, list[Any]]
Row = tuple[int, list[str]]

_MOST_TITLE_ROWS = 50
_RULE = re.compile(r":?[-=]{3,}:?")
_TYPE_NAME = re.compile(r"(?i)<?(?:str(?:ing)?|text|object|category|discrete|nominal|factor|fct|chr|varchar)>?")
# What `even_rows` gives as the fields of a blank row.
_EMPTY_LINE: list[Any] = []
_EMPTY_CELLS: list[Any] = []
_SUMMARY_WORDS = {"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg", "overall", "all"}
_SUMMARY_WORDS |= {"summe", "gesamt", "gesamtergebnis", "totale", "totaal", "totalt", "suma", "合計", "合计", "итого"}


@dataclass(frozen=True)
class Layout:
    """`start` is the line of the header, or of the first row if there is none. `sample` holds the first rows.

    `rule` is the line of the dashes that underline the header, as in Markdown, or else 0.
    """

    start: int
    rule: int
    header: list[str] | None
    width: int
    positions: dict[str, int]
    sample: list[list[str]]
    has_index: bool

    @property
    def all_positions(self) -> dict[str, int]:
        return {ROW_INDEX: 0} | self.positions if self.has_index else self.positions

    @property
    def last_named(self) -> int:
        """Only a row with nothing or one of the `title_forms` in this column can be blank or a second header."""
        return max(self.positions.values(), default=0)

    @property
    def title_forms(self) -> set[str]:
        return {form for t in self.header or () for form in (t, t.lower(), t.upper(), t.title(), f"{t} ")}

    @cached_property
    def data_width(self) -> int:
        """The header's width, or the rows' where either of them always ends with a separator that the other lacks."""
        widths = set(map(len, self.sample))
        if len(widths) == 1 and (width := widths.pop()) > self.last_named:
            return width if not any(any(fields[self.width :]) for fields in self.sample) else self.width
        return self.width


def find_layout(records: Iterable[Record], name: str, options: ReadOptions, wanted: Sequence[str] = ()) -> Layout:
    """Find the header, if there is one. `wanted` holds names that the user gave, which mark a row as the header."""
    rows = [(line, texts) for line, fields in records if any(texts := list(map(cell_text, fields)))]
    if not rows:
        raise InputError(f"{name} is empty" + (f" after {option('skip', options.skip)}" if options.skip else ""))
    roles = ROLE_OF | {fold(word): word for word in wanted}
    at = 0 if options.skip is not None or options.header is False else _first_table_row(rows, roles)
    (start, first), below = rows[at], [fields for _, fields in rows[at + 1 :]]
    rule = 0
    if below and options.header is not False and _is_rule(below[0]) and not _is_rule(first):
        rule, below = rows[at + 1][0], below[1:]
    limits.check_columns(len(first), name)
    named = options.header if options.header is not None else bool(rule) or _is_header(rows[at], below, roles, name)
    if at and not named:
        raise InputError(
            f"line {rows[0][0]} of {name} has fewer fields than the rows below, and no header follows it. If it is a"
            f" title, pass {option('skip', start - 1)}; if it is data, pass {option('header', False)}"
        )
    if at:
        notice(f"{name}: the header is on line {start}, and what is above it is skipped")
    if not named and options.header is None:
        notice(
            f"{name} has no header row, so its columns are named x0, x1 and so on; {option('header', True)} says"
            " otherwise"
        )
    sample = below if named else [first, *below]
    if named and sample and _is_second_header(sample[0], sample[1:]):
        note(
            f"The first row ({format_list(map(quote, filter(None, sample[0])), 4)}) looks like a second header, such as"
            " units or types, but it is read as data. If it is a header, delete it"
        )
    positions = _positions(first, named, sample, name)
    has_index = named and 0 not in positions.values() and any(fields[0] for fields in sample)
    return Layout(start, rule, first if named else None, len(first), positions, sample, has_index)


def _is_second_header(fields: list[str], below: list[list[str]]) -> bool:
    """Whether the row has only words that are new to their columns, where new words are not to be expected."""
    words = {at: cell for at, cell in enumerate(fields) if cell.lower() not in PLACEHOLDERS}
    if any(read_numeral(cell) or read_moment(cell) for cell in words.values()):
        return False
    above_numbers, above_classes = 0, []
    for at, cell in words.items():
        column = Counter(row[at] for row in below if at < len(row) and row[at].lower() not in PLACEHOLDERS)
        if cell in column:
            return False
        if column.total() >= 3 and all(map(is_quantity, column)):
            above_numbers += not is_quantity(cell)
        elif column and min(column.values()) >= 3:
            above_classes.append(cell)
    # One rare class may well come first, as both the label and the prediction.
    return bool(above_numbers) or len(set(above_classes)) > 1 or any(map(_TYPE_NAME.fullmatch, above_classes))


def _is_rule(fields: list[str]) -> bool:
    return all(map(_RULE.fullmatch, fields[1:-1])) and all(map(_RULE.fullmatch, filter(None, fields)))


def _positions(first: list[str], named: bool, sample: list[list[str]], name: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, cell in enumerate(first):
        title = " ".join(cell.split()) if named else ""
        if not title and not any(fields[at] for fields in sample if at < len(fields)):
            continue
        if named and at == 0 and title in ("", "Unnamed: 0"):
            notice(f"{name}: the first column has no name, so it is taken for a row index and left out")
        elif positions.setdefault(title or f"x{at}", at) != at:
            raise InputError(
                f"{name}: two columns are named {quote(title or f'x{at}')} (columns"
                f" {positions[title or f'x{at}'] + 1} and {at + 1}). Rename one, or pass {option('header', False)}"
                f" {option('skip', 1)} and call them x0, x1 and so on"
            )
    return positions


@lru_cache(maxsize=2**14)
def is_quantity(text: str) -> bool:
    return read_numeral(text) is not None or text.lower() in ("true", "false") or bool(read_moment(text))


def _used(fields: list[str]) -> int:
    """The number of fields up to the last one that is filled."""
    return len(fields) if fields[-1] else max(at for at, field in enumerate(fields, 1) if field)


def _evidence(fields: list[str], below: list[list[str]]) -> tuple[int, int]:
    """How many cells are words above a column of numbers, and how many look like the values below them."""
    unlike = alike = 0
    others = [row for row in below[: max(20, 20_000 // len(fields))] if row != fields]
    for at, cell in enumerate(fields):
        column = [row[at] for row in others if at < len(row) and row[at].lower() not in PLACEHOLDERS]
        if cell.lower() in PLACEHOLDERS or not column:
            continue
        if 4 * sum(map(is_quantity, column[:20])) >= 3 * len(column[:20]):
            unlike, alike = unlike + (not is_quantity(cell)), alike + is_quantity(cell)
        else:
            alike += cell in column
    return unlike, alike


def _roles_in(fields: list[str], roles: dict[str, str]) -> int:
    return len({roles[folded] for cell in fields if (folded := fold(cell)) in roles})


def _first_table_row(rows: list[Row], roles: dict[str, str]) -> int:
    """The first row that is as wide as the table, unless a later one is plainly the header and it is not."""
    widths = Counter(_used(fields) for _, fields in rows)
    width = max(widths, key=lambda used: (widths[used] * (used > 1), used))
    top = rows[:_MOST_TITLE_ROWS]

    def full(fields: list[str]) -> bool:
        return _roles_in(fields, roles) > 1 or (
            _used(fields) >= width - 1 and (sum(map(bool, fields)) > 1 or width == 1 or _used(fields) == width == 2)
        )

    first = next((at for at, (_, fields) in enumerate(top) if full(fields)), 0)
    if first == len(rows) - 1 and len(rows[0][1]) != len(rows[first][1]) and not _roles_in(rows[first][1], roles):
        return 0
    known = _roles_in(rows[first][1], roles)
    for at in range(first + 1, len(top) if known < 2 else 0):
        line, fields = rows[at]
        filled = [cell for cell in fields if cell]
        if _used(fields) < width or any(map(is_quantity, filled)) or len(set(filled)) < len(filled):
            continue
        below = [row for _, row in rows[at + 1 :]]
        unlike, alike = _evidence(fields, below)
        if fields == rows[first][1] or alike:
            continue
        set_apart = line > rows[at - 1][0] + 1 or sum(map(bool, rows[first][1])) < len(filled)
        found = _roles_in(fields, roles)
        if found > 1 or (found > known and (unlike or set_apart)) or (not known and unlike and set_apart):
            data_above = any(_evidence(row, below)[1] == sum(map(bool, row)) >= width for _, row in rows[first:at])
            return first if data_above else at
    return first


def _is_header(row: Row, below: list[list[str]], roles: dict[str, str], name: str) -> bool:
    line, fields = row
    if (known := _roles_in(fields, roles)) > 1:
        return True
    unlike, alike = _evidence(fields, below)
    if known and (unlike or not alike):
        return True
    words = {
        cell: [row[at] for row in below if at < len(row)]
        for at, cell in enumerate(fields)
        if cell.lower() not in PLACEHOLDERS and not is_quantity(cell)
    }
    # Names such as 0, 1 or 2019 look like data. The words beside them then show: they are none of their column's few.
    strange = all(cell not in column for cell, column in words.items())
    if known and strange:
        return True
    strange = strange and any(0 < 5 * len(set(column)) <= len(column) for column in words.values())
    numbered = [cell for cell in fields if cell] == [str(at) for at in range(max(3, sum(map(bool, fields))))]
    if not alike and not numbered:
        return bool(below) or not any(map(is_quantity, fields))
    if unlike > alike:
        return True
    if unlike or numbered or strange:
        raise InputError(
            f"line {line} of {name} may hold column names or data: {quote(', '.join(fields))}. Pass"
            f" {option('header', True)} or {option('header', False)}"
        )
    return False


def data_rows(
    records: Iterable[Record], layout: Layout, name: str, options: ReadOptions, *, arriving: bool = False
) -> Iterator[Record]:
    """The rows below the header, each as wide as it. Blank rows are left to `BlankRows`, and odd ones refused."""
    blanks, last = BlankRows(layout.data_width, layout.header is not None, options, arriving=arriving), None
    for row in even_rows(records, layout, name, options.skip_footer or 0):
        if not row[1]:
            blanks.add(row[0], has_cells=row[1] is _EMPTY_CELLS)
            continue
        if blanks.pending:
            yield from blanks.before_row()
        yield (last := row)
    if last is not None and options.skip_footer is None:
        refuse_totals(last[1], layout, f"line {last[0]:,} of {name}")
    if last is not None:
        yield from blanks.at_end()


def first_data_line(layout: Layout) -> int:
    """A single column with no header starts at the top, since empty lines there may be missing values."""
    if layout.header is None:
        return 1 if layout.width == 1 else layout.start
    return max(layout.start, layout.rule) + 1


def _without_footer(records: Iterable[Record], count: int) -> Iterator[Record]:
    """Blank rows do not count towards the footer, and a few above it only set it apart."""
    held: deque[Record] = deque()
    filled = 0
    for record in records:
        held.append(record)
        filled += any(map(cell_text, record[1]))
        while filled > count:
            filled -= any(map(cell_text, held[0][1]))
            yield held.popleft()
    above = list(takewhile(lambda record: not any(map(cell_text, record[1])), held))
    yield from above if len(above) > FEW_AT_END else ()


def even_rows(records: Iterable[Record], layout: Layout, name: str, footer: int = 0) -> Iterator[Record]:
    """Rows of the table's width, and blank ones with no fields."""
    header, first_data = layout.header, first_data_line(layout)
    width, probe, alarms = layout.data_width, layout.last_named, {"", None, *layout.title_forms}
    for record in _without_footer(records, footer) if footer else records:
        line, fields = record
        if line < first_data:
            continue
        if len(fields) != width or fields[probe] in alarms:
            texts = [cell_text(field) for field in fields]
            if not any(texts) and not (width == 1 and fields == [""]):
                yield line, _EMPTY_CELLS if len(fields) > 1 else _EMPTY_LINE
                continue
            if header and sorted(map(fold, filter(None, texts))) == sorted(map(fold, filter(None, header))):
                raise InputError(
                    f"line {line:,} of {name} repeats the header, as if files had been concatenated."
                    " Delete that line, or pass the files one by one"
                )
            if len(fields) != width:
                raise _ragged(line, texts, layout, width, name)
        yield record


def _ragged(line: int, texts: list[str], layout: Layout, width: int, name: str) -> InputError:
    model = "the header" if layout.header and width == layout.width else "the first row"
    if len(texts) > width:
        advice = f"Put quotes around a value that holds the separator, or name the separator with {option('delimiter')}"
        if layout.header and all(len(fields) == width + 1 for fields in layout.sample):
            advice += ". If the first column holds row names, give it a name in the header"
    else:
        advice = f"Complete the row. If it is a note at the end, leave it out with {option('skip_footer', 1)}"
    return InputError(
        f"line {line:,} of {name} has too {'many' if len(texts) > width else 'few'} fields:"
        f" {format_count(len(texts), 'field')} where {model} has {width:,} ({quote(','.join(texts))}). {advice}"
    )


def refuse_totals(fields: Sequence[Any], layout: Layout, place: str) -> None:
    """Refuse a last row that sums up the others: a word such as Total, or nothing, and then numbers."""
    texts = [cell_text(field) for field in fields]
    earlier = [row for row in layout.sample if len(row) == len(texts) and row != texts]
    words = [at for at, text in enumerate(texts) if text.lower() not in PLACEHOLDERS and read_numeral(text) is None]
    if not earlier or len(words) > 1 or len(texts) == 1:
        return
    if words:
        at, word = words[0], fold(texts[words[0]].rstrip(":."))
        leads = not any(texts[:at]) and all(class_key(row[at]) != texts[at] for row in earlier)
        is_total = leads and (word in _SUMMARY_WORDS or word.startswith("total")) and any(texts[at + 1 :])
    else:
        is_total = not texts[0] and all(row[0] for row in earlier) and _exceeds(texts, earlier)
    if is_total:
        raise InputError(
            f"{place}, the last row, looks like a row of totals: {quote(','.join(texts))}. Leave it out with"
            f" {option('skip_footer', 1)}, or keep it with {option('skip_footer', 0)}"
        )


def _exceeds(texts: list[str], earlier: list[list[str]]) -> bool:
    """Whether most of the row's numbers are larger than any above them."""

    def size(text: str) -> Any:
        return abs(numeral.point or numeral.comma or 0) if (numeral := read_numeral(text)) else 0

    larger = [size(text) > max(size(row[at]) for row in earlier) for at, text in enumerate(texts) if text]
    return 2 * sum(larger) > len(larger)
