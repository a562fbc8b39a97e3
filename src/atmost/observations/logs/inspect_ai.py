"""Inspect: one JSON document, or an `.eval` ZIP with a header and a member for each sample and epoch."""

import hashlib
import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from atmost._support.text import printable
from atmost.errors import InputError
from atmost.observations.logs import runs
from atmost.observations.logs.recognise import whole_text
from atmost.observations.logs.runs import Answer, Run

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

RIGHT_OR_WRONG = frozenset({"answer", "choice", "exact", "includes", "match", "math", "pattern"})
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_UNFINISHED = {"cancelled": "was cancelled", "started": "has not finished", "error": "stopped with an error"}
_NEWEST_VERSION = 2
# Zstandard is unpacked a whole read at a time, so only small reads keep a false size from filling the memory.
_READ_BYTES = 4096


class _Score(msgspec.Struct):
    value: Any = None


class _LoggedSample(msgspec.Struct):
    id: int | str
    epoch: int = 1
    input: str | list[dict[str, Any]] = ""
    choices: list[str] | None = None
    target: Any = None
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    metadata: dict[str, Any] | None = None
    error: Any = None


class _Config(msgspec.Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None
    sample_shuffle: bool | int | None = None


class _Dataset(msgspec.Struct):
    samples: int | None = None
    sample_ids: list[int | str] | None = None
    shuffled: bool | None = None


class _Scorer(msgspec.Struct):
    metrics: Any = None
    reducer: str | None = None


class _Reduced(msgspec.Struct):
    sample_id: int | str | None = None
    value: Any = None


class _Reduction(msgspec.Struct):
    scorer: str
    samples: list[_Reduced]
    reducer: str | None = None


class _Eval(msgspec.Struct):
    task: str = ""
    config: _Config = msgspec.field(default_factory=_Config)
    dataset: _Dataset = msgspec.field(default_factory=_Dataset)
    scorers: list[_Scorer] | None = None
    metrics: Any = None


class _EarlyStopping(msgspec.Struct):
    early_stops: list[Any] = []


class _LoggedResults(msgspec.Struct):
    logged_samples: int | None = None
    early_stopping: _EarlyStopping | None = None
    scores: list[_Scorer] = []


class _Log(msgspec.Struct):
    eval: _Eval
    version: int = _NEWEST_VERSION
    status: str = "started"
    invalidated: bool = False
    results: _LoggedResults | None = None
    samples: list[_LoggedSample] | None = None
    reductions: list[_Reduction] | None = None


def read_inspect(path: Path, fields: Sequence[str]) -> Run:
    name = printable(path)
    if path.suffix.lower() != ".eval":
        log = _finished(runs.decode(whole_text(path), _Log, name), name)
        return _run(log, log.samples or (), fields, name)
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was run again is written again under the same name, and the last one stands.
            members = {member.filename: member for member in archive.infolist()}
            runs.check_count(len(members), name)
            runs.check_size(sum(member.file_size for member in members.values()), runs.MAX_UNPACKED_BYTES, name)
            if "header.json" not in members:
                raise InputError(f"{name} has no header.json: the run has not finished, or this is no Inspect log")
            log = _finished(runs.decode(_unpacked(archive, members["header.json"], name), _Log, name), name)
            if "reductions.json" in members:
                reductions = _unpacked(archive, members["reductions.json"], name)
                log.reductions = runs.decode(reductions, list[_Reduction], name)
            return _run(log, _samples(archive, members.values(), name), fields, name)
    except InputError:
        raise
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is damaged or is no Inspect log ({printable(error)}). Copy it again") from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> bytes:
    runs.check_size(member.file_size, runs.MAX_RECORD_BYTES, place)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD):
        raise InputError(f"{place} is packed by a method that Inspect does not use. Use the log as Inspect wrote it")
    with archive.open(member) as file:
        return b"".join(iter(lambda: file.read(_READ_BYTES), b""))


def _samples(archive: zipfile.ZipFile, members: Iterable[zipfile.ZipInfo], name: str) -> Iterator[_LoggedSample]:
    # The summaries would be quicker to read, but they shorten the questions.
    for member in members:
        if member.filename.startswith("samples/") and member.filename.endswith(".json"):
            place = f"{printable(member.filename)} in {name}"
            yield runs.decode(_unpacked(archive, member, place), _LoggedSample, place)


def _finished(log: _Log, name: str) -> _Log:
    if log.version > _NEWEST_VERSION:
        raise InputError(
            f"{name} has version {log.version} of Inspect's format, which is newer than this release reads"
        )
    results = log.results or _LoggedResults()
    if log.status != "success":
        reason = _UNFINISHED.get(log.status, f"has the status {log.status!r}")
    elif results.logged_samples is not None:
        reason = "was cancelled or drained with samples still waiting"
    elif results.early_stopping and results.early_stopping.early_stops:
        reason = "skipped samples by early stopping"
    elif log.invalidated:
        reason = "has samples that were invalidated"
    else:
        return log
    raise InputError(
        f"the run in {name} {reason}, so its samples may be only the quick or easy ones."
        " Finish it with `inspect eval-retry`, or run it again"
    )


