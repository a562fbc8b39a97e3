"""Compiling search kernels with Numba, and running them under a deadline and Ctrl-C.

Importing this module imports Numba, so a class imports its kernels only when it searches.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba import types
from numba.core import caching, serialize, typeinfer
from numba.core.runtime import rtsys
from numba.extending import intrinsic as _intrinsic
from numpy.typing import NDArray

from atmost._support.files import replacing
from atmost._support.notices import notice
from atmost.classes.base import Budget
from atmost.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")
StopFlag = NDArray[np.int64]

_WATCH_SECONDS = 0.1
_announced = threading.Event()


@overload
def kernel(target: Function, /) -> Function: ...
@overload
def kernel(target: Any = None, /, **options: Any) -> Callable[[Function], Function]: ...
def kernel(target: Any = None, /, **options: Any) -> Any:
    """Compile a function to run without the GIL, and keep the machine code on disk.

    Use it as `@kernel`, `@kernel(inline="always")` with any of Numba's options, or `@kernel(signature)`, which compiles
    at import. A recursive kernel needs a signature, and must cast the constants that it passes to itself, as in
    `np.int64(0)`: otherwise the next process can crash on loading it.
    """
    if inspect.isfunction(target):
        return kernel()(target)

    def decorate(function: Any) -> Any:
        compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        if compiled is function:  # NUMBA_DISABLE_JIT is set.
            return function
        try:
            compiled._cache = _DiskCache(function)
        except RuntimeError:  # No folder can be written to.
            compiled._cache = _NoCache()
        if target is not None:
            with typeinfer.register_dispatcher(compiled):
                compiled.compile(target)
            compiled.disable_compile()
        return compiled

    return decorate


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, with types: an operation for kernels that is written as LLVM instructions."""
    operation: Callable[..., Any] = _intrinsic(definition)
    return operation


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """How many bits of an integer are set, as an int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, types.int64)

    return types.int64(word), emit


@intrinsic
def stop_requested(_: Any, flag: Any) -> Any:
    """Whether the flag is set. The load is atomic, since the compiler would hoist a plain one out of a loop."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(flag)(context, builder, arguments[0]).data
        value = builder.load_atomic(first, "monotonic", flag.dtype.bitwidth // 8)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), emit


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

    `stop` is set at the deadline, on Ctrl-C and when a worker fails, so `work` must poll `stop_requested(stop)` and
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


def _announce(message: str) -> None:
    if not _announced.is_set():
        _announced.set()
        notice(message)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce("compiling the search, as on every run: set NUMBA_CACHE_DIR to a writable folder to keep the result")


class _DiskCache(caching.FunctionCache):  # type: ignore[misc]
    """One checksummed file for each signature and processor.

    Numba's own cache numbers its files through an index, which two first runs can get crossed; it raises on a damaged
    file; and it misses edits to what a kernel calls in another module.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            content = self._path(sig, target_context.codegen()).read_bytes()
            checksum, payload = content[:32], content[32:]
            if checksum == self._checksum(payload):
                # Loading needs only Numba's runtime. Its compiler's tables take far longer, and import SciPy.
                rtsys.initialize(target_context)
                return self._impl.rebuild(target_context, pickle.loads(payload))
        _announce("compiling the search for this machine; later runs start at once")
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        payload = serialize.dumps(self._impl.reduce(data))
        # A full disk costs only the next run's time.
        with suppress(InputError), replacing(self._path(sig, data.codegen)) as file:
            file.write(self._checksum(payload) + payload)

    def _path(self, sig: Any, codegen: Any) -> Path:
        closure = [cell.cell_contents for cell in self._py_func.__closure__ or ()]
        variant = repr((sig, codegen.magic_tuple(), closure, os.environ.get("NUMBA_BOUNDSCHECK")))
        name = f"{self._py_func.__module__}.{self._py_func.__name__}.{sys.implementation.cache_tag}"
        return Path(self.cache_path, f"{name}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        versions = f"{numba.__version__} {np.__version__}".encode()
        return hashlib.sha256(versions + _fingerprint(self._py_func.__module__) + payload).digest()


@cache
def _fingerprint(module_name: str) -> bytes:
    """A hash of a module's source and of all that it takes, however indirectly, by `from its_package... import`."""
    package = module_name.partition(".")[0]
    sources = {__name__: Path(__file__).read_bytes()}
    waiting = [module_name]
    while waiting:
        name = waiting.pop()
        if name in sources or not (file := getattr(sys.modules.get(name), "__file__", None)):
            continue
        sources[name] = Path(file).read_bytes()
        for module, names in re.findall(rf"(?m)^from ({package}[\w.]*) import (\([^)]*|.*)", sources[name].decode()):
            waiting += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", names))]
    return hashlib.sha256(b"".join(source for _, source in sorted(sources.items()))).digest()
