"""Kinds of kernel, which keep the first run's compilation short.

Numba copies a callee into each of its callers, and optimises it again there. That suits a small `routine`. An
`entry_point` is compiled once, and called by its address. Kernels allocate nothing, so they count no references.
"""

import gc
import inspect
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import AbstractTemplate, infer_global

from atmost._support.files import discard_drafts
from atmost.classes.base import Budget
from atmost.classes.compiled import kernel
from atmost.classes.trees.structs import kernel_type
from atmost.classes.trees.views import lowering

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}


class _Unlinked(NamedTuple):
    """`link` says whether it had to compile and could keep the result."""

    link: Callable[[], bool]
    module: str
    in_background: bool


_unlinked: list[_Unlinked] = []


def routine(function: Function, **options: Any) -> Function:
    """A kernel that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)(function))


def inlined(function: Function) -> Function:
    """A routine that is called too often to pay for a call."""
    return routine(function, forceinline=True)


def background_entry_point(function: Function) -> Function:
    """An entry point that is slow to compile and calls no other, so a second process can compile it meanwhile.

    Only kernels that are defined after the last of these may call one.
    """
    return entry_point(function, in_background=True)


def entry_point(function: Function, in_background: bool = False) -> Function:
    """A kernel that takes structs and integers, for Python and for kernels that are defined after it."""
    dispatcher: Any = kernel(**_OPTIONS)(function)
    parameters = tuple(kernel_type(each.annotation) for each in inspect.signature(function).parameters.values())
    symbol = f"{function.__module__}.{function.__name__}"
    returned = {None: numba.void, bool: numba.boolean, int: numba.int64}[function.__annotations__["return"]]
    machine_code: Any = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return machine_code(*arguments)

    def link() -> bool:
        nonlocal machine_code
        machine_code = dispatcher.compile(returned(*parameters))
        compiled = dispatcher.overloads[parameters]
        binding.add_symbol(symbol, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
        return bool(dispatcher.stats.cache_misses and dispatcher.stats.cache_path)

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
    _unlinked.append(_Unlinked(link, function.__module__, in_background))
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
            _link_in_order()
        finally:
            if collecting:
                gc.enable()


def _link_in_order() -> None:
    end = max((place + 1 for place, each in enumerate(_unlinked) if each.in_background), default=0)
    _unlinked[:end] = sorted(_unlinked[:end], key=lambda each: each.in_background)
    second = None
    try:
        while _unlinked:
            if second is not None and _unlinked[0].in_background:
                second.wait()
            compiled = _unlinked[0].link()
            del _unlinked[0]
            if compiled and second is None:
                second = _start_background()
    finally:
        if second is not None:
            second.communicate()  # This closes its input, which ends it.


def _start_background() -> subprocess.Popen[bytes] | None:
    """A process that leaves the background kernels on disk. If it fails, they are compiled here as any others."""
    modules = sorted({each.module for each in _unlinked if each.in_background})
    is_python = sys.executable and not getattr(sys, "frozen", False)
    if not modules or _unlinked[0].in_background or not is_python or Budget.starting_now(None, None).threads < 2:
        return None
    code = f"import {', '.join(modules)}, {__name__} as linking; linking.compile_background()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    nowhere = subprocess.DEVNULL
    with suppress(OSError):
        command = [sys.executable, "-P", "-c", code]
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere)
    return None


def _end_with_input() -> None:
    """The input closes when the first process wants no more, and also if it is killed."""
    os.read(0, 1)
    discard_drafts()
    os._exit(0)


def compile_background() -> None:
    threading.Thread(target=_end_with_input, daemon=True).start()
    gc.disable()
    for each in _unlinked:
        if each.in_background:
            each.link()
