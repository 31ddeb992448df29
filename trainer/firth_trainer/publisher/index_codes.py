"""Product quantisation with 4-bit codes, and the partition of the words into inverted lists."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from firth.arrays import Array, Floats, Ints, normalize_rows, split_rows
from firth.storage.matrix import EmbeddingMatrix
from firth.vector_index import QUERIES_PER_SCAN, pad_rows

CODE_BITS, QUANTIZER_TRAINING_ROWS, QUANTIZER_ITERATIONS = 4, 2048, 10
# A subvector's grid has this many cells, and spans this multiple of its centroids' range.
GRID_CELLS, GRID_SPAN = 4096, 1.5
# The approximate dot product of a unit vector with its reconstruction at two bits per element.
RECONSTRUCTED_LENGTH = 0.9
TRAINING_ROWS_PER_LIST, KMEANS_ITERATIONS = 32, 5
# A block's temporary arrays fit in the CPU's cache.
BLOCK_ELEMENTS = 1 << 17


def concatenate_in_threads[T](
    function: Callable[[T], Array], items: Iterable[T], threads: int
) -> Array:
    """Return the concatenated results of `function` for `items`, each computed on one thread."""
    pool = ThreadPoolExecutor(threads, initializer=faiss.omp_set_num_threads, initargs=(1,))
    with threadpool_limits(1), pool:
        return np.concatenate(list(pool.map(function, items)))


def _sample_rows(matrix: EmbeddingMatrix, count: int) -> Floats:
    ranks = np.random.default_rng(0).choice(len(matrix), min(count, len(matrix)), replace=False)
    return matrix.get_unit_rows(ranks)


class GridEncoder:
    """Finds the nearest centroid of each subvector in a table, faster than FAISS's search."""

    def __init__(self, quantizer: Any) -> None:
        code_count, self._subvector_dim = quantizer.M, quantizer.dsub
        centroids = faiss.vector_to_array(quantizer.centroids).reshape(
            code_count, -1, quantizer.dsub
        )
        self._centroids = centroids.reshape(-1, quantizer.dsub)
        self._level_count = round(GRID_CELLS ** (1 / quantizer.dsub))
        low, high = centroids.min(axis=1).ravel(), centroids.max(axis=1).ravel()
        spans = np.maximum(GRID_SPAN * (high - low), 1e-6)  # Padding has no range.
        self._origins, self._scales = (low + high - spans) / 2, self._level_count / spans
        levels = np.indices([self._level_count] * quantizer.dsub).reshape(quantizer.dsub, -1).T
        midpoints = self._origins + (np.tile(levels, code_count) + 0.5) / self._scales
        packed = quantizer.compute_codes(midpoints.astype(np.float32))
        # Shape (code_count * GRID_CELLS,). FAISS packs two codes in a byte, the first one low.
        self._table = np.stack([packed.T & 15, packed.T >> 4], axis=1).ravel()
        self._positions = np.arange(code_count, dtype=np.int32)

    def find_codes(self, rows: Floats) -> Array:
        """Return the number of each subvector's nearest centroid; shape (rows, code_count)."""
        levels = ((rows - self._origins) * self._scales).clip(0, self._level_count - 1)
        cells = self._positions
        for axis in range(self._subvector_dim):
            axis_levels = levels[:, axis :: self._subvector_dim].astype(np.int32)
            cells = cells * self._level_count + axis_levels
        return self._table.take(cells)

    def encode_rows(self, units: Floats) -> Array:
        """Return the packed codes of `units`; shape (rows, code_count / 2)."""
        codes = self.find_codes(units)
        if self._subvector_dim > 1:
            # A coarse code shortens some vectors more than others, which would rank them below
            # worse matches. Scaling gives all reconstructions the same length along the original.
            decoded = self._centroids.take(codes + (self._positions << CODE_BITS), axis=0)
            lengths = np.vecdot(units, decoded.reshape(units.shape)).clip(0.5)
            codes = self.find_codes(units * (RECONSTRUCTED_LENGTH / lengths[:, None]))
        return np.asarray(codes[:, ::2] | codes[:, 1::2] << CODE_BITS)


