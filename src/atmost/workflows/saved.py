"""Opening what atmost saved. The table of formats is closed, so a file never chooses what code runs."""

from importlib import import_module
from typing import Any, NamedTuple

from atmost._support.documents import Document, format_name, read_document
from atmost._support.files import PathLike
from atmost.errors import InputError


class Format(NamedTuple):
    """The workflow that writes a format, and the class that it exports for it."""

    workflow: str
    result: str


FORMATS = {
    "atmost.certificate": Format("atmost.workflows.certify", "Certificate"),
    "atmost.model": Format("atmost.workflows.learn", "Model"),
    "atmost.monitor": Format("atmost.workflows.watch", "Monitor"),
    "atmost.selection": Format("atmost.workflows.select", "Selection"),
    "atmost.threshold": Format("atmost.workflows.threshold", "Cut"),
}


def load(path: PathLike) -> Any:
    """Open a saved model, certificate, selection, threshold or monitor.

    Loading runs no code from the file. It checks the file's form but not its numbers: call `verify()` for that.
    """
    return open_saved(path)[1]


def open_saved(path: PathLike) -> tuple[Document, Any]:
    document = read_document(path)
    try:
        return document, from_document(document)
    except InputError as error:
        raise InputError(f"{path}: {error.template}") from None


def from_document(document: Document) -> Any:
    if (known := FORMATS.get(format_name(document))) is None:
        raise InputError(
            f"the format {document['format']!r} holds no certificate or model, or comes from a newer release of atmost"
        )
    home = "atmost.certificate" if known.result == "Certificate" else known.workflow
    return getattr(import_module(home), known.result)._from_document(_with_one_list_of_notes(document))


def _with_one_list_of_notes(document: Document) -> Document:
    """A result repeats its certificate's notes. If the lists differ, that becomes a note, which breaks the seal."""
    certificate = document.get("certificate")
    if not isinstance(certificate, dict) or document.get("notes", []) == certificate.get("notes", []):
        return document
    return document | {"certificate": certificate | {"notes": ["The two lists of notes in this file differ."]}}


def load_model(path: PathLike) -> Any:
    from atmost.workflows.learn import Model

    if not isinstance(model := load(path), Model):
        raise InputError(f"{path} is not a model; atmost learn -o FILE saves one")
    return model
