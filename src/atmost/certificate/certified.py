"""What every result that holds a certificate can do."""

from typing import TYPE_CHECKING, Self

from atmost.blocks.shown import Verifiable
from atmost.certificate.certificate import Certificate


class Certified(Verifiable):
    """A result whose `certificate` has its verdict and its notes. It is false if a requirement is not proved."""

    if TYPE_CHECKING:

        @property
        def certificate(self) -> Certificate: ...

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the rows, as sentences. Show them wherever the result is shown."""
        return self.certificate.notes

    def __bool__(self) -> bool:
        return bool(self.certificate)

    def check(self) -> Self:
        """Use the result as a gate, in a test or a script.

        Returns:
            The result, if every requirement is proved.

        Raises:
            GateError: A requirement is refuted or undecided, or there is none. It is an `AssertionError`.
        """
        self.certificate.check()
        return self
