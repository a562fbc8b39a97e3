"""Notices, notes and progress. Lower layers announce them here, and the command decides how to show them.

A *notice* says how the input was taken, and is then forgotten. A *note* is a warning about the rows that whoever relies
on the result must see, so it is saved with the result too.
"""

import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import ParamSpec, TypeVar

from atmost._options import as_flag, spell
from atmost.errors import AtmostWarning

ProgressListener = Callable[[str | None, float | None, str | None], None]
_listener: ContextVar[ProgressListener | None] = ContextVar("progress_listener", default=None)
_notes: ContextVar[dict[str, None] | None] = ContextVar("notes", default=None)
_PACKAGE = str(Path(__file__).parent.parent)

P = ParamSpec("P")
R = TypeVar("R")


class NoteWarning(AtmostWarning):
    """A warning that is also among the notes of the result that is being made."""


def notice(message: str) -> None:
    """Tell the user something: a warning in Python, a note on standard error in the command."""
    warnings.warn(AtmostWarning(message), stacklevel=_frames_to_caller())


def note(*sentences: str) -> None:
    """Warn of something about the rows, and keep it for the result. It must not name a file, a line or a row."""
    for sentence in map(_with_full_stop, sentences):
        if (kept := _notes.get()) is None:
            notice(sentence)
        elif sentence not in kept:
            kept[sentence] = None
            warnings.warn(NoteWarning(sentence), stacklevel=_frames_to_caller())


def announce_note(sentence: str) -> None:
    """Warn of a note that the result keeps by itself, since later rows may change it."""
    warnings.warn(NoteWarning(_with_full_stop(sentence)), stacklevel=_frames_to_caller())


def as_saved(sentence: str) -> str:
    """A saved note must not depend on the front end that made it, so it spells options as flags."""
    return spell(_with_full_stop(sentence), as_flag)


def _with_full_stop(sentence: str) -> str:
    return sentence.removesuffix(".") + "."


def taking_notes(verb: Callable[P, R]) -> Callable[P, R]:
    """Give each call of a verb notes of its own, for `notes_taken`. They begin with those of any verb that calls it."""

    @functools.wraps(verb)
    def with_notes(*arguments: P.args, **keywords: P.kwargs) -> R:
        token = _notes.set(dict(_notes.get() or {}))
        try:
            return verb(*arguments, **keywords)
        finally:
            _notes.reset(token)

    return with_notes


def notes_taken() -> tuple[str, ...]:
    return tuple(map(as_saved, _notes.get() or ()))


def _frames_to_caller() -> int:
    frame, level = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    return level


def progress(task: str | None = None, *, done: float | None = None, detail: str | None = None) -> None:
    """Update what is running, the share of it that is done, or a detail. What is left out stays as it was."""
    if (listener := _listener.get()) is not None:
        listener(task, done, detail)


@contextmanager
def progress_sent_to(listener: ProgressListener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
