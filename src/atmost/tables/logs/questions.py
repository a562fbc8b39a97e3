"""From a log to one value for each question: epochs and filters never count as extra rows."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from atmost._support.files import PathLike
from atmost._support.notices import notice
from atmost._support.numbers import whole
from atmost._support.shuffle import Seed, random_keys
from atmost._support.text import counted, listed, printable
from atmost.errors import InputError
from atmost.tables.logs.harness import read_samples, task_and_time
from atmost.tables.logs.recognise import Kind, kind_of, logs_in
from atmost.tables.logs.runs import Answer, Run, choose


@dataclass(frozen=True)
class LogOptions:
    """Which part of a log to read. Each is needed only where the log has several. `task` may be a pattern."""

    metric: str | None = None
    filter: str | None = None
    task: str | None = None


@dataclass(frozen=True, eq=False)
class Questions:
    """One value for each question, in an order that depends on the ids alone.

    Attributes:
        ids: The questions' ids, each after "task/" if several tasks were pooled.
        fingerprints: Hashes that are equal where two logs asked the same question.
        values: The scores. If `right_or_wrong`, 1 is right and 0 is wrong; otherwise they lie in `value_range`.
        right_or_wrong: Whether the metric is declared to be 0 or 1, by its name or by the user, never by its values.
        fields: For each field that was asked for, every question's entry as text.
        assumptions: Sentences for the certificate, on how the values were made.
        provenance: What was read, for the certificate. `read_log` gives the same values again from these choices.
    """

    ids: tuple[str, ...]
    fingerprints: tuple[str, ...]
    values: NDArray[np.float64]
    metric: str
    right_or_wrong: bool
    value_range: tuple[float, float]
    fields: Mapping[str, tuple[str, ...]]
    assumptions: tuple[str, ...]
    provenance: Mapping[str, str | int | None]

    def __len__(self) -> int:
        return len(self.ids)


def read_log(
    path: PathLike,
    options: LogOptions | None = None,
    *,
    right_or_wrong: bool | None = None,
    value_range: tuple[float, float] | None = None,
    high_is_bad: bool = False,
    seed: int = 0,
    fields: Sequence[str] = (),
    first_release: bool = False,
) -> Questions:
    """Read a log, or a folder that holds one run.

    Args:
        path: A file or folder for which `is_log` is true.
        options: The metric, filter and task.
        right_or_wrong: The user's word on whether the metric is 0 or 1. By default its name decides.
        value_range: The least and greatest possible score. Giving it declares the metric to be a value.
        high_is_bad: For a value that is required to be low. A sample with no score then gets the greatest one.
        seed: Decides which epoch stands for each question, under a right-or-wrong metric.
        fields: Entries of each question's `doc` or `metadata` to keep. "task" is always on offer.
        first_release: Read as the first release did, to count a file that it saved again.
    """
    options, name, seed = options or LogOptions(), printable(path), whole(seed, "seed")
    if right_or_wrong and value_range is not None:
        raise InputError("a right-or-wrong metric has no range: leave out --range")
    try:
        found = _read_runs(Path(path), options, fields)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"cannot read {name}: {printable(getattr(error, 'strerror', None) or error)}") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a log") from None
    metric = _metric(found, options.metric, name)
    if right_or_wrong is None:
        right_or_wrong = value_range is None and all(metric in run.right_or_wrong for run in found)
    low, high = value_range or (0.0, 1.0)
    bad_end, bad_word = (high, "greatest") if high_is_bad else (low, "least")
    attempts = _by_question(found)
    values, unscored = np.empty(len(attempts)), 0
    for position, (question, (run, answers)) in enumerate(attempts.items()):
        read = {epoch: _score(answer, metric, right_or_wrong, low, high) for epoch, answer in answers.items()}
        scores = {epoch: score for epoch, score in read.items() if score is not None}
        unscored += run.epochs - len(scores)
        if right_or_wrong:
            values[position] = scores.get(_drawn_epoch(question, run.epochs, seed), 0.0)
        else:
            shares = [score / run.epochs for score in scores.values()]
            values[position] = min(high, max(low, math.fsum([*shares, bad_end * (1 - len(scores) / run.epochs)])))
    firsts = [(run, answers[min(answers)]) for run, answers in attempts.values()]
    fingerprints = tuple(answer.fingerprint for _, answer in firsts)
    worst = "wrong" if right_or_wrong else f"{bad_end:g}, the {bad_word} score"
    _notice_oddities(found, fingerprints, unscored, worst, name)
    return Questions(
        ids=tuple(attempts),
        fingerprints=fingerprints,
        values=values,
        metric=metric,
        right_or_wrong=right_or_wrong,
        value_range=(low, high),
        fields={field: tuple(_field(run, answer, field) for run, answer in firsts) for field in fields},
        assumptions=_assumptions(found, metric, right_or_wrong, seed, worst if unscored else None),
        provenance={
            "tool": found[0].tool,
            "task": options.task or found[0].task,
            "filter": found[0].filter if len(found) == 1 else options.filter,
            "metric": metric,
            "epochs": found[0].epochs,
            "seed": seed,
        },
    )


def check_same_questions(logs: Mapping[str, Questions]) -> None:
    """Refuse logs that cannot be paired. Those that can have their values in the same order."""
    (first_name, first), *others = ((printable(name), log) for name, log in logs.items())
    for name, log in others:
        if log.ids != first.ids:
            sides = ((first_name, set(first.ids) - set(log.ids)), (name, set(log.ids) - set(first.ids)))
            alone = "; ".join(f"only {side} has {listed(sorted(ids, key=_natural), 5)}" for side, ids in sides if ids)
            raise InputError(f"the logs asked different questions: {alone}. Run every model on the same questions")
        pairs = zip(log.ids, first.fingerprints, log.fingerprints, strict=True)
        if changed := [question for question, one, other in pairs if one != other]:
            raise InputError(
                f"{first_name} and {name} asked different questions under the same ids ({listed(changed, 5)})."
                " Run every model on the same version of the task"
            )
        if log.metric != first.metric:
            raise InputError(
                f"{first_name} is scored by {first.metric!r} and {name} by {log.metric!r}. Score them in the same way"
            )
        if log.provenance["filter"] != first.provenance["filter"]:
            notice(f"{first_name} and {name} used different filters, which is part of what is compared")


def _read_runs(path: Path, options: LogOptions, fields: Sequence[str]) -> list[Run]:
    name, kind = printable(path), kind_of(path)
    logs: dict[Path, Kind]
    if kind == "results":
        logs = {
            file: kind
            for file, kind in logs_in(path.parent).items()
            if kind == "samples" and task_and_time(file)[1] == task_and_time(path)[1]
        }
    elif kind is not None:
        logs = {path: kind}
    elif path.is_dir():
        logs = {file: kind for file, kind in logs_in(path).items() if kind != "results"}
    else:
        path.stat()
        raise InputError(f"{name} is not a log from lm-evaluation-harness or Inspect")
    if not logs:
        raise InputError(f"{name} has no samples with it. lm_eval writes them only when it is run with --log_samples")
    if "inspect" not in logs.values():
        return [read_samples(file, options.filter, fields) for file in _files_of_tasks(list(logs), options.task, name)]
    if len(logs) > 1:
        raise InputError(f"{name} holds several logs: {listed(logs)}. Name one of them")
    if options.filter is not None:
        raise InputError(f"{name} is an Inspect log, which has no filters: leave out --filter")
    # Imported here since telling a table from a log, which every run does, should not pay for ZIP and Zstandard.
    from atmost.tables.logs.inspect_ai import read_inspect

    run = read_inspect(next(iter(logs)), fields)
    _matching([run.task], options.task, name)
    return [run]


def _matching(tasks: Sequence[str], wanted: str | None, name: str) -> list[str]:
    if wanted is not None and wanted not in tasks and (found := [task for task in tasks if fnmatchcase(task, wanted)]):
        return found
    return [choose(tasks, wanted, "task", "--task, or pool them with a pattern such as --task '*'", name)]


def _files_of_tasks(files: Sequence[Path], wanted: str | None, name: str) -> list[Path]:
    by_task = defaultdict(list)
    for file in files:
        by_task[task_and_time(file)[0]].append(file)
    tasks = _matching(sorted(by_task), wanted, name)
    chosen = [file for task in tasks for file in by_task[task]]
    if len(chosen) > len(tasks) or len({file.parent for file in chosen}) > 1:
        raise InputError(f"{name} holds several runs: {listed(chosen)}. Name one file, or one run's results file")
    return chosen


def _metric(found: Sequence[Run], wanted: str | None, name: str) -> str:
    chosen = set()
    for run in found:
        source = name if len(found) == 1 else f"the task {printable(run.task)} in {name}"
        metrics = sorted({metric for answer in run.answers for metric in answer.scores})
        if not metrics:
            raise InputError(f"no sample of {source} has a score. Score the run first, as with `inspect score`")
        chosen.add(choose(metrics, wanted, "scorer" if run.tool == "Inspect" else "metric", "--metric", source))
    return choose(sorted(chosen), wanted, "metric", "--task", name)


def _natural(question: str) -> tuple[str, int, str]:
    """Puts 9 before 10."""
    stem = question.rstrip("0123456789")
    return stem, len(question), question


def _by_question(found: Sequence[Run]) -> dict[str, tuple[Run, dict[int, Answer]]]:
    attempts: dict[str, tuple[Run, dict[int, Answer]]] = {}
    for run in found:
        for answer in run.answers:
            question = answer.question if len(found) == 1 else f"{run.task}/{answer.question}"
            epochs = attempts.setdefault(question, (run, {}))[1]
            if answer.epoch in epochs:
                raise InputError(
                    f"{answer.place} repeats the question of {epochs[answer.epoch].place}."
                    " If two runs were joined, keep one"
                )
            epochs[answer.epoch] = answer
    return {question: attempts[question] for question in sorted(attempts, key=_natural)}


def _drawn_epoch(question: str, epochs: int, seed: int) -> int:
    return 1 if epochs == 1 else 1 + int(random_keys(1, Seed(seed, None), f"epoch:{question!a}")[0]) % epochs


def _score(answer: Answer, metric: str, right_or_wrong: bool, low: float, high: float) -> float | None:
    """None if there is no score, which both tools also write as NaN."""
    value = answer.scores.get(metric)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, int | float):
        problem = "is not one number. Choose a metric that scores each question by itself"
    elif right_or_wrong and value not in (0, 1):
        problem = "is neither right (1) nor wrong (0). For partial credit, give its range, such as --range 0 1"
    elif not low <= value <= high:
        problem = f"lies outside {low:g} to {high:g}. Give the range that any score must lie in with --range"
    else:
        return float(value)
    raise InputError(f"{answer.place} has {printable(metric)} = {value!r:.60}, which {problem}")


def _field(run: Run, answer: Answer, field: str) -> str:
    value = answer.fields.get(field, run.task if field == "task" else None)
    if not isinstance(value, str | int | float):
        raise InputError(f'{answer.place} has no text or number under {field!r}, in its "doc" or "metadata"')
    return str(value)


def _notice_oddities(found: Sequence[Run], fingerprints: Sequence[str], unscored: int, worst: str, name: str) -> None:
    if unscored:
        notice(f"{name}: {counted(unscored, 'sample')} ended in an error or without a score, and counted as {worst}")
    for run in found:
        present = len({answer.question for answer in run.answers})
        if run.planned is not None and present < run.planned:
            notice(
                f"{name} holds only {present:,} of the {run.planned:,} questions that {printable(run.task)} asked."
                " The result is void if they were picked by how they went"
            )
    if repeats := sum(count - 1 for count in Counter(fingerprints).values()):
        notice(
            f"{name}: the text of an earlier question comes again under another id {counted(repeats, 'time')}."
            " Each id counts as a question, which is wrong if they are deliberate repeats"
        )


def _assumptions(found: Sequence[Run], metric: str, binary: bool, seed: int, worst: str | None) -> tuple[str, ...]:
    sentences = [f"Each row is one question, scored by {printable(metric)}."]
    if (epochs := found[0].epochs) > 1 and binary:
        sentences.append(f"One of each question's {epochs} epochs was drawn, with seed {seed}.")
    elif epochs > 1:
        sentences.append(f"A question's score is the mean of its {epochs} epochs.")
    if len(found) > 1:
        sentences.append(
            f"The questions of {len(found)} tasks are pooled, so a task weighs as much as it has questions."
        )
    if worst is not None:
        sentences.append(f"A sample with an error or no score counts as {worst}.")
    return tuple(sentences)
