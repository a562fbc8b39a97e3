"""Showing users' text as text."""

import unicodedata
from collections.abc import Iterable

from atmost._options import MARK_START
from atmost._support.numbers import decimal_text, exact

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """`text` with line breaks, escape codes and direction marks spelled out, so it cannot steer a terminal."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _can_steer(char) else char for char in text)


def _can_steer(char: str) -> bool:
    return unicodedata.category(char) in _UNPRINTABLE or char == MARK_START


def quote(value: object) -> str:
    """A user's value, short and harmless, for a message."""
    text = str(value)
    return f"'{printable(text if len(text) <= 60 else text[:57] + '...')}'"


def format_list(items: Iterable[object], most: int = 8) -> str:
    """ "a, b, c and 4 more"."""
    names = [printable(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """ "1 row" or "9,510 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def round_up_roughly(rows: int) -> int:
    """An estimated number of rows, to two digits."""
    return int(exact(decimal_text(rows, "up", 2)))
