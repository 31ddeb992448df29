"""Vectors induced from contexts alone, by à la carte regression (Khodak et al., 2018).

A word's features are the summed vectors of the words around it. A ridge regression maps the features
to the vectors, so its prediction for a word owes nothing to that word's spelling.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Self

import numpy as np

from firth.arrays import Array, Floats, Ints, normalize_rows, split_rows
from firth_trainer.kernels.context_sums import add_context_rows
from firth_trainer.kernels.sampling import compute_keep_probabilities, compute_thresholds
from firth_trainer.runtime.threads import run_in_threads

# The wide window gives a word's topic, and skips frequent words as word2vec's subsampling does.
WINDOW, SAMPLE = 5, 2e-4
# The adjacent words give its syntax, for which this many principal components are enough.
ADJACENT_DIM = 96
# A context word weighs its count to the power of minus this.
FREQUENCY_POWER = 0.25
# More occurrences than this barely change a word's features.
MAX_OCCURRENCES = 150
# The ridge penalty is worth this many words, so it matters only in a small vocabulary.
RIDGE_WORD_COUNT = 8000
MAX_FITTED_WORDS = 100_000
IDS_PER_BLOCK = 1 << 20


@dataclass(frozen=True)
class ContextFeatures:
    """The rows that context words add to features. A cluster's workers each get a copy."""

    rows: Floats
    adjacent_rows: Floats
    counts: Ints
    threads: int

    @classmethod
    def from_vectors(cls, unit_vectors: Floats, counts: Ints, threads: int) -> Self:
        """`unit_vectors` has a row for each word of the corpus; zeros if the word has no vector."""
        rows = unit_vectors * (counts**-FREQUENCY_POWER).astype(np.float32)[:, None]
        scaled = unit_vectors[:20_000] * (counts[:20_000] ** 0.25).astype(np.float32)[:, None]
        components = np.linalg.eigh(scaled.T @ scaled)[1][:, -ADJACENT_DIM:]
        return cls(rows, rows @ components, counts, threads)

    def sum_contexts(self, id_file: IO[bytes]) -> list[Floats]:
        """Return each word's sums over the wide window, the previous word and the next word.

        Each thread sums for its own words, so the result does not depend on the thread count.
        """
        wide, left, right = (
            np.zeros(rows.shape, np.float32)
            for rows in (self.rows, self.adjacent_rows, self.adjacent_rows)
        )
        keep = compute_keep_probabilities(self.counts, SAMPLE)
        # The appended 1 is at index -1, the id of a line end, which is always kept.
        keep_by_id = np.append(keep, 1).astype(np.float32)

        def sum_partition(partition: int) -> None:
            in_partition = np.arange(len(keep)) % self.threads == partition
            shares = in_partition * MAX_OCCURRENCES / self.counts
            thresholds, wide_thresholds = map(compute_thresholds, (shares, shares / keep))
            random, both = np.random.default_rng(0), np.array([-1, 1])
            for ids in _read_blocks(id_file):
                seed = int(random.integers(2**62))
                kept = ids[random.random(len(ids), np.float32) < keep_by_id[ids]]
                add_context_rows(wide, self.rows, kept, wide_thresholds, seed, both, WINDOW)
                for sums, direction in ((left, both[:1]), (right, both[1:])):
                    add_context_rows(sums, self.adjacent_rows, ids, thresholds, seed, direction, 1)

        run_in_threads(sum_partition, range(self.threads), self.threads)
        return [wide, left, right]


def _read_blocks(id_file: IO[bytes]) -> Iterator[Array]:
    """Yield the ids in blocks, without using the file's position, which threads would share."""
    offset = 0
    while data := os.pread(id_file.fileno(), 4 * IDS_PER_BLOCK, offset):
        offset += len(data)
        yield np.frombuffer(data, np.int32).copy()


def predict_vectors(context_sums: list[Floats], targets: Floats, weights: Array) -> Floats:
    """Regress `targets` on `context_sums`, and return every word's prediction.

    A word of weight 0 is predicted but not fitted. `context_sums` is overwritten.
    """
    for sums in context_sums:
        for block in split_rows(*sums.shape):
            sums[block] = normalize_rows(sums[block])
        sums -= sums.mean(axis=0, dtype=np.float64).astype(np.float32)
    width = sum(sums.shape[1] for sums in context_sums)
    fitted = np.flatnonzero(weights)[:MAX_FITTED_WORDS]
    gram, moments = np.zeros((width, width)), np.zeros((width, targets.shape[1]))
    for block in split_rows(len(fitted), width):
        ranks = fitted[block]
        scales = np.sqrt(weights[ranks, None]).astype(np.float32)
        features = np.hstack([sums[ranks] for sums in context_sums]) * scales
        gram += features.T @ features
        moments += features.T @ (targets[ranks] * scales)
    matrix = solve_ridge(gram, moments, RIDGE_WORD_COUNT / max(len(fitted), 1))
    predictions = context_sums[0]
    for block in split_rows(len(targets), width):
        predictions[block] = np.hstack([sums[block] for sums in context_sums]) @ matrix
    return predictions


def solve_ridge(gram: Array, moments: Array, penalty: float) -> Floats:
    """Return the ridge coefficients, for a `penalty` relative to the mean eigenvalue of `gram`."""
    ridge = penalty * (np.trace(gram) / len(gram) or 1)
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), moments).astype(np.float32)
