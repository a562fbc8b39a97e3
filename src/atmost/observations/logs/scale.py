"""Checking a log's scores against what their metric allows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from atmost._options import option
from atmost._support.text import printable
from atmost.errors import InputError
from atmost.observations.logs.runs import Answer


@dataclass(frozen=True)
class Scale:
    """The scores that a metric may have."""

    metric: str
    right_or_wrong: bool
    low: float
    high: float

    def of_epochs(self, answers: Mapping[int, Answer]) -> dict[int, float]:
        read = {epoch: self.score(answer.scores.get(self.metric), answer.place) for epoch, answer in answers.items()}
        return {epoch: score for epoch, score in read.items() if score is not None}

    def score(self, value: object, place: str) -> float | None:
        """None if there is no score, which both tools also write as NaN."""
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if not isinstance(value, int | float):
            problem = "is not one number. Choose a metric that scores each question by itself"
        elif self.right_or_wrong and value not in (0, 1):
            problem = (
                "is neither right (1) nor wrong (0). For partial credit, give its range, such as"
                f" {option('value_range', [0, 1])}"
            )
        elif not self.low <= value <= self.high:
            problem = (
                f"lies outside {self.low:g} to {self.high:g}. Give the range that any score must lie in with"
                f" {option('value_range')}"
            )
        else:
            return float(value)
        raise InputError(f"{place} has {printable(self.metric)} = {value!r:.60}, which {problem}")
