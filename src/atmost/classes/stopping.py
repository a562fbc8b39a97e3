"""Running search kernels under a deadline and Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import Budget

Result = TypeVar("Result")
StopFlag = NDArray[np.int64]

_WATCH_SECONDS = 0.1


def stop_flag() -> StopFlag:
    """A flag that is not set."""
    return np.zeros(1, np.int64)


def run_stoppable(
    work: Callable[[StopFlag, int], Result],
    budget: Budget,
    *,
    workers: int = 1,
    quick: bool = False,
    watch: Callable[[], None] | None = None,
) -> list[Result]:
    """Call `work(stop, worker)` for each worker number, each in a thread, and return the results in that order.

    `stop` is set at the deadline, on Ctrl-C and when a worker fails, so `work` must poll `is_set(stop)` and
    return soon. Past the deadline it is set from the start. Compile first: compilation cannot be stopped.

    Args:
        work: Calls a kernel.
        budget: Gives the deadline.
        workers: How many threads to run.
        quick: The work surely ends within a few hundredths of a second, so it runs in this thread, unwatched.
        watch: Called in this thread ten times a second, to report progress.
    """
    stop = stop_flag()
    stop[0] = not budget.seconds_left
    if quick:
        return [work(stop, worker) for worker in range(workers)]
    with ThreadPoolExecutor(workers, "atmost-search") as pool:
        try:
            runs = [pool.submit(work, stop, worker) for worker in range(workers)]
            while budget.seconds_left:
                ended, running = wait(runs, min(_WATCH_SECONDS, budget.seconds_left), FIRST_EXCEPTION)
                if not running or any(run.exception() for run in ended):
                    break
                if watch is not None:
                    watch()
        finally:
            stop[0] = 1
    return [run.result() for run in runs]
