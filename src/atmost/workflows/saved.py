"""Opening what atmost saved. The table of formats is closed, so a file never chooses what code runs."""

from importlib import import_module
from typing import Any

from atmost._support.documents import Document, PathLike, format_name, read_document
from atmost.errors import InputError

# Each format's module and class. A module whose results are counted from a table also has `recount`.
_FORMATS = {
    "atmost.certificate": ("atmost.certificate", "Certificate"),
    "atmost.model": ("atmost.workflows.learn", "Model"),
    "atmost.monitor": ("atmost.workflows.watch", "Monitor"),
    "atmost.selection": ("atmost.workflows.select", "Selection"),
    "atmost.threshold": ("atmost.workflows.threshold", "Cut"),
}


def load(path: PathLike) -> Any:
    """Open a saved model, certificate, selection, threshold or monitor.

    Loading runs no code from the file. It checks the file's form but not its numbers: call `verify()` for that.
    """
    document = read_document(path)
    try:
        return from_document(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def from_document(document: Document) -> Any:
    name = format_name(document)
    if name not in _FORMATS:
        raise InputError(
            f"the format {document['format']!r} holds no certificate or model, or comes from a newer release of atmost"
        )
    module, attribute = _FORMATS[name]
    return getattr(import_module(module), attribute)._from_document(document)


def load_model(path: PathLike) -> Any:
    from atmost.workflows.learn import Model

    if not isinstance(model := load(path), Model):
        raise InputError(f"{path} is not a model; atmost learn -o FILE saves one")
    return model
