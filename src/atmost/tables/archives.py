"""A ZIP archive of one table."""

import zipfile
from pathlib import PurePosixPath

from atmost._support.text import format_count, format_list, printable, quote
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.streams import FileOrigin, unpacks_too_far


def unzipped(origin: FileOrigin) -> FileOrigin | None:
    """The only file in the archive, or None if the archive is an Office document."""
    try:
        with origin.open() as file, zipfile.ZipFile(file) as archive:
            if any(name == "[Content_Types].xml" or name.startswith("xl/") for name in archive.namelist()):
                return None
            member = _only_file(archive, origin.name)
            if member.file_size > max(limits.FREE_DECOMPRESSED_BYTES, limits.MAX_COMPRESSION_RATIO * origin.size):
                raise unpacks_too_far(origin.name)
            if member.flag_bits & 1:
                raise InputError(f"{origin.name} is protected by a password; unpack it first")
            with archive.open(member) as content:
                inner = FileOrigin(f"{printable(member.filename)} in {origin.name}", content)
    except InputError:
        raise
    except Exception as error:  # Each way of packing has errors of its own.
        raise InputError(
            f"{origin.name} is a damaged xlsx workbook or ZIP archive ({quote(error)}); save it again"
        ) from None
    if inner.packed:
        raise InputError(f"{inner.name} is packed twice; unpack it first")
    return inner


def _only_file(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    files = [member for member in archive.infolist() if not member.is_dir() and not _is_litter(member.filename)]
    names = [member.filename for member in files]
    if names and all(each.endswith(".npy") for each in names):
        raise InputError(f"{name} holds NumPy arrays (npz); load it in Python and pass the arrays, or save them as CSV")
    if any(each.endswith("/data.pkl") for each in names):
        raise InputError(f"{name} is a PyTorch file; load it in Python and pass the arrays, or save them as CSV")
    if {"mimetype", "content.xml"} <= set(names):
        raise InputError(f"{name} is an OpenDocument file (ods); save it as xlsx or CSV")
    if len(files) != 1:
        raise InputError(
            f"{name} is a ZIP archive of {format_count(len(files), 'file')} ({format_list(map(quote, names), 5)}), and"
            " only one of a single table is read; unpack it, and name the table"
        )
    return files[0]


def _is_litter(member: str) -> bool:
    """What macOS and Windows add to a folder unasked."""
    path = PurePosixPath(member)
    return "__MACOSX" in path.parts or path.name.startswith(".") or path.name in ("Thumbs.db", "desktop.ini")
