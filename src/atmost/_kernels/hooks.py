"""The private parts of Numba that we use, and which of them this version has.

They only save time. Without one, kernels are compiled in Numba's stock way and give the same results.
"""

from pkgutil import resolve_name
from typing import Any

# Without one of these, Numba's default holds.
OPTIONS = {
    name: f"numba.core.cpu:CPUTargetOptions.{name}"
    for name in ("_nrt", "forceinline", "no_cfunc_wrapper", "no_cpython_wrapper")
}
# Without any one of these, Numba copies an entry point into each kernel that calls it, and every run compiles.
CALL_BY_ADDRESS = (
    "numba.core.callconv:CPUCallConv.call_function",
    "numba.core.callconv:CPUCallConv.get_function_type",
    "numba.core.callconv:CPUCallConv.return_status_propagate",
    "numba.core.codegen:JITCodeLibrary.get_pointer_to_function",
    "numba.core.funcdesc:FunctionDescriptor.llvm_func_name",
)
# Without any one of these, every run compiles. Numba's `cache=True` is no substitute: see `DiskCache`.
SERIALISER = "numba.core.caching:CompileResultCacheImpl"
PICKLER = "numba.core.serialize:dumps"
DISK_CACHE = (
    *(f"{SERIALISER}.{name}" for name in ("check_cachable", "locator", "rebuild", "reduce")),
    "numba.core.codegen:JITCPUCodegen.magic_tuple",
    PICKLER,
)
# Without this, loading from disk sets up the whole compiler first.
START_RUNTIME = "numba.core.runtime:rtsys.initialize"
# Without this, linking waits only for our own kernels' compiling.
COMPILER_LOCK = "numba.core.compiler_lock:global_compiler_lock"


def find_hook(name: str) -> Any:
    """The object with this name, or None."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError):
        return None


def has_hooks(*names: str) -> bool:
    return all(find_hook(name) is not None for name in names)
