"""Files and frames in; typed columns, or counts of raw cells, out. Nothing here knows of labels or errors.

`open_readers` gives a `Reader` for each file or frame, `follow` gives rows from a pipe as they arrive, and `as_table`
takes features that are in memory already. `ReadOptions` holds the way through every refusal.
"""

from atmost.tables.arrays import array_cells, as_table, is_frame_like, table_array
from atmost.tables.names import class_key, class_order, positive_class
from atmost.tables.opening import open_readers, paths_in
from atmost.tables.options import ReadOptions
from atmost.tables.table import Column, ColumnType, Kind, Label, Labels, Rows, Table
from atmost.tables.writing import csv_chunks

__all__ = [
    "Column",
    "ColumnType",
    "Kind",
    "Label",
    "Labels",
    "ReadOptions",
    "Rows",
    "Table",
    "array_cells",
    "as_table",
    "class_key",
    "class_order",
    "csv_chunks",
    "is_frame_like",
    "open_readers",
    "paths_in",
    "positive_class",
    "table_array",
]
