"""`atmost certify`."""

import csv
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from atmost.cli import options
from atmost.cli.log_options import with_log_options
from atmost.cli.output import check_output, complain, finish
from atmost.cli.reading import with_reading_options
from atmost.errors import InputError

if TYPE_CHECKING:
    from atmost.observations.logs import LogOptions
    from atmost.tables import ReadOptions


def _names(items: list[str] | None) -> list[str] | None:
    """Names between commas. As in CSV, one that holds a comma goes in double quotes."""
    if items is None:
        return None
    try:
        return [name for item in items for name in next(csv.reader([item], skipinitialspace=True))]
    except csv.Error:
        raise InputError("separate the names by commas, on one line") from None


@with_reading_options
@with_log_options
def command(
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Tables to read as one, or an evaluation log; - is standard input."),
    ] = None,
    require: options.Require = None,
    claim: Annotated[
        list[str] | None,
        Option("--claim", metavar="QUANTITY", help="Bound this with no limit, such as precision or 'recall[*]'."),
    ] = None,
    label: options.Label = None,
    prediction: options.Prediction = None,
    positive: options.Positive = None,
    classes: Annotated[
        list[str] | None, Option("--classes", metavar="A,B,...", help="All the classes. One with no rows is undecided.")
    ] = None,
    by: options.By = None,
    segments: Annotated[
        list[str] | None, Option("--segments", metavar="A,B,...", help="All the segments of --by, likewise.")
    ] = None,
    correct: options.Correct = None,
    value: options.Value = None,
    value_range: options.Range = None,
    group: options.Group = None,
    max_group_size: Annotated[
        int | None,
        Option("--max-group-size", metavar="ROWS", help="No group, seen or not, is larger. Gives the error of a row."),
    ] = None,
    population: Annotated[
        int | None, Option("--population", metavar="ROWS", help="Audit a batch of this size, which the rows came from.")
    ] = None,
    errors: Annotated[int | None, Option("--errors", metavar="COUNT", help="With --rows, in place of a file.")] = None,
    rows: Annotated[int | None, Option("--rows", metavar="COUNT", help="The rows that --errors were found in.")] = None,
    model: options.Model = None,
    two_sided: Annotated[bool, Option("--two-sided", help="Give intervals.")] = False,
    confidence: options.Confidence = None,
    delta: options.Delta = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    output: options.Output = None,
    *,
    log: "LogOptions",
    reading: "ReadOptions",
) -> None:
    """Bound any trained model's true error from its predictions, and gate a release on it.

    Quantities: error, accuracy, precision, recall, fpr, fnr, specificity, f1, balanced_accuracy; mean with --value;
    group_error and group_mean with --group. Write recall[fraud] for one class, and recall[*] for each.

    Exit status: 0 proved, 1 refuted, 2 bad input, 3 undecided.

    Example: atmost certify predictions.csv --require 'error<=2%' --require 'recall[*]>=90%' --by region
    """
    from atmost.certificate.summary import outlook_sentence
    from atmost.workflows.certify import certify

    if not files and errors is None and rows is None:
        raise InputError("give a table of labels and predictions (- for standard input), or --errors and --rows")
    check_output(output, [*(files or ()), model])
    certificate = certify(
        files or None,
        label=label,
        prediction=prediction,
        require=require,
        claim=claim,
        positive=positive,
        classes=_names(classes),
        by=by,
        segments=_names(segments),
        correct=correct,
        value=value,
        value_range=value_range,
        group=group,
        max_group_size=max_group_size,
        population=population,
        errors=errors,
        rows=rows,
        model=model,
        two_sided=two_sided,
        confidence=confidence,
        delta=delta,
        metric=log.metric,
        filter=log.filter,
        task=log.task,
        seed=seed,
        reading=reading,
    )
    verdict = certificate.verdict
    if as_json and verdict == "undecided":
        complain(outlook_sentence(certificate), prefix="note")
    finish(certificate, as_json=as_json, output=output, verdict=verdict)
