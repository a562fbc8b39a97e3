"""What a verb is given, and gives back, when it runs again under a saved result's settings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from atmost._support.files import PathLike
from atmost.certificate import SavedResult
from atmost.tables import ReadOptions


class SavedData(NamedTuple):
    """The files that a result is said to come from. Without `reading`, the recorded options apply."""

    files: Sequence[PathLike] = ()
    test: PathLike | None = None
    reading: ReadOptions | None = None


class Rerun(NamedTuple):
    """The result that the data gives now and, if it rests on a search, a way to repeat that with a time and threads."""

    result: SavedResult
    search: Callable[[float | None, int | None], None] | None = None
