"""Seeded trials in parallel. A trial's draws depend on the seed and its place alone, never on who runs it."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TypeVar

import numpy as np

from atmost._support.notices import progress, progress_sent_to
from atmost._support.numbers import whole
from atmost._support.shuffle import Seed, random_keys

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")
Random = np.random.Generator
Place = tuple[int, int]

MOST_TRIALS = 1_000_000
MOST_ROWS = 1_000_000
_BATCHES_PER_WORKER = 12


def read_trials(trials: object) -> int:
    return whole(trials, "trials", least=1, most=MOST_TRIALS)


class Runner:
    """Runs the trials of one experiment."""

    def __init__(self, seed: int = 0, threads: int | None = None) -> None:
        self.seed = whole(seed, "seed")
        self._threads = None if threads is None else whole(threads, "threads", least=1)

    def random(self, purpose: str) -> Random:
        """A stream of draws for work outside the trials. Each purpose has its own."""
        return np.random.default_rng(self._key(purpose))

    def repeat(
        self, task: str, trial: Callable[[Case, Random], Outcome], cases: Sequence[Case], trials: int = 1
    ) -> list[list[Outcome]]:
        """For each case, what `trial(case, random)` returned in each of so many independent trials.

        `task` is shown as progress, and tells this call's draws from those of other calls.
        """
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        places = [(case, number) for case in range(len(cases)) for number in range(read_trials(trials))]
        shared = (trial, cases, self._key(task), os.getpid())
        progress(task, done=0)
        # The first trial runs here, so that notices reach the user, and kernels are compiled once for all workers.
        outcomes = _run_batch(*shared, places[:1])
        if rest := places[1:]:
            backend, configured = get_active_backend()
            n_jobs = self._threads or configured or -1
            batches = min(len(rest), _BATCHES_PER_WORKER * max(1, backend.effective_n_jobs(n_jobs)))
            streaming = "generator" if backend.supports_return_generator else "list"
            run = Parallel(n_jobs=min(n_jobs, max(2, batches)), batch_size=1, return_as=streaming)
            for part in run(delayed(_run_batch)(*shared, rest[batch::batches]) for batch in range(batches)):
                outcomes |= part
                progress(done=len(outcomes) / len(places))
        return [[outcomes[case, number] for number in range(trials)] for case in range(len(cases))]

    def _key(self, purpose: str) -> int:
        return int(random_keys(1, Seed(self.seed, None), f"lab:{purpose}")[0])


def _run_batch(
    trial: Callable[[Case, Random], Outcome], cases: Sequence[Case], key: int, parent: int, places: Sequence[Place]
) -> dict[Place, Outcome]:
    quiet = nullcontext() if os.getpid() == parent else warnings.catch_warnings(action="ignore")
    with quiet, progress_sent_to(None):
        return {place: trial(cases[place[0]], np.random.default_rng([key, *place])) for place in places}
