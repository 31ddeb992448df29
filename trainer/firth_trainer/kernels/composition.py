"""fastText's subword composition, kept out of the update step.

A word's vector is the mean of its word row and its n-gram rows, and a change to the vector is added
to each of them. Updating some twenty rows for every token would cost several times the step itself.
So the step updates a cached mean, and the word is *synced* from time to time: the cached mean's delta
is added to the rows, and the mean is recomputed. Rare words are synced at every occurrence. Frequent
words, whose n-grams change little between two occurrences, are synced less often.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth_trainer.kernels import simd
from firth_trainer.kernels.simd_ir import CACHE_LINE_BYTES
from firth_trainer.kernels.step import get_row_address
from firth_trainer.runtime.jit import compile_inline, compile_kernel


class Composition(NamedTuple):
    rows: Floats
    """One row for each n-gram bucket in use, then one for each word."""
    starts: Ints
    members: Array
    """Word w is the mean of the rows `members[starts[w]:starts[w + 1]]`."""
    synced: Floats
    """Each word's vector at its last sync."""
    sync_thresholds: Array
    """Each word's threshold for a sync at one occurrence. Empty for a model without subwords."""

    @classmethod
    def create_empty(cls) -> Composition:
        rows = np.zeros((0, 0), np.float32)
        return cls(rows, np.zeros(0, np.int64), np.zeros(0, np.int32), rows, np.zeros(0, np.uint32))


@compile_inline
def sync_subword_rows(composition: Composition, vectors: Floats, word: int) -> None:
    """Add the word's delta since its last sync to each of its rows, and recompute their mean."""
    vector, synced = get_row_address(vectors, word), get_row_address(composition.synced, word)
    start, end = composition.starts[word], composition.starts[word + 1]
    weight = 1.0 / (end - start)
    for offset in range(0, vectors.strides[0], CACHE_LINE_BYTES):
        delta = simd.load_line(vector, offset) - simd.load_line(synced, offset)
        total = simd.zero_line()
        for member in composition.members[start:end]:
            simd.prevent_unrolling()
            row = get_row_address(composition.rows, member)
            value = simd.load_line(row, offset) + delta
            simd.store(row, offset, value)
            total = total + value
        simd.store(vector, offset, total * weight)
        simd.store(synced, offset, total * weight)


@compile_kernel
def sync_words(composition: Composition, vectors: Floats, words: Ints) -> None:
    for word in words:
        sync_subword_rows(composition, vectors, word)
