"""Checking that several models' logs can be compared question by question."""

from collections.abc import Mapping

from atmost._options import option
from atmost._support.notices import note
from atmost._support.text import format_list, printable
from atmost.errors import InputError
from atmost.observations.logs.epochs import MEAN
from atmost.observations.logs.questions import Questions, natural_order


def check_same_questions(logs: Mapping[str, Questions]) -> None:
    """Refuse logs that cannot be paired. Those that can have their values in the same order."""
    (first_name, first), *others = ((printable(name), log) for name, log in logs.items())
    for name, log in others:
        if log.ids != first.ids:
            sides = ((first_name, set(first.ids) - set(log.ids)), (name, set(log.ids) - set(first.ids)))
            alone = "; ".join(
                f"only {side} has {format_list(sorted(ids, key=natural_order), 5)}" for side, ids in sides if ids
            )
            raise InputError(f"the logs asked different questions: {alone}. Run every model on the same questions")
        pairs = zip(log.ids, first.fingerprints, log.fingerprints, strict=True)
        if changed := [question for question, one, other in pairs if one != other]:
            raise InputError(
                f"{first_name} and {name} asked different questions under the same ids ({format_list(changed, 5)})."
                " Run every model on the same version of the task"
            )
        if log.metric != first.metric:
            raise InputError(
                f"{first_name} is scored by {first.metric!r} and {name} by {log.metric!r}. Score them in the same way"
            )
        if log.reducer != first.reducer:
            raise InputError(
                f"{first_name} reduces its epochs by {printable(first.reducer)} and {name} by {printable(log.reducer)}."
                f" Choose one for both, as in {option('metric', log.metric + '/' + MEAN)}"
            )
    if len({log.higher_is_better for log in logs.values()} - {None}) > 1:
        raise InputError(
            f"the logs disagree on whether a higher {first.metric!r} is better. Score them in the same way"
        )
    if len(filters := {str(log.provenance["filter"]) for log in logs.values()}) > 1:
        note(f"The logs used different filters ({format_list(sorted(filters))}), which is part of what is compared.")
    if first.reducer != MEAN and len({log.provenance["epochs"] for log in logs.values()}) > 1:
        note(f"The logs have different numbers of epochs, which {printable(first.reducer)} may depend on.")
