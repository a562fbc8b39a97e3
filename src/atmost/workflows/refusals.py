"""Combinations of options that several workflows refuse, in the same words."""

from atmost.errors import InputError
from atmost.tables.logs import LogOptions


def refuse_groups(group: object, command: str, other_way: str = "") -> None:
    if group is not None:
        raise InputError(
            f"{command} has no proof for rows that come in groups. Keep one row of each group, drawn at random"
            f"{other_way and f', or {other_way}'}. Then leave out --group"
        )


def refuse_several_outcomes(label: str | None, prediction: str | None, correct: str | None, value: str | None) -> None:
    if sum(name is not None for name in (label or prediction, correct, value)) > 1:
        raise InputError("give --label and --prediction, or --correct, or --value: only one of the three")


def refuse_labels_in_log(label: str | None, prediction: str | None) -> None:
    if label is not None or prediction is not None:
        raise InputError("a log has scores, not labels and predictions; choose among its scores with --metric")


def refuse_log_options(log: LogOptions, table: str = "this") -> None:
    if log != LogOptions():
        raise InputError(f"--metric, --filter and --task are for evaluation logs, and {table} is a table")
