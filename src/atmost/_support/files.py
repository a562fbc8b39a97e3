"""Telling a pipe from a stored file, and writing that never leaves half a file."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from atmost.errors import InputError

PathLike = str | os.PathLike[str]

_drafts: set[Path] = set()


def is_pipe(files: Sequence[PathLike]) -> bool:
    """Whether rows are still arriving. Standard input that was redirected from a file is stored."""
    try:
        mode = (os.fstat(sys.stdin.fileno()) if str(files[0]) == "-" else Path(files[0]).stat()).st_mode
    except (OSError, ValueError, AttributeError):
        return False
    return len(files) == 1 and not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a file under another name and move it into place, so a failure leaves any old file whole."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device must be written to, never replaced.
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".atmost-{secrets.token_hex(6)}.tmp")
        try:
            _drafts.add(draft)
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            _drafts.discard(draft)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def discard_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for draft in _drafts.copy():
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
