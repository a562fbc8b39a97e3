"""Getting rows for a monitor: all at once from what is stored, or as they arrive from a pipe."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from atmost._options import option
from atmost._support.files import PathLike
from atmost.certificate import parse_requirements
from atmost.errors import InputError
from atmost.observations.feed import follow
from atmost.observations.labels import as_labels
from atmost.observations.logs import LogOptions, is_log, read_log, refuse_log_as_table
from atmost.observations.source import open_source
from atmost.tables import ReadOptions
from atmost.tables.columns import Names
from atmost.tables.options import by_first_release
from atmost.workflows.ranges import Range
from atmost.workflows.refusals import refuse_labels_in_log, refuse_log_options, refuse_several_outcomes
from atmost.workflows.watch.batches import Batch, Marks, Predictions, Values
from atmost.workflows.watch.monitor import Monitor


@dataclass(frozen=True)
class Request:
    """Which columns of a table, or which part of a log, to read."""

    label: str | None = None
    prediction: str | None = None
    correct: str | None = None
    value: str | None = None
    log: LogOptions = LogOptions()  # noqa: RUF009

    def __post_init__(self) -> None:
        refuse_several_outcomes(self.label, self.prediction, self.correct, self.value)

    @property
    def wanted(self) -> list[str | None]:
        return [self.label, self.prediction, self.correct, self.value]

    def found_in(self, table: Names, of_values: bool) -> "Request":
        refuse_log_options(self.log, table.name)
        if of_values != (self.value is not None):
            raise InputError(
                f"{option('value', 'COLUMN')}, {option('value_range')} and a requirement on the mean go together"
            )
        if self.value is not None:
            return Request(value=table.column(self.value, option("value")))
        if self.correct is not None:
            return Request(correct=table.column(self.correct, option("correct")))
        return Request(table.find("label", self.label), table.find("prediction", self.prediction))


def is_pipe(files: Sequence[PathLike]) -> bool:
    """Whether rows are still arriving. Standard input that was redirected from a file is stored."""
    try:
        mode = (os.fstat(sys.stdin.fileno()) if str(files[0]) == "-" else Path(files[0]).stat()).st_mode
    except (OSError, ValueError, AttributeError):
        return False
    return len(files) == 1 and not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def usual_range(files: Sequence[PathLike], require: Sequence[str] | None) -> Range | None:
    """A log's scores lie from 0 to 1 unless the user says otherwise. A table's range has to be given."""
    of_mean = any(each.quantity.needs == "values" for each in parse_requirements(require))
    return (0.0, 1.0) if of_mean and any(map(is_log, files)) else None


def read_stored(
    files: Sequence[PathLike], request: Request, monitor: Monitor, reading: ReadOptions | None, seed: int
) -> tuple[Batch, Request, Sequence[str]]:
    """The rows, what was read, and any assumptions that the reading adds."""
    if any(map(is_log, files)):
        return _read_log(files, request, monitor, seed, by_first_release(reading))
    value_range = monitor._range
    source = open_source(list(files), reading, wanted=request.wanted)
    refuse_log_as_table(source.name, source.names)
    found = request.found_in(source, value_range is not None)
    source.note_other_columns(found.wanted)
    batch: Batch
    if found.value is not None and value_range is not None:
        batch = Values(source.read(numbers=[found.value], worst=_worst(monitor)).numbers[found.value])
        batch.check_within(*value_range)
    elif found.correct is not None:
        batch = Marks(~source.read(correct=[found.correct]).correct[found.correct])
    else:
        columns = source.read(label=found.label, predictions=[str(found.prediction)])
        batch = Predictions(
            as_labels(columns.labels), columns.predictions[str(found.prediction)], source.options.missing == "error"
        )
    return batch, found, ()


def _worst(monitor: Monitor) -> float | None:
    """The end of the range that a missing value takes under --missing error."""
    return monitor._range and monitor._range[monitor._trackers[0].requirement.side == "upper"]


def _read_log(
    files: Sequence[PathLike], request: Request, monitor: Monitor, seed: int, first_release: bool
) -> tuple[Batch, Request, Sequence[str]]:
    if len(files) > 1:
        raise InputError(
            f"watch reads one evaluation log. To pool a run's tasks, name its folder and use {option('task', '*')}"
        )
    refuse_labels_in_log(request.label, request.prediction)
    options = replace(request.log, metric=request.correct or request.value or request.log.metric)
    declared = True if request.correct is not None else None
    value_range, high_is_bad = monitor._range, monitor._trackers[0].requirement.side == "upper"
    log = read_log(
        files[0],
        options,
        right_or_wrong=declared,
        value_range=value_range,
        high_is_bad=high_is_bad,
        seed=seed,
        first_release=first_release,
    )
    if value_range is None and log.higher_is_better is False:
        raise InputError(f"the log says that a lower {log.metric!r} is better. Require its mean, as in 'mean<=0.05'")
    if value_range is None and not log.right_or_wrong:
        raise InputError(
            f"{log.metric!r} is not known to be right-or-wrong. Require its mean, as in 'mean>=0.8', or declare it"
            f" with {option('correct', log.metric)}"
        )
    batch = Marks(log.values == 0) if log.right_or_wrong else Values(log.values)
    return batch, replace(request, log=replace(options, metric=log.metric)), log.assumptions


class _Enough(Exception):
    """Ends the reading from inside it."""


def read_arriving(
    path: PathLike,
    request: Request,
    monitor: Monitor,
    reading: ReadOptions | None,
    deliver: Callable[[Batch, Request], bool],
) -> None:
    """Hand over all the rows that have arrived before each wait for more, until `deliver` says that it has enough."""
    waiting: list[Any] = []
    value_range = monitor._range

    def hand_over() -> None:
        if waiting:
            batch = _batch(waiting, found, feed.options)
            waiting.clear()
            if deliver(batch, found):
                raise _Enough

    with suppress(_Enough), follow(path, reading, wanted=request.wanted, before_waiting=hand_over) as feed:
        refuse_log_as_table(feed.name, feed.names)
        found = request.found_in(feed, value_range is not None)
        feed.note_unused_weights(found.wanted)
        rows: Iterator[Any]
        if found.value is not None:
            rows = feed.numbers(found.value, value_range, _worst(monitor))
        elif found.correct is not None:
            rows = feed.correct(found.correct)
        else:
            rows = feed.pairs(str(found.label), str(found.prediction))
        try:
            for row in rows:
                waiting.append(row)
        except InputError:
            # The rows before a bad one count, so that the outcome does not depend on how they were bunched.
            hand_over()
            raise
        hand_over()


def _batch(rows: Sequence[Any], found: Request, reading: ReadOptions) -> Batch:
    if found.value is not None:
        return Values(np.array(rows, np.float64))
    if found.correct is not None:
        return Marks(~np.array(rows, bool))
    truth, predicted = (as_labels(np.array(keys, object)) for keys in zip(*rows, strict=True))
    return Predictions(truth, predicted, reading.missing == "error")
