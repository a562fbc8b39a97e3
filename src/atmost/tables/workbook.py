"""Excel workbooks. openpyxl is the reader that keeps late text, NA and error cells as they are."""

import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import time
from functools import partial
from itertools import chain, islice
from typing import Any

from openpyxl.cell.read_only import EMPTY_CELL

from atmost._options import option
from atmost._support.notices import note, notice
from atmost._support.text import format_list, quote
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.cells import Cells
from atmost.tables.columns import ROLE_OF, fold, match_name
from atmost.tables.layout import Record, data_rows, find_layout, first_data_line
from atmost.tables.names import cell_text
from atmost.tables.numerals import suggested_mark
from atmost.tables.options import ReadOptions, by_first_release, has_first_release_values
from atmost.tables.reader import RecordReader
from atmost.tables.streams import FileOrigin
from atmost.tables.workbook_parts import asks_to_be_computed, load_book, main_part, merged_ranges, unescaped

_SAMPLE_ROWS = 1000
_SHEET_ROWS = 2**20


class _Formula(str):
    """A formula whose value is not in the file."""


class SheetReader(RecordReader):
    unit = "row"

    def __init__(self, origin: FileOrigin, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.name, self.options = origin.name, options
        try:
            with origin.open() as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")
                part = main_part(archive := zipfile.ZipFile(file), self.name, origin.size)
                load = partial(load_book, file, keep_escapes=not has_first_release_values(options))
                with closing(load(formulas=asks_to_be_computed(archive, part))) as book:
                    sheet = self._choose(book.worksheets)
                    self._rows, merged = self._load(sheet), merged_ranges(archive, sheet)
                if any(_Formula in map(type, fields) for _, fields in self._rows):
                    with closing(load(formulas=False)) as book:
                        self._take_saved_values(book[sheet.title])
        except InputError:
            raise
        except Exception as error:  # A damaged workbook makes openpyxl raise errors of every type.
            raise InputError(f"{self.name} is a damaged xlsx workbook ({quote(error)}); save it again") from None
        self._filled = [record for record in self._rows if record[1]]
        self._layout = find_layout(self._filled[:_SAMPLE_ROWS], self.name, options, wanted)
        self.positions, self.has_header = self._layout.all_positions, self._layout.header is not None
        self.names, self.has_index = list(self._layout.positions), self._layout.has_index
        self._note_merged(merged)

    def _note_merged(self, ranges: set[tuple[int, int, int, int]]) -> None:
        """Merged cells in a title or a footer are no matter."""
        first = first_data_line(self._layout)
        last = self._filled[max(0, len(self._filled) - 1 - (self.options.skip_footer or 0))][0]
        spans = {(left, right) for left, top, right, bottom in ranges if bottom >= first and top <= last}
        names = [name for name in self.names if any(left <= self.positions[name] + 1 <= right for left, right in spans)]
        if names:
            note(
                f"There are merged cells in {format_list(map(quote, names))}. Only the first cell of each range has the"
                " value, and the others are read as missing. Unmerge them, and fill in every row"
            )

    def _choose(self, sheets: list[Any]) -> Any:
        titles, wanted = [sheet.title for sheet in sheets], self.options.sheet
        for sheet in sheets:
            # Programs record the size of a sheet wrongly, and openpyxl would stop there.
            sheet.reset_dimensions()
        if wanted is not None:
            numbered = {str(number): title for number, title in enumerate(titles, 1)}
            if (title := match_name(titles, str(wanted)) or numbered.get(str(wanted))) is None:
                raise InputError(f"{self.name} has no sheet {quote(wanted)}; it has {format_list(map(quote, titles))}")
            return sheets[titles.index(title)]
        tops = {
            sheet: {fold(cell_text(value)) for value in chain.from_iterable(islice(sheet.values, 60))} - {""}
            for sheet in sheets
            if sheet.sheet_state == "visible"
        }
        filled = [sheet for sheet, top in tops.items() if top]
        likely = [sheet for sheet in filled if "label" in map(ROLE_OF.get, tops[sheet])]
        if not filled:
            raise InputError(f"{self.name} is empty")
        if len(filled) > 1 and len(likely) != 1:
            raise InputError(
                f"{self.name} has the sheets {format_list(map(quote, titles))}; choose one with {option('sheet')}"
            )
        if len(filled) > 1:
            notice(f"{self.name}: reading the sheet {quote(likely[0].title)}; {option('sheet')} names another")
        return (likely or filled)[0]

    def _load(self, sheet: Any) -> list[Record]:
        """The rows, all of one width but for the blank ones, which have no fields."""
        rows, width, seen, filled, written = list[Record](), 0, 0, 0, 0
        decoded: Callable[[Any], Any] = (lambda value: value) if has_first_release_values(self.options) else unescaped
        for line, cells in enumerate(sheet.rows, 1):
            fields = [_Formula(cell.value) if cell.data_type == "f" else decoded(cell.value) for cell in cells]
            seen += len(fields)
            while fields and not cell_text(fields[-1]):
                fields.pop()
            if line > (self.options.skip or 0):
                rows.append((line, fields))
                width, filled = max(width, len(fields)), filled + bool(fields)
                # Below a table, cells that only have a format are not rows, unless it has just the one column.
                if fields or width == 1 or any(cell is not EMPTY_CELL and not cell.has_style for cell in cells):
                    written = len(rows)
            if line > _SHEET_ROWS or max(seen, width * filled) > limits.MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"{self.name} has more than {_SHEET_ROWS:,} rows or {limits.MAX_WORKBOOK_CELLS:,} cells, which"
                    " are the limits for a sheet; save it as CSV"
                )
        return [(line, fields and fields + [None] * (width - len(fields))) for line, fields in rows[:written]]

    def _take_saved_values(self, sheet: Any) -> None:
        """A library that writes a formula asks for it to be computed, and leaves nothing or 0 for its value.

        So saved values are believed in the columns where some are neither.
        """
        sheet.reset_dimensions()
        saved = [
            (fields, at, cells[at])
            for (_, fields), cells in zip(self._rows, islice(sheet.rows, self.options.skip, None), strict=False)
            for at, field in enumerate(fields)
            if type(field) is _Formula
        ]
        computed = {at for _, at, cell in saved if cell.value and cell.value != time(0)}
        if computed and not by_first_release(self.options):
            notice(f"{self.name} asks for its formulas to be computed again; the values saved in it are read")
            for fields, at, cell in saved:
                if at in computed and (cell.value is not None or cell.data_type == "str"):
                    fields[at] = unescaped(cell.value)

    def records(self) -> Iterator[Record]:
        return data_rows(self._rows, self._layout, self.name, self.options)

    def batches(self, columns: Sequence[str]) -> Iterator[list[Cells]]:
        for line, fields in self.records():
            if unknown := [name for name in columns if type(fields[self.positions[name]]) is _Formula]:
                raise InputError(
                    f"row {line:,} of {self.name}: {quote(unknown[0])} is a formula that was never computed."
                    " Open the workbook in a spreadsheet program, and save it again"
                )
        return super().batches(columns)

    def decimal(self) -> str | None:
        return suggested_mark(
            field for _, fields in self._filled[:_SAMPLE_ROWS] for field in fields if type(field) is str
        )
