"""What the indexes of pandas objects say of their rows. Rows are always paired by position."""

from collections.abc import Mapping
from typing import Any

from atmost._support.notices import note
from atmost._support.text import format_count, quote
from atmost.tables.columns import looks_like_id


def note_unpaired(columns: Mapping[str, Any]) -> None:
    """Note pandas objects whose indexes differ, since pandas itself would have paired them by index."""
    indexed = [(name, each.index) for name, each in columns.items() if _is_pandas(each)]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if len(index) == len(first) and not index.equals(first):
            note(
                f"The pandas indexes of {quote(first_name)} and {quote(name)} differ, and their rows were paired by"
                " position. If the same index marks the same row, the result is void: align them first, with .loc"
            )
            return


def note_repeated_index(columns: Mapping[str, Any]) -> None:
    """An index also repeats where different frames were joined, so only an id or exact copies are noted."""
    indexed = [each for each in columns.values() if _is_pandas(each)]
    if not indexed or not (index := indexed[0].index).has_duplicates:
        return
    is_id = looks_like_id(str(index.name)) and index.nunique() > 1
    if is_id or all(_holds_copies(each) for each in indexed if each.index.equals(index)):
        note(
            f"The pandas index repeats in {format_count(int(index.duplicated().sum()), 'row')}"
            f"{'' if is_id else ', each a copy of an earlier one'}. Rows that share it may not be independent, and the"
            " result assumes that they are; if so, pass the index as group="
        )


def _is_pandas(data: object) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "to_numpy") and hasattr(getattr(data, "index", None), "equals")


def _holds_copies(data: Any) -> bool:
    codes = data.index.factorize(use_na_sentinel=False)[0]
    try:
        return bool((data.groupby(codes).nunique(dropna=False).to_numpy() == 1).all())
    except TypeError:  # Lists and the like cannot be compared.
        return False
