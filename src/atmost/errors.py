"""The exceptions and the one warning that atmost raises."""

from atmost._options import as_argument, options_in, spell

__all__ = ["AtmostError", "AtmostWarning", "GateError", "InputError", "SearchCutShortError", "VerificationError"]


class _NamingOptions(Exception):
    """`args` spells options as Python's arguments. `template` leaves them to be spelled, or put in another message."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(spell(each, as_argument) if isinstance(each, str) else each for each in args))
        self.template = str(args[0]) if len(args) == 1 else str(self)

    @property
    def options(self) -> tuple[str, ...]:
        """The keywords of the options that the message names, such as "max_group_size"."""
        return options_in(self.template)


class AtmostError(_NamingOptions):
    """The base of every error that atmost raises on purpose."""


class InputError(AtmostError, ValueError):
    """Data, a file or an argument cannot be used. The message names the cause, the place and the way through."""


class GateError(AtmostError, AssertionError):
    """`check()` found that a requirement is not proved. The message gives the verdict and the evidence."""


class VerificationError(AtmostError):
    """A saved result does not follow from its recorded counts."""


class SearchCutShortError(AtmostError):
    """An answer needs an exact search, and time ran out first."""


class AtmostWarning(_NamingOptions, UserWarning):
    """Something was assumed or noticed that the user should know about. The command prints it as a note."""
