"""Notices and progress. Lower layers announce them here, and the command decides how to show them."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from atmost.errors import AtmostWarning

ProgressListener = Callable[[str | None, float | None, str | None], None]
_listener: ContextVar[ProgressListener | None] = ContextVar("progress_listener", default=None)
_PACKAGE = str(Path(__file__).parent.parent)


def notice(message: str) -> None:
    """Tell the user something: a warning in Python, a note on standard error in the command."""
    warnings.warn(message, AtmostWarning, stacklevel=_frames_to_caller())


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
