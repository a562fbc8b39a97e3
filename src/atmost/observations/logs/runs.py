"""What both kinds of log are read into, and the limits on reading them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from atmost._support.text import format_list, printable
from atmost.errors import InputError

T = TypeVar("T")

MAX_RECORD_BYTES = 200 * 2**20
MAX_JSON_LOG_BYTES = 2 * 2**30
MAX_UNPACKED_BYTES = 32 * 2**30
MAX_ANSWERS = 5_000_000


@dataclass(frozen=True, slots=True)
class Answer:
    """One attempt at one question. `scores` is empty if the attempt ended in an error."""

    question: str
    epoch: int
    fingerprint: str
    scores: Mapping[str, object]
    fields: Mapping[str, object]
    place: str


@dataclass(frozen=True)
class Run:
    """One model on one task, under one filter.

    `right_or_wrong` holds the metrics that the tool defines as 0 or 1, by name alone. `planned` is the number of
    questions that the run says it asked, if it says, and `limited` tells that they were a part of the task that was
    not drawn at random. `reductions` has the tool's own result for a question, by metric and reducer. `clusters` are
    the fields that the task declares its questions to be clustered by.
    """

    tool: str
    task: str
    filter: str | None
    epochs: int
    planned: int | None
    answers: Sequence[Answer]
    right_or_wrong: frozenset[str]
    limited: bool = False
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    reducers: Sequence[str] = ()
    reductions: Mapping[tuple[str, str], Mapping[str, object]] = field(default_factory=dict)
    clusters: Sequence[str] = ()


def decode(data: bytes | str, kind: type[T], place: str) -> T:
    """Parse JSON into `kind`, skipping the transcripts and whatever else `kind` does not name."""
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            # Both tools write NaN, and editors add byte-order marks. Only the slower parser takes those.
            return msgspec.convert(json.loads(data), kind)
    except RecursionError:
        raise InputError(f"{place} is nested too deeply to be a log") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{place} does not have the layout of an evaluation log: {printable(error)}") from None
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON ({error}). If it was cut short, copy it again") from None


def choose(names: Sequence[str], wanted: str | None, noun: str, option: str, source: str) -> str:
    """The name that was asked for, or the only one there is."""
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None:
        raise InputError(f"{source} has several {noun}s: {format_list(names, 30)}. Choose one with {option}")
    if wanted not in names:
        raise InputError(f"{source} has no {noun} {wanted!r}, only {format_list(names, 30)}. Choose one with {option}")
    return wanted


def picked(record: object, names: Sequence[str]) -> dict[str, Any]:
    """The named entries of a question's own fields."""
    return {name: record[name] for name in names if name in record} if isinstance(record, dict) else {}


def check_size(size: int, limit: int, place: str) -> None:
    if size > limit:
        raise InputError(f"{place} holds more than {limit // 2**20:,} MB, which is the limit for it")


def check_count(answers: int, place: str) -> None:
    if answers > MAX_ANSWERS:
        raise InputError(f"{place} has more than {MAX_ANSWERS:,} samples, the limit for a log. Save its scores as CSV")
