"""Telling a log from a table, by the start of a file or the names in a folder."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from atmost._support.text import printable
from atmost.errors import InputError
from atmost.observations.logs import runs
from atmost.tables.streams import open_text

LogKind = Literal["samples", "results", "inspect", "manifest"]
TIME = r"\d{4}-\d\d-\d\dT[\d.-]+"

_HEAD = 2**16
_MOST_OF_FIRST_LINE = 2**24
_SAMPLE_KEYS = re.compile(r'"(?:filtered_resps|resps|doc_hash|metrics)"\s*:')
_RESULTS_NAME = re.compile(rf"^results_|_{TIME}\.json$", re.IGNORECASE)
_RESULTS_KEYS = re.compile(r'"(?:group_subtasks|configs|n-samples|higher_is_better)"\s*:\s*\{')


def whole_text(path: Path) -> bytes:
    runs.check_size(path.stat().st_size, runs.MAX_JSON_LOG_BYTES, printable(path))
    data = bytearray()
    with open_text(path) as file:
        while piece := file.read(2**20):
            data += piece.encode()
            runs.check_size(len(data), runs.MAX_JSON_LOG_BYTES, printable(path))
    return bytes(data)


def kind_of(path: Path) -> LogKind | None:
    """Which of the tools' files this is. Only a regular file is opened, since looking would use up a pipe."""
    try:
        if not path.is_file():
            return None
        name = path.name.lower().removesuffix(".gz")
        if name.endswith(".eval"):
            return "inspect"
        if not name.endswith((".json", ".jsonl", ".ndjson")):
            return None
        with open_text(path) as file:
            head = file.read(_HEAD).lstrip()
            # Up to 0.4.2 the harness wrote one indented array, though it called the file .jsonl.
            if re.match(r'\[\s*\{\s*"doc_id"\s*:', head):
                return "samples" if re.search(r'"filtered_resps"\s*:', head + file.read(_MOST_OF_FIRST_LINE)) else None
            if not head.startswith("{"):
                return None
            # A long prompt can push the keys that mark a sample far along the first line.
            first = head.partition("\n")[0] if "\n" in head else head + file.readline(_MOST_OF_FIRST_LINE)
    except (OSError, ValueError):
        return None
    if re.search(r'"doc_id"\s*:', first) and _SAMPLE_KEYS.search(first):
        return "samples"
    if name.endswith(".json") and re.search(r'"eval"\s*:\s*\{', head) and re.search(r'"(?:status|task_id)"', head):
        # logs.json holds the header of each log in its folder, under the log's name.
        return "manifest" if re.match(r'\{\s*"[^"]*\.(?:eval|json)"\s*:', head) else "inspect"
    if re.match(r'\{\s*"results"\s*:\s*\{', head) and (_RESULTS_NAME.search(name) or _RESULTS_KEYS.search(head)):
        return "results"
    return None


def logs_in(folder: Path) -> dict[Path, LogKind]:
    """The logs in a folder, or else in its subfolders: the harness writes one for each model."""
    for pattern in ("*", "*/*"):
        paths = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if found := {path: kind for path in paths if (kind := kind_of(path))}:
            return found
    return {}


def refuse_log_as_table(name: str, columns: Collection[str]) -> None:
    """Samples that come through a pipe are not recognised as a log, and as a table each filter would add rows."""
    if {"doc_id", "filtered_resps"} <= set(columns):
        raise InputError(
            f"{name} holds samples from lm-evaluation-harness, which may have several lines for each question."
            " Name the .jsonl file or its folder, so that it is read as a log"
        )


def is_log(path: object) -> bool:
    """Whether this names an evaluation log, or a folder with one. It reads only the start of a file."""
    if not isinstance(path, str | os.PathLike):
        return False
    try:
        return bool(logs_in(Path(path))) if Path(path).is_dir() else kind_of(Path(path)) is not None
    except (OSError, ValueError):
        return False
