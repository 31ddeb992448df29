"""A character model of a vocabulary, which gives the probability of an unknown word's spelling."""

import numpy as np

from firth.arrays import Array

BYTE_VALUES = 256
# More words would slow the first query, and barely change the estimates.
MAX_TRAINING_WORDS = 100_000


def _split_trigrams(words: list[str]) -> tuple[Array, Array]:
    """Return each byte's two-byte context, and the bytes: each word in UTF-8, then a NUL."""
    # A NUL inside a word must not end it.
    text = "\0".join(["", "", *(word.replace("\0", "\1") for word in words), ""])
    values = np.frombuffer(text.encode(), np.uint8).astype(np.int32)
    previous = values[1:-1]
    return np.where(previous, values[:-2] * BYTE_VALUES + previous, 0), values[2:]


def _interpolate(rows: Array, values: Array, lower_order: Array) -> Array:
    """Return the Witten-Bell estimate of p(value | row), with the shape of `lower_order`."""
    flat_counts = np.bincount(rows * BYTE_VALUES + values, minlength=lower_order.size)
    counts: Array = flat_counts.reshape(lower_order.shape)
    distinct_counts = np.count_nonzero(counts, axis=1, keepdims=True).clip(1)
    totals = counts.sum(axis=1, keepdims=True) + distinct_counts
    return np.asarray((counts + distinct_counts * lower_order) / totals, np.float32)


class SpellingModel:
    """Interpolated trigrams of UTF-8 bytes. The probabilities of all strings sum to 1."""

    def __init__(self, words: list[str]) -> None:
        contexts, values = _split_trigrams(words)
        unigrams = _interpolate(0 * values, values, np.full((1, BYTE_VALUES), 1 / BYTE_VALUES))
        bigrams = _interpolate(contexts % BYTE_VALUES, values, unigrams.repeat(BYTE_VALUES, 0))
        seen_contexts, rows = np.unique(contexts, return_inverse=True)
        trigrams = _interpolate(rows, values, bigrams[seen_contexts % BYTE_VALUES])
        self._logprobs = np.log(np.concatenate([bigrams, trigrams]))
        # The row of each context: its trigram row if it has one, else its last byte's bigram row.
        self._rows = np.arange(BYTE_VALUES**2, dtype=np.int32) % BYTE_VALUES
        self._rows[seen_contexts] = BYTE_VALUES + np.arange(len(seen_contexts))

    def score_words(self, words: list[str]) -> Array:
        """Return the log-probability of each word's spelling, including its end."""
        contexts, values = _split_trigrams(words)
        logprobs = self._logprobs[self._rows[contexts], values]
        return np.add.reduceat(logprobs, np.flatnonzero(contexts == 0), dtype=np.float64)
