"""Signs, in the counts of labels and predictions, of rows that are not data or of classes that are none."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal

import numpy as np

from atmost._options import option
from atmost._support.notices import note
from atmost._support.text import format_count, quote
from atmost.tables.columns import ROLE_OF, fold
from atmost.tables.names import class_key, key_number
from atmost.tables.numerals import read_numeral
from atmost.tables.table import Labels

_FEWEST_SUMMED = 3
_MARKERS = {"-1", "-9", "-99", "-100", "-999", "-9999", "99", "255", "999", "9999"}
_MARKER_WORDS = {"unlabelled", "unlabeled", "ignore", "ignored", "todo", "tbd"}
_MANY_CLASSES = 20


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


def words_among_numbers(rows: Counter[str]) -> set[str]:
    """The words in a column where more rows hold numbers."""
    words = {name for name in rows if key_number(name) is None and read_numeral(name) is None}
    return words if 2 * sum(rows[word] for word in words) < rows.total() else set()


def rows_by_class(labels: Labels) -> Counter[str]:
    return Counter(dict(zip(map(class_key, labels.classes), np.bincount(labels.codes).tolist(), strict=True)))


def note_unlabelled(rows: Counter[str], predicted: Collection[str], fate: str) -> None:
    """Note a label that is never predicted, and that programs use to mark a row with no label."""
    for name in sorted(rows.keys() - set(predicted)):
        if name.lower() in _MARKER_WORDS or (name in _MARKERS and _stands_apart(name, rows.keys() - {name})):
            note(
                f"The label {quote(name)}, in {format_count(rows[name], 'row')}, often marks a row with no label, but"
                f" was {fate}. If it does here, pass {option('na', [name])} {option('missing', 'drop')}"
            )


def _stands_apart(marker: str, others: Collection[str]) -> bool:
    numbers = [number for name in others if (number := key_number(name)) is not None and name not in _MARKERS]
    if not others or (marker == "-1" and set(others) == {"1"}):
        return False
    return all(number >= 0 if marker[0] == "-" else 2 * abs(number) < int(marker) for number in numbers)


def note_if_regression(labels: Collection[str], pairs: Callable[[], Iterable[tuple[str, str, int]]]) -> None:
    """Note many numbers as labels, if most predictions miss and either come near or are on no scale of classes."""
    numbers = {name: float(number) for name in labels if (number := key_number(name)) is not None}
    if len(numbers) <= max(_MANY_CLASSES, len(labels) - 2):
        return
    read = ((numbers.get(label), key_number(predicted), rows) for label, predicted, rows in pairs())
    cells = [(truth, float(said), rows) for truth, said, rows in read if truth is not None and said is not None]
    truth, said, rows = np.array(cells, float).reshape(-1, 3).clip(-1e150, 1e150).T
    if 2 * rows[wrong := truth != said].sum() <= rows.sum():
        return
    spread = np.average(abs(truth - np.average(truth, weights=rows)), weights=rows)
    is_near = np.average(abs(truth - said)[wrong], weights=rows[wrong]) < 0.8 * spread
    if is_near or np.ptp(truth) > 5 * len(numbers):
        note(
            f"The label looks continuous, as in regression: each of its {len(numbers):,} different numbers was taken"
            " as a class, so a near miss counts as wrong. For the size of the errors, give each row's loss as"
            f" {option('value')}"
        )
