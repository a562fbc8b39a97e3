"""Handing a text file to DuckDB, where it lies or through a pipe, while another thread looks over its bytes."""

import codecs
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from atmost.tables.streams import BLOCK_BYTES, FileOrigin, count_bytes

_TAIL_BYTES = 2**16
# Enough to fill DuckDB's next buffer while it parses the last one.
_BLOCKS_AHEAD = 16


@dataclass
class ByteSurvey:
    """What DuckDB does not tell of the bytes that it was given. They are odd if it may pass over a fault in them."""

    delimiter: str
    line_feeds: int = 0
    quotes: bool = False
    is_odd: bool = False
    ascii: bool = True
    tail: bytes = b""

    def passing(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        self.line_feeds, self.quotes, self.is_odd, self.ascii, self.tail = 0, False, False, True, b""
        for block in blocks:
            self.line_feeds += count_bytes(block, b"\n")
            self.quotes = self.quotes or b'"' in block
            self.is_odd = self.is_odd or 0 in block or (self.quotes and _has_loose_quote(block, self.delimiter))
            self.ascii = self.ascii and block.isascii()
            self.tail = (block if len(block) >= _TAIL_BYTES else self.tail + block)[-_TAIL_BYTES:]
            yield block

    @property
    def filled_lines(self) -> int:
        """The lines up to the last one that is not empty."""
        return self.line_feeds - self.final_line_feeds + 1

    @property
    def final_line_feeds(self) -> int:
        return self.tail.count(10, len(self.tail.rstrip(b"\r\n")))

    @property
    def final_blank_lines(self) -> list[bytes]:
        """The lines at the end that hold nothing but separators."""
        blank = self.tail[len(self.tail.rstrip(f'{self.delimiter} "\r\n'.encode())) :]
        return blank.replace(b"\r", b"").removesuffix(b"\n").split(b"\n")[1:]


def _has_loose_quote(block: bytes, delimiter: str) -> bool:
    """DuckDB allows spaces after a closing quote, and takes an opening one after two spaces for text."""
    # A doubled quote is text, and so are spaces that stop short of a field's edge.
    spaced, edge = rb'" (?<!"" ) *', rb"(?:[\r\n%b]|\Z)" % re.escape(delimiter).encode()
    # A search is quick only if it starts with plain letters, so what comes before a quote is read backwards.
    return bool(re.search(spaced + b'(?:"|%b)' % edge, block) or re.search(spaced + b" " + edge, block[::-1]))


def is_plain_text(origin: FileOrigin) -> bool:
    """Whether the file starts as the very text that it stands for, and ends without a Ctrl-Z."""
    with origin.open() as file:
        start = file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\x1a" and start.startswith(next(origin.blocks(None)))


def can_pipe() -> bool:
    return Path("/dev/fd").is_dir()


@contextmanager
def in_place(origin: FileOrigin, survey: ByteSurvey | None) -> Iterator[str]:
    """The name of the file itself."""
    enough = Event()

    def look(survey: ByteSurvey) -> None:
        with origin.open() as file:
            for _ in survey.passing(iter(partial(file.read, BLOCK_BYTES), b"")):
                if enough.is_set():
                    return

    with origin.engine_path() as path, ThreadPoolExecutor(1) as pool:
        looking = None if survey is None else pool.submit(look, survey)
        try:
            yield path
            if looking is not None:
                looking.result()
        finally:
            enough.set()


@contextmanager
def piped(origin: FileOrigin, encoding: str | None, above: int, survey: ByteSurvey | None) -> Iterator[str]:
    """The name of a pipe that carries all but the first `above` lines, unpacked and in UTF-8."""
    blocks = _after_lines(origin.blocks(encoding), above)
    (outlet, inlet), enough = os.pipe(), Event()
    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(_feed, inlet, blocks if survey is None else survey.passing(blocks), enough)
        try:
            yield f"/dev/fd/{outlet}"
        finally:
            # The feeder is stopped by a flag, not by a broken pipe, whose signal may end the process.
            enough.set()
            while os.read(outlet, BLOCK_BYTES):
                pass
            os.close(outlet)
            feeding.result()


def _after_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        if count:
            lines = block.split(b"\n", count)
            block, count = lines[-1], count - (len(lines) - 1)
        yield block


def _feed(inlet: int, blocks: Iterable[bytes], enough: Event) -> None:
    writes: deque[Future[int]] = deque()
    if sys.platform == "linux":
        import fcntl

        # A wider pipe wakes its two ends less often.
        with suppress(OSError):
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, 2 * BLOCK_BYTES)
    with os.fdopen(inlet, "wb") as pipe, ThreadPoolExecutor(1) as writer:
        for block in blocks:
            if enough.is_set():
                break
            writes.append(writer.submit(pipe.write, block))
            if len(writes) > _BLOCKS_AHEAD:
                writes.popleft().result()
        for write in writes:
            write.result()
