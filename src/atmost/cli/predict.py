"""`atmost predict`."""

import sys
from collections.abc import Iterable, Iterator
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
    dialect: Annotated[
        str | None,
        Option(
            "--dialect",
            metavar="DATABASE",
            help="For --export sql: duckdb (the default), sqlite, postgres, mysql, spark or bigquery.",
        ),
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
    if dialect is not None and export != "sql":
        raise InputError("--dialect goes with --export sql")
    loaded = load_model(model)
    if export:
        chunks: Iterable[str] = [_source_code(loaded.hypothesis, export, "duckdb" if dialect is None else dialect)]
    else:
        chunks = _predictions(loaded, files, keep or [], reading, for_terminal=output is None and sys.stdout.isatty())
    # CSV is data, so it is UTF-8 whatever the locale. JSON can hold half of a character, which UTF-8 cannot.
    encoded = (chunk.encode(errors="backslashreplace") for chunk in chunks)
    if output is None:
        sys.stdout.buffer.writelines(encoded)
        return
    with replacing(output) as file:
        file.writelines(encoded)


def _predictions(
    model: Any, files: list[str] | None, keep: list[str], reading: "ReadOptions", *, for_terminal: bool
) -> Iterator[str]:
    from atmost.observations.source import open_source
    from atmost.tables import csv_chunks
    from atmost.tables.names import cell_text
    from atmost.tables.writing import is_formula
    from atmost.workflows.recorded_reading import reading_for_model

    trained = model.hypothesis.columns
    source = open_source(
        files, reading_for_model(model.certificate, reading), wanted=[column.name for column in trained]
    )
    kept = [source.column(name, "--keep") for name in keep]
    if "prediction" in kept:
        raise InputError("--keep prediction would give two columns of that name")
    columns = source.read(like=trained, copied=kept)
    cells = [columns.copied[name].tolist() for name in kept]
    # Behind the formula guard's apostrophe, a label's padding would make it another class than its prediction.
    if guarded := {label for label in model.hypothesis.labels if is_formula(str(label))}:
        cells = [[bare if (bare := cell_text(text)) in guarded else text for text in column] for column in cells]
    rows = zip(*cells, model.predict(columns.table).tolist(), strict=True)
    return csv_chunks([*kept, "prediction"], rows, for_terminal=for_terminal)


def _source_code(hypothesis: Any, language: str, dialect: str) -> str:
    from atmost.classes.trees import Tree

    if language not in ("sql", "python"):
        raise InputError(f"--export takes sql or python, not {language!r}")
    if not isinstance(hypothesis, Tree):
        raise InputError("--export works with trees only")
    return hypothesis.to_sql(dialect) + "\n" if language == "sql" else hypothesis.to_python()
