"""The character n-grams of every word in a vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numba.extending import register_jitable

from firth.arrays import Array, Floats, Ints
from firth.text import ngrams
from firth.text.ngrams import NgramScheme
from firth_trainer.kernels.sparse import add_weighted_rows
from firth_trainer.runtime.jit import compile_function

WORDS_PER_BATCH = 1 << 17

register_jitable(ngrams.compute_fingerprints)


@compile_function
def _fingerprint_words(
    text: Array, word_ends: Ints, min_length: int, max_length: int
) -> tuple[Ints, Ints]:
    """Return the fingerprints of all the n-grams in `text`, and each word's number of n-grams."""
    fingerprints = np.empty(len(text) * (max_length - min_length + 1), np.int64)
    ngram_counts = np.empty(len(word_ends), np.int64)
    total = start = 0
    for word, end in enumerate(word_ends):
        word_fingerprints = ngrams.compute_fingerprints(text[start:end], min_length, max_length)
        for fingerprint in word_fingerprints:
            fingerprints[total] = fingerprint
            total += 1
        ngram_counts[word], start = len(word_fingerprints), end
    return fingerprints[:total], ngram_counts


def _sort_unique(values: Ints) -> Ints:
    """Return the distinct `values` in ascending order. Unlike `np.unique`, this sorts in place."""
    values.sort()
    return np.asarray(values[np.append(True, values[1:] != values[:-1])[: len(values)]])


@dataclass(frozen=True)
class NgramTable:
    scheme: NgramScheme
    starts: Ints
    buckets: Array
    """Word w has the n-grams in `buckets[starts[w]:starts[w + 1]]`."""
    fingerprints: Ints
    """Distinct and sorted."""

    @classmethod
    def from_words(cls, words: Sequence[bytes], scheme: NgramScheme) -> NgramTable:
        ngram_counts, buckets, distinct = [np.zeros(1, np.int64)], [], []
        for batch in batched(map(ngrams.add_boundaries, words), WORDS_PER_BATCH, strict=False):
            text = np.frombuffer(b"".join(batch), np.uint8)
            ends = np.cumsum(list(map(len, batch)))
            fingerprints, counts = _fingerprint_words(text, ends, scheme.shortest, scheme.longest)
            ngram_counts.append(counts)
            buckets.append(scheme.get_bucket(fingerprints).astype(np.int32))
            distinct.append(_sort_unique(fingerprints))
        starts = np.concatenate(ngram_counts).cumsum()
        return cls(scheme, starts, np.concatenate(buckets), _sort_unique(np.concatenate(distinct)))

    def assign_rows(self, max_rows: int | None = None) -> tuple[Array, int]:
        """Return each bucket's row, or -1, and the row count. The most frequent buckets get rows."""
        counts = np.zeros(self.scheme.buckets, np.int32)
        np.add.at(counts, self.buckets, np.int32(1))
        used = np.flatnonzero(counts)
        selected = used[np.argsort(-counts[used], kind="stable")][:max_rows]
        row_of_bucket = np.full(self.scheme.buckets, -1, np.int32)
        row_of_bucket[selected] = np.arange(len(selected))
        return row_of_bucket, len(selected)

    def add_ngram_means(
        self, totals: Floats, first_word: int, rows: Floats, members: Array, extra: int = 0
    ) -> None:
        """Add to `totals[i]` the n-gram rows of word `first_word + i`, over their count plus `extra`.

        `members` has the index in `rows` of each entry of `buckets`.
        """
        starts = self.starts[first_word : first_word + len(totals) + 1]
        counts = np.diff(starts)
        weights = np.repeat(1 / np.maximum(counts + extra, 1), counts).astype(np.float32)
        add_weighted_rows(
            totals, rows, starts - starts[0], members[starts[0] : starts[-1]], weights
        )
