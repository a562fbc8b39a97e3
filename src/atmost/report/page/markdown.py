"""A page as Markdown, for a pull request or a model card."""

import re
from collections.abc import Iterable, Sequence

from atmost._support.text import printable
from atmost.report.page import blocks
from atmost.report.page.blocks import SIGNS, Block, Page
from atmost.report.text import NOTES_HEADING, Finding

_MARKUP = re.compile(
    r"""[\\`*|~$&{]
    | ^\[ | \[(?=[\[^]) | \](?=[(\[:])  # a link, a footnote or a check box
    | <(?![= ])                     # a tag, but not a comparison
    | (?<![^\W_])_ | _(?![^\W_])    # inside a word, an underscore is plain
    | ^(?:[-+](?![0-9])|[=>\#]) | \#$ | ^[0-9]+[.)](?![0-9])  # a list, a quotation or a heading
    | :(?=//) | (?<=www)\. | @        # a bare link
    """,
    re.VERBOSE | re.IGNORECASE,
)


def page_markdown(page: Page) -> str:
    verdict = f"**{SIGNS[page.verdict]} {page.verdict.capitalize()}**" if page.verdict else ""
    basis = " ".join(filter(None, [verdict, page.headline.basis and f"({_text(page.headline.basis)})"]))
    parts = [f"## {_text(page.headline.sentence)}", basis, _notes(page.notes), *map(_text, page.lead)]
    for section in page.sections:
        parts += [section.title and f"### {section.title}", *map(_block, section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _notes(notes: Sequence[str]) -> str:
    return "\n".join([f"> **{NOTES_HEADING}**", ">", *(f"> - {_text(each)}" for each in notes)]) if notes else ""


def _text(text: str) -> str:
    return _MARKUP.sub(lambda match: match[0][:-1] + _escaped(match[0][-1]), printable(text).strip())


def _escaped(char: str) -> str:
    """Renderers agree on a backslash before a few characters only."""
    return f"\\{char}" if char in "*_" else f"&#{ord(char)};"


def _block(block: Block) -> str:
    match block:
        case blocks.Sentences(findings):
            return "\n\n".join(map(_finding, findings))
        case blocks.Bullets(lines):
            return "\n".join(f"- {_text(line)}" for line in lines)
        case blocks.Terms(meanings):
            return "\n".join(f"- **{_text(term)}:** {_text(meaning)}" for term, meaning in meanings.items())
        case blocks.Code(text) | blocks.Drawing(_, text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return "\n".join([f"{fence}text", *map(printable, text.split("\n")), fence])
        case blocks.Table(headers, rows, left):
            return _table(headers, rows, left)
        case blocks.Bounds():
            return _bounds(block)
        case blocks.Axis():
            # The sentences beside it give all its numbers.
            return ""


def _finding(finding: Finding) -> str:
    return _text(f"{finding.sentence} ({finding.basis})" if finding.basis else finding.sentence)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]], left: int) -> str:
    rule = ["---" if at < left else "---:" for at in range(len(headers))]
    lines = [map(_text, headers), rule, *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _bounds(chart: blocks.Bounds) -> str:
    columns = {
        chart.quantity: [f"{row.name} ({row.note})" if row.note else row.name for row in chart.rows],
        "Bound": [row.bound for row in chart.rows],
        "Required": [
            "; ".join(f"{check.limit.text}: {SIGNS[check.status]} {check.outcome}" for check in row.checks)
            for row in chart.rows
        ],
        "Observed": [row.observed.text if row.observed else "" for row in chart.rows],
        "Evidence": [row.evidence for row in chart.rows],
    }
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    return _table(list(filled), zip(*filled.values(), strict=True), len(filled))
