"""Reading the numbers that users give, exactly, and printing bounds on the safe side.

A float always stands for its shortest decimal: 0.05 is 1/20, here and in every saved file.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from typing import Literal, cast

from atmost.errors import InputError

Number = float | int | str | Fraction
Rounding = Literal["up", "down", "nearest"]

DEFAULT_DELTA = Fraction(1, 20)
_MODES = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}
# The limits on digits keep a hostile "1e999999999" from becoming a huge integer.
_NUMBER = re.compile(
    r"([-+]?(?:(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,3})?|\d{1,999}/\d{1,999}))\s*(%?)"
)


def exact(value: object, name: str = "the value") -> Fraction:
    """Read 0.02, "0.02", "2%" or "1/50" as an exact fraction."""
    if isinstance(value, Fraction):
        return value
    if type(value) is float and math.isfinite(value):
        return Fraction(Decimal(repr(value)))
    match = _NUMBER.fullmatch(str(value).strip()) if isinstance(value, str | Real | Decimal) else None
    if match is None or re.search(r"/0+$", match[1]):
        raise InputError(f"{name} must be a number such as 0.02 or 2%, not {value!r}")
    return Fraction(match[1]) / (100 if match[2] else 1)


def total(shares: Iterable[Fraction]) -> Fraction:
    """Their exact sum. It is quick where many are equal."""
    counts = Counter(share.as_integer_ratio() for share in shares)
    return sum((Fraction(above * count, below) for (above, below), count in counts.items()), Fraction())


def proportion(value: object, name: str, *, allow_zero: bool = False, allow_one: bool = False) -> Fraction:
    """Read a number between 0 and 1."""
    share = exact(value, name)
    if 0 < share < 1 or (allow_zero and share == 0) or (allow_one and share == 1):
        return share
    hint = f"; for a percentage write {value}%" if 1 < share < 100 and "%" not in str(value) else ""
    raise InputError(f"{name} must lie between 0 and 1 (0% and 100%), not {value}{hint}")


def whole(value: object, name: str, *, least: int = 0, most: int | None = None) -> int:
    """Read a whole number. 3.0 will do; 3.5, NaN and True will not."""
    if isinstance(value, Real) and not isinstance(value, bool) and abs(real := cast(float, value)) < math.inf:
        number = int(value) if isinstance(value, Integral) else math.floor(real)
        if number == value and number >= least and (most is None or number <= most):
            return number
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{name} must be a whole number {allowed}, not {value!r}")


def resolve_delta(confidence: Number | None, delta: Number | None) -> Fraction:
    """The chance of a false claim, from whichever of the two vocabularies was used. The default is 1/20."""
    if confidence is not None and delta is not None:
        raise InputError("give confidence or delta, not both: delta is 1 - confidence")
    if confidence is not None:
        share, given = 1 - proportion(confidence, "confidence"), f"confidence {confidence}"
    elif delta is not None:
        share, given = proportion(delta, "delta"), f"delta {delta}"
    else:
        return DEFAULT_DELTA
    if share >= Fraction(1, 2):
        raise InputError(f"{given} is too weak to certify anything: confidence must be above 50%, and delta below it")
    return share


@lru_cache(maxsize=1024)
def log_down(share: Fraction) -> float:
    """ln of a positive fraction, rounded down, however small the fraction is."""
    context = Context(prec=40)
    return math.nextafter(float(context.divide(share.numerator, share.denominator).ln(context)), -math.inf)


def float_up(value: Fraction) -> float:
    """The nearest float whose shortest decimal is at least `value`."""
    nearest = float(value)
    return nearest if exact(nearest) >= value else math.nextafter(nearest, math.inf)


def float_down(value: Fraction) -> float:
    """The nearest float whose shortest decimal is at most `value`."""
    nearest = float(value)
    return nearest if exact(nearest) <= value else math.nextafter(nearest, -math.inf)


def float_outwards(value: Fraction, side: Literal["upper", "lower"]) -> float:
    """A bound as a float: an upper one is rounded up, and a lower one down."""
    return float_up(value) if side == "upper" else float_down(value)


def decimal_text(value: float | Fraction, rounding: Rounding, digits: int = 4) -> str:
    """`value` to so many significant digits, rounded the stated way."""
    share = exact(value)
    rounded = Context(prec=digits, rounding=_MODES[rounding]).divide(share.numerator, share.denominator)
    rounded = rounded.normalize(Context(prec=digits))
    return f"{rounded:f}" if -9 < rounded.adjusted() < 16 else f"{rounded:e}"


def percent(value: float | Fraction, rounding: Rounding) -> str:
    """A share as a percentage, such as 18.3% or 99.13%. Ceilings round "up" and floors "down"."""
    share = exact(value)
    # Near 100% the digits that matter come after the nines.
    nines = min(12, -math.floor(math.log10(max(1 - share, Fraction(1, 10**13)))) - 1) if 0.9 < share < 1 else 0
    return decimal_text(share * 100, rounding, 3 + nines) + "%"


def exact_percent(value: float | Fraction) -> str:
    """A confidence or a limit as the user gave it, such as 95% or 99.99%."""
    return decimal_text(exact(value) * 100, "down", 17) + "%"
