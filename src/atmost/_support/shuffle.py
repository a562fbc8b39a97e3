"""Seeded draws that saved results depend on, so they must be the same under every NumPy version.

With a constant seed alone, a draw would pick the same positions in every file. That is not random once the order of
the rows depends on what they hold, as in a file sorted by label. So a draw also depends on a hash of the rows.
"""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost._support.numbers import whole


class Seed(NamedTuple):
    """The user's number, and a hash of the rows that are drawn from.

    The hash is None only where there are no rows, or to repeat a draw of the first release.
    """

    number: int
    rows_sha256: str | None


def random_keys(count: int, seed: Seed, purpose: str) -> NDArray[np.uint64]:
    """Little-endian 64-bit words from SHAKE-256 of "atmost:<purpose>:<number>:<hash>". Each purpose has its own."""
    text = f"atmost:{purpose}:{whole(seed.number, 'seed')}"
    stream = hashlib.shake_256((text if seed.rows_sha256 is None else f"{text}:{seed.rows_sha256}").encode())
    return np.frombuffer(stream.digest(8 * count), dtype="<u8")


def permutation(count: int, seed: Seed, purpose: str) -> NDArray[np.intp]:
    """An order of 0 .. count - 1 that is uniform and independent of the rows, unless inputs are searched over."""
    return np.argsort(random_keys(count, seed, purpose), kind="stable")
