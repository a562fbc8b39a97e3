"""Which side of a plane a row is on, exactly."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost.classes.halfspaces.integers import as_integers

# Counting every number as at least this large covers whatever underflow loses.
_TINY = 1e-290


class Plane(NamedTuple):
    weights: tuple[Decimal, ...]
    threshold: Decimal

    def above(self, columns: Sequence[NDArray[Any]]) -> NDArray[np.bool_]:
        """Where the weighted sum exceeds the threshold.

        A rounded sum is not a halfspace: in doubles 1e17 + 1 - 1e17 is 0. So doubles decide only the rows whose sum is
        farther from the threshold than rounding can carry it. Each of the k terms suffers at most k + 3 roundings, of
        2^-53 each; twice that is allowed. The other rows, and those that overflow, are summed as integers.
        """
        terms = [(weight, values) for weight, values in zip(self.weights, columns, strict=True) if weight]
        total = np.full(len(columns[0]), -float(self.threshold))
        size = np.abs(total) + _TINY
        with np.errstate(all="ignore"):
            for weight, values in terms:
                reals = values.astype(np.float64, copy=False)
                total += float(weight) * reals
                size += (abs(float(weight)) + _TINY) * np.abs(reals)
            unsure = np.flatnonzero(~(np.abs(total) > size * ((len(terms) + 3) * 2.0**-52)))
        above = total > 0
        if len(unsure):
            above[unsure] = self._exactly_above([(weight, values[unsure]) for weight, values in terms])
        return above

    def _exactly_above(self, terms: Sequence[tuple[Decimal, NDArray[Any]]]) -> Any:
        exact = [(Fraction(weight), *as_integers(values)) for weight, values in terms]
        unit = math.lcm(*(weight.denominator << shift for weight, _, shift in exact))
        total = sum(integers * int(weight * (unit >> shift)) for weight, integers, shift in exact)
        return total > math.floor(Fraction(self.threshold) * unit)
