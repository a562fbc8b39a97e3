"""Finding columns by name, with case, spaces and punctuation between words forgiven."""

import re
import unicodedata
from collections.abc import Sequence

from atmost._support.text import listed
from atmost.errors import InputError
from atmost.tables.cells import quoted
from atmost.tables.table import ColumnType


def fold(name: str) -> str:
    """ "Y True", "y-true" and "y_true" all give "ytrue"."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def match_name(names: Sequence[str], wanted: str) -> str | None:
    """The column that `wanted` means: the one spelled just so, or else the only one that is spelled like it."""
    if wanted in names:
        return wanted
    folded = fold(wanted)
    alike = [name for name in names if fold(name) == folded]
    if len(alike) > 1:
        raise InputError(f"{quoted(wanted)} may mean {' or '.join(map(quoted, alike))}; spell the name exactly")
    return alike[0] if alike else None


def match_trained(names: Sequence[str], trained: Sequence[ColumnType]) -> list[str]:
    """The columns that a model was trained on. One that was trained without names takes them in order."""
    wanted, present = [column.name for column in trained], set(names)
    # A column that is another trained column's exact match cannot also stand in for this one.
    unclaimed = present.difference(wanted)
    spare = [name for name in names if name in unclaimed]
    found = {name: name if name in present else match_name(spare, name) for name in wanted}
    if not any(found.values()) and wanted == default_names(len(names)):
        return list(names)
    if lacking := [name for name, match in found.items() if match is None]:
        raise InputError(
            f"the model needs the column{'s' * (len(lacking) > 1)} {listed(map(quoted, lacking))}, but the data has"
            f" only {listed(map(quoted, names)) or 'no columns'}"
        )
    return [found[name] or name for name in wanted]
