"""What openpyxl's quick reader does not tell of a workbook, taken from the parts of its archive."""

import re
import zipfile
from functools import partial
from typing import IO, Any
from xml.etree import ElementTree

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.streams import BLOCK_BYTES

_TO_BE_COMPUTED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)["']""")


def main_part(archive: zipfile.ZipFile, name: str, size: int) -> str:
    """Where the archive keeps its workbook, which must be of a kind and a size that is read."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(limits.MAX_WORKBOOK_BYTES, max(2**25, limits.MAX_COMPRESSION_RATIO * size)):
        raise InputError(
            f"{name} unpacks to {unpacked // 2**20:,} MB. The limits for a workbook are 1 GB and"
            f" {limits.MAX_COMPRESSION_RATIO} times its size; save the sheet as CSV"
        )
    if not any(member.startswith("xl/") for member in archive.namelist()):
        raise InputError(f"{name} is an archive but not an xlsx workbook; unpack it, or save the table as xlsx or CSV")
    links = ElementTree.fromstring(archive.read("_rels/.rels")) if "_rels/.rels" in archive.namelist() else ()
    main = next((link.attrib for link in links if link.attrib["Type"].endswith("/officeDocument")), {})
    if "purl.oclc.org" in main.get("Type", ""):
        raise InputError(f"{name} is a Strict Open XML workbook; save it as an ordinary Excel workbook (xlsx) or CSV")
    if (part := main.get("Target", "xl/workbook.xml").lstrip("/")).endswith(".bin"):
        raise InputError(f"{name} is a binary workbook (xlsb); save it as xlsx or CSV")
    return part


def asks_to_be_computed(archive: zipfile.ZipFile, part: str) -> bool:
    return bool(_TO_BE_COMPUTED.search(archive.read(part)))


def merged_ranges(archive: zipfile.ZipFile, sheet: Any) -> set[tuple[int, int, int, int]]:
    """The first column and row, and the last column and row, of each merged range. They count from 1."""
    found, carried = set(), b""
    with archive.open(sheet._worksheet_path) as part:
        for block in iter(partial(part.read, BLOCK_BYTES), b""):
            found.update(_MERGED.findall(carried + block))
            carried = block[-100:]
    return {range_boundaries(reference.decode()) for reference in found}


class _Loader(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        """openpyxl's own drops the escape from a literal _x000D_, which could then not be told from a return."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in ElementTree.iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


def load_book(file: IO[bytes], *, formulas: bool, keep_escapes: bool) -> Any:
    loader = (_Loader if keep_escapes else ExcelReader)(file, read_only=True, data_only=not formulas, keep_links=False)
    loader.read()
    return loader.wb


def unescaped(value: Any) -> Any:
    """Text with each _xHHHH_ as the UTF-16 unit that it stands for."""
    if type(value) is not str or "_x" not in value:
        return value
    return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
