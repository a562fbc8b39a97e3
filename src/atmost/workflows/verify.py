"""Checking a saved result: against its own counts, against its data, and by searching again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from operator import attrgetter
from typing import Any

from atmost._options import as_flag, option, spell
from atmost._support.documents import Document, format_name, to_document
from atmost._support.files import PathLike
from atmost._support.text import format_count
from atmost.blocks.kinds import Bullets, Notes, Section, Summary
from atmost.blocks.shown import Shown
from atmost.certificate import Certificate, Claim, Outcome, is_of_first_release
from atmost.certificate.certificate import refuse_mismatches
from atmost.errors import InputError, SearchCutShortError, VerificationError
from atmost.tables import ReadOptions
from atmost.workflows.saved import FORMATS, open_saved

FORMAT = "atmost.verification/1"
_FIRST_RELEASE = (
    "The rows were in no sorted order, had no blanks, and needed no warning: this file is from the first release, which"
    " drew by the seed alone and saved no notes. If in doubt, issue it again."
)


@dataclass
class Verification(Shown):
    """
    Attributes:
        mismatches: What does not follow from the counts or the data.
        checked: What was found to hold.
        unfinished: Why a search that was asked for proved nothing either way.
        trusted: What was not, or cannot be, checked.
        notes: The result's own warnings about its rows.
        file: What the text calls the file. It is not saved.
    """

    mismatches: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unfinished: str | None = None
    trusted: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    file: str = "The file"

    def _document(self) -> Document:
        document = {"format": FORMAT, "consistent": not self.mismatches, **to_document(self)}
        del document["file"]
        return document

    def _summary(self) -> Summary:
        if self.mismatches:
            refusal = Section([f"{self.file} does not verify. Do not rely on it:", Bullets(self.mismatches)])
            return Summary("Verification", [refusal])
        sections = [
            Section([f"{self.file} is consistent:", Bullets(self.checked)]),
            Section([f"Undecided: {self.unfinished}." if self.unfinished else ""]),
            Section([Notes(self.notes)]),
            Section(["Taken on trust:", Bullets(self.trusted)]),
        ]
        return Summary("Verification", sections)


@dataclass(frozen=True, kw_only=True)
class Recheck:
    """What to check beyond the file itself."""

    data: Sequence[PathLike] = ()
    test: PathLike | None = None
    reading: ReadOptions | None = None
    search: bool = False
    time_limit: float | None = None
    threads: int | None = None


def verify(path: PathLike, recheck: Recheck) -> Verification:
    document, saved = open_saved(path)
    is_model = format_name(document) == "atmost.model"
    if not is_model and (recheck.search or recheck.test):
        raise InputError(f"{option('search')} and {option('test')} are for models, and {path} is not one")
    if not recheck.data and (recheck.search or recheck.test):
        raise InputError(
            f"{option('search')} and {option('test')} need the rows that the model was learned from: add"
            f" {option('data', 'FILE')}"
        )
    certificate, floor = getattr(saved, "certificate", saved), getattr(saved, "floor", None)
    result = Verification(notes=certificate.notes)
    try:
        saved.verify()
        result.checked.append(_recomputed(certificate, floor))
        steps = _model_steps(saved, recheck) if is_model else _recount_steps(document, certificate, recheck)
        for passed in steps if recheck.data else ():
            result.checked.append(passed)
    except VerificationError as error:
        result.mismatches = spell(error.template, as_flag).split("\n")
    except SearchCutShortError as error:
        result.unfinished = spell(error.template, as_flag)
    if not recheck.data:
        result.trusted.append("The counts are those of the data. --data FILE counts them again.")
    if floor is not None and (result.unfinished or not recheck.search):
        result.trusted.append("No member of the class makes fewer errors than recorded. --search proves that again.")
    if is_of_first_release(certificate):
        result.trusted.append(_FIRST_RELEASE)
    result.trusted += [
        "The rows were really fresh, and this is not the best of several tries, seeds or sets of requirements.",
        *certificate.assumptions,
    ]
    return result


def _recomputed(certificate: Certificate, floor: Certificate | None) -> str:
    claims = format_count(len(certificate.claims) + (len(floor.claims) if floor else 0), "claim")
    verdict = f", and so does the verdict, which is {certificate.verdict}" if certificate.verdict else ""
    return f"Every bound, confidence and share of delta in {claims} follows from the recorded counts{verdict}."


def _model_steps(model: Any, recheck: Recheck) -> Iterator[str]:
    from atmost.classes.base import Budget
    from atmost.workflows.learn.recheck import count_mismatches, read_samples, search_mismatches

    samples = read_samples(model, list(recheck.data), recheck.test, recheck.reading)
    refuse_mismatches(list(count_mismatches(model, samples)))
    yield "The data holds the recorded rows, and the model makes the recorded errors on them."
    if recheck.search:
        budget = Budget.starting_now(recheck.time_limit, recheck.threads)
        refuse_mismatches(list(search_mismatches(model, samples, budget)))
        yield "A new search proves the minimum under each floor."


def _recount_steps(document: Document, saved: Certificate, recheck: Recheck) -> Iterator[str]:
    workflow = import_module(FORMATS[format_name(document)].workflow)
    fresh: Certificate = workflow.recount(document, recheck.data, recheck.reading)
    _refuse_other_counts("claim", saved.claims, fresh.claims)
    _refuse_other_counts("requirement", saved.requirements, fresh.requirements)
    if saved.provenance.get("data_sha256") != fresh.provenance.get("data_sha256"):
        raise VerificationError("the counts agree, but the data's hash is not the recorded data_sha256")
    yield "The data gives the recorded counts."


def _refuse_other_counts(kind: str, recorded: Sequence[Claim | Outcome], recounted: Sequence[Claim | Outcome]) -> None:
    facts = attrgetter("quantity", "scope", "method", "evidence")
    for number, (old, new) in enumerate(zip(recorded, recounted, strict=False), start=1):
        if facts(old) != facts(new):
            raise VerificationError(f"{kind} {number} is recorded as: {old}\nbut the data gives: {new}")
    if len(recorded) != len(recounted):
        raise VerificationError(f"{format_count(len(recorded), kind)} recorded, but the data gives {len(recounted)}")
