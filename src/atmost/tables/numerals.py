"""Numbers as people write them: 1,234.5 and 1.234,5 and 12% and (3) and $4."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

_CURRENCY = r"(?:[$€£¥₹₩₽]|US\$|R\$|USD|EUR|GBP|CHF)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])?\s?(?P<before>{_CURRENCY})?\s?(?P<late_sign>-)?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]{0,400}[0-9.,])?)(?P<exponent>[eE][+-]?[0-9]{1,3})?"
    rf"\s?(?P<after>%|{_CURRENCY})?(?(open)\)|(?P<last_sign>-)?)"
)
_PLAIN_FORMS = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "\xa0": " ",
        "\u202f": " ",
        "\u2009": " ",
        "’": "'",
    }
    | dict(zip("％．，＋－０１２３４５６７８９", "%.,+-0123456789", strict=True))
)
# Which marks a numeral allows depends on no digit but 0.
_ONES = str.maketrans("23456789", "1" * 8)


def _digits_pattern(mark: str, separators: str) -> re.Pattern[str]:
    # Groups of two before the last group are the Indian style: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}([{separators}])(?:(?:[0-9]{{3}}\1)*|(?:[0-9]{{2}},)*)[0-9]{{3}}"
    return re.compile(rf"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+")


_DIGITS = {".": _digits_pattern(".", ", '"), ",": _digits_pattern(",", ". '")}


class Numeral(NamedTuple):
    """A text's value with a decimal point and with a decimal comma (None where it has none), and its unit."""

    point: Decimal | None
    comma: Decimal | None
    unit: str = ""

    def value(self, mark: str) -> Decimal | None:
        return self.point if mark == "." else self.comma


def read_numeral(text: str) -> Numeral | None:
    """Both readings of a trimmed text, or None if it is no number. Percentages are divided by 100."""
    match = _DRESSED.fullmatch(text if text.isascii() else text.translate(_PLAIN_FORMS))
    if match is None:
        return None
    signs = [sign for sign in match.group("open", "sign", "late_sign", "last_sign") if sign]
    if len(signs) > 1 or (match["before"] and match["after"]):
        return None
    sign, unit = "-" if signs and signs != ["+"] else "", match["before"] or match["after"] or ""
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    readings: list[Decimal | None] = []
    for mark, pattern in _DIGITS.items():
        digits = re.sub(f"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
        readings.append(Decimal(f"{sign}{digits}e{exponent}") if pattern.fullmatch(match["digits"]) else None)
    return None if readings == [None, None] else Numeral(readings[0], readings[1], unit)


def suggested_mark(texts: Iterable[str], delimiter: str | None = None) -> str | None:
    """The decimal mark that a file's cells prove, or "?" where they or the separator leave a doubt."""
    shapes = {text.translate(_ONES) for text in texts if "," in text or "." in text}
    marks = proven_marks(read_numeral(shape.strip()) for shape in shapes)
    if len(marks) == 1 and delimiter not in marks:
        return marks.pop()
    return "?" if marks or delimiter == ";" else None


def proven_marks(numerals: Iterable[Numeral | None]) -> set[str]:
    """The decimal marks that some value cannot do without."""
    return {"." if n.comma is None else "," for n in numerals if n is not None and None in (n.point, n.comma)}
