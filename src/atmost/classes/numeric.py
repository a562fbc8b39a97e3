"""The bases of the rules and classes with two labels over numbers and times."""

from typing import Any

from numpy.typing import NDArray

from atmost._support.text import printable
from atmost.classes.builtin import BuiltinClass
from atmost.classes.two_labels import TwoLabelRule, refuse_missing, require_numbers
from atmost.errors import InputError
from atmost.tables import Kind, Labels, Table


class NumericRule(TwoLabelRule, frozen=True, kw_only=True):
    def __post_init__(self) -> None:
        super().__post_init__()
        if len({column.name for column in self.columns if column.kind != "category"}) < max(1, len(self.columns)):
            raise InputError("this hypothesis needs one or more columns of numbers or times, with distinct names")

    def _kind_of(self, name: str) -> Kind:
        for column in self.columns:
            if column.name == name:
                return column.kind
        raise InputError(f"the rule reads the column '{printable(name)}', which is not among its columns")


class NumericClass(BuiltinClass):
    def _prepare(self, table: Table, labels: Labels) -> None:
        require_numbers(table, type(self).__name__)


def numbers_in(table: Table, name: str) -> NDArray[Any]:
    """The values of a column that a rule reads. The rule does not guess at a missing one."""
    column = next(column for column in table.columns if column.name == name)
    refuse_missing(column, "this rule")
    return column.values
