"""What planning returns. A plan is arithmetic on assumptions, not a certificate."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, Literal, TypeVar

from atmost._support.documents import Document, Saveable, to_document
from atmost._support.numbers import exact_percent, percent
from atmost._support.text import format_count, printable
from atmost.certificate.quantities import QUANTITIES

Setting = Literal["realizable", "agnostic", "uniform"]
T = TypeVar("T", int, float)


@dataclass(frozen=True, kw_only=True)
class Plan(Saveable):
    """How many rows a test needs, or what so many rows can prove. Fields that do not apply are None.

    Attributes:
        rows: The size to use: it and every larger one have the power or the margin. Or the size that was given.
        counted: What `rows` counts, such as "rows", or "positive rows" for recall.
        confidence: The confidence of the certificate that is planned for.
        delta: 1 - confidence, as an exact fraction.
        bound: The theorem used. "binomial" is the one that `certify` uses.
        require: The requirement, as it was written.
        quantity: What is to be bounded.
        expect: The true value that is assumed.
        power: The chance of passing that was asked for.
        errors_allowed: The most errors in `rows` that pass.
        chance: The chance of passing on `rows`, rounded down.
        first_rows: The least size that has the power. Some sizes between it and `rows` do not.
        first_errors_allowed: The most errors in `first_rows` that pass.
        provable: When `rows` was given, the limit that it proves with chance `power`.
        margin: How far either end of a two-sided interval can be from the observed rate.
    """

    rows: int
    counted: str = "rows"
    confidence: float
    delta: Fraction
    bound: str = "binomial"
    require: str | None = None
    quantity: str = "error"
    expect: float | None = None
    power: float | None = None
    errors_allowed: int | None = None
    chance: float | None = None
    first_rows: int | None = None
    first_errors_allowed: int | None = None
    provable: float | None = None
    margin: float | None = None

    def _document(self) -> Document:
        return {"format": "atmost.plan/1", **to_document(self)}

    def __str__(self) -> str:
        size = format_count(self.rows, printable(self.counted).replace("rows", "row", 1), printable(self.counted))
        confidence, quantity = f"{exact_percent(self.confidence)} confidence", QUANTITIES[self.quantity]
        if self.margin is not None:
            within = f"±{percent(self.margin, 'up')}"
            return f"A rate measured on {size} is within {within} of the truth ({confidence}; {self.bound} bound)."
        lines = []
        if self.require is not None:
            outcome = f"at most {format_count(self.errors_allowed, 'error')}" if self.errors_allowed else "no errors"
            lines.append(f"A test on {size} proves {printable(self.require)} if it finds {outcome} ({confidence}).")
        if self.expect is None:
            return "\n".join(lines)
        assumed = f"If the true {quantity.words.removeprefix('true ')} is {exact_percent(self.expect)}"
        if self.chance is not None:
            lines.append(f"{assumed}, the chance of that is {percent(self.chance, 'down')}.")
        if self.provable is not None and self.power is not None:
            limit = f"at most {percent(self.provable, 'up')}"
            limit = limit if quantity.side == "upper" else f"at least {percent(self.provable, 'down')}"
            odds = f"{exact_percent(self.power)} or more of the tests on {size}"
            lines.append(f"{assumed}, {odds} prove that it is {limit} ({confidence}).")
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Figures(Generic[T]):
    """What the theorems say in one setting.

    Attributes:
        by_theorem: Each theorem that applies, and the rows or the ε that it gives.
        lower: The rows or the ε below which no learner succeeds, or None if none is known.
    """

    by_theorem: dict[str, T]
    lower: T | None


@dataclass(frozen=True, kw_only=True)
class _ClassAnswer(Saveable, Generic[T]):
    rows: int
    epsilon: float
    confidence: float
    delta: Fraction
    setting: Setting
    by_theorem: dict[str, T]
    lower: T | None
    settings: dict[Setting, Figures[T]]
    description: str
    n_features: int | None
    log_size: float | None
    vc_lower: int
    vc_upper: int | None

    def _goal(self, epsilon: str) -> str:
        confidence = f"{exact_percent(self.confidence)} confidence"
        if self.setting == "realizable":
            return f"a true error of at most {epsilon}, if some member is perfect ({confidence})"
        return f"a true error within {epsilon} of the best member's, whatever the noise ({confidence})"


@dataclass(frozen=True, kw_only=True)
class SampleComplexity(_ClassAnswer[int]):
    """How many rows it takes to learn a class, on any distribution.

    Attributes:
        rows: The least of the sizes that suffice.
        epsilon: The true error, or in the agnostic setting its excess over the best member's.
        confidence: The chance of getting there.
        delta: 1 - confidence, as an exact fraction.
        setting: "realizable" or "agnostic": the one that `rows`, `by_theorem` and `lower` are for.
        by_theorem: Each theorem that applies, and the size that it proves sufficient.
        lower: With fewer rows than this, every learner fails on some distribution. None if no such size is known.
        settings: `by_theorem` and `lower` for "realizable", "agnostic" and "uniform" (convergence).
        description: The class in words.
        n_features: The number of columns, or None for a class that was described by its size alone.
        log_size: An upper bound on ln of the number of members, or None.
        vc_lower: A lower bound on the VC dimension.
        vc_upper: An upper bound on the VC dimension, or None.
    """

    def _document(self) -> Document:
        return {"format": "atmost.sample_complexity/1", **to_document(self)}

    def __str__(self) -> str:
        verb = "is" if self.rows == 1 else "are"
        return f"{format_count(self.rows, 'row')} {verb} enough for {self._goal(exact_percent(self.epsilon))}."


@dataclass(frozen=True, kw_only=True)
class ProvableError(_ClassAnswer[float]):
    """What so many rows guarantee for a class: `SampleComplexity` the other way round, with the same fields.

    Attributes:
        rows: The size that was given.
        epsilon: The least ε that any theorem gives, rounded up. 1 means that they prove nothing.
        by_theorem: Each theorem that applies, and its ε.
        lower: No learner can promise an ε this small on every distribution. None if no such ε is known.
    """

    def _document(self) -> Document:
        return {"format": "atmost.provable_error/1", **to_document(self)}

    def __str__(self) -> str:
        if self.epsilon >= 1:
            return f"With {format_count(self.rows, 'row')}, no theorem promises anything in the {self.setting} setting."
        return f"With {format_count(self.rows, 'row')}, a learner reaches {self._goal(percent(self.epsilon, 'up'))}."
