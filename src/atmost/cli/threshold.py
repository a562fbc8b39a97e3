"""`atmost threshold`."""

from typing import Annotated

from atmost.cli import options
from atmost.cli.options import option
from atmost.cli.output import check_output, finish
from atmost.cli.reading import with_reading_options


@with_reading_options
@options.with_keywords("files")
def command(
    files: options.Files,
    require: Annotated[
        list[str] | None, option("--require", "TEXT", "precision>=, fpr<=, recall>= or kept_error<=, and then a limit.")
    ] = None,
    score: Annotated[
        str | None, option("--score", "COLUMN", "What to cut on. Default: score or, for kept_error, confidence.")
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
    keywords: options.Keywords,
) -> None:
    """Choose a cut on a score that provably meets a target.

    kept_error is the error on the rows that the model keeps, when it abstains below the cut. If no cut can be
    certified, the exit status is 3.

    Example: atmost threshold scores.csv --require 'precision>=90%' -o cut.json
    """
    from atmost.workflows.threshold import threshold

    check_output(output, files)
    keywords["require"] = require or []
    result = threshold(files, **keywords)
    finish(result, as_json=as_json, output=output, verdict=result.verdict)
