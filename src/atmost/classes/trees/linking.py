"""Kinds of kernel, which keep the first run's compilation short.

Numba copies a callee into each of its callers, and optimises it again there. That suits a small `routine`. An
`entry_point` is compiled once, and called by its address. Kernels allocate nothing, so they count no references.
"""

import gc
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import AbstractTemplate, infer_global

from atmost.classes.compiled import kernel
from atmost.classes.trees.structs import kernel_type
from atmost.classes.trees.views import lowering

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_unlinked: list[Callable[[], None]] = []


def routine(function: Function, **options: Any) -> Function:
    """A kernel that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)(function))


def inlined(function: Function) -> Function:
    """A routine that is called too often to pay for a call."""
    return routine(function, forceinline=True)


def entry_point(function: Function) -> Function:
    """A kernel that takes structs and integers, for Python and for kernels that are defined after it."""
    dispatcher: Any = kernel(**_OPTIONS)(function)
    parameters = tuple(kernel_type(each.annotation) for each in inspect.signature(function).parameters.values())
    symbol = f"{function.__module__}.{function.__name__}"
    returned = {None: numba.void, bool: numba.boolean, int: numba.int64}[function.__annotations__["return"]]
    machine_code: Any = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return machine_code(*arguments)

    def link() -> None:
        nonlocal machine_code
        machine_code = dispatcher.compile(returned(*parameters))
        compiled = dispatcher.overloads[parameters]
        binding.add_symbol(symbol, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = call

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return returned(*parameters)

    @lowering(call, *parameters)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        name = builder.function.name if builder.function.name.startswith(_mangled(function)) else symbol
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(returned, parameters), name
        )
        status, result = convention.call_function(builder, callee, returned, parameters, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    infer_global(call, numba.types.Function(Typing))
    _unlinked.append(link)
    return cast(Function, call)


def _mangled(function: Callable[..., Any]) -> str:
    """How the machine's name for a function starts. A kernel that calls itself has no address yet, so it uses this."""
    return "_ZN" + "".join(f"{len(part)}{part}" for part in (*function.__module__.split("."), function.__name__))


def link_kernels() -> None:
    """Compile every entry point that has been defined, or load it from disk."""
    if not _unlinked:
        return
    with global_compiler_lock:
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes many objects and little garbage.
        try:
            while _unlinked:
                _unlinked[0]()
                del _unlinked[0]
        finally:
            if collecting:
                gc.enable()
