"""Keeping BLAS to one thread. On small matrices its threads gain nothing, and on busy cores they stall."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit is the whole process's, so the first search to start sets it and the last to end lifts it."""

    def __init__(self) -> None:
        self._lock, self._searches, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._searches:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._searches += 1
        try:
            yield
        finally:
            with self._lock:
                self._searches -= 1
                if not self._searches:
                    self._limit.close()


@cache
def _controller() -> Any:
    return ThreadpoolController()


one_blas_thread = _SharedLimit()
