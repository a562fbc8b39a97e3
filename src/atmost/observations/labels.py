"""Labels that are already in memory, and comparing them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.errors import InputError
from atmost.tables import array_cells
from atmost.tables.cells import row_number
from atmost.tables.names import class_key, class_order
from atmost.tables.table import Label, Labels


def as_labels(y: Any, positive: Any = None) -> Labels:
    """Each row's class. A class keeps the value that the user gave it, so predictions compare equal to `y`."""
    if isinstance(y, Labels):
        return y if positive is None else replace(y, positive=plain_label(positive))
    cells = array_cells("y", y)
    values, codes = cells.distinct()
    positive = None if positive is None else plain_label(positive)
    if cells.values.dtype.kind in "biu" and cells.missing is None:
        return Labels(codes, tuple(values), positive)
    keys = [class_key(value) for value in values]
    for at, key in enumerate(keys):
        if key in ("", "inf", "-inf") and not (key and isinstance(values[at], str)):
            found = "infinite" if key else "missing (NaN, None or empty)"
            raise InputError(f"{row_number(int((codes == at).argmax()))}: the label is {found}; drop or label the row")
    return labels_from(keys, [plain_label(value) for value in values], codes, positive)


def labels_from(keys: Sequence[str], values: Sequence[Label], codes: NDArray[np.int64], positive: Any = None) -> Labels:
    """Merge the values that share a key. Of several spellings, the one kept does not depend on the rows' order."""
    spellings: dict[str, list[Label]] = {}
    for key, value in zip(keys, values, strict=True):
        spellings.setdefault(key, []).append(value)
    positions = {key: position for position, key in enumerate(sorted(spellings, key=class_order))}
    classes = tuple(min(spellings[key], key=lambda value: (len(repr(value)), repr(value))) for key in positions)
    return Labels(np.array([positions[key] for key in keys], np.int64)[codes], classes, positive)


def plain_label(value: Any) -> Label:
    """A value that JSON can hold."""
    if isinstance(value, np.bool_ | np.integer | np.floating | np.str_) and not isinstance(value, np.timedelta64):
        value = value.item()
    return value if type(value) in (bool, int, float, str) else class_key(value)


def label_array(classes: Sequence[Label]) -> NDArray[Any]:
    """The classes in their natural dtype, or as objects where they are of mixed types."""
    # NumPy would round integers past int64 and drop a text's last zero bytes.
    if len(set(map(type, classes))) == 1 and (array := np.array(classes)).dtype != np.uint64:
        same = all(type(new) is type(old) and new == old for new, old in zip(array.tolist(), classes, strict=True))
        return array if same else np.array(classes, dtype=object)
    return np.array(classes, dtype=object)


def mistakes(truth: Labels, predicted: Labels) -> NDArray[np.bool_]:
    """Which rows' predicted class is not the true one."""
    if len(truth) != len(predicted):
        raise InputError(f"there are {len(truth):,} labels but {len(predicted):,} predictions")
    positions = {class_key(value): position for position, value in enumerate(truth.classes)}
    translated = np.array([positions.get(class_key(value), -1) for value in predicted.classes], np.int64)
    wrong: NDArray[np.bool_] = translated[predicted.codes] != truth.codes
    return wrong
