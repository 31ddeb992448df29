"""Pseudo-random directions for strings, so that a string matches itself and little else."""

from collections.abc import Iterable
from hashlib import shake_128

import numpy as np

from firth.arrays import Array


def hash_signs(strings: Iterable[str], dim: int) -> Array:
    """Return a row of `dim` signs, -1 or 1, for each string. Stored embeddings depend on these."""
    byte_count = -(-dim // 8)
    digests = b"".join([shake_128(string.encode()).digest(byte_count) for string in strings])
    rows = np.frombuffer(digests, np.uint8).reshape(-1, byte_count)
    signs = np.unpackbits(rows, axis=1, count=dim).view(np.int8)
    signs += signs - 1
    return signs
