"""Files and frames in; counts or typed columns out."""

from atmost.tables.arrays import as_table, table_array
from atmost.tables.labels import as_labels, label_array, mistakes
from atmost.tables.names import class_key, class_order, positive_class
from atmost.tables.options import ReadOptions
from atmost.tables.table import Column, ColumnType, Kind, Label, Labels, Rows, Table

__all__ = [
    "Column",
    "ColumnType",
    "Kind",
    "Label",
    "Labels",
    "ReadOptions",
    "Rows",
    "Table",
    "as_labels",
    "as_table",
    "class_key",
    "class_order",
    "label_array",
    "mistakes",
    "positive_class",
    "table_array",
]
