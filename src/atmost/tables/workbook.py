"""Excel workbooks. openpyxl is the reader that keeps late text, NA and error cells as they are."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

import openpyxl

from atmost._support.notices import notice
from atmost._support.text import listed
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.cells import quoted
from atmost.tables.columns import ROLE_OF, fold, match_name
from atmost.tables.layout import Record, data_rows, find_layout
from atmost.tables.names import cell_text
from atmost.tables.numerals import suggested_mark
from atmost.tables.options import ReadOptions
from atmost.tables.reader import RecordReader
from atmost.tables.streams import Origin

_SAMPLE_ROWS = 1000
_SHEET_ROWS = 2**20
_TO_BE_COMPUTED = re.compile(rb'fullCalcOnLoad="(1|true)"')


class _Formula(str):
    """A formula whose value is not in the file."""


class SheetReader(RecordReader):
    unit = "row"

    def __init__(self, origin: Origin, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.name, self.options = origin.name, options
        try:
            with origin.open() as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")
                self._check_archive(archive := zipfile.ZipFile(file), origin.size)
                # A library that writes a formula leaves nothing or 0 for its value, and asks for it to be computed.
                computed = not _TO_BE_COMPUTED.search(archive.read("xl/workbook.xml"))
                book = openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)
                with closing(book):
                    self._rows = self._load(self._choose(book.worksheets))
        except InputError:
            raise
        except Exception as error:  # A damaged workbook makes openpyxl raise errors of every type.
            raise InputError(f"{self.name} is a damaged xlsx workbook ({quoted(error)}); save it again") from None
        self._layout = find_layout(self._rows[:_SAMPLE_ROWS], self.name, options, wanted)
        self.positions, self.has_header = self._layout.positions, self._layout.header is not None
        self.names = list(self.positions)

    def _check_archive(self, archive: zipfile.ZipFile, size: int) -> None:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise InputError(f"{self.name} is a ZIP archive but not an xlsx workbook; unpack it, or save it as xlsx")
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > min(limits.MAX_WORKBOOK_BYTES, max(2**25, limits.MAX_COMPRESSION_RATIO * size)):
            raise InputError(
                f"{self.name} unpacks to {unpacked // 2**20:,} MB. The limits for a workbook are 1 GB and"
                f" {limits.MAX_COMPRESSION_RATIO} times its size; save the sheet as CSV"
            )

    def _choose(self, sheets: list[Any]) -> Any:
        titles, wanted = [sheet.title for sheet in sheets], self.options.sheet
        for sheet in sheets:
            # Programs record the size of a sheet wrongly, and openpyxl would stop there.
            sheet.reset_dimensions()
        if wanted is not None:
            numbered = {str(number): title for number, title in enumerate(titles, 1)}
            if (title := match_name(titles, str(wanted)) or numbered.get(str(wanted))) is None:
                raise InputError(f"{self.name} has no sheet {quoted(wanted)}; it has {listed(map(quoted, titles))}")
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
            raise InputError(f"{self.name} has the sheets {listed(map(quoted, titles))}; choose one with --sheet")
        if len(filled) > 1:
            notice(f"{self.name}: reading the sheet {quoted(likely[0].title)}; --sheet names another")
        return (likely or filled)[0]

    def _load(self, sheet: Any) -> list[Record]:
        rows, width, seen = list[Record](), 0, 0
        for line, cells in enumerate(sheet.rows, 1):
            fields = [_Formula(cell.value) if cell.data_type == "f" else cell.value for cell in cells]
            seen += len(fields)
            while fields and not cell_text(fields[-1]):
                fields.pop()
            if fields and line > (self.options.skip or 0):
                rows.append((line, fields))
                width = max(width, len(fields))
            if line > _SHEET_ROWS or max(seen, width * len(rows)) > limits.MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"{self.name} has more than {_SHEET_ROWS:,} rows or {limits.MAX_WORKBOOK_CELLS:,} cells, which"
                    " are the limits for a sheet; save it as CSV"
                )
        return [(line, fields + [None] * (width - len(fields))) for line, fields in rows]

    def records(self) -> Iterator[Record]:
        return data_rows(self._rows, self._layout, self.name, self.options)

    def field_batches(self, columns: Sequence[str]) -> Iterator[list[Sequence[Any]]]:
        for line, fields in self.records():
            if unknown := [name for name in columns if type(fields[self.positions[name]]) is _Formula]:
                raise InputError(
                    f"row {line:,} of {self.name}: {quoted(unknown[0])} is a formula that was never computed."
                    " Open the workbook in a spreadsheet program, and save it again"
                )
        return super().field_batches(columns)

    def decimal(self) -> str | None:
        return suggested_mark(
            field for _, fields in self._rows[:_SAMPLE_ROWS] for field in fields if type(field) is str
        )
