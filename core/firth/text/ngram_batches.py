"""The n-gram fingerprints of many words at once, by array operations."""

from collections.abc import Sequence

import numpy as np

from firth.arrays import Ints
from firth.text.ngrams import FINGERPRINT_MASK, FNV_OFFSET, FNV_PRIME, NgramScheme, add_boundaries


def compute_batch_fingerprints(words: Sequence[str], scheme: NgramScheme) -> tuple[Ints, Ints]:
    """Return the concatenation of each word's `compute_fingerprints`, and each word's n-gram count."""
    encoded = [add_boundaries(word.encode()) for word in words]
    text = np.frombuffer(b"".join(encoded), np.int8)
    sign_extended = text.astype(np.int64) & 0xFFFFFFFF
    # The remaining arrays have an element for each character.
    offsets = np.flatnonzero(text.view(np.uint8) & 0xC0 != 0x80)
    widths = np.diff(offsets, append=len(text))
    word_ends = offsets.searchsorted(np.cumsum(list(map(len, encoded))))
    sizes = np.diff(word_ends, prepend=0)
    remaining = word_ends.repeat(sizes) - np.arange(len(offsets))
    is_boundary_mark = (remaining == 1) | (remaining == sizes.repeat(sizes))

    # Row i holds the n-grams that start at character i, with a column for each length.
    states = np.full((len(offsets), scheme.longest + 1), FNV_OFFSET, np.int64)
    for length in range(1, scheme.longest + 1):
        last_offsets, last_widths = offsets[length - 1 :], widths[length - 1 :]
        state = states[: len(last_offsets), length - 1]
        for byte in range(widths.max(initial=0)):
            values = sign_extended.take(last_offsets + byte, mode="clip")
            hashed = (state ^ values) * FNV_PRIME & FINGERPRINT_MASK
            state = np.where(byte < last_widths, hashed, state) if byte else hashed
        states[: len(state), length] = state
    lengths = np.arange(scheme.longest + 1)
    is_ngram = (lengths >= scheme.shortest) & (lengths <= remaining[:, None])
    is_ngram[is_boundary_mark, 1] = False
    totals = np.append(0, is_ngram.sum(axis=1).cumsum())
    return states[is_ngram], np.diff(totals[word_ends], prepend=0)
