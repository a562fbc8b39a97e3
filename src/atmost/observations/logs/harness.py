"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, with one line for each question and filter."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from atmost._options import option
from atmost._support.text import printable
from atmost.errors import InputError
from atmost.observations.logs import runs
from atmost.observations.logs.harness_results import HarnessResults
from atmost.observations.logs.recognise import whole_text
from atmost.observations.logs.runs import Answer, Run
from atmost.tables.streams import open_text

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


def read_samples(
    path: Path, task: str, results: HarnessResults | None, wanted_filter: str | None, fields: Sequence[str]
) -> Run:
    by_filter: dict[str, list[Answer]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for place, row in _rows(path):
        answer = _answer(row, fields, place)
        seen[answer.question] += 1
        # Older logs repeat the questions for each filter without naming it, so those filters go by number.
        by_filter[str(row.get("filter", seen[answer.question]))].append(answer)
    if not by_filter:
        raise InputError(f"{printable(path)} has no samples. Run lm_eval with --log_samples")
    chosen = runs.choose(list(by_filter), wanted_filter, "filter", option("filter"), printable(path))
    binary = frozenset() if _FRACTIONAL_TASK.search(task) else RIGHT_OR_WRONG
    run = Run("lm-evaluation-harness", task, chosen, 1, None, by_filter[chosen], binary)
    if results is None:
        return run
    run = replace(run, higher_is_better=results.higher_is_better(task))
    if not results.wrote(path):
        return run
    return replace(run, planned=results.count(task, "effective"), limited=results.is_limited(task))


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with open_text(path) as file:
        is_array = file.read(2**16).lstrip().startswith("[")
    if not is_array:
        return _lines(path)
    name = printable(path)
    rows = runs.decode(whole_text(path), list[dict[str, Any]], name)
    runs.check_count(len(rows), name)
    return ((f"sample {number:,} of {name}", row) for number, row in enumerate(rows, start=1))


def _lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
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
