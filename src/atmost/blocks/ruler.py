"""An axis with round ticks."""

import math
from collections.abc import Iterable
from fractions import Fraction

from atmost._support.numbers import decimal_text, exact, exact_percent
from atmost.blocks.kinds import Mark


class Ruler:
    """Covers all the values in at most `steps` round steps."""

    def __init__(self, values: Iterable[float | Fraction], *, steps: int, is_share: bool) -> None:
        self._is_share = is_share
        shown = [exact(value) for value in values]
        least, most = min(shown), max(shown)
        if least == most:
            least, most = (Fraction(0), Fraction(1)) if self._is_share and least >= 0 else (least - 1, most + 1)
        width = most - least
        power = Fraction(10) ** (math.floor(math.log10(width.numerator) - math.log10(width.denominator)) - 1)
        for factor in (1, 2, 5, 10, 20, 50, 100, 200):
            self._step = factor * power
            self._first, self._last = math.floor(least / self._step), math.ceil(most / self._step)
            if self._last - self._first <= steps:
                break

    def place(self, value: float | Fraction) -> float:
        return round(float(100 * (exact(value) / self._step - self._first) / (self._last - self._first)), 2)

    def mark(self, value: float | Fraction, text: str) -> Mark:
        return Mark(self.place(value), text)

    @property
    def ticks(self) -> list[Mark]:
        values = (count * self._step for count in range(self._first, self._last + 1))
        return [self.mark(value, exact_text(value, is_share=self._is_share)) for value in values]


def exact_text(value: Fraction, *, is_share: bool) -> str:
    return exact_percent(value) if is_share else decimal_text(value, "nearest", 17)
