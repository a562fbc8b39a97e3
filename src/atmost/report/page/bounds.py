"""Each bound beside its requirement, with one chart for each quantity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from atmost.certificate import Claim, Outcome, parse_requirement
from atmost.certificate.claim import claim_bounds
from atmost.certificate.methods import Derivation
from atmost.certificate.outlook import observed
from atmost.certificate.quantities import quantity_named
from atmost.report.certificate import STATUS, observed_text
from atmost.report.page.blocks import Bound, Bounds, Check
from atmost.report.page.scale import Scale, exact_text
from atmost.report.text import capitalised

_WORST_FIRST = ("fail", "undecided", "pass")


@dataclass
class _Case:
    """What is known of one quantity in one scope."""

    about: Claim | Outcome
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def values(self) -> list[float | Fraction]:
        ends = [self.about.lower, self.about.upper] if isinstance(self.about, Claim) else []
        limits = [parse_requirement(outcome.text).limit for outcome in self.outcomes]
        return [value for value in (*ends, *limits, observed(self.about)) if value is not None]

    @property
    def urgency(self) -> tuple[bool, int]:
        return bool(self.about.scope), min((_WORST_FIRST.index(each.status) for each in self.outcomes), default=2)


def bound_charts(
    claims: Sequence[Claim], outcomes: Sequence[Outcome], standings: Mapping[str, str] | None = None
) -> list[Bounds]:
    """What is not proved comes first, unless the rows are models, which keep the order of their `standings`."""
    by_quantity: dict[str, list[_Case]] = {}
    found: dict[object, _Case] = {}
    records: list[Claim | Outcome] = [*claims, *outcomes]
    for record in records:
        key = (record.quantity, *sorted(record.scope.items()))
        if isinstance(record, Claim) or key not in found:
            found[key] = _Case(record)
            by_quantity.setdefault(record.quantity, []).append(found[key])
        if isinstance(record, Outcome):
            found[key].outcomes.append(record)
    charts = []
    for quantity, cases in by_quantity.items():
        scale = Scale(quantity, (value for case in cases for value in case.values), steps=4)
        ordered = cases if standings else sorted(cases, key=lambda case: case.urgency)
        rows = [_bound(case, scale, standings or {}) for case in ordered]
        charts.append(Bounds(capitalised(quantity_named(quantity).words), scale.ticks, rows))
    return charts


def _bound(case: _Case, scale: Scale, standings: Mapping[str, str]) -> Bound:
    about, seen = case.about, observed(case.about)
    return Bound(
        name=capitalised(", ".join(f"{key} {name}" for key, name in about.scope.items()) or "overall"),
        note=standings.get(about.scope["model"], "") if about.scope.keys() == {"model"} else "",
        bound=claim_bounds(about) if isinstance(about, Claim) else "",
        span=(scale.place(about.lower), scale.place(about.upper)) if isinstance(about, Claim) else None,
        observed=None if seen is None else scale.mark(seen, observed_text(about)),
        evidence=Derivation(about.quantity, about.method, about.evidence).basis,
        checks=[_check(outcome, scale) for outcome in case.outcomes],
    )


def _check(outcome: Outcome, scale: Scale) -> Check:
    requirement = parse_requirement(outcome.text)
    limit = scale.mark(requirement.limit, limit_words(outcome))
    required = (0.0, limit.place) if requirement.side == "upper" else (limit.place, 100.0)
    return Check(limit, outcome.status, STATUS[outcome.status], required if outcome.status == "fail" else None)


def limit_words(outcome: Outcome, *, opposite: bool = False) -> str:
    """ "at most 2%", or its opposite, "above 2%"."""
    requirement = parse_requirement(outcome.text)
    relation = {"upper": ("at most", "above"), "lower": ("at least", "below")}[requirement.side][opposite]
    return f"{relation} {exact_text(requirement.limit, is_share=quantity_named(outcome.quantity).is_share)}"
