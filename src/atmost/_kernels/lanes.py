"""Vectors of sixteen integers, as values in kernels.

LLVM lowers them for the processor at hand, so the results are the same with any instruction set. A vector has the
integer type of the array that it came from. It supports `+`, `-`, `*` and `&`, lane by lane, and wraps on overflow.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from atmost._kernels.intrinsics import intrinsic, lowering, typing_of

LANES = 16


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"atmost.int{bits}x{LANES}")


def _llvm(vector: Any) -> Any:
    return ir.VectorType(ir.IntType(vector.bits), LANES)


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Any) -> None:
        super().__init__(manager, vector, _llvm(vector))


def _define(operators: list[Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    for name in operators:
        typing_of(name)(lambda _: lambda a, b: a if isinstance(a, _VectorType) and a == b else None)
        lowering(name, _VectorType, _VectorType)(lambda _, builder, __, pair: instruction(builder, *pair))


def larger(a: Any, b: Any) -> Any:
    """The larger of two vectors, lane by lane. It exists in kernels only."""


def smaller(a: Any, b: Any) -> Any:
    """The smaller of two vectors, lane by lane. It exists in kernels only."""


register_model(_VectorType)(_VectorModel)
_define([operator.add, operator.iadd], lambda builder, a, b: builder.add(a, b))
_define([operator.sub], lambda builder, a, b: builder.sub(a, b))
_define([operator.mul], lambda builder, a, b: builder.mul(a, b))
_define([operator.and_], lambda builder, a, b: builder.and_(a, b))
_define([larger], lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
_define([smaller], lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))


def _repeat(context: Any, builder: Any, value: Any, kind: Any, vector: Any) -> Any:
    lane = context.cast(builder, value, kind, types.Integer.from_bitwidth(vector.bits))
    first = builder.insert_element(ir.Constant(_llvm(vector), None), lane, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


def _vector_in(array: Any) -> Any:
    return _VectorType(8 * array.dtype.itemsize)


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, arguments[1], builder.extract_value(arguments[0], 1))
    first = builder.bitcast(builder.extract_value(arguments[0], 0), _llvm(_vector_in(kind)).as_pointer())
    return builder.gep(first, [arguments[1]], inbounds=True)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """One row of an array that has `LANES` columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), align=1)

    return _vector_in(array)(array, row), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Set one row of an array that has `LANES` columns. The array's integers may be wider than the vector's."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.sext(arguments[2], _llvm(_vector_in(array)))
        builder.store(value, _row(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(array, row, vector), emit


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the integer type of the array `like`."""
    vector = _vector_in(like)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(context, builder, arguments[1], value, vector)

    return vector(like, value), emit


@intrinsic
def only(_: Any, bits: Any, vector: Any) -> Any:
    """`vector` in the lanes whose bit is set in the integer `bits`, and 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own = ir.Constant(_llvm(vector), [1 << lane for lane in range(LANES)])
        marked = builder.and_(_repeat(context, builder, arguments[0], bits, vector), own)
        return builder.and_(builder.sext(builder.icmp_signed("==", marked, own), _llvm(vector)), arguments[1])

    return vector(bits, vector), emit


@intrinsic
def popcounts(_: Any, vector: Any) -> Any:
    """How many bits are set in each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_llvm(vector), [_llvm(vector)])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{LANES}i{vector.bits}")
        return builder.call(function, arguments)

    return vector(vector), emit


@intrinsic
def lane_bits(_: Any, like: Any) -> Any:
    """How many bits a lane of the array `like` has."""
    return types.int64(like), lambda *_: ir.IntType(64)(8 * like.dtype.itemsize)
