"""How one model did on each of some rows, in their order."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.observations.hashing import draw_sha256
from atmost.observations.labels import mistakes
from atmost.tables import Labels, Rows, class_key


class Outcomes(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows) -> "Outcomes": ...

    @property
    @abstractmethod
    def entries(self) -> NDArray[Any]:
        """True for each row that is wrong or else, for values, the values."""

    @abstractmethod
    def content(self) -> bytes:
        """Bytes that depend on the rows alone, so that those of two parts join into those of the whole."""

    def rows_sha256(self) -> str:
        """What a shuffle of these rows depends on, besides the seed."""
        return hashlib.sha256(self.content()).hexdigest()


@dataclass(frozen=True)
class ScoredRows(Outcomes):
    """Only whether each row was wrong, or its value."""

    scores: NDArray[np.bool_] | NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Rows) -> "ScoredRows":
        return ScoredRows(self.scores[rows])

    @property
    def entries(self) -> NDArray[Any]:
        return self.scores

    def content(self) -> bytes:
        return self.scores.tobytes() if self.scores.dtype == bool else (self.scores + 0.0).astype("<f8").tobytes()


@dataclass(frozen=True)
class PredictedRows(Outcomes):
    """`missing_is_wrong` says that the class MISSING stands for an unknown label, and is no class of its own."""

    truth: Labels
    predicted: Labels
    missing_is_wrong: bool = False

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Rows) -> "PredictedRows":
        return PredictedRows(self.truth.take(rows), self.predicted.take(rows), self.missing_is_wrong)

    @property
    def entries(self) -> NDArray[np.bool_]:
        return mistakes(self.truth, self.predicted)

    @property
    def keys(self) -> list[str]:
        """The classes on either side."""
        return list(dict.fromkeys(map(class_key, [*self.truth.classes, *self.predicted.classes])))

    def content(self) -> bytes:
        return np.column_stack([_name_hashes(self.truth), _name_hashes(self.predicted)]).tobytes()

    def rows_sha256(self) -> str:
        return draw_sha256(None, self.truth, self.predicted)


def _name_hashes(labels: Labels) -> NDArray[np.uint64]:
    keys = (class_key(value).encode(errors="backslashreplace") for value in labels.classes)
    return np.frombuffer(b"".join(hashlib.sha256(key).digest()[:8] for key in keys), np.uint64)[labels.codes]
