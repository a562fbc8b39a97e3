"""Durations and categoricals, which Parquet has no type for. Arrow's writers record them in a schema of their own.

The numbers here are from Message.fbs and Schema.fbs of the Arrow format.
"""

import base64
from typing import NamedTuple

from flatbuffers import number_types, table

_DURATION = 18
_UNITS = ("s", "ms", "us", "ns")
# Where the members are in their tables: Message.header, Schema.fields, three of Field, and Duration.unit.
_HEADER, _FIELDS, _TYPE_CODE, _TYPE, _DICTIONARY, _UNIT = 8, 6, 8, 10, 12, 4


class ArrowType(NamedTuple):
    duration_unit: str | None = None
    categorical: bool = False


def arrow_types(recorded: bytes) -> list[ArrowType]:
    """One for each column, from the value of the key ARROW:schema."""
    # A marker, which old writers lack, and a length come before the message.
    message = table.Table(base64.b64decode(recorded).removeprefix(b"\xff" * 4)[4:], 0)
    schema = _member(_pointed_at(message, 0), _HEADER)
    fields = schema.Offset(_FIELDS)
    return [_type_of(_pointed_at(schema, schema.Vector(fields) + 4 * at)) for at in range(schema.VectorLen(fields))]


def _type_of(field: table.Table) -> ArrowType:
    is_duration = field.GetSlot(_TYPE_CODE, 0, number_types.Uint8Flags) == _DURATION
    unit = _UNITS[_member(field, _TYPE).GetSlot(_UNIT, 1, number_types.Int16Flags)] if is_duration else None
    return ArrowType(unit, bool(field.Offset(_DICTIONARY)))


def _member(parent: table.Table, slot: int) -> table.Table:
    return _pointed_at(parent, parent.Pos + parent.Offset(slot))


def _pointed_at(parent: table.Table, position: int) -> table.Table:
    return table.Table(parent.Bytes, parent.Indirect(position))
