"""Rows that come one at a time are mostly the same few, and reading one costs more than counting it."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from atmost.observations.aligned import Columns
from atmost.observations.history import History
from atmost.observations.naming import MANY_ROWS
from atmost.observations.query import Query
from atmost.observations.reader import Observations, read_rows

_MOST_REPEATED = 1000


class RepeatedRows:
    """Single rows that a history has taken. Their names are settled, so they read the same when they come again."""

    def __init__(self) -> None:
        self._reads: dict[tuple[Any, ...], Observations[Columns]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts empty, since each read commits to the history that it was made with."""
        return {"_reads": {}}

    def read(self, arrays: Mapping[str, Any], query: Query, history: History) -> Observations[Columns]:
        """As `read_rows`."""
        is_settled = history.rows >= MANY_ROWS and not history.is_in_doubt
        if query.columns.value or not is_settled or not all(map(_is_one_name, arrays.values())):
            return read_rows(arrays, query, history)
        key = tuple((name, type(value), value) for name, (value,) in arrays.items())
        if (known := self._reads.get(key)) is not None and known.query == query:
            return known
        read = read_rows(arrays, query, history)

        def commit() -> None:
            read.data.commit()
            if len(self._reads) < _MOST_REPEATED:
                self._reads[key] = read

        return replace(read, data=replace(read.data, commit=commit))


def _is_one_name(values: Any) -> bool:
    return type(values) is list and len(values) == 1 and isinstance(values[0], str | Real | np.bool_)
