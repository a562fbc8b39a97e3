"""The exceptions and the one warning that atmost raises."""

__all__ = ["AtmostError", "AtmostWarning", "GateError", "InputError", "SearchCutShortError", "VerificationError"]

_FLAGS_IN_PYTHON = (
    "In Python, a flag such as --max-group-size is the argument max_group_size=, and --range is value_range=."
    ' Flags on how to read data go in one argument, as in reading=atmost.ReadOptions(missing="drop").'
)


class AtmostError(Exception):
    """The base of every error that atmost raises on purpose."""


class InputError(AtmostError, ValueError):
    """Data, a file or an argument cannot be used. The message names the cause, the place and the way through."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        # A note shows in a traceback, so library users see it and the command's users do not.
        if " --" in f" {self}":
            self.add_note(_FLAGS_IN_PYTHON)


class GateError(AtmostError, AssertionError):
    """`check()` found that a requirement is not proved. The message gives the verdict and the evidence."""


class VerificationError(AtmostError):
    """A saved result does not follow from its recorded counts."""


class SearchCutShortError(AtmostError):
    """An answer needs an exact search, and time ran out first."""


class AtmostWarning(UserWarning):
    """Something was assumed or noticed that the user should know about. The command prints it as a note."""
