"""`atmost threshold`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from atmost.cli import options
from atmost.cli.output import check_output, finish
from atmost.cli.reading import with_reading_options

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
    from atmost.workflows.threshold import threshold

    check_output(output, files)
    result = threshold(
        files,
        require=require or [],
        score=score,
        label=label,
        prediction=prediction,
        correct=correct,
        positive=positive,
        group=group,
        confidence=confidence,
        delta=delta,
        seed=seed,
        reading=reading,
    )
    finish(result, as_json=as_json, output=output, verdict=result.verdict)
