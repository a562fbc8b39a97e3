"""Whether a model's certificates are about its own hypothesis, class and counts."""

from collections.abc import Callable, Iterator
from typing import Any

from atmost._support.documents import Document
from atmost.certificate import Certificate, Claim
from atmost.certificate.methods.capacity import METHODS as ALL_ROWS_METHODS
from atmost.certificate.quantities import ERROR, GROUP_ERROR, LOWEST, QUANTITIES
from atmost.classes.abilities import class_abilities
from atmost.classes.base import rule_abilities
from atmost.classes.registry import class_from_document
from atmost.workflows.learn import all_rows
from atmost.workflows.learn.record import ModelParts, model_digest


def model_mismatches(model: ModelParts, as_saved: Callable[[], Document]) -> Iterator[str]:
    yield from _ceiling_mismatches(model, model.certificate.claims[0])
    if model.floor is not None:
        yield from _floor_mismatches(model, model.floor)
    elif model.chosen.floor is not None:
        yield "the floor is missing"
    yield from _candidate_mismatches(model)
    fit = model.record.fit
    if not fit.errors_lower <= fit.errors <= fit.rows or fit.optimal != (fit.errors == fit.errors_lower):
        yield "fit: errors, errors_lower and optimal contradict each other"
    abilities, rule = class_abilities(model.hypothesis_class), rule_abilities(model.hypothesis)
    if abilities.contains is not None and not abilities.contains(model.hypothesis):
        yield f"the hypothesis is not a {abilities.noun}"
    if abilities.document is not None and rule.to_json is not None:
        if rule.columns != model.record.columns:
            yield "the hypothesis reads other columns than those that were searched"
        if rule.training_counts not in (None, (fit.rows, fit.errors)):
            yield "fit: the rows and errors are not the sums over the tree's leaves"
        sealed = model_digest(as_saved())
        if any(
            part.provenance.get("model_sha256") != sealed
            for part in (model.certificate, model.floor)
            if part is not None
        ):
            yield "the hypothesis, class, columns, split or fit is not the one that the certificates were issued for"


def _candidate_mismatches(model: ModelParts) -> Iterator[str]:
    """The report shows each candidate's name and bounds, so they must be those of its class and its claims."""
    if model.chosen.fit != model.record.fit:
        yield "fit: it is not the chosen candidate's"
    saved_class = class_abilities(model.hypothesis_class).document
    if saved_class is not None and model.chosen._class is None:
        yield "the chosen candidate has no class"
    ceilings = {(claim.quantity, claim.upper, *claim.scope.items()) for claim in model.certificate.claims}
    floors = {
        (claim.lower, claim.scope.get("candidate")) for claim in (() if model.floor is None else model.floor.claims)
    }
    for number, candidate in enumerate(model.record.candidates, start=1):
        if candidate._class is not None:
            named = class_abilities(class_from_document(candidate._class))
            if candidate.name not in (named.noun, f"{named.noun} (candidate {number})"):
                yield f"candidate {number} is named {candidate.name!r}, but its class is the {named.noun}"
            if candidate.chosen and named.document != saved_class:
                yield "the class is not the chosen candidate's"
        scope = () if candidate.chosen else (("candidate", candidate.name),)
        if (_quantity(model), candidate.ceiling, *scope) not in ceilings:
            yield f"candidate {number}: no claim gives its ceiling of {candidate.ceiling}"
        if model.floor is not None and candidate.floor is not None and (candidate.floor, candidate.name) not in floors:
            yield f"candidate {number}: no claim gives its floor of {candidate.floor}"


def _quantity(model: ModelParts) -> str:
    return (ERROR if model.record.split.groups is None else GROUP_ERROR).name


def _ceiling_mismatches(model: ModelParts, claim: Claim) -> Iterator[str]:
    record, place = model.record, f"ceiling, claim 1 ({claim.quantity})"
    if (claim.quantity, claim.scope) != (_quantity(model), {}):
        yield f"{place}: it must be about {_quantity(model)}, on all rows"
    if claim.delta * (searches := len(record.candidates) * record.split.ways) > model.certificate.delta:
        yield f"{place}: delta must be split over all {searches} searches"
    if claim.upper != model.chosen.ceiling:
        yield f"{place}: the bound is {claim.upper}, but the chosen candidate's ceiling is {model.chosen.ceiling}"
    if (claim.method in ALL_ROWS_METHODS) != (record.split.method == "all-rows"):
        yield f"{place}: the method {claim.method} does not go with the split {record.split.method}"
    elif record.split.method == "all-rows":
        yield from (f"{place}: {mismatch}" for mismatch in _capacity_mismatches(model, claim))
    elif claim.evidence.get("rows" if record.split.groups is None else "groups") != record.split.held_out:
        yield f"{place}: its evidence is not from the {record.split.held_out:,} that were held out"


def _capacity_mismatches(model: ModelParts, claim: Claim) -> Iterator[str]:
    record = model.record
    hypothesis_class, hypothesis, n_features = model.hypothesis_class, model.hypothesis, max(1, len(record.columns))
    contains = class_abilities(hypothesis_class).contains
    if contains is None or not contains(hypothesis):
        return
    if claim.method not in all_rows.theorems(hypothesis_class, n_features):
        yield f"the method {claim.method} does not hold for this class"
        return
    due = all_rows.evidence_of_fit(
        claim.method, hypothesis_class, hypothesis, record.fit.errors, record.fit.rows, n_features
    )
    for name, value in due.items():
        recorded: Any = claim.evidence.get(name)
        # A later release may prove a class smaller, so a higher charge than today's is no mismatch.
        is_charge = name.startswith("log_") and isinstance(recorded, int | float)
        if not (recorded >= value * (1 - 1e-9) if is_charge else recorded == value):
            yield f"its evidence has {name} {recorded}, but this class and fit give {value}"


def _floor_mismatches(model: ModelParts, floor: Certificate) -> Iterator[str]:
    record = model.record
    candidates = {candidate.name: candidate for candidate in record.candidates}
    if floor.claims[0].scope.get("candidate") != model.chosen.name:
        yield "floor, claim 1: it is not about the chosen class"
    for number, claim in enumerate(floor.claims, start=1):
        place, candidate = f"floor, claim {number} ({claim.quantity})", candidates.get(claim.scope.get("candidate", ""))
        if candidate is None or candidate.floor != claim.lower:
            yield f"{place}: no candidate has the floor {claim.lower}"
            continue
        rows, on_training_rows = claim.evidence.get("rows"), record.split.groups is None
        if claim.quantity != (lowest := LOWEST[QUANTITIES[_quantity(model)]].name):
            yield f"{place}: it must be about {lowest}"
        # Which searches count as slow changes between releases, so today's schedule of shares is no test of a file.
        if claim.delta * len(candidates) * record.split.ways > floor.delta:
            yield f"{place}: its class was not given a share of delta as large as {claim.delta}"
        if not isinstance(rows, int) or rows > (record.split.groups or record.fit.rows):
            yield f"{place}: there were not {rows} rows to search"
        fit = record.fit if candidate.chosen else candidate.fit
        if on_training_rows and rows == fit.rows and claim.evidence.get("errors") != fit.errors_lower:
            yield f"{place}: its evidence differs from the proved minimum in the fit, {fit.errors_lower}"
