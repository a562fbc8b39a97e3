"""Showing users' text as text."""

import unicodedata
from collections.abc import Iterable, Sequence

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """`text` with line breaks, escape codes and direction marks spelled out, so it cannot steer a terminal."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in text)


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


def aligned(rows: Sequence[Sequence[object]], to_left: Sequence[bool]) -> list[str]:
    """One line for each row, in columns that are padded by how wide a terminal shows their cells."""
    from rich.cells import cell_len

    columns = []
    for at, is_left in enumerate(to_left):
        cells = [printable(row[at]) for row in rows]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append([cell + gap if is_left else gap + cell for cell, gap in zip(cells, gaps, strict=True)])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
