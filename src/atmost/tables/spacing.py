"""Two layouts that must be told from a faulty table: columns set apart by spaces, and R's unnamed row names."""

from collections import Counter
from collections.abc import Set

from atmost.tables.columns import fold
from atmost.tables.ids import may_number_rows
from atmost.tables.layout import is_quantity


def has_row_names(rows: list[list[str]], lines: list[str], delimiter: str) -> bool:
    """Whether this is R's write.table, whose header has no field for the row names. `lines` are the rows as text.

    A header that lacks its last name has the same shape, so the first column must be as R writes it.
    """
    if len(rows) < 2 or any(len(row) != len(rows[0]) + 1 for row in rows[1:]):
        return False
    header, names = rows[0], [row[0] for row in rows[1:]]
    if len(set(names)) < len(names) or not any(row[-1] for row in rows[1:]):
        return False
    if lines[0].strip() == delimiter.join(f'"{title}"' for title in header):
        return all(line.startswith('"') for line in lines[1:])
    if len(header) < 2 or any(map(is_quantity, header)) or (delimiter == "," and len(names) < 3):
        return False
    return all(map(str.isdigit, names)) and not may_number_rows(header[0])


def is_spaced_table(rows: list[list[str]], lines: list[str], known: Set[str]) -> bool:
    """Whether these rows, which were cut at spaces, are a table and not one column of text or dates."""
    if len(rows) < 2 or any(cell.endswith((",", ";", "|")) or "\t" in cell for row in rows[:2] for cell in row):
        return False
    ((width, alike),) = Counter(map(len, rows[1:])).most_common(1)
    if width < 2 or all(is_quantity(line.strip()) for line in lines[1:]):
        return has_row_names(rows, lines, " ") or (width == len(rows[0]) > 1 and _names_in(rows[0], known) > 1)
    if 2 * alike >= len(rows) and any(_names_in(row, known) > 1 and 0 <= width - len(row) <= 1 for row in rows[:20]):
        return True
    if len(rows[0]) != width or alike < 0.9 * (len(rows) - 1):
        return has_row_names(rows, lines, " ")
    columns = zip(*(row for row in rows[1:] if len(row) == width), strict=True)
    return bool(_names_in(rows[0], known)) or any(all(map(is_quantity, column)) for column in columns)


def _names_in(row: list[str], known: Set[str]) -> int:
    return len(known & set(map(fold, row)))
