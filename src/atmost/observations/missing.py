"""What stands for a missing value, and what a result must say of the policy for them."""

from atmost.tables import ReadOptions

MISSING = "(missing)"
NO_PREDICTION = "(no prediction)"

DROPPED_ROWS = "Any rows with a missing value were left out; nothing is claimed of them."
WRONG_IF_MISSING = "A row with no label or no prediction counts as wrong."
WORST_IF_MISSING = "A row with no value counts as the worst in the range."


def assumed_of_missing(
    options: ReadOptions | None, *, of_values: bool = False, of_mistakes: bool = True
) -> tuple[str, ...]:
    """It goes by the policy and not by the rows, since the policy says which new rows a claim is about."""
    policy = options and options.missing
    if policy == "error" and (of_values or of_mistakes):
        return (WORST_IF_MISSING if of_values else WRONG_IF_MISSING,)
    return (DROPPED_ROWS,) if policy == "drop" else ()
