"""Keeping kernels' machine code on disk."""

import hashlib
import pickle
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from atmost._kernels.hooks import CALL_BY_ADDRESS, DISK_CACHE, PICKLER, SERIALISER, START_RUNTIME, find_hook, has_hooks
from atmost._support.files import replacing
from atmost._support.notices import notice
from atmost.errors import InputError

_EVERY_RUN = "compiling the search, as on every run"
_announced = threading.Event()


def _announce_once(message: str) -> None:
    if not _announced.is_set():
        _announced.set()
        notice(message)


class DiskCache:
    """One checksummed file for each kernel and processor. Numba calls `load_overload` and `save_overload`.

    Numba's own cache numbers its files through an index, which two first runs can get crossed; it raises on a damaged
    file; and it misses edits to what a kernel uses from another module, such as the layout of a struct.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._serialiser = function, find_hook(SERIALISER)(function)
        self.cache_path = self._serialiser.locator.get_cache_path()
        self.missed = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            content = self._path(context.codegen()).read_bytes()
            checksum, payload = content[:32], content[32:]
            if checksum == self._checksum(payload):
                # Loading needs only Numba's runtime. Its compiler's tables take far longer, and import SciPy.
                if start_runtime := find_hook(START_RUNTIME):
                    start_runtime(context)
                else:
                    context.refresh()
                return self._serialiser.rebuild(context, pickle.loads(payload))
        self.missed = True
        _announce_once("compiling the search for this machine; later runs start at once")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._serialiser.check_cachable(compiled):
            return
        payload = find_hook(PICKLER)(self._serialiser.reduce(compiled))
        # A full disk costs only the next run's time.
        with suppress(InputError), replacing(self._path(compiled.codegen)) as file:
            file.write(self._checksum(payload) + payload)

    def _path(self, codegen: Any) -> Path:
        variant = repr((codegen.magic_tuple(), numba.config.BOUNDSCHECK))
        name = f"{self._function.__module__}.{self._function.__name__}.{sys.implementation.cache_tag}"
        return Path(self.cache_path, f"{name}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        versions = f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode()
        return hashlib.sha256(versions + _hash_sources(self._function.__module__) + payload).digest()


def attach_cache(dispatcher: Any) -> DiskCache | None:
    """Have a kernel kept on disk, if it can be. If not, say why it is about to be compiled."""
    # A recursive kernel that Numba has linked in its own way can crash the process that loads it.
    if not has_hooks(*DISK_CACHE, *CALL_BY_ADDRESS) or not hasattr(dispatcher, "_cache"):
        _announce_once(f"{_EVERY_RUN}: the result cannot be kept with Numba {numba.__version__}")
        return None
    try:
        disk = dispatcher._cache = DiskCache(dispatcher.py_func)
    except RuntimeError:  # No folder can be written to.
        _announce_once(f"{_EVERY_RUN}: set NUMBA_CACHE_DIR to a writable folder to keep the result")
        return None
    return disk


@cache
def _hash_sources(module_name: str) -> bytes:
    """A hash of this package, of a module, and of all that it takes, however indirectly, by `from its_package...`."""
    package = module_name.partition(".")[0]
    sources = {f"{__package__}.{file.stem}": file.read_bytes() for file in Path(__file__).parent.glob("*.py")}
    waiting = [module_name]
    while waiting:
        name = waiting.pop()
        if name in sources or not (file := getattr(sys.modules.get(name), "__file__", None)):
            continue
        sources[name] = Path(file).read_bytes()
        for module, names in re.findall(rf"(?m)^from ({package}[\w.]*) import (\([^)]*|.*)", sources[name].decode()):
            waiting += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", names))]
    return hashlib.sha256(b"".join(source for _, source in sorted(sources.items()))).digest()
