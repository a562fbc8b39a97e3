"""What each requirement sees of some rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.certificate import Requirement
from atmost.certificate.quantities import Rate
from atmost.errors import InputError
from atmost.observations.confusion import cells_of_rows, has_class
from atmost.observations.missing import MISSING, NO_PREDICTION
from atmost.observations.outcomes import Outcomes, PredictedRows
from atmost.tables import class_key, positive_class
from atmost.workflows.watch.trackers import Tracker

# The positions of the rows that a requirement is about, and their entries for its tracker.
Stream = tuple[NDArray[np.intp], NDArray[Any]]


def check_roles(requirement: Requirement, *, has_values: bool, has_classes: bool) -> None:
    needs = requirement.quantity.needs
    if has_values and needs != "values":
        raise InputError(f"{requirement.text} is about mistakes, not values; for values, require mean>=")
    if (needs == "values" and not has_values) or (needs == "classes" and not has_classes):
        raise InputError(f"{requirement.text} needs {'values' if needs == 'values' else 'labels and predictions'}")


def stream_of(rows: Outcomes, tracker: Tracker, positive: str | None, seen: set[str]) -> Stream:
    rate = tracker.requirement.quantity
    if rate.of_all_rows:
        return np.arange(len(rows)), rows.entries
    check_roles(tracker.requirement, has_values=False, has_classes=isinstance(rows, PredictedRows))
    assert isinstance(rate, Rate) and isinstance(rows, PredictedRows)
    named = tracker.named_class(positive)
    key = named or class_key(positive_class([name for name in rows.keys if name not in (MISSING, NO_PREDICTION)]))
    counted, wrong = rate.mark(cells_of_rows(rows.truth, rows.predicted, key, missing_is_wrong=rows.missing_is_wrong))
    if rate.among.holds_rejections and named and named not in seen:
        # A misspelt class is never predicted, and would pass. So counting starts after the class first occurs.
        occurs = _occurs(rows, key)
        counted &= np.cumsum(occurs) > occurs
    places = np.flatnonzero(counted)
    return places, wrong[places]


def named_classes_in(rows: Outcomes, first: int, trackers: Sequence[Tracker], positive: str | None) -> set[str]:
    """Which of the classes that the user named occur in the first so many rows."""
    names = filter(None, (tracker.named_class(positive) for tracker in trackers))
    return {name for name in names if isinstance(rows, PredictedRows) and _occurs(rows, name)[:first].any()}


def _occurs(rows: PredictedRows, key: str) -> NDArray[np.bool_]:
    return has_class(rows.truth, key) | has_class(rows.predicted, key)
