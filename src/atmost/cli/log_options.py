"""The options of every command that reads evaluation logs."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from atmost.cli.options import option_group

if TYPE_CHECKING:
    from atmost.observations.logs import LogOptions


def _log_options(
    metric: Annotated[
        str | None,
        Option(
            "--metric",
            "--scorer",
            metavar="NAME",
            help="For a log with several metrics or scorers. NAME/REDUCER picks an epoch reducer.",
        ),
    ] = None,
    filter: Annotated[
        str | None, Option("--filter", metavar="NAME", help="For an lm-evaluation-harness log with several filters.")
    ] = None,
    task: Annotated[
        str | None,
        Option(
            "--task", metavar="NAME", help="For a folder with several tasks. A pattern such as 'mmlu_*' pools them."
        ),
    ] = None,
) -> "LogOptions":
    from atmost.observations.logs import LogOptions

    return LogOptions(metric, filter, task)


with_log_options = option_group("log", _log_options)
