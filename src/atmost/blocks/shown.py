"""The base of every result that can show itself."""

from typing import Any

from atmost._options import as_argument
from atmost._support.documents import Saveable
from atmost.blocks.html import draw_html_fragment
from atmost.blocks.kinds import Summary
from atmost.blocks.text import draw_text

# What the command does by a flag, and Python by a result's method.
_METHODS = {"json": "to_json()", "state": "save()"}


def as_python(name: str, value: Any, quoted: bool) -> str:
    return _METHODS.get(name) or as_argument(name, value, quoted)


class Shown(Saveable):
    """Subclasses give `_summary`, which `print`, a notebook, the command and the pages all draw."""

    __slots__ = ()

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __str__(self) -> str:
        return draw_text(self._summary(), as_python)

    def _repr_html_(self) -> str | None:
        return draw_html_fragment(self._summary(), as_python)


def summarise(result: Shown) -> Summary:
    return result._summary()
