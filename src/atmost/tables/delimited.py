"""CSV and its relatives: the dialect, and rows one at a time. This reading defines what a file means."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile
from typing import Any

from atmost._options import option
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.columns import ROLE_OF, fold
from atmost.tables.json_tables import refuse_commented_json
from atmost.tables.layout import Record, data_rows, even_rows, find_layout, first_data_line, is_quantity
from atmost.tables.numerals import suggested_mark
from atmost.tables.options import ReadOptions, by_first_release
from atmost.tables.spacing import has_row_names, is_spaced_table
from atmost.tables.streams import count_bytes, too_long

# In order of preference when several fit: a comma is the likeliest to be part of a value.
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS, _SAMPLE_CELLS = 1000, 50_000
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def lines_of(blocks: Iterable[bytes]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(block.decode(), newline="\n") for block in blocks)


class CsvDialect:
    """The separator and the layout, found from the first lines of a text. `complete` says that there are no more."""

    def __init__(
        self, head: list[str], name: str, options: ReadOptions, *, complete: bool, wanted: Sequence[str] = ()
    ) -> None:
        # The csv module's limit is global, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
        self.name, self.options, self._skip = name, options, options.skip or 0
        declared = _DECLARED.fullmatch(head[self._skip]) if len(head) > self._skip else None
        self._skip += declared is not None
        head = head[self._skip :]
        if max(map(len, head), default=0) > limits.MAX_LINE_BYTES:
            long = next(at for at, line in enumerate(head, 1) if len(line) > limits.MAX_LINE_BYTES)
            raise too_long(self._skip + long, name)
        self._aligned = False
        self.delimiter = options.delimiter or (declared and declared[1]) or self._likeliest(head, wanted)
        sample = self._sample(head, self.delimiter)
        if not complete and len(sample) > 1 and sample[-1][1][-1:] and sample[-1][1][-1].endswith("\n"):
            sample.pop()
        if options.header is not False and not by_first_release(options):
            rows, lines = self._with_lines(sample, head)
            if has_row_names(rows, lines, self.delimiter):
                rows[0].insert(0, "")
        self.layout = find_layout(sample, name, options, wanted)
        self._spaced = f"{self.delimiter} " in head[self.layout.start - self._skip - 1]
        breaks = {line: "".join(fields).count("\n") for line, fields in sample}
        self.header_breaks = breaks[self.layout.start]
        self.has_line_breaks = any(count for line, count in breaks.items() if line > self.layout.start)
        starts = [line for line in breaks if line >= self.layout.start]
        self.double_spaced = all(later - line - breaks[line] > 1 for line, later in pairwise(starts))
        self.titles = set(map(fold, filter(None, self.layout.header or ())))

    def _reader(self, lines: Iterable[str], delimiter: str, strict: bool) -> Any:
        return csv.reader(
            (line.strip() + "\n" for line in lines) if self._aligned else lines,
            delimiter=delimiter,
            strict=strict,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if self.options.quotes == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.options.quotes == "backslash" else None,
        )

    def _sample(self, head: list[str], delimiter: str, most: int = _SAMPLE_ROWS) -> list[Record]:
        """The first rows, read leniently: their faults are reported when the whole file is read."""
        reader, sample, cells, line = self._reader(head, delimiter, strict=False), list[Record](), 0, 1
        with suppress(csv.Error):
            for fields in reader:
                # NumPy writes its header as a comment.
                fields = fields[1:] if self._aligned and not sample and fields[:1] == ["#"] else fields
                if fields:
                    sample.append((self._skip + line, fields))
                line, cells = reader.line_num + 1, cells + len(fields)
                if len(sample) >= most or (cells > _SAMPLE_CELLS and len(sample) > 20):
                    break
        return sample

    def _with_lines(self, sample: list[Record], head: list[str]) -> tuple[list[list[str]], list[str]]:
        """The rows that are not blank, and the first line of each."""
        filled = [(line, fields) for line, fields in sample if any(fields)]
        return [fields for _, fields in filled], [head[line - self._skip - 1] for line, _ in filled]

    def _likeliest(self, head: list[str], wanted: Sequence[str]) -> str:
        if not by_first_release(self.options):
            refuse_commented_json([""] * self._skip + head[:100], self.name)
        known = ROLE_OF.keys() | set(map(fold, wanted))

        def merit(delimiter: str) -> tuple[int, int]:
            rows = [fields for _, fields in self._sample(head, delimiter, 60) if len(fields) > 1]
            # A row of names shows the separator best. Otherwise it is the one that cuts most rows alike.
            named = max((len(known & set(map(fold, row[:50] + row[-50:]))) for row in rows), default=0)
            return min(named, 2), max(Counter(map(len, rows)).values(), default=0)

        merits = {
            delimiter: merit(delimiter) for delimiter in _DELIMITERS if any(delimiter in line for line in head[:99])
        }
        best = max(merits, key=merits.__getitem__, default=",")
        first = next((line.strip() for line in head if line.strip()), "")
        if fold(first.strip('"')) in known and not merits.get(best, (0, 0))[0]:
            # A single column, whose commas can only be decimal marks.
            return ";" if ";" not in merits else "\t"
        named, alike = merits.get(best, (0, 0))
        if named or by_first_release(self.options):
            return best
        self._aligned = True
        rows, lines = self._with_lines(self._sample(head, " ", 60), head)
        cut_throughout = alike > 1 and alike >= len(rows)
        self._aligned = not cut_throughout and is_spaced_table(rows, lines, known)
        return " " if self._aligned else best

    @cached_property
    def decimal(self) -> str | None:
        return suggested_mark(chain.from_iterable(self.layout.sample), self.delimiter)

    def rows(self, lines: Iterator[str], *, arriving: bool = True) -> Iterator[Record]:
        """The rows of data in the whole text. While it is `arriving`, the caller may stop before its end."""
        above = max(self._skip, min(self.layout.start, first_data_line(self.layout)) - 1)
        records = self._records(islice(lines, above, None), above)
        return data_rows(records, self.layout, self.name, self.options, arriving=arriving)

    def refuse_odd_lines(self, blocks: Iterable[bytes]) -> None:
        """Find a ragged row or a second header in a long text, parsing only the blocks that may have one.

        This is a short cut to a message. It gives up at a quote, after which a block may start inside a value.
        """
        delimiter, separators, above = self.delimiter.encode(), self.layout.data_width - 1, 0
        title = max(self.layout.header or ["\0"], key=len).encode()
        for block in takewhile(lambda block: b'"' not in block, blocks):
            lines = count_bytes(block, b"\n")
            if count_bytes(block, delimiter) != lines * separators or title in block:
                deque(even_rows(self._records(lines_of([block]), above), self.layout, self.name), maxlen=0)
            above += lines

    def _records(self, lines: Iterator[str], above: int) -> Iterator[Record]:
        reader, line = self._reader(lines, self.delimiter, strict=True), above + 1
        try:
            for fields in reader:
                end = above + reader.line_num
                if end != line and not self.options.as_is:
                    self._refuse_swallowed_rows(fields, line, end)
                yield line, fields
                line = end + 1
        except csv.Error as error:
            if "limit" in str(error) and above + reader.line_num == line:
                raise too_long(line, self.name) from None
            fault = "text after a closing quote" if "expected after" in str(error) else "an unclosed quote"
            raise InputError(
                f"line {line:,} of {self.name} has {fault}. Write a quote inside a quoted value twice, or pass"
                f" {option('quotes', 'none')} if quotes are plain characters here, or {option('quotes', 'backslash')}"
                " if they are escaped so"
            ) from None

    def _refuse_swallowed_rows(self, fields: list[str], line: int, end: int) -> None:
        """Two stray quotes make one value of the rows between them. Each of its lines is then a sound row."""
        rows = [text.split(self.delimiter) for text in self.delimiter.join(fields).split("\n") if text]
        if len(rows) < 2 or len(fields) < 2 or any(len(row) != len(fields) for row in rows):
            return
        prose = not self._spaced and any(cell.startswith(" ") for row in rows for cell in row)
        numbers = [at for at, cell in enumerate(fields) if is_quantity(cell)]
        if not prose and all(is_quantity(row[at].strip()) or not row[at] for row in rows for at in numbers):
            raise InputError(
                f"lines {line:,}-{end:,} of {self.name}: a quoted value spans these lines and swallows what look like"
                f" {len(rows) - 1:,} more rows. Remove the stray quotes, or pass {option('quotes', 'none')};"
                f" {option('as_is', True)} keeps it as one value"
            )
