"""Vectors for unknown words, from the rows of their n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array, Floats, Ints, split_rows
from firth.text.ngram_batches import compute_batch_fingerprints
from firth.text.ngrams import NgramScheme

# For fewer words than this, a loop is faster than array operations.
MIN_VECTORIZED_WORDS = 12
MAX_CODE = 127


class QuantizedRows:
    """A matrix in 8 bits: row `i` is `codes[i] * scales[i]`. Indexing it gives float32 rows."""

    def __init__(self, codes: Array, scales: Floats) -> None:
        self.codes, self.scales, self.shape = codes, scales, codes.shape

    @classmethod
    def from_rows(cls, rows: Floats) -> Self:
        """Scale each row so that its largest magnitude is `MAX_CODE`, and round it."""
        scales = np.abs(rows).max(axis=1) / np.float32(MAX_CODE)
        divisors = np.maximum(scales, np.finfo(np.float32).tiny)  # A row may be all zeros.
        return cls(np.rint(rows / divisors[:, None]).astype(np.int8), divisors)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, indexes: slice | Array) -> Floats:
        return self.take(
            np.arange(*indexes.indices(len(self))) if isinstance(indexes, slice) else indexes
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def take(self, indexes: Array, axis: Literal[0] = 0) -> Floats:
        rows = self.codes.take(indexes, axis).astype(np.float32)
        rows *= self.scales.take(indexes)[..., None]
        return rows


@dataclass(frozen=True)
class Subwords:
    scheme: NgramScheme
    rows: Floats | QuantizedRows
    row_of_bucket: Array
    """-1 for a bucket without a row, which counts as zeros."""
    fingerprints: Ints
    """The sorted fingerprints of the n-grams that occur in the vocabulary."""

    def contains_ngrams(self, fingerprints: Ints) -> Array:
        if not len(self.fingerprints):
            return np.zeros(len(fingerprints), bool)
        indexes = self.fingerprints.searchsorted(fingerprints)
        return np.asarray(self.fingerprints.take(indexes, mode="clip") == fingerprints)

    def sum_rows(self, fingerprints: Ints) -> Floats:
        rows = self.row_of_bucket.take(self.scheme.get_bucket(fingerprints))
        return np.add.reduce(self.rows.take(rows[rows >= 0], axis=0))  # type: ignore[no-any-return]

    def compose_vector(self, word: str) -> tuple[Floats, float]:
        """Return fastText's vector for `word`, and the fraction of its n-grams in the vocabulary."""
        fingerprints = np.array(self.scheme.compute_fingerprints(word), np.int64)
        count = len(fingerprints) or 1
        coverage = int(np.count_nonzero(self.contains_ngrams(fingerprints))) / count
        return self.sum_rows(fingerprints) / np.float32(count), coverage

    def compose_vectors(self, words: Sequence[str]) -> tuple[Floats, list[float]]:
        """Return exactly what `compose_vector` returns for each of `words`, which is not empty."""
        if len(words) < MIN_VECTORIZED_WORDS:
            vectors, coverages = zip(*map(self.compose_vector, words), strict=True)
            return np.array(vectors), list(coverages)
        fingerprints, counts = compute_batch_fingerprints(words, self.scheme)
        word_indexes = np.arange(len(words)).repeat(counts)
        # A binary search misses the cache far less often when its keys are sorted.
        order = fingerprints.argsort()
        is_known = self.contains_ngrams(fingerprints[order])
        known_counts = np.bincount(word_indexes[order[is_known]], minlength=len(words))
        rows = self.row_of_bucket.take(self.scheme.get_bucket(fingerprints))
        rows, row_counts = rows[rows >= 0], np.bincount(word_indexes[rows >= 0], None, len(words))
        starts = row_counts.cumsum() - row_counts
        sums = np.zeros((len(words), self.rows.shape[1]), np.float32)
        # Words with equally many rows are summed together, in blocks that stay in the cache.
        for row_count in np.unique(row_counts[row_counts > 0]).tolist():
            group = np.flatnonzero(row_counts == row_count)
            for block in split_rows(len(group), row_count * sums.shape[1], 1 << 16):
                indexes = rows[starts[group[block]] + np.arange(row_count)[:, None]]
                sums[group[block]] = np.add.reduce(self.rows[indexes])
        counts = counts.clip(1)
        sums /= counts[:, None].astype(np.float32)
        return sums, (known_counts / counts).tolist()