class QuantizedMatrix:
    """The codes of a matrix's unit rows, zero-padded to `width`, and the indexes that hold them."""

    def __init__(self, matrix: EmbeddingMatrix, width: int, code_count: int, threads: int) -> None:
        self._matrix, self._threads = matrix, threads
        self.factory = f"PQ{code_count}x{CODE_BITS}fs"
        self._quantizer = faiss.ProductQuantizer(width, code_count, CODE_BITS)
        self._quantizer.cp.niter = QUANTIZER_ITERATIONS
        self._quantizer.train(pad_rows(_sample_rows(matrix, QUANTIZER_TRAINING_ROWS), width))
        encoder = GridEncoder(self._quantizer)
        self._codes = concatenate_in_threads(
            lambda block: encoder.encode_rows(pad_rows(matrix.get_unit_rows(block), width)),
            split_rows(len(matrix), width, BLOCK_ELEMENTS),
            threads,
        )

    def create_flat_index(self) -> Any:
        quantizer = self._quantizer
        index = faiss.IndexPQ(quantizer.d, quantizer.M, CODE_BITS, faiss.METRIC_INNER_PRODUCT)
        index.pq, index.is_trained = quantizer, True
        index.add_sa_codes(self._codes)
        fast_scan = faiss.IndexPQFastScan(index)
        fast_scan.qbs = QUERIES_PER_SCAN
        return fast_scan

    def create_ivf_index(self, lists_by_word: Ints, list_count: int) -> Any:
        """Return an index that holds each word in the two lists that `assign_lists` chose.

        A word's ids are its rank, and its rank plus the word count. A list's centroid is the mean
        of the words that have it as their first list.
        """
        matrix, quantizer, labels = self._matrix, self._quantizer, lists_by_word.T.ravel()
        ends = np.bincount(labels, minlength=list_count).cumsum()
        ids_by_list = np.split(labels.astype(np.uint16).argsort(kind="stable"), ends[:-1])

        def compute_mean(ids: Ints) -> Array:
            ranks = ids[ids < len(matrix)]
            return (1 / matrix.norms[None, ranks]) @ matrix.get_rows(ranks) / max(len(ranks), 1)

        coarse = faiss.IndexFlatIP(quantizer.d)
        coarse.add(
            pad_rows(concatenate_in_threads(compute_mean, ids_by_list, self._threads), quantizer.d)
        )
        index = faiss.IndexIVFPQ(
            coarse, quantizer.d, list_count, quantizer.M, CODE_BITS, faiss.METRIC_INNER_PRODUCT
        )
        index.pq, index.is_trained, index.by_residual = quantizer, True, False
        for number, ids in enumerate(ids_by_list):
            codes = self._codes[ids % len(matrix)]
            index.invlists.add_entries(number, len(ids), faiss.swig_ptr(ids), faiss.swig_ptr(codes))
        index.ntotal = len(labels)
        fast_scan = faiss.IndexIVFPQFastScan(index)
        fast_scan.nprobe = list_count
        fast_scan.referenced_objects = [coarse]  # The index does not own its coarse quantizer.
        return fast_scan


def assign_lists(matrix: EmbeddingMatrix, list_count: int, threads: int) -> Ints:
    """Return two inverted lists for each word; shape (words, 2).

    The first is the word's cluster by spherical k-means around the mean. The second has the centroid
    nearest to the residual, so it is probed by the queries that the first one misses, as in SOAR
    (Sun et al., 2023).
    """
    sample = _sample_rows(matrix, TRAINING_ROWS_PER_LIST * list_count)
    mean = sample.mean(axis=0)
    kmeans = faiss.Kmeans(
        matrix.dim, list_count, niter=KMEANS_ITERATIONS, spherical=True, min_points_per_centroid=1
    )
    kmeans.train(normalize_rows(sample - mean))
    centroids = kmeans.centroids
    gram = centroids @ centroids.T
    np.fill_diagonal(gram, np.inf)  # Keeps the second list from being the first.

    def assign_block(block: slice) -> Ints:
        projections = (matrix.get_unit_rows(block) - mean) @ centroids.T
        first = projections.argmax(axis=1)
        explained = gram[first]
        explained *= np.take_along_axis(projections, first[:, None], axis=1).clip(1e-6)
        projections -= explained
        return np.stack([first, projections.argmax(axis=1)], axis=1)

    blocks = split_rows(len(matrix), list_count, 2 * BLOCK_ELEMENTS)
    return concatenate_in_threads(assign_block, blocks, threads)
