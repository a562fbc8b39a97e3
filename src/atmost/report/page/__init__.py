"""A result as one page, for a reader who will never open a terminal.

blocks                    what a page is made of, in no particular format
results, model, closing   the page for each kind of result, in the terminal's words
bounds, scale, tree       the figures
html, markdown            the two formats. All escaping happens there
"""

from atmost.report.page.html import fragment_html
from atmost.report.page.results import page_in_notebook


def notebook_html(result: object) -> str | None:
    """None leaves the display to the notebook."""
    page = page_in_notebook(result)
    return None if page is None else fragment_html(page)
