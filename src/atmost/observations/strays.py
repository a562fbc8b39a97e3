"""Signs, in the counts of labels and predictions, of rows that are not data, or of one class spelled in two ways."""

from collections import Counter
from collections.abc import Collection
from decimal import Decimal

from atmost.tables.columns import ROLE_OF, fold
from atmost.tables.names import key_number
from atmost.tables.numerals import read_numeral

_FEWEST_SUMMED = 3


def heading(names: Collection[str], column: str, role: str) -> str | None:
    """A word that is the column's own name, or a usual one for it."""
    titles = (name for name in names if fold(name) == fold(column) or ROLE_OF.get(fold(name)) == role)
    return min((title for title in titles if key_number(title) is None), default=None)


def total(rows: Counter[str]) -> tuple[str, bool] | None:
    """A class whose one row holds the sum or the count of the others, and whether it is out of step with them."""
    numbers = {name: number for name in rows if (number := key_number(name)) is not None}
    if len(numbers) < len(rows) or rows.total() <= _FEWEST_SUMMED:
        return None
    top = max(numbers, key=numbers.__getitem__)
    last = numbers.pop(top)
    if rows[top] > 1 or last not in (sum(number * rows[name] for name, number in numbers.items()), rows.total() - 1):
        return None
    return top, last > max(numbers.values()) + 1 and 2 * len(numbers) <= rows.total()


def twins(labels: set[str], predicted: set[str]) -> tuple[str, str] | None:
    """A label that is never predicted and a prediction that is never a label, which spell one number: 007 and 7."""
    by_number = {number: name for name in sorted(labels - predicted) for number in _readings(name)}
    pairs = ((by_number[n], name) for name in sorted(predicted - labels) for n in _readings(name) if n in by_number)
    return next(pairs, None)


def _readings(name: str) -> list[Decimal]:
    # Spreadsheets mark text as '007 or ="007".
    numeral = read_numeral(name.strip("'=\""))
    return [number for number in (numeral.point, numeral.comma) if number is not None] if numeral else []
