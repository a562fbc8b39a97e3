"""Plain text for the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from atmost._support.numbers import decimal_text, exact
from atmost._support.text import aligned, printable

NOTES_HEADING = "Note, before you rely on this:"


def text_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> str:
    """Aligned columns: the first `left` to the left, and the others to the right. No cell is cut or read as markup."""
    return "\n".join(aligned([headers, *rows], [at < left for at in range(len(headers))]))


def paragraph(text: str, *, indent: str = "") -> str:
    """Prose, wrapped to a terminal that is narrower than it. Piped output keeps one line for each paragraph."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10**6
    return textwrap.fill(text, max(width, 40), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def bullets(heading: str, lines: Iterable[str]) -> str:
    return "\n".join([heading, *(paragraph(f"- {printable(line)}", indent="  ") for line in lines)])


def assumptions_text(assumptions: Iterable[str]) -> str:
    return bullets("Assumes:", assumptions)


def notes_text(notes: Sequence[str]) -> str:
    return bullets(NOTES_HEADING, notes) if notes else ""


class Finding(NamedTuple):
    """A sentence, and what it rests on."""

    sentence: str
    basis: str = ""

    def __str__(self) -> str:
        return f"{self.sentence}   ({self.basis})" if self.basis else self.sentence


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def roughly(rows: int) -> int:
    """An estimated number of rows, rounded up to two digits."""
    return int(exact(decimal_text(rows, "up", 2)))
