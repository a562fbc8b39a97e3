"""`atmost simulate`."""

from typing import Annotated

from typer import Argument, Option

from atmost._options import as_flag
from atmost._support.documents import json_text
from atmost._support.text import format_list
from atmost.blocks.kinds import Section, Summary, Tabular
from atmost.cli import options
from atmost.cli.class_options import ClassChoice, with_class_options
from atmost.cli.options import option
from atmost.cli.output import check_output, finish, show_json, show_summary
from atmost.errors import InputError


def _format_flags(names: list[str], learner_flag: str) -> str:
    return format_list((learner_flag if name == "learner" else as_flag(name) for name in names), most=20)


@with_class_options
@options.with_keywords("name", "list_them", "choice", "seed", "threads")
def command(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The experiment.", show_default=False)] = None,
    list_them: Annotated[bool, Option("--list", help="Name the experiments.")] = False,
    learner: Annotated[
        str | None, option("--learner", "NAME", "A scikit-learn classifier, in place of --class.")
    ] = None,
    n_features: Annotated[int | None, option("--n-features", "COUNT", "How many columns the inputs have.")] = None,
    epsilon: options.Epsilon = None,
    confidence: options.Confidence = None,
    delta: options.Delta = None,
    noise: Annotated[str | None, option("--noise", "SHARE", "The chance that a label is flipped.")] = None,
    rows: Annotated[int | None, option("--rows", "COUNT", "The size of a sample, or of the largest.")] = None,
    points: Annotated[int | None, option("--points", "COUNT", "How many different inputs there are.")] = None,
    models: Annotated[int | None, option("--models", "COUNT", "The most models to pick the best from.")] = None,
    trials: Annotated[int | None, option("--trials", "COUNT", "How often each measurement is repeated.")] = None,
    threads: options.Threads = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    output: options.Output = None,
    *,
    choice: ClassChoice,
    keywords: options.Keywords,
) -> None:
    """Watch a theorem hold, or fail without its assumption, on data whose true error is known exactly.

    Each experiment has its own defaults, and takes only some of the options. -o writes the plot to a .png or .svg
    file, or the numbers to a .json file. The exit status is 1 if a measurement contradicts a theorem.

    \b
    Examples:
      atmost simulate --list
      atmost simulate pac --class box --epsilon 5% -o pac.png
      atmost simulate no-free-lunch --learner KNeighborsClassifier
    """
    from atmost.lab.catalogue import list_experiments, options_of, simulate
    from atmost.lab.result import file_kind

    if list_them:
        known = list_experiments()
        if as_json:
            return show_json(json_text({"format": "atmost.experiments/1", "experiments": known}))
        return show_summary(
            Summary("Experiments", [Section([Tabular(["Name", "Shows"], list(known.items()), range(2))])])
        )
    if name is None:
        raise InputError(f"name an experiment: {format_list(list_experiments(), most=20)}. --list says what each shows")
    check_output(output, [], writes=None)
    if output is not None:
        file_kind(output)
    if learner is not None and choice.is_given:
        raise InputError("give --class or --learner, not both")
    if choice.is_given:
        keywords["learner"] = choice.build()
    taken = [key for key in options_of(name) if key in keywords]
    if refused := [key for key, value in keywords.items() if value is not None and key not in taken]:
        unwanted = _format_flags(refused, "--learner" if learner else "--class")
        raise InputError(f"{name} does not take {unwanted}; it takes {_format_flags([*taken, 'seed'], '--class')}")
    result = simulate(name, seed=seed, threads=threads, **keywords)
    return finish(result, as_json=as_json, output=output, verdict=result.verdict)
