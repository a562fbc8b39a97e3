"""`atmost threshold`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from atmost.cli import options
from atmost.cli.output import check_output, finish
from atmost.cli.reading import with_reading_options
from atmost.errors import InputError

if TYPE_CHECKING:
    from atmost.tables import ReadOptions


@with_reading_options
def command(
    files: options.Files,
    require: Annotated[
        list[str] | None,
        Option("--require", metavar="TEXT", help="precision>=, fpr<=, recall>= or kept_error<=, and then a limit."),
    ] = None,
    score: Annotated[
        str | None,
        Option("--score", metavar="COLUMN", help="What to cut on. Default: score or, for kept_error, confidence."),
    ] = None,
    label: options.Label = None,
    positive: options.Positive = None,
    prediction: options.Prediction = None,
    correct: options.Correct = None,
    group: options.RefusedGroup = None,
    confidence: options.Confidence = None,
    delta: options.Delta = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    output: options.Output = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Choose a cut on a score that provably meets a target.

    kept_error is the error on the rows that the model keeps, when it abstains below the cut. If no cut can be
    certified, the exit status is 3.

    Example: atmost threshold scores.csv --require 'precision>=90%' -o cut.json
    """
    from atmost._support.numbers import resolve_delta
    from atmost.report.threshold import threshold_text
    from atmost.workflows.threshold.choose import NO_GROUPS, Task
    from atmost.workflows.threshold.inputs import ColumnNames, threshold_from

    if group is not None:
        raise InputError(NO_GROUPS)
    check_output(output, files)
    task = Task.of(require, positive, resolve_delta(confidence, delta), seed)
    result = threshold_from(files, task, ColumnNames(score, label, prediction, correct), reading)
    finish(result, lambda: threshold_text(result), as_json=as_json, output=output, verdict=result.verdict)
