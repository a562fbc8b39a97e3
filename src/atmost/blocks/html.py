"""A summary as HTML that has no script and loads nothing."""

from functools import cache
from typing import TYPE_CHECKING

from atmost._options import Spelling
from atmost._support.text import printable
from atmost.blocks.kinds import NOTES_HEADING, Summary
from atmost.blocks.page import SIGNS, lay_out

if TYPE_CHECKING:
    from jinja2 import Environment


def draw_html(summary: Summary, spelling: Spelling) -> str:
    return _environment().get_template("document.html").render(page=lay_out(summary, spelling)) + "\n"


def draw_html_fragment(summary: Summary, spelling: Spelling) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return _environment().get_template("page.html").render(page=lay_out(summary, spelling))


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        # A direction mark in a name could make a number beside it read backwards.
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(signs=SIGNS, notes_heading=NOTES_HEADING)
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
