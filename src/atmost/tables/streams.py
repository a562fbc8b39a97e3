"""From a file or a pipe to blocks of whole lines of UTF-8, whatever the compression, encoding and line ends."""

import codecs
import io
import math
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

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
# For messages, by the class that xopen returns. It has several for gzip.
_CODEC_NAMES = {"BZ2File": "bzip2", "LZMAFile": "xz", "BufferedReader": "Zstandard"}
# In order of preference. The wide ones show in a text's first letters, and the others at its first one beyond ASCII.
_WIDE_ENCODINGS = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_NARROW_ENCODINGS = ["utf_8", "cp1252"]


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


class FileOrigin:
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
        source = _Arriving(io.BytesIO(self.start).read)
        return source.unpacked() is not source

    def blocks(self, encoding: str | None) -> Iterator[bytes]:
        with self.open() as file:
            yield from text_blocks(file, self.name, encoding)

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


class _Arriving(io.RawIOBase):
    """Bytes as they arrive, counted. They have no name, so that xopen chooses the codec by the content."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self.waiting, self.taken = read, bytearray(), 0

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytearray:
        while len(self.waiting) < size and b"\n" not in self.waiting[4:size] and (more := self._read(BLOCK_BYTES)):
            self.waiting += more
        return self.waiting

    def readinto(self, buffer: Any) -> int:
        # Unpackers expect their small reads, of headers, to be filled. Otherwise they get little at a time, so that
        # `taken` and `waiting` tell how far they have come.
        waiting = self.peek(len(buffer) if len(buffer) <= 4 else 1)
        piece = waiting[: min(len(buffer), max(len(waiting) // 32, 8))]
        buffer[: len(piece)] = piece
        del self.waiting[: len(piece)]
        self.taken += len(piece)
        return len(piece)

    def unpacked(self) -> Any:
        from xopen import xopen

        return xopen(cast(IO[bytes], self), "rb", threads=0)


def _unpacked(file: IO[bytes], name: str) -> Iterator[bytes]:
    read = getattr(file, "read1", file.read)
    source = _Arriving(read)
    if (stream := source.unpacked()) is source:
        yield bytes(source.waiting)
        yield from iter(partial(read, BLOCK_BYTES), b"")
        return
    size, grown = _stored_size(file), 0
    try:
        # An unpacker waits until it has all that it was asked for. From a pipe, that must be no more than has come.
        while block := stream.read(BLOCK_BYTES) if size else stream.read1(max(len(source.waiting) // 8, 6 - grown, 1)):
            grown += len(block)
            ratio = grown / source.taken
            expected = max(grown, ratio * size) if grown > 2**25 else 0
            if ratio > limits.MAX_COMPRESSION_RATIO and expected > limits.FREE_DECOMPRESSED_BYTES:
                raise unpacks_too_far(name)
            yield block
        # The unpackers for bzip2 and xz stop in silence at a later stream that they cannot read.
        if any(rest.strip(b"\0 \r\n") for rest in chain([source.waiting], iter(partial(read, BLOCK_BYTES), b""))):
            raise ValueError("more follows its end")
    except InputError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        fault = "cut short (truncated)" if isinstance(error, EOFError) else f"damaged ({error})"
        codec = _CODEC_NAMES.get(type(stream).__name__, "gzip")
        raise InputError(f"{name}: the {codec} stream is {fault}; copy or save it again") from None


def _stored_size(file: IO[bytes]) -> int:
    """0 for a pipe."""
    if not file.seekable():
        return 0
    position, size = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(position)
    return size


def unpacks_too_far(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than 1 GB and {limits.MAX_COMPRESSION_RATIO} times its size, which is the limit."
        " If it is sound, unpack it first"
    )


def _choose_encoding(sample: bytes, among: list[str]) -> str | None:
    """The first of these that fits. The library's own ranking is not used, since it garbles some sound UTF-8."""
    from charset_normalizer import from_bytes

    fits = from_bytes(sample, 1, 16, threshold=math.inf, cp_isolation=among, preemptive_behaviour=False)
    # Nearly any bytes are unmarked UTF-16 for Chinese, so that is believed for Latin letters only.
    found = [fit.encoding for fit in fits if fit.bom or fit.encoding in _NARROW_ENCODINGS or max(str(fit)) <= "\xff"]
    return min(found, key=among.index).replace("_", "-") if found else None


def _transcoded(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    refuse_other_format(first := next(chunks, b""), name)
    if encoding is None and (0 in first[:4] or not first[:4].isascii()):
        # After a mark, the first letter takes two bytes or four.
        encoding = _choose_encoding(first[:4], _WIDE_ENCODINGS) or _choose_encoding(first[:6], _WIDE_ENCODINGS)
    if encoding is None:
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


def text_blocks(file: IO[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Blocks of whole lines of valid UTF-8, each line ending in a line feed, as soon as they arrive.

    With no `encoding`, the first block that is not ASCII decides between UTF-8 and Windows-1252.
    """
    line, chosen = 1, None
    for block in _whole_lines(_transcoded(_unpacked(file, name), name, encoding)):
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


@contextmanager
def open_text(path: PathLike) -> Iterator[IO[str]]:
    """A file of Unicode text that is not a table, unpacked and decoded. Its lines may be of any length."""
    with opened(path) as file:
        chunks = filter(None, _transcoded(_unpacked(file, describe(path)), describe(path), None))
        yield io.TextIOWrapper(io.BufferedReader(_Arriving(lambda _: next(chunks, b""))), "utf-8-sig")


def count_bytes(block: bytes, byte: bytes) -> int:
    """As `block.count(byte)`, but ten times as quick."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


def too_long(line: int, name: str) -> InputError:
    return InputError(f"line {line:,} of {name} is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes")


def _as_utf8(block: bytes, chosen: str | None, name: str, line: int) -> tuple[bytes, str]:
    is_first = chosen is None
    if chosen is None:
        chosen = _choose_encoding(block, _NARROW_ENCODINGS) or "cp1252"
        # Any sound line of UTF-8 shows that this is damaged or mixed text, which Windows-1252 would garble.
        if chosen == "cp1252" and any(not row.isascii() and _is_utf8(row) for row in block.split(b"\n")):
            chosen = "utf-8"
    try:
        # With no byte from 0x80 to 0x9F, Windows-1252 is Latin-1, which Python decodes forty times as quickly.
        is_latin = chosen == "cp1252" and np.frombuffer(block, np.int8).min() >= 0xA0 - 256
        text = block.decode("latin-1" if is_latin else chosen)
    except UnicodeDecodeError as error:
        raise InputError(
            f"line {line + block.count(10, 0, error.start):,} of {name} is neither in UTF-8 nor in the encoding of the"
            f" lines around it. Save the file as UTF-8, or name its encoding with {option('encoding')}"
        ) from None
    if is_first and chosen == "cp1252":
        notice(
            f"{name} is not UTF-8, so it is read as Windows-1252 (cp1252); {option('encoding')} names another encoding"
        )
    return text.encode() if chosen == "cp1252" else block, chosen


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
