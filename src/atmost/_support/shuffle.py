"""Seeded draws that saved results depend on, so they must be the same under every NumPy version."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from atmost._support.numbers import whole


def random_keys(count: int, seed: int, purpose: str) -> NDArray[np.uint64]:
    """Little-endian 64-bit words from SHAKE-256 of "atmost:<purpose>:<seed>". Each purpose has its own stream."""
    stream = hashlib.shake_256(f"atmost:{purpose}:{whole(seed, 'seed')}".encode())
    return np.frombuffer(stream.digest(8 * count), dtype="<u8")


def permutation(count: int, seed: int, purpose: str) -> NDArray[np.intp]:
    """A random order of 0 .. count - 1 that ignores what the rows hold."""
    return np.argsort(random_keys(count, seed, purpose), kind="stable")
