"""Blank rows. Under --missing error they are rows of missing values, and otherwise they are skipped with a note."""

from collections.abc import Iterator
from typing import Any

from atmost._options import option
from atmost._support.notices import note
from atmost._support.text import format_count
from atmost.tables.options import ReadOptions, by_first_release

# Editors leave up to so many blank lines at the end of a file.
FEW_AT_END = 3


def blanks_are_rows(options: ReadOptions) -> bool:
    return options.missing == "error" and not by_first_release(options)


def note_skipped(count: int | None, options: ReadOptions) -> None:
    """The `count` is None while more may come."""
    if count != 0 and not by_first_release(options):
        rows = "Blank rows" if count is None else format_count(count, "blank row")
        note(
            f"{rows} in a table {'was' if count == 1 else 'were'} skipped, so the result says nothing about such rows."
            f" If they stand for missing values, {option('missing', 'error')} counts them as wrong"
        )


class BlankRows:
    """Tells blank rows from mere spacing, in one pass. They wait here until it is known what follows them.

    In a double-spaced text, the header and each row have one empty line after them. Those lines are excused for as
    long as that holds, and count after all once it does not.

    Rows that are `arriving` may never be read to their end, so the first one that is skipped is noted at once.
    """

    def __init__(self, width: int, has_header: bool, options: ReadOptions, *, arriving: bool) -> None:
        self._width, self._options, self._arriving = width, options, arriving
        # With one column and no header, nothing shows that every other value is not missing.
        self._spaced, self._started = has_header or width > 1, has_header
        self._line = self._gap = self._excused = self._waiting = self._with_cells = self._skipped = 0
        self.pending = True

    def add(self, line: int, *, has_cells: bool) -> None:
        """An empty line or, if it `has_cells`, a row of nothing but separators."""
        self._line, self.pending = self._line or line, True
        if has_cells:
            self._close_gap()
            self._waiting, self._with_cells = self._waiting + 1, self._with_cells + 1
        else:
            self._gap += 1

    def before_row(self) -> Iterator[tuple[int, list[Any]]]:
        self._close_gap()
        if self._arriving and self._waiting and not blanks_are_rows(self._options):
            note_skipped(None, self._options)
            self._arriving = False
        yield from self._release(self._waiting)
        self.pending = self._spaced

    def at_end(self) -> Iterator[tuple[int, list[Any]]]:
        if self._width == 1:
            self._close_gap()
        else:
            self._waiting += self._gap // 2 if self._spaced and self._excused else self._gap
        if self._waiting > FEW_AT_END:
            yield from self._release(self._waiting)
        elif blanks_are_rows(self._options):
            # An empty line is how a single column spells a missing value. Wider rows keep their separators.
            yield from self._release(self._waiting if self._width == 1 else self._with_cells)
        note_skipped(self._skipped, self._options)

    def _close_gap(self) -> None:
        if self._spaced and self._gap % 2:
            self._waiting, self._excused = self._waiting + self._gap // 2, self._excused + self._gap // 2 + 1
        elif self._started or self._gap:
            self._waiting, self._excused, self._spaced = self._waiting + self._gap + self._excused, 0, False
        self._gap, self._started = 0, True

    def _release(self, count: int) -> Iterator[tuple[int, list[Any]]]:
        if blanks_are_rows(self._options):
            yield from ((self._line + at, [""] * self._width) for at in range(count))
        else:
            self._skipped += count
        self._waiting = self._with_cells = 0
        self._line = self._line if self._excused else 0
