"""Sparse co-occurrence counts of word pairs, within a memory budget."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from firth.arrays import Array, Floats, Ints
from firth.storage.array_file import write_array
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.runtime.jit import compile_function

# A pair is sorted as one integer key: its row, its column and its distance.
COLUMN_BITS, DISTANCE_BITS = 26, 10
# Sparse addition holds both operands and the sum at once.
BYTES_PER_PAIR = 32

PAIR_DTYPE = np.dtype([("row", np.int32), ("column", np.int32), ("count", np.float32)])


@compile_function
def _build_keys(ids: Array, start: int, window: int, ordered: bool) -> Ints:
    """Return a key for each word from `start` on with each earlier word in its line and window."""
    keys = np.empty((len(ids) - start) * window, np.int64)
    size = 0
    for i in range(start, len(ids)):
        for distance in range(1, min(window, i) + 1):
            row, column = np.int64(ids[i - distance]), np.int64(ids[i])
            if row == LINE_END or column == LINE_END:
                break
            if not ordered:
                row, column = min(row, column), max(row, column)
            keys[size] = ((row << COLUMN_BITS | column) << DISTANCE_BITS) | (distance - 1)
            size += 1
    return keys[:size]


@compile_function
def _count_keys(keys: Ints, weights: Floats, word_count: int) -> tuple[Array, Array, Array]:
    """Sum the sorted `keys` by pair. Return CSR data, indices, and the row sizes after a zero."""
    counts, columns = np.zeros(len(keys), np.float64), np.empty(len(keys), np.int32)
    row_sizes = np.zeros(word_count + 1, np.int32)
    size, previous = 0, -1
    for key in keys:
        pair = key >> DISTANCE_BITS
        size += pair != previous
        row_sizes[1 + (pair >> COLUMN_BITS)] += pair != previous
        columns[size - 1], previous = pair & ((1 << COLUMN_BITS) - 1), pair
        counts[size - 1] += weights[key & ((1 << DISTANCE_BITS) - 1)]
    return counts[:size].astype(np.float32), columns[:size].copy(), row_sizes


class Cooccurrences:
    """Pair counts that spill to disk. A pair at distance d counts `weights[d - 1]`.

    Unless `ordered`, a pair is stored once, with row <= column.
    """

    def __init__(
        self,
        id_blocks: Iterable[Array],
        word_count: int,
        weights: Floats,
        work_directory: Path,
        max_bytes: int,
        ordered: bool = False,
    ) -> None:
        self.word_count, self._max_pairs = word_count, max(max_bytes // BYTES_PER_PAIR, 1)
        # The counts are the sum of these CSR matrices, each as (data, indices, indptr).
        self._runs: list[tuple[Array, ...]] = []
        window = len(weights)
        step = max(min(self._max_pairs // 4, 1 << 24) // window, 1)
        total, overlap = self._create_matrix(word_count), np.zeros(0, np.int32)
        for block in id_blocks:
            for start in range(0, len(block), step):
                ids = np.concatenate([overlap, block[start : start + step]])
                keys, overlap = _build_keys(ids, len(overlap), window, ordered), ids[-window:]
                keys.sort()
                counts, columns, row_sizes = _count_keys(keys, weights, word_count)
                total += scipy.sparse.csr_array(
                    (counts, columns, row_sizes.cumsum(dtype=np.int32)), shape=total.shape
                )
                if total.nnz > self._max_pairs:
                    self._spill_run(total, work_directory)
                    total = self._create_matrix(word_count)
        if self._runs:
            self._spill_run(total, work_directory)
        else:
            self._runs.append((total.data, total.indices, total.indptr))

    def _create_matrix(self, row_count: int) -> Any:
        return scipy.sparse.csr_array((row_count, self.word_count), dtype=np.float32)

    def _spill_run(self, matrix: Any, work_directory: Path) -> None:
        paths = [work_directory / f"pairs-{id(self)}-{len(self._runs)}-{i}.npy" for i in range(3)]
        for path, array in zip(paths, (matrix.data, matrix.indices, matrix.indptr), strict=True):
            write_array(path, array)
        self._runs.append(tuple(np.asarray(np.load(path, mmap_mode="r")) for path in paths))

    def iterate_blocks(self) -> Iterator[Array]:
        """Yield every stored pair once, as sorted `PAIR` records, in blocks of whole rows."""
        ends = sum((starts.astype(np.int64) for _, _, starts in self._runs), np.zeros(1, np.int64))
        bounds = ends.searchsorted(np.arange(0, ends[-1], min(self._max_pairs // 2 + 1, 1 << 22)))
        for first, last in pairwise(np.unique(np.append(bounds, self.word_count))):
            total = self._create_matrix(last - first)
            for counts, columns, starts in self._runs:
                span = slice(starts[first], starts[last])
                total += scipy.sparse.csr_array(
                    (counts[span], columns[span], starts[first : last + 1] - span.start),
                    shape=total.shape,
                )
            pairs = np.empty(total.nnz, PAIR_DTYPE)
            pairs["row"] = np.repeat(np.arange(first, last, dtype=np.int32), np.diff(total.indptr))
            pairs["column"], pairs["count"] = total.indices, total.data
            yield pairs

    def iterate_symmetric_blocks(self) -> Iterator[Array]:
        """Yield the full word-context matrix: each pair in both orders."""
        for pairs in self.iterate_blocks():
            diagonal = pairs["row"] == pairs["column"]
            pairs["count"][diagonal] *= 2
            yield pairs
            mirrored = pairs[~diagonal]
            mirrored["row"], mirrored["column"] = mirrored["column"].copy(), mirrored["row"].copy()
            yield mirrored
