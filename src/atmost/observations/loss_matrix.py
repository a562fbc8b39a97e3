"""Every model's result on every row."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost._support.text import quote
from atmost.errors import InputError
from atmost.observations.ranges import Range

MAX_MODELS = 2000


@dataclass(frozen=True, eq=False)
class LossMatrix:
    """
    Attributes:
        cells: One line for each model: true where it is wrong or, with a `value_range`, its values.
        assumptions: Sentences for the certificate, on how the cells were made.
        known_losses: Whether the data itself says that lower values are better.
        sole_classes: For each model that predicts only one class, though the labels have several, that class.
    """

    names: Sequence[str]
    cells: NDArray[Any]
    value_range: Range | None = None
    assumptions: Sequence[str] = ()
    known_losses: bool = False
    sole_classes: Mapping[str, str] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return int(self.cells.shape[1])

    @property
    def data_sha256(self) -> str:
        """A hash that the order of neither the rows nor the models changes."""
        lines = self.cells[sorted(range(len(self.names)), key=self.names.__getitem__)]
        rows = np.packbits(lines, axis=0).T if self.value_range is None else (lines.T + 0.0).astype("<f8")
        whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
        return hashlib.sha256(np.sort(whole_rows, axis=0).tobytes()).hexdigest()


def check_count(models: Sequence[str], where: str, advice: str) -> None:
    if len(models) < 2:
        found = f"only {quote(models[0])}" if models else "none"
        raise InputError(
            f"select compares two models or more, but {where} {found}. {advice}. For one model, use certify; if it was"
            f" the best of K on these rows, divide {option('delta')} by K"
        )
    if len(models) > MAX_MODELS:
        raise InputError(
            f"{len(models):,} models are more than the limit of {MAX_MODELS:,}. Give the most promising, and pay for"
            f" all of them with {option('tried', len(models))}"
        )
