"""Expanding `*`, `?` and `~` in the names of files, which the shells of Windows leave to each program.

Typer would expand every argument, so that `--task '*'` became the files of the current folder, and it would read
`run1.csv` in place of `run[1].csv`.
"""

import glob
import os
from typing import Any

from atmost._support.text import format_list, printable
from atmost.errors import InputError

_WRITTEN = {"--output", "--state"}


def expand_file_names(parameters: list[Any], values: dict[str, Any]) -> None:
    """On Windows, expand the parsed value of each parameter that names files."""
    if os.name != "nt":
        return
    for parameter in parameters:
        if (parameter.metavar or "").strip("[].") not in ("FILE", "MODEL") or not (given := values.get(parameter.name)):
            continue
        if _WRITTEN & set(parameter.opts):
            values[parameter.name] = type(given)(_at_home(os.fspath(given)))
        elif isinstance(given, list | tuple):
            values[parameter.name] = [name for pattern in given for name in _matches(pattern)]
        elif len(names := _matches(given)) == 1:
            values[parameter.name] = type(given)(names[0])
        else:
            raise InputError(f"{printable(given)} must name one file, but matches {format_list(names)}")


def _at_home(name: str) -> str:
    return name if os.path.lexists(name) else os.path.expanduser(name)  # noqa: PTH111


def _matches(pattern: str) -> list[str]:
    """As on Windows, brackets are letters of a name. A pattern that matches nothing stays, for the reader to refuse."""
    pattern = _at_home(os.fspath(pattern))
    return sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True)) or [pattern]  # noqa: PTH207
