"""Array type aliases and shared array operations."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float32]
type Ints = NDArray[np.int64]


def compute_row_norms(vectors: Array) -> Floats:
    """Return the L2 norm of each row, or 0 where it is NaN or infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        norms: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    norms[~np.isfinite(norms)] = 0
    return norms


def normalize_rows(vectors: Array) -> Floats:
    """Return the rows scaled to length 1. Zero and non-finite rows become zeros."""
    norms = compute_row_norms(vectors)[:, None]
    return np.divide(vectors, norms, out=np.zeros(vectors.shape, np.float32), where=norms > 0)


def normalize_vector(vector: Array) -> Floats:
    """Return a finite `vector` scaled to length 1. A zero vector stays zero."""
    return (vector / (math.sqrt(vector.dot(vector)) or 1)).astype(np.float32, copy=False)


def find_top_k_threshold(scores: Array, count: int) -> float:
    """Return the `count`-th highest score, or -inf if there are at most `count` scores."""
    return float(np.partition(scores, -count)[-count]) if count < len(scores) else -math.inf


def split_rows(row_count: int, width: int, block_elements: int = 1 << 20) -> list[slice]:
    """Return slices that cover the rows of a matrix, each with about `block_elements` elements."""
    step = max(1, block_elements // width)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]
