"""The FAISS index, which finds candidates for the nearest words by cosine similarity."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from firth.arrays import Floats, Ints, split_rows
from firth.list_router import ListRouter
from firth.storage.manifest import IndexRecord, Routing
from firth.storage.version import Version

INDEX_FILE = "index.faiss"
# The recall is measured for this many results.
TUNED_K = 10
# FAISS's fast scan is fastest with this many queries in one pass.
QUERIES_PER_SCAN = 3
# Prefix sizes are powers of two, so all prefix indexes together are smaller than the full index.
MIN_PREFIX_SIZE = 4096
# Above this many words, a prefix index would take seconds to build.
MAX_PREFIXED_WORDS = 1_000_000
# A routed search finds about this many of a candidate's two entries.
IDS_PER_CANDIDATE = 1.8

log = logging.getLogger(__name__)


def pad_rows(rows: Floats, width: int) -> Floats:
    """Return `rows` zero-padded to `width`. FAISS's SIMD code is fastest on multiples of 16."""
    if rows.shape[1] == width:
        return rows
    padded = np.zeros((len(rows), width), np.float32)
    padded[:, : rows.shape[1]] = rows
    return padded


@dataclass(frozen=True)
class VectorIndex:
    faiss_index: Any
    record: IndexRecord
    word_count: int
    _prefix_indexes: dict[int, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, version: Version) -> VectorIndex | None:
        """Return the index of `version`, or None if it has none that this FAISS release can read."""
        if not version.manifest.index:
            return None
        import faiss

        data = version.get_array(INDEX_FILE)
        # A damaged index can load and then return wrong results.
        if xxhash.xxh3_128_hexdigest(data.data) != version.manifest.files[INDEX_FILE].xxh3:
            raise version.build_damage_error(f"{INDEX_FILE} fails its checksum")
        try:
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(data), data.size)
            return cls(faiss.read_index(reader), version.manifest.index, version.manifest.words)
        except RuntimeError:
            log.warning(
                "FAISS %s cannot read the index of %s, so searches are exact and slower;"
                " `firth add index` builds a new one",
                faiss.__version__,
                version.name,
            )
            return None

    @cached_property
    def _router(self) -> ListRouter:
        return ListRouter(self.faiss_index)

    def get_candidate_count(self, result_count: int, is_word: bool = False) -> int:
        """Return how many candidates contain the top `result_count` words at the tuned recall."""
        routing = self.record.routing
        tuned_count = routing.word_candidates if routing and is_word else self.record.candidates
        scale = max(1, result_count / TUNED_K) ** 0.8
        return max(4 * result_count, round(tuned_count * scale))

    def get_prefix_size(self, row_count: int) -> int:
        """Return the size of the smallest searchable prefix that covers the first `row_count` words."""
        word_count = self.word_count
        if self.record.kind == "exact" or word_count > MAX_PREFIXED_WORDS:
            return word_count
        prefix_size = max(1 << (row_count - 1).bit_length(), MIN_PREFIX_SIZE)
        return prefix_size if prefix_size <= word_count / 2 else word_count

    def _get_prefix_index(self, prefix_size: int) -> Any:
        """Return an index of the first `prefix_size` words, built on first use.

        An ID selector on the full index is slower, since the search still visits every block.
        """
        if prefix_size == self.word_count:
            return self.faiss_index
        if prefix_size not in self._prefix_indexes:
            self._prefix_indexes[prefix_size] = self._build_prefix_index(prefix_size)
        return self._prefix_indexes[prefix_size]

    def _build_prefix_index(self, prefix_size: int) -> Any:
        import faiss

        full_index, lists, _, codes = self.faiss_index, *self.record.factory.rpartition(",")
        if not lists:
            index = faiss.clone_index(full_index)
            index.remove_ids(faiss.IDSelectorRange(prefix_size, self.word_count))
            return index
        # Most inverted lists would hold less than one block of codes, so a flat index is faster.
        index = faiss.index_factory(full_index.d, codes, faiss.METRIC_INNER_PRODUCT)
        index.pq, index.is_trained, index.qbs = full_index.pq, True, QUERIES_PER_SCAN
        # `read_index` leaves this pointer null in FAISS 1.16, and decoding would then crash.
        full_index.fine_quantizer = full_index.pq
        for block in split_rows(prefix_size, index.d, 1 << 22):
            index.add(full_index.reconstruct_n(block.start, block.stop - block.start))
        return index

    def find_candidates(
        self, directions: Floats, candidate_count: int, prefix_size: int, are_words: bool
    ) -> Ints:
        """Return for each direction a row of ranks below `prefix_size`, padded with -1 anywhere.

        It holds the approximate top `candidate_count`. `are_words` says that the directions are
        vectors of vocabulary words, whose neighbours lie in fewer lists.
        """
        import faiss

        record, directions = self.record, pad_rows(directions, self.faiss_index.d)
        # OpenMP's threads hang after a fork, and multiply with the caller's threads.
        thread_count = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            index = self._get_prefix_index(prefix_size)
            if record.routing and index is self.faiss_index:
                return self._search_routed(record.routing, directions, candidate_count, are_words)
            parameters = None
            if record.probes and are_words and index is self.faiss_index:
                # More candidates are spread over more lists.
                scale = max(candidate_count / record.candidates, 1)
                parameters = faiss.SearchParametersIVF(nprobe=round(record.probes * scale))
            return np.asarray(index.search(directions, candidate_count, params=parameters)[1])
        finally:
            faiss.omp_set_num_threads(thread_count)

    def _search_routed(
        self, routing: Routing, directions: Floats, candidate_count: int, are_words: bool
    ) -> Ints:
        # A deeper pilot search gives a lower score, and so more lists.
        result_count = TUNED_K * candidate_count // self.get_candidate_count(TUNED_K, are_words)
        features = self._router.compute_features(directions, result_count)
        logits = features.compute_logits(np.array(routing.weights, np.float32))
        is_probed = logits >= (routing.word_threshold if are_words else routing.threshold)
        is_probed[features.pilot_scores < routing.min_score] = True
        # Each word is in two lists, with the ids `rank` and `rank + word_count`.
        id_count = round(IDS_PER_CANDIDATE * candidate_count)
        _, ranks = self._router.search_lists(directions, id_count, is_probed)
        np.subtract(ranks, self.word_count, out=ranks, where=ranks >= self.word_count)
        ranks.sort()
        ranks[:, 1:][ranks[:, 1:] == ranks[:, :-1]] = -1
        return ranks
