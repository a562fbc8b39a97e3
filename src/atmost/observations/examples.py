"""Labels and groups that come as arrays beside some features, checked as a table's columns are."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost._options import option
from atmost.errors import InputError
from atmost.observations.aligned import Columns
from atmost.observations.labels import as_labels, label_array
from atmost.observations.source import open_source
from atmost.tables import Labels, ReadOptions


def read_labels(y: Any, groups: Any, positive: Any, options: ReadOptions | None) -> Columns:
    """The groups, if any, are the ids called "group"."""
    if (
        isinstance(options, ReadOptions)
        and replace(options, map={}, missing=None, na=(), as_is=False) != type(options)()
    ):
        raise InputError(
            f"beside arrays, {option('reading')} settles only the names of classes. For its other options, make the"
            " label a column of X, and pass that column's name as y"
        )
    if isinstance(y, Labels):
        y, positive = label_array(y.classes)[y.codes], y.positive if positive is None else positive
    arrays = {"y": y} if groups is None else {"y": y, "group": groups}
    return open_source(arrays, options).read(label="y", ids=list(arrays)[1:], positive=positive, labels_as_given=True)


def read_groups(groups: Any) -> NDArray[Any]:
    return open_source({"group": groups}).read(ids=["group"]).ids["group"]


def number_groups(names: NDArray[Any]) -> NDArray[np.int64]:
    """Each row's group, from 0 up, in an order that depends on the names alone."""
    return as_labels(names).codes
