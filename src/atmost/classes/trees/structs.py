"""Bundles of arrays and integers that kernels take by reference.

Numba passes a tuple of arrays word by word, and counts references to its own classes on every access. A `Struct` is
one pointer to a table of integers, so a call costs the same however much it carries. Python owns the memory.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.numpy_support import as_dtype
from numpy.typing import NDArray

from atmost.classes.compiled import kernel

Function = TypeVar("Function", bound=Callable[..., Any])

Bytes = Annotated[NDArray[np.uint8], types.uint8[::1]]
Indices = Annotated[NDArray[np.uint32], types.uint32[::1]]
Ints = Annotated[NDArray[np.int32], types.int32[::1]]
Ints2 = Annotated[NDArray[np.int32], types.int32[:, ::1]]
Ints3 = Annotated[NDArray[np.int32], types.int32[:, :, ::1]]
Shorts2 = Annotated[NDArray[np.int16], types.int16[:, ::1]]
Longs = Annotated[NDArray[np.int64], types.int64[::1]]
Longs2 = Annotated[NDArray[np.int64], types.int64[:, ::1]]

_WORD = ir.IntType(64)
_fields: dict[str, dict[str, tuple[int, Any]]] = {}  # By struct and by field: the place in the table, and the type.


def entry_point(function: Function) -> Function:
    """A kernel that Python calls. It allocates nothing, so it counts no references."""
    return kernel(_nrt=False, error_model="numpy")(function)


def routine(function: Function) -> Function:
    """A kernel that only kernels call, which compiles faster."""
    return kernel(_nrt=False, error_model="numpy", no_cpython_wrapper=True)(function)


class Struct:
    """Annotate each field as `int`, as one of the array types above, as a `Struct` or as `Self`. Integers start at 0."""

    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = _StructType(cls.__name__)
        fields, place = _fields.setdefault(cls.__name__, {}), 0
        for name, annotation in cls.__annotations__.items():
            if annotation is int:
                kind = types.int64
                setattr(cls, name, property(lambda self, place=place: int(self._table[place])))  # type: ignore[misc]
            elif get_args(annotation):
                kind = get_args(annotation)[1]
            else:
                kind = (cls if annotation is Self else annotation)._numba_type_
            fields[name] = place, kind
            place += 1 + getattr(kind, "ndim", 0)

    def __init__(self, **values: Any) -> None:
        fields = _fields[type(self).__name__]
        object.__setattr__(self, "_table", np.zeros(4 * len(fields), np.int64))
        object.__setattr__(self, "_address", self._table.ctypes.data)  # type: ignore[attr-defined]
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        place, kind = _fields[type(self).__name__][name]
        table = self.__dict__["_table"]
        if isinstance(value, np.ndarray):
            if value.dtype != _dtype(kind) or value.ndim != kind.ndim or not value.flags.c_contiguous:
                raise TypeError(f"{name} must be {kind}")
            table[place] = value.ctypes.data
            for axis, size in enumerate(value.shape, 1):
                table[place + axis] = size
        else:
            table[place] = value.__dict__["_address"] if isinstance(value, Struct) else value
        self.__dict__[name] = value


@cache
def _dtype(kind: Any) -> Any:
    return as_dtype(kind.dtype)


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: str) -> None:
        self.struct = struct
        super().__init__(f"atmost.{struct}")


class _StructModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _fields[kind.struct][name][1]


def _read_field(context: Any, builder: Any, kind: Any, table: Any, name: str) -> Any:
    place, field = _fields[kind.struct][name]
    words = [builder.load(builder.gep(table, [_WORD(place + i)])) for i in range(1 + getattr(field, "ndim", 0))]
    if field == types.int64:
        return words[0]
    if isinstance(field, _StructType):
        return builder.inttoptr(words[0], _WORD.as_pointer())
    array = context.make_array(field)(context, builder)
    strides = [_WORD(_dtype(field).itemsize)]
    for size in reversed(words[2:]):
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.inttoptr(words[0], array.data.type)
    context.populate_array(array, data=data, shape=words[1:], strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _write_integer(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    place, field = _fields[signature.args[0].struct][name]
    value = context.cast(builder, arguments[1], signature.args[1], field)
    builder.store(value, builder.gep(arguments[0], [_WORD(place)]))


def _from_python(_: Any, struct: Any, unboxing: Any) -> Any:
    address = unboxing.pyapi.object_getattr_string(struct, "_address")
    pointer = unboxing.builder.inttoptr(unboxing.pyapi.long_as_longlong(address), _WORD.as_pointer())
    unboxing.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_StructType)(_StructModel)
infer_getattr(_FieldTypes)
lower_getattr_generic(_StructType)(_read_field)
lower_setattr_generic(_StructType)(_write_integer)
unbox(_StructType)(_from_python)
