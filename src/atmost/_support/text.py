"""Showing users' text as text."""

import unicodedata
from collections.abc import Iterable

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """`text` with line breaks, escape codes and direction marks spelled out, so it cannot steer a terminal."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in text)


def listed(items: Iterable[object], most: int = 8) -> str:
    """ "a, b, c and 4 more"."""
    names = [printable(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """ "1 row" or "9,510 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
