"""Files and frames in; counts or typed columns out.

What is already in memory goes through `as_table` and `as_labels`. Everything else goes through a `Source`:

    source = open_source(files_or_frame_or_dict, options, wanted=[label, prediction])
    label, prediction = source.find("label", label), source.find("prediction", prediction)
    source.prediction_counts(label, prediction, segment=..., group=...)   # Counts; the engine does the counting
    source.correct_counts(column), source.value_counts(column, low, high, steps)
    source.note_other_columns()
    source.read(features=..., label=..., predictions=..., numbers=..., ids=...)   # Columns, whole and aligned

`follow(path)` gives rows from a pipe as they arrive, and `csv_chunks` writes CSV. `ReadOptions` holds the way
through every refusal.

Inside, a `Reader` (delimited, json_tables, workbook, parquet, frame_reader, memory) gives raw cells or counts of
them. `features` decides what a feature's cells mean, and `checks` what labels, predictions and segments mean.
"""

from atmost.tables.arrays import as_table, table_array
from atmost.tables.arriving import Feed, follow
from atmost.tables.cells import is_frame_like
from atmost.tables.checks import MISSING, NO_PREDICTION
from atmost.tables.labels import as_labels, label_array, mistakes
from atmost.tables.names import class_key, class_order, positive_class
from atmost.tables.opening import open_source, paths_in
from atmost.tables.options import ReadOptions
from atmost.tables.source import Columns, Counts, Source, ValueCounts
from atmost.tables.table import Column, ColumnType, Kind, Label, Labels, Rows, Table
from atmost.tables.writing import csv_chunks

__all__ = [
    "MISSING",
    "NO_PREDICTION",
    "Column",
    "ColumnType",
    "Columns",
    "Counts",
    "Feed",
    "Kind",
    "Label",
    "Labels",
    "ReadOptions",
    "Rows",
    "Source",
    "Table",
    "ValueCounts",
    "as_labels",
    "as_table",
    "class_key",
    "class_order",
    "csv_chunks",
    "follow",
    "is_frame_like",
    "label_array",
    "mistakes",
    "open_source",
    "paths_in",
    "positive_class",
    "table_array",
]
