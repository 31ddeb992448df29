"""Sums of the vectors that surround each word, without a co-occurrence matrix."""

import numpy as np

from firth.arrays import Array, Floats
from firth_trainer.kernels.sampling import generate_random_bits
from firth_trainer.runtime.jit import compile_kernel


@compile_kernel
def add_context_rows(
    sums: Floats,
    rows: Floats,
    ids: Array,
    thresholds: Array,
    seed: int,
    directions: Array,
    window: int,
) -> None:
    """Add to `sums[w]` the `rows` of the other words within `window` of each sampled occurrence of w.

    An occurrence is sampled if 32 random bits are under `thresholds[w]`. `directions` holds -1, 1 or
    both. A row's weight falls linearly with its distance, and a negative id ends the window.
    """
    for position, word in enumerate(ids):
        if word < 0 or generate_random_bits(seed, position)[0] >= thresholds[word]:
            continue
        total = sums[word]
        for direction in directions:
            for distance in range(window):
                index = position + direction * (distance + 1)
                if not 0 <= index < len(ids) or ids[index] < 0:
                    break
                if ids[index] != word:
                    row, weight = rows[ids[index]], np.float32(1 - distance / window)
                    for j in range(len(total)):
                        total[j] += weight * row[j]
