"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, with one line for each question and filter."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from atmost._support.text import printable
from atmost.errors import InputError
from atmost.tables.logs import runs
from atmost.tables.logs.recognise import open_text
from atmost.tables.logs.runs import Answer, Run

RIGHT_OR_WRONG = frozenset(
    {"acc", "acc_norm", "acc_bytes", "acc_mutual_info", "em", "exact_match", "math_verify"}
    | {"prompt_level_strict_acc", "prompt_level_loose_acc"}
)
# TruthfulQA's mc2 tasks report a probability under the name "acc".
_FRACTIONAL_TASK = re.compile(r"mc2|tinyTruthfulQA")
_NOT_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash"}
)
_NAME = re.compile(r"(?:samples_)?(?P<task>.*?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+))?\.\w+(?:\.gz)?", re.DOTALL)


def task_and_time(path: Path) -> tuple[str, str | None]:
    """Only the file's name says which task and which run its lines belong to."""
    match = _NAME.fullmatch(path.name)
    return (match["task"], match["time"]) if match else (path.name, None)


def read_samples(path: Path, wanted_filter: str | None, fields: Sequence[str]) -> Run:
    by_filter: dict[str, list[Answer]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for place, row in _rows(path):
        answer = _answer(row, fields, place)
        seen[answer.question] += 1
        # Older logs repeat the questions for each filter without naming it, so those filters go by number.
        by_filter[str(row.get("filter", seen[answer.question]))].append(answer)
    if not by_filter:
        raise InputError(f"{printable(path)} has no samples. Run lm_eval with --log_samples")
    chosen = runs.choose(list(by_filter), wanted_filter, "filter", "--filter", printable(path))
    task, time = task_and_time(path)
    binary = frozenset() if _FRACTIONAL_TASK.search(task) else RIGHT_OR_WRONG
    planned = _planned(path.with_name(f"results_{time}.json"), task)
    return Run("lm-evaluation-harness", task, chosen, 1, planned, by_filter[chosen], binary)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    name, size = printable(path), 0
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(runs.MAX_RECORD_BYTES + 1), ""), start=1):
            place = f"line {number:,} of {name}"
            size += len(line)
            runs.check_size(len(line), runs.MAX_RECORD_BYTES, place)
            runs.check_size(size, runs.MAX_UNPACKED_BYTES, name)
            runs.check_count(number, name)
            if not line.isspace():
                yield place, runs.decode(line, dict[str, Any], place)


def _answer(row: dict[str, Any], fields: Sequence[str], place: str) -> Answer:
    question = row.get("doc_id")
    if isinstance(question, bool) or not isinstance(question, int | str):
        raise InputError(f'{place} has no "doc_id", so it is not a sample from lm-evaluation-harness')
    names = row.get("metrics", [key for key in row if key not in _NOT_METRICS])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f'{place} has "metrics" that is not a list of names')
    scores = {name: row.get(name) for name in names}
    return Answer(str(question), 1, _fingerprint(row), scores, runs.picked(row.get("doc"), fields), place)


def _fingerprint(row: dict[str, Any]) -> str:
    """The harness's own hash of the document, worked out in the same way for logs too old to have it."""
    if isinstance(row.get("doc_hash"), str):
        return str(row["doc_hash"])
    text = json.dumps(row.get("doc"), indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _planned(results: Path, task: str) -> int | None:
    """How many questions the results file says were asked. It is only a cross-check, so it may be absent."""
    try:
        with results.open("rb") as file:
            count = json.loads(file.read(runs.MAX_RECORD_BYTES))["n-samples"][task]["effective"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return count if isinstance(count, int) else None
