"""What an experiment returns: tables, charts and findings, as data."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from atmost._support.documents import Document, Saveable, to_document
from atmost._support.files import PathLike, replacing
from atmost.errors import InputError
from atmost.lab._text import Table, result_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from atmost.certificate import Verdict

Scale = Literal["linear", "log", "share", "log share"]


@dataclass(frozen=True)
class Series:
    """One line of a chart. "measured" has markers, "theory" is dashed, and "exact" is a plain line.

    If `x` holds names, the chart is drawn on its side, with a row of markers for each name. None in `y` is a gap.
    """

    label: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float | None]
    kind: Literal["measured", "exact", "theory"] = "measured"


@dataclass(frozen=True)
class Chart:
    """One panel of a plot. `x_marks` and `y_marks` are labelled lines across it. A "share" shows as a percentage."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_scale: Scale = "linear"
    y_scale: Scale = "share"
    x_marks: Mapping[str, float] = field(default_factory=dict)
    y_marks: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Saveable):
    """What happened in an experiment, beside what the theorems promise. Print it for the tables.

    Attributes:
        name: The experiment.
        description: What was done, in words.
        settings: The options that it ran with, defaults included.
        tables: Each table by name. Its `rows` are dicts of numbers, ready for a data frame.
        findings: What the tables show, in sentences.
        verdict: "fail" if a measurement contradicts a theorem beyond chance, "pass" if none does, and None if no
            theorem applies.
    """

    name: str = ""
    description: str
    settings: Mapping[str, Any]
    tables: Mapping[str, Table]
    findings: Sequence[str]
    verdict: "Verdict | None" = None
    _charts: Sequence[Chart]

    def plot(self) -> "Figure":
        """A new Matplotlib figure."""
        from atmost.lab._plot import draw

        return draw(self._charts)

    def save(self, path: PathLike) -> None:
        """Write the plot to a .png or .svg file, or the JSON document to a .json file, atomically."""
        if (kind := file_kind(path)) == "json":
            super().save(path)
        else:
            picture = self._picture(kind)
            with replacing(path) as file:
                file.write(picture)

    def __str__(self) -> str:
        return result_text(self.description, self.tables.values(), self.findings, self.verdict)

    __repr__ = __str__

    def _repr_png_(self) -> bytes:
        return self._picture("png")

    def _picture(self, kind: str) -> bytes:
        from matplotlib import rc_context

        page = io.BytesIO()
        # With a fixed salt and no date, the same result gives the same bytes.
        with rc_context({"svg.hashsalt": "atmost", "svg.fonttype": "none"}):
            self.plot().savefig(page, format=kind, dpi=110, metadata={"Date": None} if kind == "svg" else None)
        return page.getvalue()

    def _document(self) -> Document:
        document: Document = to_document(
            {
                "format": "atmost.experiment/1",
                **{key: getattr(self, key) for key in ("name", "description", "settings", "verdict", "findings")},
                "tables": {name: {"title": table.title, "rows": table.rows} for name, table in self.tables.items()},
            }
        )
        return document


def file_kind(path: PathLike) -> str:
    if (kind := Path(path).suffix.lower().removeprefix(".")) not in ("png", "svg", "json"):
        raise InputError(f"cannot tell what to write to {path}: end its name in .png or .svg for the plot, or in .json")
    return kind
