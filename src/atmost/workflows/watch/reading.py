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

from atmost._support.documents import PathLike
from atmost.certificate import parse_requirements
from atmost.errors import InputError
from atmost.tables import ReadOptions, as_labels, follow, open_source
from atmost.tables.columns import Names
from atmost.tables.logs import LogOptions, is_log, read_log, refuse_log_as_table
from atmost.workflows.watch.batches import Batch, Marks, Predictions, Values
from atmost.workflows.watch.monitor import Monitor

Range = tuple[float, float]


@dataclass(frozen=True)
class Selection:
    """Which columns of a table, or which part of a log, to read."""

    label: str | None = None
    prediction: str | None = None
    correct: str | None = None
    value: str | None = None
    log: LogOptions = LogOptions()  # noqa: RUF009

    def __post_init__(self) -> None:
        if sum(name is not None for name in (self.label or self.prediction, self.correct, self.value)) > 1:
            raise InputError("give --label and --prediction, or --correct, or --value: only one of the three")

    @property
    def wanted(self) -> list[str | None]:
        return [self.label, self.prediction, self.correct, self.value]

    def found_in(self, table: Names, of_values: bool) -> "Selection":
        if self.log != LogOptions():
            raise InputError(f"--metric, --filter and --task are for evaluation logs, and {table.name} is a table")
        if of_values != (self.value is not None):
            raise InputError("--value COLUMN, --range and a requirement on the mean go together")
        if self.value is not None:
            return Selection(value=table.column(self.value, "--value"))
        if self.correct is not None:
            return Selection(correct=table.column(self.correct, "--correct"))
        return Selection(table.find("label", self.label), table.find("prediction", self.prediction))


def is_pipe(files: Sequence[PathLike]) -> bool:
    """Whether rows are still arriving. Standard input that was redirected from a file is stored."""
    try:
        mode = (os.fstat(sys.stdin.fileno()) if str(files[0]) == "-" else Path(files[0]).stat()).st_mode
    except (OSError, ValueError, AttributeError):
        return False
    return len(files) == 1 and not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def usual_range(files: Sequence[PathLike], require: Sequence[str] | None) -> Range | None:
    """A log's scores lie from 0 to 1 unless the user says otherwise. A table's range has to be given."""
    of_mean = any(each.quantity == "mean" for each in parse_requirements(require))
    return (0.0, 1.0) if of_mean and any(map(is_log, files)) else None


def read_stored(
    files: Sequence[PathLike], selection: Selection, monitor: Monitor, reading: ReadOptions | None, seed: int
) -> tuple[Batch, Selection, Sequence[str]]:
    """The rows, what was read, and any assumptions that the reading adds."""
    if any(map(is_log, files)):
        return _read_log(files, selection, monitor, seed)
    value_range = monitor._range
    source = open_source(list(files), reading, wanted=selection.wanted)
    refuse_log_as_table(source.name, source.names)
    found = selection.found_in(source, value_range is not None)
    source.notice_repeated_ids(found.wanted)
    batch: Batch
    if found.value is not None and value_range is not None:
        batch = Values(source.read(numbers=[found.value]).numbers[found.value])
        batch.check_within(*value_range)
    elif found.correct is not None:
        batch = Marks(~source.read(correct=[found.correct]).correct[found.correct])
    else:
        columns = source.read(label=found.label, predictions=[str(found.prediction)])
        batch = Predictions(
            as_labels(columns.labels), columns.predictions[str(found.prediction)], source.options.missing == "error"
        )
    return batch, found, ()


def _read_log(
    files: Sequence[PathLike], selection: Selection, monitor: Monitor, seed: int
) -> tuple[Batch, Selection, Sequence[str]]:
    if len(files) > 1:
        raise InputError("watch reads one evaluation log. To pool a run's tasks, name its folder and use --task '*'")
    if selection.label is not None or selection.prediction is not None:
        raise InputError("a log has scores, not labels and predictions; choose among its scores with --metric")
    options = replace(selection.log, metric=selection.correct or selection.value or selection.log.metric)
    declared = True if selection.correct is not None else None
    value_range, high_is_bad = monitor._range, monitor._trackers[0].requirement.side == "upper"
    log = read_log(
        files[0], options, right_or_wrong=declared, value_range=value_range, high_is_bad=high_is_bad, seed=seed
    )
    if value_range is None and not log.right_or_wrong:
        raise InputError(
            f"{log.metric!r} is not known to be right-or-wrong. Require its mean, as in 'mean>=0.8', or declare it"
            f" with --correct {log.metric}"
        )
    batch = Marks(log.values == 0) if log.right_or_wrong else Values(log.values)
    return batch, replace(selection, log=replace(options, metric=log.metric)), log.assumptions


class _Enough(Exception):
    """Ends the reading from inside it."""


def read_arriving(
    path: PathLike,
    selection: Selection,
    value_range: Range | None,
    reading: ReadOptions | None,
    deliver: Callable[[Batch, Selection], bool],
) -> None:
    """Hand over all the rows that have arrived before each wait for more, until `deliver` says that it has enough."""
    waiting: list[Any] = []

    def hand_over() -> None:
        if waiting:
            batch = _batch(waiting, found, feed.options)
            waiting.clear()
            if deliver(batch, found):
                raise _Enough

    with suppress(_Enough), follow(path, reading, wanted=selection.wanted, before_waiting=hand_over) as feed:
        refuse_log_as_table(feed.name, feed.names)
        found = selection.found_in(feed, value_range is not None)
        rows: Iterator[Any]
        if found.value is not None:
            rows = feed.numbers(found.value, value_range)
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


def _batch(rows: Sequence[Any], found: Selection, reading: ReadOptions) -> Batch:
    if found.value is not None:
        return Values(np.array(rows, np.float64))
    if found.correct is not None:
        return Marks(~np.array(rows, bool))
    truth, predicted = (as_labels(np.array(keys, object)) for keys in zip(*rows, strict=True))
    return Predictions(truth, predicted, reading.missing == "error")
