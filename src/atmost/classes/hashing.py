"""The hash of rows that form no table, such as the images or sets that a user's own class may take."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atmost.observations.hashing import draw_sha256
from atmost.tables import Labels


def objects_sha256(given: Any, labels: Labels | None = None, groups: NDArray[np.int64] | None = None) -> str:
    """As `draw_sha256`, with the pickled bytes of `given` in place of columns."""
    from joblib import hashing

    try:
        content = hashing.hash(given, "sha1")
    except Exception:  # Whatever cannot be pickled: the labels must do.
        content = ""
    return hashlib.sha256((draw_sha256(None, labels, groups=groups) + content).encode()).hexdigest()
