"""The closed table of methods. A file names a method, and nothing in a file is ever imported or run."""

import math
from fractions import Fraction
from typing import Any

from atmost._support.documents import Document, convert
from atmost.certificate.methods import anytime, balanced, capacity, counts, cuts, paired, population, values
from atmost.certificate.methods.base import Evidence, Method
from atmost.certificate.quantities import QUANTITIES, Quantity, Side
from atmost.errors import InputError

METHODS: dict[str, Method[Any]] = {
    **counts.METHODS,
    **anytime.METHODS,
    **balanced.METHODS,
    **cuts.METHODS,
    **capacity.METHODS,
    **paired.METHODS,
    **population.METHODS,
    **values.METHODS,
}


class Derivation:
    """A method with its evidence checked, ready to give bounds at any δ."""

    def __init__(self, quantity: Quantity | str, method: str, evidence: Document) -> None:
        if method not in METHODS:
            raise InputError(f"the method {method!r} is unknown to this release of atmost")
        self._method = METHODS[method]
        if str(quantity) not in QUANTITIES or not self._method.covers(QUANTITIES[str(quantity)]):
            raise InputError(f"the method {method} cannot bound {str(quantity)!r}")
        self.quantity = QUANTITIES[str(quantity)]
        self.evidence: Evidence = convert(evidence, self._method.evidence, "the evidence")

    def bound(self, side: Side, delta: Fraction) -> float:
        if not 0 < delta < 1:
            raise InputError(f"a share of delta must lie between 0 and 1, not {delta}")
        value = float(self._method.bound(self.quantity, self.evidence, side, delta))
        if not math.isfinite(value):
            raise AssertionError(f"a bound on {self.quantity} came out as {value}")
        return value

    @property
    def span(self) -> tuple[float, float]:
        return self.evidence.span

    @property
    def basis(self) -> str:
        return self._method.basis(self.evidence)

    @property
    def estimate(self) -> Fraction | None:
        """The quantity's value in the sample itself. None if it is undefined there, or the sample is no plain one."""
        return self.evidence.estimate(self.quantity)
