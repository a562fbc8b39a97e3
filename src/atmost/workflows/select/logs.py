"""From an evaluation log for each model to a board."""

from collections.abc import Sequence

import numpy as np

from atmost._options import option
from atmost._support.files import PathLike
from atmost._support.notices import notice
from atmost._support.text import printable
from atmost.errors import InputError
from atmost.observations.logs import LogOptions, Questions, check_same_questions, read_log
from atmost.workflows.select.board import Board
from atmost.workflows.select.request import Request


def read_logs(files: Sequence[PathLike], names: Sequence[str], request: Request, first_release: bool) -> Board:
    def read(file: PathLike, name: str, high_is_bad: bool | None) -> Questions:
        return read_log(
            file,
            LogOptions(next(iter(request.models), request.metric), request.filter, request.task),
            right_or_wrong=True if request.correct else False if request.value else None,
            value_range=request.value_range,
            high_is_bad=high_is_bad,
            seed=request.seed,
            model=name,
            first_release=first_release,
        )

    logs = [read(file, name, request.lower_is_better or None) for file, name in zip(files, names, strict=True)]
    check_same_questions(dict(zip(map(str, files), logs, strict=True)))
    metric, said = printable(logs[0].metric), {log.higher_is_better for log in logs}
    if len({log.right_or_wrong for log in logs}) > 1:
        way = (
            option("value_range", [0, 1])
            if False in said
            else f"{option('correct', metric)} or {option('value_range')}"
        )
        raise InputError(f"{metric} is right-or-wrong in only some of the logs; pass {way}")
    if False in said:
        # A log that does not say which way is better gave its unscored samples the wrong end.
        logs = [
            read(file, name, True) if log.unscored and log.higher_is_better is None else log
            for file, name, log in zip(files, names, logs, strict=True)
        ]
    values = np.stack([log.values for log in logs])
    assumptions = list(dict.fromkeys(sentence for log in logs for sentence in log.assumptions))
    if logs[0].right_or_wrong:
        return Board(names, values == 0, None, assumptions)
    if False in said:
        assumptions.append(f"A lower {metric} is better, as the log says.")
    elif said == {None} and not request.lower_is_better:
        notice(
            f"taking a higher {metric} as better, since the logs do not say; {option('lower_is_better')} says otherwise"
        )
        assumptions.append(f"A higher {metric} is better.")
    return Board(names, values, logs[0].value_range, assumptions, known_losses=False in said)