def _run(log: _Log, samples: Iterable[_LoggedSample], fields: Sequence[str], name: str) -> Run:
    scorers = [*(log.eval.scorers or ()), *(log.results or _LoggedResults()).scores]
    clusters = sorted(set(_clusters([log.eval.metrics, *(scorer.metrics for scorer in scorers)])))
    answers = [_answer(sample, [*fields, *clusters], name) for sample in samples]
    if not answers:
        raise InputError(f"{name} has no samples. Run the evaluation again without --no-log-samples")
    runs.check_count(len(answers), name)
    epochs = max(log.eval.config.epochs or 1, *(answer.epoch for answer in answers))
    runs.check_count(epochs, name)
    # Inspect numbers a scorer that is used twice: match, match1.
    metrics = {metric for answer in answers for metric in answer.scores}
    binary = frozenset(metric for metric in metrics if re.sub(r"\d+$", "", metric) in RIGHT_OR_WRONG)
    config, dataset = log.eval.config, log.eval.dataset
    planned = None if dataset.sample_ids is None else len(dataset.sample_ids)
    asked = planned or len({answer.question for answer in answers})
    # The shuffle may be given as its seed, which may be 0.
    shuffled = dataset.shuffled or not (config.sample_shuffle is None or config.sample_shuffle is False)
    reducers = config.epochs_reducer or [scorer.reducer for scorer in scorers if scorer.reducer]
    return Run(
        "Inspect",
        log.eval.task,
        None,
        epochs,
        planned,
        answers,
        binary,
        limited=asked < (dataset.samples or 0) and not shuffled,
        reducers=list(dict.fromkeys(reducers)),
        reductions=_reductions(log.reductions or ()),
        clusters=clusters,
    )


def _clusters(metrics: object) -> Iterator[str]:
    """The `cluster` of stderr and the like. Metrics come in lists and dicts, and one may wrap another."""
    if isinstance(metrics, dict):
        if isinstance(cluster := metrics.get("cluster"), str):
            yield cluster
        metrics = list(metrics.values())
    for inner in metrics if isinstance(metrics, list) else ():
        yield from _clusters(inner)


def _reductions(recorded: Iterable[_Reduction]) -> dict[tuple[str, str], dict[str, object]]:
    found: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
    for reduction in recorded:
        for sample in reduction.samples if reduction.reducer else ():
            for metric, value in _by_metric(reduction.scorer, sample.value).items():
                found[metric, str(reduction.reducer)][str(sample.sample_id)] = value
    return dict(found)


def _by_metric(scorer: str, value: object) -> dict[str, object]:
    if isinstance(value, dict):
        return {f"{scorer}.{key}": _as_number(entry) for key, entry in value.items()}
    return {scorer: _as_number(value)}


def _answer(sample: _LoggedSample, fields: Sequence[str], name: str) -> Answer:
    place = f"sample {printable(sample.id)}, epoch {sample.epoch}, of {name}"
    if sample.epoch < 1:
        raise InputError(f"{place} is impossible: epochs start at 1")
    scores: dict[str, object] = {}
    if sample.error is None:
        for scorer, score in (sample.scores or ({"score": sample.score} if sample.score else {})).items():
            scores |= _by_metric(scorer, score.value)
    return Answer(
        str(sample.id), sample.epoch, _fingerprint(sample), scores, runs.picked(sample.metadata, fields), place
    )


def _as_number(value: object) -> object:
    """Inspect's own reading of a grade. What it would count as 0 with a warning is left to be refused."""
    if not isinstance(value, str):
        return value
    if value in _LETTERS:
        return _LETTERS[value]
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else float(value)
    except ValueError:
        return value


def _fingerprint(sample: _LoggedSample) -> str:
    """A hash of what was asked. Message ids differ from run to run, and so may the order of the choices."""
    asked = sample.input if isinstance(sample.input, list) else [{"role": "user", "content": sample.input}]
    messages = [(message.get("role"), _content(message.get("content"))) for message in asked]
    expected = sorted(sample.choices) if sample.choices else sample.target
    return hashlib.sha256(json.dumps([messages, expected], sort_keys=True).encode()).hexdigest()


def _content(content: object) -> object:
    """A message's text and media, without the settings that versions of Inspect add to each part."""
    if not isinstance(content, list):
        return [content]
    return [part.get(str(part.get("type")), part) if isinstance(part, dict) else part for part in content]
