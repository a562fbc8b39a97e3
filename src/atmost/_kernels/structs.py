"""Bundles of arrays and integers that kernels take by reference.

Numba passes a tuple of arrays word by word, and counts references to its own classes on every access. A `Struct` is
one pointer to a table of integers, so a call costs the same however much it carries. Python owns the memory.
"""

import ctypes
import math
from typing import Any, ClassVar, NamedTuple, Self, get_args

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)
from numpy.typing import NDArray

from atmost._kernels.views import WORD, ViewType

_CACHE_LINE = 64
_NoBytes = ctypes.c_char * 0


class _FieldLayout(NamedTuple):
    place: int
    kind: Any
    dtype: Any  # None unless it is an array.


# By qualified name. A struct's Numba type holds only that name, since it is pickled with the machine code.
_layouts: dict[str, dict[str, _FieldLayout]] = {}


class Struct:
    """Annotate each field as `int`, as a view, as a `Struct` or as `Self`.

    Integers start at 0. For an array, pass either the array or a shape, which gets memory that is not cleared.
    """

    numba_type: ClassVar[Any]
    _fields: ClassVar[dict[str, _FieldLayout]]
    _words: ClassVar[int]

    _table: NDArray[np.int64]  # What kernels read. The arrays that were given as shapes follow it in memory.
    _address: int
    _memory: NDArray[np.uint8]
    _skipped: int  # The bytes of `_memory` before the table, which starts a cache line.
    _given: dict[str, Any]

    def __init_subclass__(cls) -> None:
        cls.numba_type = _StructType(f"{cls.__module__}.{cls.__qualname__}")
        cls._fields = _layouts[cls.numba_type.struct] = {}
        place = 0
        for name, annotation in cls.__annotations__.items():
            kind = kernel_type(cls if annotation is Self else annotation)
            if annotation is int:
                setattr(cls, name, property(lambda self, place=place: self._table.item(place)))  # type: ignore[misc]
            cls._fields[name] = _FieldLayout(place, kind, getattr(kind, "dtype", None))
            place += 1 + getattr(kind, "ndim", 0)
        cls._words = place

    def __init__(self, **values: Any) -> None:
        fields, words, offsets = self._fields, [0] * self._words, {}
        size = 8 * self._words
        for name, value in values.items():
            if type(value) is tuple:
                place, _, dtype = fields[name]
                offsets[place] = size = size + _CACHE_LINE & -_CACHE_LINE
                words[place + 1 : place + 1 + len(value)] = value
                size += math.prod(value, start=dtype.itemsize)
            else:
                self._record(words, name, value)
        memory = np.empty(size + _CACHE_LINE, np.uint8)
        address = _address_of(memory)
        skipped = -address % _CACHE_LINE
        for place, offset in offsets.items():
            words[place] = address + skipped + offset
        table = np.ndarray(len(words), np.int64, memory, skipped)
        table[:] = words
        self.__dict__.update(_table=table, _address=address + skipped, _memory=memory, _skipped=skipped, _given=values)

    def __getattr__(self, name: str) -> Any:
        """An array that was given as a shape. Python seldom needs one, so it is made on first use."""
        if name not in self._given:
            raise AttributeError(name)
        place, _, dtype = self._fields[name]
        offset = self._table.item(place) - self._address + self._skipped
        self.__dict__[name] = np.ndarray(self._given[name], dtype, self._memory, offset)
        return self.__dict__[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._record(self._table, name, value)

    def _record(self, words: Any, name: str, value: Any) -> None:
        place, kind, dtype = self._fields[name]
        if dtype is None:
            words[place] = value._address if isinstance(value, Struct) else value
        elif value.dtype == dtype and value.ndim == kind.ndim:
            words[place : place + 1 + kind.ndim] = _address_of(value), *value.shape
        else:
            raise TypeError(f"{name} must be {kind}")
        self.__dict__[name] = value


def _address_of(array: NDArray[Any]) -> int:
    """Several times faster than `array.ctypes.data`, and it refuses an array that has gaps or is read-only."""
    return ctypes.addressof(_NoBytes.from_buffer(array))  # type: ignore[arg-type]


def kernel_type(annotation: Any) -> Any:
    """What kernels make of a field's or a parameter's annotation."""
    if annotation is int:
        return types.int64
    return get_args(annotation)[1] if get_args(annotation) else annotation.numba_type


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: str) -> None:
        self.struct = struct
        super().__init__(f"struct({struct})")


class _StructModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _layouts[kind.struct][name].kind


def _read_field(context: Any, builder: Any, kind: Any, table: Any, name: str) -> Any:
    place, field, _ = _layouts[kind.struct][name]
    address = builder.gep(table, [WORD(place)], inbounds=True)
    value = builder.load(builder.bitcast(address, context.get_value_type(field).as_pointer()))
    if isinstance(field, ViewType | _StructType):
        # Kernels never change these, so the compiler need not read them again after every store.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _write_integer(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    place, field, _ = _layouts[signature.args[0].struct][name]
    value = context.cast(builder, arguments[1], signature.args[1], field)
    builder.store(value, builder.gep(arguments[0], [WORD(place)]))


def _from_python(_: Any, struct: Any, unboxing: Any) -> Any:
    address = unboxing.pyapi.object_getattr_string(struct, "_address")
    pointer = unboxing.builder.inttoptr(unboxing.pyapi.long_as_longlong(address), WORD.as_pointer())
    unboxing.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_StructType)(_StructModel)
infer_getattr(_FieldTypes)
lower_getattr_generic(_StructType)(_read_field)
lower_setattr_generic(_StructType)(_write_integer)
typeof_impl.register(Struct)(lambda struct, _: struct.numba_type)
unbox(_StructType)(_from_python)
