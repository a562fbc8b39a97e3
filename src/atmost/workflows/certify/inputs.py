"""From a tally, or from two numbers, to a sample."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from atmost._options import option
from atmost._support.documents import Document
from atmost._support.numbers import whole
from atmost.bounds.arguments import MOST_ROWS
from atmost.certificate.requirements import check_limit, high_is_bad
from atmost.certificate.samples import GroupSample, PredictionSample, Sample, ValueSample, why_no_classes
from atmost.errors import InputError
from atmost.observations.logs import LogOptions
from atmost.observations.query import ColumnNames, Query
from atmost.observations.reader import read_tally
from atmost.observations.tallies import Counts, ValueCounts
from atmost.tables import ReadOptions
from atmost.tables.options import DEFAULT_OPTIONS
from atmost.workflows.certify.request import Request


@dataclass(frozen=True)
class SampleAsRead:
    """A sample, the request as it was met, and what the certificate must say of how it was read."""

    request: Request
    sample: Sample
    facts: Document = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()


def check_combination(names: ColumnNames, request: Request) -> None:
    """Refuse options that contradict each other, or that would be ignored."""
    if request.segments is not None and names.by is None:
        raise InputError(f"{option('segments')} needs {option('by')}, to say which column holds them")
    if request.max_group_size is not None and (names.group is None or request.value_range is not None):
        raise InputError(
            f"{option('max_group_size')} goes with {option('group')}, and gives the error or the accuracy of a typical"
            " row"
        )
    if request.population is not None and (names.by, names.group, request.value_range) != (None, None, None):
        raise InputError(
            f"{option('population')} has no theorem here with {option('by')}, {option('group')} or {option('value')};"
            " audit each part by itself"
        )
    has_classes = names.correct is None and names.value is None and names.group is None
    if request.classes is not None and not has_classes:
        raise InputError(
            f"{option('classes')} is for rates of classes, which {option('correct')}, {option('value')} and"
            f" {option('group')} do not give"
        )


def read_counts(errors: Any, rows: Any, request: Request) -> SampleAsRead:
    if errors is None or rows is None:
        raise InputError(f"{option('errors')} and {option('rows')} go together")
    if request.value_range is not None or request.classes is not None:
        raise InputError(
            f"{option('errors')} and {option('rows')} give error and accuracy only, so {option('value_range')} and"
            f" {option('classes')} do not apply"
        )
    check_combination(ColumnNames(), request)
    total = whole(rows, option("rows"), least=1, most=MOST_ROWS)
    wrong = whole(errors, option("errors"), most=total)
    cells = {"0": wrong, "1": total - wrong}
    counts = Counts({("1", mark, None, None): count for mark, count in cells.items() if count})
    reason = "there are only two counts. For a recall, count the rows of that class alone and certify accuracy"
    return SampleAsRead(
        request, PredictionSample(counts, request, reason), assumptions=("The counts are as they were given.",)
    )


def read_sample(
    data: Any, given: ColumnNames, request: Request, options: ReadOptions | None, log: LogOptions, seed: int = 0
) -> SampleAsRead:
    requirements = [requirement for _, requirement in request.requirements]
    query = Query(
        columns=given,
        options=options,
        needs=frozenset(subject.quantity.needs for subject in request.subjects),
        value_range=request.value_range,
        high_is_bad=high_is_bad(requirements),
        is_bounded_both_ways=len({each.side for each in requirements if each.quantity.needs == "values"}) > 1,
        log=log,
        seed=seed,
    )
    check_combination(given, request)
    if request.population is not None and options is not None and options.missing == "drop":
        raise InputError(
            f"{option('population')} needs every row that was drawn; use {option('missing', 'error')} in place of"
            f" {option('missing', 'drop')}"
        )
    read = read_tally(data, query)
    tally, names = read.data, read.query.columns
    request = msgspec.structs.replace(request, value_range=read.query.value_range)
    check_combination(names, request)
    sample: Sample
    if isinstance(tally, ValueCounts):
        sample = values = ValueSample(tally, request)
        for each in (each for each in requirements if each.quantity.needs == "values"):
            check_limit(each, *values.value_range)
    elif names.group is not None:
        sample = GroupSample(tally, request)
    else:
        options = options or DEFAULT_OPTIONS
        sample = PredictionSample(tally, request, why_no_classes(tally, names, options), options)
    facts = {"columns": names} if read.log is None else {"columns": given, "log": dict(read.log)}
    return SampleAsRead(request, sample, facts, read.assumptions)
