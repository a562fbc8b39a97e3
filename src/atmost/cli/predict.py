"""`atmost predict`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from atmost._support.files import replacing
from atmost.cli import options
from atmost.cli.output import check_output
from atmost.cli.reading import with_reading_options
from atmost.errors import InputError

if TYPE_CHECKING:
    from atmost.tables import ReadOptions

_SUFFIXES = {None: ".csv", "sql": ".sql", "python": ".py"}


@with_reading_options
def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model that atmost learn saved.")],
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help="Tables to predict on.")] = None,
    keep: Annotated[
        list[str] | None, Option("--keep", metavar="COLUMN", help="Copy this column, such as an id, to the output.")
    ] = None,
    export: Annotated[
        str | None, Option("--export", metavar="LANGUAGE", help="Trees: write the rule as sql or python instead.")
    ] = None,
    output: options.Output = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Apply a saved model to a table, and write CSV.

    Columns are matched by name, and read by the types that the model was trained with.

    Example: atmost predict model.json new.csv --keep id -o predictions.csv
    """
    from atmost.workflows.saved import load_model

    check_output(output, [model, *(files or ())], writes=_SUFFIXES.get(export))
    if bool(files) == bool(export):
        raise InputError("give a table to predict on, or --export sql or --export python, but not both")
    hypothesis = load_model(model).hypothesis
    chunks = [_source_code(hypothesis, export)] if export else _predictions(hypothesis, files, keep or [], reading)
    if output is None:
        # CSV is data, so it is UTF-8 whatever the locale.
        sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
        return
    with replacing(output) as file:
        file.writelines(chunk.encode() for chunk in chunks)


def _predictions(hypothesis: Any, files: list[str] | None, keep: list[str], reading: "ReadOptions") -> Iterator[str]:
    from atmost.tables import csv_chunks, open_source

    source = open_source(files, reading, wanted=[column.name for column in hypothesis.columns])
    kept = [source.column(name, "--keep") for name in keep]
    if "prediction" in kept:
        raise InputError("--keep prediction would give two columns of that name")
    columns = source.read(like=hypothesis.columns, copied=kept)
    cells = [*(columns.copied[name].tolist() for name in kept), hypothesis.predict(columns.table).tolist()]
    return csv_chunks([*kept, "prediction"], zip(*cells, strict=True))


def _source_code(hypothesis: Any, language: str) -> str:
    from atmost.classes.trees import Tree

    if language not in ("sql", "python"):
        raise InputError(f"--export takes sql or python, not {language!r}")
    if not isinstance(hypothesis, Tree):
        raise InputError("--export works with trees only")
    return hypothesis.to_sql() + "\n" if language == "sql" else hypothesis.to_python()
