"""Exact linear algebra, on NumPy arrays of Python integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import Budget

BigIntegers = NDArray[np.object_]


def as_integers(values: NDArray[Any]) -> tuple[BigIntegers, int]:
    """Integers and a shift >= 0 such that values = integers / 2^shift, exactly."""
    if values.dtype.kind != "f":
        return values.astype(object), 0
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    denominator = max((below for _, below in ratios), default=1)
    return np.array([above * (denominator // below) for above, below in ratios], object), denominator.bit_length() - 1


def project(rows: BigIntegers, at: int, divisor: int) -> tuple[BigIntegers, int, int]:
    """Restrict attention to the directions w that are orthogonal to the nonzero row `at`.

    The result has one column fewer. Each direction v of that smaller space stands for such a w, and each new row times
    v is the old row times w. So rows that began as the identity matrix turn v back into w.

    `divisor` is the pivot of the step before, or 1. It divides every entry (Bareiss), which keeps the numbers short.

    Returns:
        The new rows, the column that went, and this step's pivot.
    """
    row = rows[at].tolist()
    column = max(range(len(row)), key=lambda k: abs(row[k]))
    others = rows[:, [k for k in range(len(row)) if k != column]]
    projected = others * row[column] - rows[:, column, None] * others[at]
    return projected if divisor == 1 else projected // divisor, column, row[column]


def with_identity(rows: BigIntegers) -> BigIntegers:
    return np.concatenate((rows, np.eye(rows.shape[1], dtype=np.int64).astype(object)))


def independent_columns(rows: BigIntegers) -> list[int]:
    """A largest set of linearly independent columns."""
    waiting, chosen, pivot = list(range(rows.shape[1])), [], 1
    while waiting and len(rows := rows[(rows != 0).any(axis=1)]):
        rows, column, pivot = project(rows, 0, pivot)
        chosen.append(waiting.pop(column))
    return sorted(chosen)


def dependence(rows: BigIntegers, budget: Budget) -> list[int] | None:
    """Factors that make the rows sum to zero, if they are unique up to scale, not all zero, and found in time."""
    equations, pivot = with_identity(rows.T), 1
    for _ in range(rows.shape[1]):
        if len(rows) > 16 and not budget.seconds_left:
            return None
        if any(equations[0]):
            equations, _, pivot = project(equations, 0, pivot)
        equations = equations[1:]
    return equations[:, 0].tolist() if equations.shape[1] == 1 else None
