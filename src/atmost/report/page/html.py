"""A page as HTML that has no script and loads nothing."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from atmost._support.text import printable
from atmost.report.page.blocks import SIGNS, Page
from atmost.report.text import NOTES_HEADING


def page_html(page: Page) -> str:
    return _environment().get_template("document.html").render(page=page) + "\n"


def fragment_html(page: Page) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return _environment().get_template("page.html").render(page=page)


@cache
def _environment() -> Environment:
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
    environment.filters["kind"] = lambda block: type(block).__name__.lower()
    return environment
