"""The closed table of methods. A file names a method, and nothing in a file is ever imported or run."""

import math
from fractions import Fraction
from typing import Any

from atmost._support.documents import Document, convert
from atmost.certificate.methods import anytime, balanced, capacity, counts, cuts, paired, population, values
from atmost.certificate.methods.base import Method
from atmost.certificate.quantities import Side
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

    def __init__(self, quantity: str, method: str, evidence: Document) -> None:
        if method not in METHODS:
            raise InputError(f"the method {method!r} is unknown to this release of atmost")
        self._quantity, self._method = quantity, METHODS[method]
        if quantity not in self._method.quantities:
            raise InputError(f"the method {method} cannot bound {quantity!r}")
        self._evidence = convert(evidence, self._method.evidence, "the evidence")

    def bound(self, side: Side, delta: Fraction) -> float:
        if not 0 < delta < 1:
            raise InputError(f"a share of delta must lie between 0 and 1, not {delta}")
        value = float(self._method.bound(self._quantity, self._evidence, side, delta))
        if not math.isfinite(value):
            raise AssertionError(f"a bound on {self._quantity} came out as {value}")
        return value

    @property
    def span(self) -> tuple[float, float]:
        return self._method.span(self._quantity, self._evidence)

    @property
    def basis(self) -> str:
        return self._method.basis(self._evidence)
