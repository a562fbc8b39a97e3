"""The method for a finite batch, of which some rows were drawn without replacement."""

from fractions import Fraction

from atmost import bounds
from atmost._support.numbers import float_outwards, log_down
from atmost.certificate.methods.base import Count, Method
from atmost.certificate.methods.counts import Mistakes, describe_mistakes
from atmost.certificate.quantities import Rate, Side, is_overall_rate


class Audit(Mistakes, frozen=True):
    """`errors` mistakes among `rows` items drawn from a batch of `population`."""

    population: Count

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population < max(1, self.rows):
            raise ValueError("the population is empty, or smaller than the sample")


def _hypergeometric(rate: Rate, evidence: Audit, side: Side, delta: Fraction) -> float:
    seen = rate.events(evidence.rows, evidence.errors)
    invert = bounds.finite_population_upper if side == "upper" else bounds.finite_population_lower
    in_all = invert(seen, evidence.rows, evidence.population, log_delta=log_down(delta))
    return float_outwards(Fraction(in_all, evidence.population), side)


METHODS = {
    "finite-population": Method(
        Audit,
        is_overall_rate,
        _hypergeometric,
        lambda evidence: f"{describe_mistakes(evidence)} drawn from {evidence.population:,}",
    )
}
