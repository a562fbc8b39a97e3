"""Loading search kernels, and running them under a deadline and Ctrl-C."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import Budget

Returned = TypeVar("Returned")
StopFlag = NDArray[np.int64]

_WATCH_SECONDS = 0.1


@cache
def load_search(module: str) -> Any:
    """A module of this package, with its kernels compiled. That cannot be stopped, so do it before a clock starts."""
    from atmost._kernels.linking import link_kernels

    search = import_module(f"atmost.classes.{module}")
    link_kernels()
    return search


def stop_flag() -> StopFlag:
    """A flag that is not set."""
    return np.zeros(1, np.int64)


def run_stoppable(
    tasks: Sequence[Callable[[], Returned]], stop: StopFlag, budget: Budget, watch: Callable[[], None] | None = None
) -> list[Returned]:
    """Run each task in a thread, and return their results in order.

    `stop` is set at the deadline, on Ctrl-C and when a task fails, so each must poll `is_set(stop)` and return soon.
    Past the deadline it is set from the start. `watch` is called in this thread ten times a second, to show progress.
    """
    stop[0] = not budget.seconds_left
    with ThreadPoolExecutor(len(tasks), "atmost-search") as pool:
        try:
            runs = [pool.submit(task) for task in tasks]
            while budget.seconds_left:
                ended, running = wait(runs, min(_WATCH_SECONDS, budget.seconds_left), FIRST_EXCEPTION)
                if not running or any(run.exception() for run in ended):
                    break
                if watch is not None:
                    watch()
        finally:
            stop[0] = 1
    return [run.result() for run in runs]
