"""From a file or a pipe to blocks of whole lines of UTF-8, whatever the compression, encoding and line ends."""

import codecs
import io
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from atmost._options import option
from atmost._support.files import PathLike
from atmost._support.notices import notice
from atmost._support.text import printable
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.signatures import refuse_other_format

BLOCK_BYTES = 2**19
OPEN_FILES = Path("/proc/self/fd")
_PACKERS = {
    b"\x1f\x8b": ("gzip", "gzip"),
    **{b"BZh%d1AY" % level: ("bzip2", "bz2") for level in range(1, 10)},
    b"\xfd7zXZ\0": ("xz", "lzma"),
    b"\x28\xb5\x2f\xfd": ("Zstandard", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def describe(path: PathLike) -> str:
    return "standard input" if str(path) == "-" else printable(os.fspath(path))


@contextmanager
def opened(path: PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file, or of standard input for "-". Failures to open or to read become plain messages."""
    try:
        if str(path) != "-":
            if "\0" in str(path):
                raise InputError(f"{describe(path)} is not a file name")
            with Path(path).open("rb") as file:
                yield file
        elif sys.stdin is None:
            raise InputError("standard input is closed")
        else:
            yield sys.stdin.buffer
    except IsADirectoryError:
        raise InputError(f"{describe(path)} is a folder; name the files in it, as in {describe(path)}/*") from None
    except OSError as error:
        raise InputError(f"cannot read {describe(path)}: {error.strerror or error}") from None


class Origin:
    """A file that can be read many times. What comes through a pipe is kept in a nameless temporary file.

    So is any `content`, for which `path` is only a name.
    """

    def __init__(self, path: PathLike, content: IO[bytes] | None = None) -> None:
        self.path, self.name = path, describe(path)
        self._spool: IO[bytes] | None = None
        with opened(path) if content is None else nullcontext(content) as file:
            if content is not None or str(path) == "-" or not Path(path).is_file():
                self._spool = tempfile.SpooledTemporaryFile(2**23)  # noqa: SIM115
                weakref.finalize(self, self._spool.close)
                start = file.read(BLOCK_BYTES)
                self._spool.write(start)
                # Endless bytes that are not text, as from a device, must not fill the disk.
                if start.count(0) < BLOCK_BYTES:
                    shutil.copyfileobj(file, self._spool, BLOCK_BYTES)
        with self.open() as file:
            self.start = file.read(8)
            self.size = file.seek(0, os.SEEK_END)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with opened(self.path) if self._spool is None else io.BufferedReader(_View(self._spool)) as file:
            yield file

    @property
    def packed(self) -> bool:
        return self.start.startswith(tuple(_PACKERS))

    def blocks(self, encoding: str | None) -> Iterator[bytes]:
        with self.open() as file:
            yield from text_blocks(file, self.name, encoding, self.size)

    @contextmanager
    def engine_path(self) -> Iterator[str]:
        """A name under which DuckDB reads just this file, and sees no pattern, address or partition in it."""
        with self.open() as file:
            if OPEN_FILES.is_dir():
                # Asking for the number moves what is spooled in memory to the disk, so the flush comes after it.
                number = (self._spool or file).fileno()
                (self._spool or file).flush()
                yield f"{OPEN_FILES}/{number}"
                return
            with tempfile.TemporaryDirectory() as folder:
                plain = Path(folder, "table")
                if self._spool is None and os.name == "posix":
                    plain.symlink_to(Path(self.path).resolve())
                else:
                    with plain.open("wb") as copy:
                        shutil.copyfileobj(file, copy)
                yield str(plain)


class _View(io.RawIOBase):
    """A reader with a position of its own in a shared file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Arriving:
    """Bytes as they arrive, counted, with a look at the first few that does not use them up."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read, self.taken = getattr(file, "read1", file.read), 0
        self.start = b""
        while len(self.start) < 8 and b"\n" not in self.start[4:] and (more := self._read(8 - len(self.start))):
            self.start += more
        self._held = self.start

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        data, self._held = (self._held[:size], self._held[size:]) if self._held else (self._read(size), b"")
        # Unpackers expect their small reads, of headers and checksums, to be filled.
        while 0 < len(data) < size <= 8 and (more := self._read(size - len(data))):
            data += more
        self.taken += len(data)
        return data


def _unpacked(file: IO[bytes], name: str, size: int) -> Iterator[bytes]:
    source = _Arriving(file)
    packer = next((packer for magic, packer in _PACKERS.items() if source.start.startswith(magic)), None)
    if packer is None:
        if size:
            yield source.read() + source.read()
        yield from iter(source.read, b"")
        return
    module, grown = import_module(packer[1]), 0
    own_errors = [getattr(module, error) for error in ("LZMAError", "ZstdError") if hasattr(module, error)]
    try:
        # A pipe is passed on as it comes, and a file in large blocks.
        with module.open(source, "rb") as stream:
            while block := (stream.read if size else stream.read1)(BLOCK_BYTES):
                grown += len(block)
                ratio = grown / source.taken
                expected = max(grown, ratio * size) if grown > 2**25 else 0
                if ratio > limits.MAX_COMPRESSION_RATIO and expected > limits.FREE_DECOMPRESSED_BYTES:
                    raise unpacks_too_far(name)
                yield block
    except EOFError:
        raise InputError(f"{name}: the {packer[0]} stream is cut short (truncated); copy or save it again") from None
    except (OSError, zlib.error, *own_errors) as error:
        raise InputError(f"{name}: the {packer[0]} stream is damaged ({error}); copy or save it again") from None


def unpacks_too_far(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than 1 GB and {limits.MAX_COMPRESSION_RATIO} times its size, which is the limit."
        " If it is sound, unpack it first"
    )


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, told by a byte-order mark or by the zero bytes of its first letters."""
    zeros = "".join("x" if byte else "0" for byte in start[:4])
    unmarked = {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros)
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), unmarked)


def _transcoded(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    refuse_other_format(first := next(chunks, b""), name)
    if (encoding := encoding or wide_encoding(first)) is None:
        yield first
        yield from chunks
        return
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while first:
            yield (block := decoder.decode(first).encode())
            line += count_bytes(block, b"\n")
            first = next(chunks, b"")
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        line += first[: getattr(error, "start", 0)].count(b"\n")
        raise InputError(
            f"line {line:,} of {name} is not {encoding} text; name its encoding with {option('encoding')}"
        ) from None


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks that end with a line feed. One that does not is the start of a line that is too long."""
    held, after_return = bytearray(), False
    for chunk in filter(None, chunks):
        chunk, after_return = chunk.removeprefix(b"\n") if after_return else chunk, chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join([held, memoryview(chunk)[:end]])
            held.clear()
        held += chunk[end:]
        # A whole JSON document may be on one line.
        is_document = held[:64].lstrip(codecs.BOM_UTF8 + b" \t").startswith((b"[", b"{"))
        if len(held) > (limits.MAX_JSON_ARRAY_BYTES if is_document else limits.MAX_LINE_BYTES):
            yield bytes(held[: limits.MAX_LINE_BYTES])
            return
    # Old DOS programs end a file with Ctrl-Z.
    if last := bytes(held).removesuffix(b"\x1a"):
        yield last + b"\n"


def text_blocks(file: IO[bytes], name: str, encoding: str | None, size: int = 0) -> Iterator[bytes]:
    """Blocks of whole lines of valid UTF-8, each line ending in a line feed, as soon as they arrive.

    With no `encoding`, the first block that is not ASCII decides between UTF-8 and Windows-1252.
    """
    line, chosen = 1, None
    for block in _whole_lines(_transcoded(_unpacked(file, name, size), name, encoding)):
        if (zero := block.find(0)) >= 0:
            raise InputError(
                f"line {line + block.count(10, 0, zero):,} of {name} has a zero byte, so it is not a text table."
                " atmost reads CSV, JSON, ARFF, Parquet and xlsx; if it is text, name its encoding with"
                f" {option('encoding')}"
            )
        if not block.endswith(b"\n"):
            raise too_long(line, name)
        if not block.isascii():
            block, chosen = _as_utf8(block, chosen, name, line)
        yield block.removeprefix(codecs.BOM_UTF8) if line == 1 else block
        line += count_bytes(block, b"\n")


def count_bytes(block: bytes, byte: bytes) -> int:
    """As `block.count(byte)`, but ten times as quick."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


def too_long(line: int, name: str) -> InputError:
    return InputError(f"line {line:,} of {name} is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes")


def _as_utf8(block: bytes, chosen: str | None, name: str, line: int) -> tuple[bytes, str]:
    if chosen == "cp1252" and np.frombuffer(block, np.int8).min() >= 0xA0 - 256:
        # With no byte from 0x80 to 0x9F it is Latin-1, which Python decodes forty times as quickly.
        return block.decode("latin-1").encode(), chosen
    try:
        try:
            text = block.decode(chosen or "utf-8")
        except UnicodeDecodeError:
            # Any sound UTF-8 letter shows that this is damaged or mixed text, which Windows-1252 would garble.
            if chosen or any(not row.isascii() and _is_utf8(row) for row in block.split(b"\n")):
                raise
            text, chosen = block.decode("cp1252"), "cp1252"
            notice(
                f"{name} is not UTF-8, so it is read as Windows-1252 (cp1252); {option('encoding')} names another"
                " encoding"
            )
    except UnicodeDecodeError as error:
        raise InputError(
            f"line {line + block.count(10, 0, error.start):,} of {name} is neither in UTF-8 nor in the encoding of the"
            f" lines around it. Save the file as UTF-8, or name its encoding with {option('encoding')}"
        ) from None
    return (text.encode(), chosen) if chosen == "cp1252" else (block, "utf-8")


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
