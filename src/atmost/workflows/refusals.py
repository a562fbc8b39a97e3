"""Combinations of options that several workflows refuse, in the same words."""

from atmost._options import option
from atmost.errors import InputError
from atmost.observations.logs import LogOptions


def refuse_groups(group: object, command: str, other_way: str = "") -> None:
    if group is not None:
        raise InputError(
            f"{command} has no proof for rows that come in groups. Keep one row of each group, drawn at"
            f" random{other_way and f', or {other_way}'}. Then leave out {option('group')}"
        )


def refuse_several_outcomes(label: str | None, prediction: str | None, correct: str | None, value: str | None) -> None:
    if sum(name is not None for name in (label or prediction, correct, value)) > 1:
        raise InputError(
            f"give {option('label')} and {option('prediction')}, or {option('correct')}, or {option('value')}: only"
            " one of the three"
        )


def refuse_labels_in_log(label: str | None, prediction: str | None) -> None:
    if label is not None or prediction is not None:
        raise InputError(
            f"a log has scores, not labels and predictions; choose among its scores with {option('metric')}"
        )


def refuse_log_options(log: LogOptions, table: str = "this") -> None:
    if log != LogOptions():
        raise InputError(
            f"{option('metric')}, {option('filter')} and {option('task')} are for evaluation logs, and {table} is a"
            " table"
        )
