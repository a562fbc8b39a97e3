"""What every hypothesis class provides: proven facts about its capacity, and an exact learner."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from atmost._support.documents import json_text
from atmost._support.numbers import exact, whole
from atmost.errors import InputError
from atmost.observations.labels import as_labels, label_array, mistakes
from atmost.tables import ColumnType, Label, Labels, Table, as_table


class Predictor(Protocol):
    def predict(self, X: Any) -> Any: ...


@dataclass(frozen=True)
class Fit:
    """The result of a search for the hypothesis with the fewest errors.

    Attributes:
        hypothesis: The best one found. It has `predict(X)`.
        errors: Its mistakes on the rows searched.
        errors_lower: A proved lower bound on the mistakes of every member of the class. Floors rest on it,
            so give 0 where nothing is proved.
    """

    hypothesis: Predictor
    errors: int
    errors_lower: int

    def __post_init__(self) -> None:
        whole(self.errors_lower, "errors_lower", most=whole(self.errors, "errors"))

    @property
    def optimal(self) -> bool:
        """Whether no member of the class makes fewer mistakes."""
        return bool(self.errors == self.errors_lower)


class HypothesisClass(ABC):
    """A set of classifiers that is fixed before any data is seen.

    A subclass gives `erm`. It may also state facts about its capacity, for two labels and `n_features` numeric
    columns with no missing values. Each fact must be proved: certificates rest on them.
    """

    @abstractmethod
    def erm(self, X: Any, y: Any, *, time_limit: float | None = None, threads: int | None = None) -> Fit:
        """Find the member with the fewest mistakes on these rows, or the best one found within `time_limit` seconds."""

    def log_size(self, n_features: int = 1) -> float | None:
        """An upper bound on ln of the number of members, or None if that is infinite or unknown."""
        return None

    def vc_bounds(self, n_features: int = 1) -> tuple[int, int | None]:
        """A lower and an upper bound on the VC dimension. The upper one is None if it is infinite or unknown."""
        return 0, None

    def log_growth(self, n: int, n_features: int = 1) -> float | None:
        """An upper bound on ln of the number of labelings of any `n` points, or None if the other facts must serve."""
        return None


class Hypothesis(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """A classifier that predicts, prints as a rule, and goes to and from JSON."""

    columns: tuple[ColumnType, ...]
    labels: tuple[Label, ...]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. Frames are matched by column name, and arrays by position."""
        return label_array(self.labels).take(self._decide(as_table(X, like=self.columns)))

    def to_json(self) -> str:
        """This hypothesis as JSON text."""
        return json_text(self)

    @staticmethod
    def from_json(text: str) -> "Hypothesis":
        """The hypothesis that `to_json` wrote."""
        from atmost._support.documents import parse_document
        from atmost.classes.registry import hypothesis_from_document

        return hypothesis_from_document(parse_document(text))

    def _decide(self, table: Table) -> NDArray[np.integer[Any]]:
        """Each row's position in `labels`. The table has exactly `columns`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Budget:
    """What a search may spend. `deadline` is on the clock of `time.monotonic`."""

    deadline: float = math.inf
    threads: int = 1

    @classmethod
    def starting_now(cls, time_limit: float | None, threads: int | None) -> "Budget":
        seconds = math.inf if time_limit in (None, math.inf) else float(exact(time_limit, "time_limit"))
        if seconds < 0:
            raise InputError(f"time_limit must be a number of seconds, not {time_limit}")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return cls(time.monotonic() + seconds, cores if threads is None else whole(threads, "threads", least=1))

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def time_limit(self) -> float | None:
        """What is left, as `erm` takes it."""
        return None if self.deadline == math.inf else self.seconds_left

    def part(self, share: float) -> "Budget":
        """A budget with this share of the time that is left."""
        return Budget(time.monotonic() + share * self.seconds_left, self.threads)


Search = Callable[[Table, Labels, Budget], tuple[Hypothesis, int]]


class BuiltinClass(HypothesisClass):
    """A class of ours: a frozen dataclass whose fields are its size options, with a line in the registry."""

    _name: ClassVar[str]
    _hypothesis: ClassVar[type[Hypothesis]]

    def erm(self, X: Any, y: Any, *, time_limit: float | None = None, threads: int | None = None) -> Fit:
        return self._fit(self._search, *as_examples(X, y), time_limit, threads)

    def _fit(self, search: Search, table: Table, labels: Labels, time_limit: float | None, threads: int | None) -> Fit:
        self._prepare(table, labels)
        hypothesis, errors_lower = search(table, labels, Budget.starting_now(time_limit, threads))
        errors = int(wrong_rows(hypothesis, table, labels).sum())
        if errors_lower > errors:
            raise AssertionError(f"{self!r} proved a minimum of {errors_lower}, yet found {errors}")
        return Fit(hypothesis, errors, int(errors_lower))

    def _prepare(self, table: Table, labels: Labels) -> None:
        """Refuse input that this class cannot take, and compile its kernels. The clock is not running yet."""

    @abstractmethod
    def _search(self, table: Table, labels: Labels, budget: Budget) -> tuple[Hypothesis, int]:
        """The best member found, and a proved lower bound on the mistakes of every member."""

    def _search_for_new_rows(self, table: Table, labels: Labels, budget: Budget) -> tuple[Hypothesis, int]:
        """`_search`, but it may take a moment more to choose well among equally good members."""
        return self._search(table, labels, budget)

    @abstractmethod
    def _contains(self, hypothesis: Hypothesis) -> bool:
        """Whether `hypothesis` is a member. Bounds by capacity hold for members only."""

    @abstractmethod
    def _noun(self) -> str:
        """One member in words, to follow "no" or "every": "depth-3 tree"."""

    def _may_be_slow(self, rows: int, n_features: int) -> bool:
        """Whether a search of this size may well be cut short. If so, part of the floor's δ is kept for subsamples."""
        return True

    def _exact_growth(self, n: int, n_features: int) -> int | None:
        """The growth function itself, where a formula for it is proved."""
        return None


def as_examples(X: Any, y: Any) -> tuple[Table, Labels]:
    table, labels = as_table(X), as_labels(y)
    if len(table) != len(labels):
        raise InputError(f"X has {len(table):,} rows but y has {len(labels):,}")
    if not len(table):
        raise InputError("there are no rows to learn from")
    return table, labels


def wrong_rows(hypothesis: Hypothesis, table: Table, labels: Labels) -> NDArray[np.bool_]:
    """Which rows the very predictor that the user gets is wrong on."""
    decided = hypothesis._decide(as_table(table, like=hypothesis.columns))
    return mistakes(labels, Labels(decided.astype(np.int64), hypothesis.labels))
