"""Noticing that the rows after a verdict contradict it."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from atmost._support.notices import notice
from atmost.certificate import Verdict
from atmost.workflows.watch.trackers import Tracker


class DriftAlarm:
    """Rows after the verdict do not count, but if they prove the opposite then the order was not blind."""

    def __init__(self) -> None:
        self._later: dict[int, Any] = {}
        self._next_look: dict[int, float] = {}

    def check(self, trackers: Sequence[Tracker], streams: Sequence[NDArray[Any]], verdict: Verdict) -> None:
        for at, (tracker, entries) in enumerate(zip(trackers, streams, strict=True)):
            later = self._later[at] = tracker.after(self._later.get(at, tracker.evidence), entries)
            if tracker.status != verdict or later.rows < self._next_look.get(at, 0):
                continue
            # Looking only when the rows have doubled keeps single updates cheap.
            self._next_look[at] = 2 * later.rows
            if {tracker.status_of(later), verdict} == {"pass", "fail"}:
                self._next_look[at] = float("inf")
                notice(
                    f"{tracker.requirement.text} was decided ({verdict}), but the rows given since then prove the"
                    " opposite. If the rows are sorted or drifting, the verdict is void: shuffle stored rows"
                )
