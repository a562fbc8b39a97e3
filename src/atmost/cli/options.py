"""Options that mean the same in every command. Use them as `label: options.Label = None`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]


def _text(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help, show_default=False)


Files = Annotated[list[str], Argument(metavar="FILE...", help="Tables to read as one; - is standard input.")]
Label = Annotated[str | None, _text("--label", "COLUMN", "The true class. Default: label or y_true.")]
Prediction = Annotated[
    str | None, _text("--prediction", "COLUMN", "The predicted class. Default: prediction or y_pred.")
]
Score = Annotated[str | None, _text("--score", "COLUMN", "The model's score. Default: score.")]
Value = Annotated[str | None, _text("--value", "COLUMN", "A bounded score or loss for each row; needs --range.")]
Range = Annotated[
    tuple[float, float] | None, _text("--range", "LOW HIGH", "The values that are possible, known beforehand.")
]
Correct = Annotated[str | None, _text("--correct", "COLUMN", "1 where the model was right and 0 where it was wrong.")]
Positive = Annotated[str | None, _text("--positive", "CLASS", "The positive class. Default: 1 or true.")]
Group = Annotated[
    str | None, _text("--group", "COLUMN", "Rows that share a value here are one independent unit, such as a patient.")
]
By = Annotated[str | None, _text("--by", "COLUMN", "Certify each segment of this column too.")]
Features = Annotated[
    list[str] | None, _text("--features", "COLUMNS", "Use only these columns. Separate them by commas, or repeat.")
]
Drop = Annotated[
    list[str] | None, _text("--drop", "COLUMNS", "Leave these columns out. Separate them by commas, or repeat.")
]
Require = Annotated[
    list[str] | None, _text("--require", "TEXT", "What must hold, such as 'error<=2%'. It sets the exit status.")
]
Expect = Annotated[str | None, _text("--expect", "SHARE", "The value that you expect, such as 1%.")]
Confidence = Annotated[str | None, _text("--confidence", "SHARE", "Such as 99% or 0.99. Default: 95%.")]
Delta = Annotated[str | None, _text("--delta", "SHARE", "1 - confidence, if you prefer theory's δ.")]
Epsilon = Annotated[str | None, _text("--epsilon", "SHARE", "The error to aim for, theory's ε, such as 5%.")]
Test = Annotated[str | None, _text("--test", "FILE", "Fresh rows to certify on, in place of a hold-out.")]
Model = Annotated[Path | None, _text("--model", "FILE", "A model that atmost learn saved.")]
Bound = Annotated[str | None, _text("--bound", "THEOREM", "The theorem to use.")]
TimeLimit = Annotated[float, Option("--time-limit", metavar="SECONDS", help="For all the searches together.")]
Threads = Annotated[int | None, _text("--threads", "COUNT", "Default: every core.")]
Seed = Annotated[int, Option("--seed", metavar="NUMBER", help="Fixes every random draw. Choose it beforehand.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Output = Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Save the result.", show_default=False)]


def option_group(name: str, build: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command all the options of `build`. Its keyword-only parameter `name` receives what `build` returns."""
    members = inspect.signature(build, eval_str=True).parameters

    def add_to(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**given: Any) -> None:
            group = build(**{member: given.pop(f"{name}_{member}") for member in members})
            command(**given, **{name: group})

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != name]
        added = [member.replace(name=f"{name}_{member.name}", kind=member.KEYWORD_ONLY) for member in members.values()]
        with_group.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_group.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
        return with_group

    return add_to
