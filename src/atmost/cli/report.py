"""`atmost report`."""

import sys
from typing import Annotated

from typer import Option

from atmost._options import as_flag
from atmost._support.files import write_text
from atmost.cli import options
from atmost.cli.output import check_output
from atmost.errors import InputError, VerificationError

_BY_SUFFIX = {"": "html", ".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown"}


def command(
    file: options.SavedFile,
    output: options.Output = None,
    page_format: Annotated[
        str | None,
        Option("--format", metavar="FORMAT", help="html or markdown. Default: as the name after -o says, or html."),
    ] = None,
) -> None:
    """Turn a saved result into one page that anyone can read.

    The file is verified first. It exits 0 whatever the verdict, and 1, with no page, if the file does not verify.

    Example: atmost report model.json -o page.html
    """
    from atmost.blocks.html import draw_html
    from atmost.blocks.markdown import draw_markdown
    from atmost.report.page import page_of_file
    from atmost.workflows.saved import load

    check_output(output, [file], writes=None)
    chosen = page_format or _BY_SUFFIX.get(output.suffix.lower() if output else "")
    if chosen is None:
        raise InputError(
            f"cannot tell what to write to {output}: end its name in .html or .md, or give --format."
            " For a PDF, print the page from a browser"
        )
    if (draw := {"html": draw_html, "markdown": draw_markdown}.get(chosen)) is None:
        raise InputError(f"--format takes html or markdown, not {chosen!r}")
    try:
        text = draw(page_of_file(load(file), file), as_flag)
    except VerificationError as error:
        raise VerificationError(f"{file} does not verify, so no page was made:\n{error.template}") from None
    if output is None:
        # The page says that it is UTF-8, whatever the locale.
        sys.stdout.buffer.write(text.encode())
    else:
        write_text(output, text)
