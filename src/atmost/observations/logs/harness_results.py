"""The harness's results file: which samples belong to it, and what it says of their task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atmost._support.text import printable
from atmost.observations.logs import runs
from atmost.observations.logs.recognise import TIME, kind_of, whole_text

_NAME = re.compile(rf"(?:samples_)?(?P<task>.*?)(?:_(?P<time>{TIME}))?\.\w+(?:\.gz)?", re.DOTALL)


def task_and_time(path: Path) -> tuple[str, str | None]:
    """Only the file's name says which task and which run its lines belong to."""
    match = _NAME.fullmatch(path.name)
    return (match["task"], match["time"]) if match else (path.name, None)


@dataclass(frozen=True)
class HarnessResults:
    path: Path
    content: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "HarnessResults":
        return cls(path, runs.decode(whole_text(path), dict[str, Any], printable(path)))

    def task_of(self, samples: Path) -> str | None:
        """Which of its tasks the samples are of. Up to 0.4.2, their name is the model's arguments and the task."""
        name, time = task_and_time(samples)
        own_time = task_and_time(self.path)[1]
        if samples.parent != self.path.parent or (time and own_time and time != own_time):
            return None
        tasks = {task for part in ("results", "configs", "n-samples", "higher_is_better") for task in self._table(part)}
        fitting = [task for task in tasks if name == task or (time is None and name.endswith(f"_{task}"))]
        return max(fitting, key=len, default=None)

    def wrote(self, samples: Path) -> bool:
        """Whether the samples come from this very run."""
        name, time = task_and_time(samples)
        arguments = self._table("config").get("model_args")
        if time is None and isinstance(arguments, str):
            return name == f"{re.sub('/|=', '__', arguments)}_{self.task_of(samples)}"
        return time == task_and_time(self.path)[1]

    def count(self, task: str, which: str) -> int | None:
        count = self._table("n-samples", task).get(which)
        return count if isinstance(count, int) else None

    def is_limited(self, task: str) -> bool:
        asked, offered = self.count(task, "effective"), self.count(task, "original")
        return bool(self._table("config").get("limit")) if asked is None or offered is None else asked < offered

    def higher_is_better(self, task: str) -> dict[str, bool]:
        """Up to 0.4.2, only the task's configuration says."""
        metrics = self._table("configs", task).get("metric_list")
        entries = [each for each in metrics if isinstance(each, dict)] if isinstance(metrics, list) else []
        said = {str(each.get("metric")): each.get("higher_is_better") for each in entries}
        said |= self._table("higher_is_better", task)
        return {metric: higher for metric, higher in said.items() if isinstance(higher, bool)}

    def _table(self, *keys: str) -> dict[str, Any]:
        found = self.content
        for key in keys:
            found = inner if isinstance(inner := found.get(key), dict) else {}
        return found


def results_of(samples: Sequence[Path]) -> dict[Path, tuple[str, HarnessResults | None]]:
    """Each file's task, and the results that lie beside it, whatever --output_path called them."""
    times = {task_and_time(path)[1] for path in samples}
    beside = [
        HarnessResults.read(path)
        for folder in sorted({path.parent for path in samples})
        for path in sorted(folder.glob("*.json*"))
        if (None in times or task_and_time(path)[1] in {*times, None}) and kind_of(path) == "results"
    ]
    found: dict[Path, tuple[str, HarnessResults | None]] = {}
    for path in samples:
        fitting = [(task, results) for results in beside if (task := results.task_of(path))]
        found[path] = max(fitting, key=lambda pair: pair[1].wrote(path), default=(task_and_time(path)[0], None))
    return found
