"""What `learn` returns, and its file format."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from atmost._support.documents import Document, check_format, convert, to_document
from atmost._support.shuffle import Seed
from atmost.certificate import Certificate, Certified
from atmost.certificate.certificate import refuse_edited, refuse_mismatches
from atmost.certificate.methods.base import Count
from atmost.certificate.seal import digest
from atmost.classes.base import BuiltinClass, Fit, Hypothesis, Predictor
from atmost.classes.registry import class_from_document, class_to_document, hypothesis_from_document
from atmost.errors import InputError
from atmost.tables import ColumnType, Label, Labels, Table, as_table, table_array
from atmost.workflows.learn.fingerprint import Fingerprint, RowHashes
from atmost.workflows.learn.novelty import note_unseen

if TYPE_CHECKING:
    from atmost.workflows.learn.explain import Comparison

FORMAT = "atmost.model/1"
# For a model that keeps NA as a category, which the first release would read as missing.
FORMAT_WITH_CODES = "atmost.model/2"


@dataclass(frozen=True)
class TrainingFit(Fit):
    """A `Fit`, with the number of `rows` that were searched."""

    rows: int


class Split(msgspec.Struct, frozen=True):
    """
    Attributes:
        method: "holdout", "test" for held-out rows that the user supplied, or "all-rows".
        rows: All the rows given, those of a test table aside.
        held_out: How many rows were held out, or how many groups if there are `groups`.
        half: Where each half was held out in turn, the one that certifies this model.
        rows_sha256: The hash of the rows that the draws depend on, beside the seed. The first release had none.
    """

    seed: Count
    method: Literal["holdout", "test", "all-rows"]
    rows: Count
    held_out: Count
    groups: Count | None = None
    half: Literal["first", "last"] | None = None
    rows_sha256: str | None = None

    @property
    def draw(self) -> Seed:
        return Seed(self.seed, self.rows_sha256)

    @property
    def ways(self) -> int:
        """How many splits share δ."""
        return 1 if self.half is None else 2


class Baseline(msgspec.Struct, frozen=True):
    """Always predicting the commonest `label` makes `errors` mistakes in `rows` rows. It is a count, not a bound."""

    label: Label
    rows: Count
    errors: Count


class Origin(msgspec.Struct, frozen=True):
    """How the rows were read, so that `verify` can read them again, and what they were, so that none is reused."""

    label: str | None = None
    group: str | None = None
    positive: Label | None = None
    training: Fingerprint | None = None
    test: Fingerprint | None = None


class Counts(msgspec.Struct, frozen=True):
    rows: Count
    errors: Count
    errors_lower: Count
    optimal: bool


class Candidate(msgspec.Struct, frozen=True):
    """One of the classes that `learn` chose among.

    Attributes:
        name: The class in words, as in the scope of its claims.
        chosen: Whether its hypothesis is the model.
        fit: `rows`, `errors`, `errors_lower` and `optimal` of its search.
        cut_short: Whether time ran out.
        ceiling: On the true error of its best hypothesis.
        floor: Under the true error of all its members, or None.
    """

    name: str
    _class: Document | None = msgspec.field(name="class")
    chosen: bool
    fit: Counts
    cut_short: bool
    ceiling: float
    floor: float | None


class Record(msgspec.Struct, frozen=True):
    """The facts in a model file, other than its class, hypothesis and certificates."""

    columns: tuple[ColumnType, ...]
    split: Split
    fit: Counts
    candidates: tuple[Candidate, ...]
    baseline: Baseline
    cost: dict[str, Count] | None
    rows_needed: int | None
    data: Origin
    categories: dict[str, list[str]] = {}
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Model(Certified):
    """A learned hypothesis with its guarantees.

    Attributes:
        hypothesis: The classifier that was certified. Printing it shows the rule.
        hypothesis_class: The class that it was chosen from.
        certificate: Its first claim is the ceiling on the hypothesis's true error.
        floor: A certificate of its own, whose first claim is the floor under every member of the class. None where
            costs were minimised.
    """

    hypothesis: Predictor
    hypothesis_class: Any
    certificate: Certificate
    floor: Certificate | None
    _record: Record = field(repr=False)
    _as_loaded: Document | None = field(default=None, repr=False)
    _takes_array: bool = field(default=False, repr=False)

    @property
    def fit(self) -> TrainingFit:
        """The search on the training rows: `rows`, `errors`, `errors_lower` and `optimal`."""
        counts = self._record.fit
        return TrainingFit(self.hypothesis, counts.errors, counts.errors_lower, counts.rows)

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """Each class that was tried, with its `name`, `fit`, `ceiling` and `floor`."""
        return self._record.candidates

    @property
    def rows_needed(self) -> int | None:
        """If `epsilon` was not proved: about how many rows in all would prove it, or None if more would not help."""
        return self._record.rows_needed

    def predict(self, X: Any) -> Any:
        """Each row's class. Frames are matched by column name, and arrays by position.

        Categories that training never saw, in a column that the rule tests, give a warning with their share.
        Your own code gets `X` as `learn` gave it: unchanged or, if `learn` picked out columns, an array of those.
        """
        if self._takes_array or (isinstance(X, Table) and not isinstance(self.hypothesis, Hypothesis)):
            X = table_array(as_table(X, like=self._record.columns))
        elif self._record.categories:
            note_unseen(self._record.categories, X := as_table(X, like=self._record.columns))
        return self.hypothesis.predict(X)

    def explain(self) -> "list[Comparison]":
        """What each theorem would give for this fit, loosest first. These are comparisons, not certificates."""
        from atmost.workflows.learn.explain import compare_theorems

        return compare_theorems(self)

    def verify(self) -> bool:
        """Recompute both certificates from their counts, and check that they belong to this hypothesis and class.

        Returns:
            True.

        Raises:
            VerificationError: Something does not follow from the counts. The message names it.
        """
        from atmost.workflows.learn.consistency import model_mismatches

        refuse_mismatches(list(model_mismatches(self)))
        refuse_edited(self.certificate, self.floor)
        return True

    def __str__(self) -> str:
        floor = None if self.floor is None else replace(self.floor, notes=())
        return "\n\n".join(str(part) for part in (self.hypothesis, self.certificate, floor) if part is not None)

    @property
    def _chosen(self) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.chosen)

    def _refuse_seen_rows(self, table: Table, labels: Labels) -> None:
        hashes = RowHashes(as_table(table, like=self._record.columns), labels)
        for seen in filter(None, (self._record.data.training, self._record.data.test)):
            hashes.refuse_if_seen(seen, "these rows")

    def _document(self) -> Document:
        if self._as_loaded is not None:
            return self._as_loaded
        facts = facts_document(self.hypothesis, self.hypothesis_class, self._record)
        if facts is None:
            raise InputError(
                f"a model of the class {self.hypothesis_class!r} cannot be saved: it is Python code, which JSON cannot"
                " hold, and loading a pickle would run whatever code is in it. Save model.certificate instead"
            )
        return facts | {
            "certificate": self.certificate._document(),
            "floor": None if self.floor is None else self.floor._document(),
        }

    @classmethod
    def _from_document(cls, document: Document) -> "Model":
        check_format(document, FORMAT if document.get("format") == FORMAT else FORMAT_WITH_CODES)
        parts, record = convert(document, _Parts, "the model"), convert(document, Record, "the model")
        if sum(candidate.chosen for candidate in record.candidates) != 1:
            raise InputError("the model is malformed: exactly one of its candidates must be the chosen one")
        return cls(
            hypothesis_from_document(parts.hypothesis),
            class_from_document(parts.hypothesis_class),
            Certificate._from_document(parts.certificate),
            None if parts.floor is None else Certificate._from_document(parts.floor),
            record,
            document,
        )


class _Parts(msgspec.Struct):
    hypothesis_class: Document = msgspec.field(name="class")
    hypothesis: Document
    certificate: Document
    floor: Document | None


def facts_document(hypothesis: Predictor, hypothesis_class: Any, record: Record) -> Document | None:
    """A model's document without its certificates, or None if it is code and so has none."""
    if not (isinstance(hypothesis, Hypothesis) and isinstance(hypothesis_class, BuiltinClass)):
        return None
    tag = FORMAT_WITH_CODES if any(column.keeps_na for column in record.columns) else FORMAT
    parts = {"format": tag, "class": class_to_document(hypothesis_class), "hypothesis": hypothesis}
    return dict(to_document(parts) | to_document(record))


def model_digest(document: Document) -> str:
    """A hash that ties certificates to the rest of their model file. It shows slips and edits; it is no signature."""
    return digest({key: value for key, value in document.items() if key not in ("certificate", "floor")})
