"""A summary as plain text. No cell is cut, and nothing is read as markup or can steer a terminal."""

import textwrap
from collections.abc import Iterator

from atmost._options import Spelling
from atmost._support.text import printable
from atmost.blocks.kinds import NOTES_HEADING, Alternatives, Block, Bullets, Code, Notes, Sentence, Summary, Tabular


def draw_text(summary: Summary, spelling: Spelling, width: int | None = None) -> str:
    """With no width, each sentence keeps to one line."""
    paragraphs = (
        "\n".join(line for block in section.blocks for line in _lines(block, spelling, summary.width or width))
        for section in summary.sections
    )
    return "\n\n".join(filter(None, paragraphs))


def _lines(block: Block, spelling: Spelling, width: int | None) -> Iterator[str]:
    match block:
        case str(text) if text:
            yield _wrap(text, width)
        case Sentence(_, basis, indent):
            line = " " * indent + block.spelled(spelling) + (f"   ({basis})" if basis else "")
            yield _wrap(line, width, hanging=max(indent, 2))
        case Bullets(lines, marker):
            yield from (_wrap(marker + line, width, hanging=2) for line in lines)
        case Notes(lines) if lines:
            yield NOTES_HEADING
            yield from _lines(Bullets(lines), spelling, width)
        case Code(text):
            yield from map(printable, text.split("\n"))
        case Tabular():
            yield from _table_lines(block)
        case Alternatives(blocks):
            yield from (line for each in blocks for line in _lines(each, spelling, width))


def _wrap(text: str, width: int | None, hanging: int = 0) -> str:
    text = printable(text).rstrip(" ")
    if width is None:
        return text
    return textwrap.fill(text, width, subsequent_indent=" " * hanging, break_long_words=False, break_on_hyphens=False)


def _table_lines(table: Tabular) -> list[str]:
    """Columns are padded by how wide a terminal shows their cells."""
    from rich.cells import cell_len

    depth = max(header.count("\n") for header in table.headers) + 1
    columns = []
    for at, header in enumerate(table.headers):
        heading = ([""] * depth + header.split("\n"))[-depth:]
        cells = [printable(cell) for cell in (*heading, *(row[at] for row in table.rows))]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        is_left = at in table.word_columns
        columns.append([cell + gap if is_left else gap + cell for cell, gap in zip(cells, gaps, strict=True)])
    return [(" " * table.indent + "  ".join(cells)).rstrip() for cells in zip(*columns, strict=True)]
