"""Operations for kernels that are single LLVM instructions, and Numba's decorators for writing more, with types."""

from collections.abc import Callable
from typing import Any

from numba import extending, types

Decorator = Callable[[Callable[..., Any]], Any]
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
typing_of: Callable[[Any], Decorator] = extending.type_callable
lowering: Callable[..., Decorator] = extending.lower_builtin


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """How many bits of an integer are set, as an int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, types.int64)

    return types.int64(word), emit


@intrinsic
def is_set(_: Any, flag: Any) -> Any:
    """Whether another thread has set a view's first item. The load is atomic, so that no loop hoists it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load_atomic(builder.extract_value(arguments[0], 0), "monotonic", flag.dtype.itemsize)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), emit
