"""The counts that are taken from every model's result on every row."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.bounds import binomial_log_tail
from atmost.certificate.methods.counts import Mistakes
from atmost.certificate.methods.paired import Disagreements
from atmost.certificate.methods.values import values_of
from atmost.observations.loss_matrix import LossMatrix
from atmost.workflows.select.evidence import Gap, Pair, Score


def count_scores(matrix: LossMatrix) -> dict[str, Score]:
    lines = zip(matrix.names, matrix.cells, strict=True)
    if matrix.value_range is None:
        return {name: Mistakes(matrix.rows, int(np.count_nonzero(line))) for name, line in lines}
    return {name: values_of(line, *matrix.value_range) for name, line in lines}


def count_gaps(matrix: LossMatrix) -> dict[Pair, Gap]:
    """The counts for any pair, taken when it is first asked for."""
    return _GapsOnDemand(partial(_gap, matrix))


def _gap(matrix: LossMatrix, pair: Pair) -> Gap:
    first, second = (matrix.cells[matrix.names.index(name)] for name in pair)
    if matrix.value_range is None:
        return Disagreements(matrix.rows, int(np.count_nonzero(first > second)), int(np.count_nonzero(second > first)))
    low, high = matrix.value_range
    return values_of(first - second, low - high, high - low)


def find_rivals(matrix: LossMatrix, ranking: Sequence[str]) -> dict[str, str]:
    """For each model but the best, the one to test it against."""
    if matrix.value_range is not None:
        return dict.fromkeys(ranking[1:], ranking[0])
    order = [matrix.names.index(name) for name in ranking]
    only_first = _wrong_alone(matrix.cells)[np.ix_(order, order)]
    # Only a model with fewer errors can beat another, and those stand earlier in the ranking.
    earlier = np.triu_indices(len(order), 1)
    log_p = np.full(only_first.shape, np.inf)
    log_p[earlier] = binomial_log_tail(only_first[earlier], (only_first + only_first.T)[earlier], 0.5)
    return {name: ranking[rival] for name, rival in zip(ranking[1:], log_p.argmin(axis=0)[1:], strict=True)}


def _wrong_alone(cells: NDArray[Any]) -> NDArray[np.int64]:
    """At [j, i], the rows that model j gets wrong and model i gets right."""
    packed = np.packbits(cells, axis=1)
    words = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)
    return np.array([np.bitwise_count(wrong & ~words).sum(axis=1, dtype=np.int64) for wrong in words])


class _GapsOnDemand(dict[Pair, Gap]):
    def __init__(self, count: Callable[[Pair], Gap]) -> None:
        self._count = count

    def __missing__(self, pair: Pair) -> Gap:
        return self.setdefault(pair, self._count(pair))
