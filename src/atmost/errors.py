"""The exceptions and the one warning that atmost raises."""

__all__ = ["AtmostError", "AtmostWarning", "InputError", "SearchCutShortError", "VerificationError"]


class AtmostError(Exception):
    """The base of every error that atmost raises on purpose."""


class InputError(AtmostError, ValueError):
    """Data, a file or an argument cannot be used. The message names the cause, the place and the way through."""


class VerificationError(AtmostError):
    """A saved result does not follow from its recorded counts."""


class SearchCutShortError(AtmostError):
    """An answer needs an exact search, and time ran out first."""


class AtmostWarning(UserWarning):
    """Something was assumed or noticed that the user should know about. The command prints it as a note."""
