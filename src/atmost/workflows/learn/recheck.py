"""Checking a saved model against its data: counting its mistakes again, and proving its minima again."""

from collections.abc import Iterator
from typing import Any

from atmost._options import option
from atmost.certificate.certificate import is_of_first_release
from atmost.classes.base import Budget
from atmost.classes.registry import class_from_document
from atmost.errors import InputError, SearchCutShortError, VerificationError
from atmost.tables import ReadOptions
from atmost.workflows.learn import ceiling
from atmost.workflows.learn.fingerprint import RowHashes
from atmost.workflows.learn.floor import subsample
from atmost.workflows.learn.inputs import Request, read_data
from atmost.workflows.learn.model import Model
from atmost.workflows.learn.trial import Samples
from atmost.workflows.recorded_reading import recorded_reading


def read_samples(model: Model, data: Any, test: Any, reading: ReadOptions | None) -> Samples:
    """The model's own rows, split as they were. Other rows are a mismatch."""
    record, origin = model._record, model._record.data
    if (record.split.method == "test") != (test is not None):
        raise InputError(
            f"give {option('test')} as well as {option('data')} if, and only if, the model was certified on a test"
            " table"
        )
    if record.split.groups is not None and origin.group is None:
        raise InputError("this model's groups were given as an array, so they cannot be read from a file")
    reading = recorded_reading(model.certificate, reading)
    request = Request(group=origin.group, positive=origin.positive, like=record.columns, reading=reading)
    rows = read_data(data, origin.label, test, request)
    for examples, seen, name in ((rows.examples, origin.training, "data"), (rows.test, origin.test, "test")):
        if examples is not None and (
            seen is None or RowHashes(examples.columns, examples.labels).sha256 != seen.sha256
        ):
            raise VerificationError(f"the rows of {option(name)} are not, in this order, those that the model records")
    groups = None if rows.groups is None else int(rows.groups.max()) + 1
    if (len(rows.examples), groups) != (record.split.rows, record.split.groups):
        raise VerificationError("the split does not record the numbers of rows and groups that the data has")
    if record.split.rows_sha256 != (None if is_of_first_release(model.certificate) else rows.draw_sha256()):
        raise VerificationError("the split was not drawn with the hash of these rows")
    return Samples.of(rows, record.split)


def count_mismatches(model: Model, samples: Samples) -> Iterator[str]:
    counted = (len(samples.training), int(samples.training.wrong(model.hypothesis).sum()))
    if counted != (model.fit.rows, model.fit.errors):
        yield f"fit: the hypothesis makes {counted[1]:,} errors in {counted[0]:,} training rows, not as recorded"
    if samples.held_out is None:
        return
    wrong = samples.held_out.wrong(model.hypothesis)
    for number, claim in enumerate(model.certificate.claims, start=1):
        if "class" in claim.scope:
            evidence = ceiling.class_evidence(wrong, samples.held_out.labels, claim.scope["class"])
        else:
            evidence = ceiling.held_out_evidence(wrong, samples.held_out_groups)[2]
        if evidence != claim.evidence and (number == 1 or "candidate" not in claim.scope):
            yield f"ceiling, claim {number} ({claim.quantity}): the held-out rows give {evidence}, not as recorded"


def search_mismatches(model: Model, samples: Samples, budget: Budget) -> Iterator[str]:
    """Prove again the minimum behind each floor. A search that is cut short proves nothing either way."""
    if model.floor is None:
        raise InputError("this model has no floor, so there is no minimum to prove again")
    documents = {candidate.name: candidate._class for candidate in model.candidates if not candidate.chosen}
    for number, claim in enumerate(model.floor.claims, start=1):
        name, rows, least = claim.scope["candidate"], claim.evidence["rows"], claim.evidence["errors"]
        if not least or (number > 1 and documents.get(name) is None):
            continue
        searched = model.hypothesis_class if number == 1 else class_from_document(documents[name] or {})
        fit = subsample(samples.for_floor, rows, model._record.split.draw).search(searched, budget)
        if fit.errors < least:
            yield f"floor, claim {number} ({claim.quantity}): a {name} makes {fit.errors:,} errors, below {least:,}"
            return
        if fit.errors_lower < least:
            raise SearchCutShortError(
                f"time ran out before the minimum for every {name} was proved; raise {option('time_limit')}"
            )
