"""Tuning an index to a recall, on sample queries whose exact neighbours are known."""

from typing import Any, NamedTuple

import faiss
import numpy as np

from firth.arrays import Array, Ints, normalize_rows, split_rows
from firth.list_router import ListRouter
from firth.storage.manifest import IndexRecord, Recall, Routing
from firth.storage.matrix import EmbeddingMatrix
from firth.vector_index import TUNED_K, pad_rows
from firth_trainer.publisher.index_codes import concatenate_in_threads
from firth_trainer.publisher.logistic import fit_logistic_regression

# Tuned above the promised 0.99, so that queries outside the sample reach it too.
TARGET_RECALL = 0.994
# With inverted lists there are two losses: of the candidate count, and of the unprobed lists.
CANDIDATE_RECALL, PROBE_RECALL = 0.998, 0.997
# Below this quantile of the sample's pilot scores, the regression is not trusted.
MIN_SCORE_QUANTILE = 0.01
SAMPLE_QUERIES = 500
WORDS, ANALOGIES = slice(SAMPLE_QUERIES), slice(SAMPLE_QUERIES, None)
MIN_CANDIDATES, SEARCH_DEPTHS = 50, (300, 1200)
# Lists are slower to scan, so they are used only if a word query probes at most this many codes per word.
MAX_PROBED_CODES = 0.5
# The regression sees every (query, list) pair with a neighbour, and this many others.
NEGATIVE_PAIRS = 30_000
# Keeps a threshold finite if the nearest lists hold all the neighbours.
MAX_THRESHOLD = 0
NEWTON_ITERATIONS, RIDGE_PENALTY = 15, 1e-3


class Candidates(NamedTuple):
    """The results of a scan of all codes, best first; shape (queries, depth)."""

    ranks: Ints
    is_hit: Array
    """Whether the candidate is among the query's exact top ten."""

    def choose_count(self, queries: slice, target_recall: float) -> int:
        """Return the fewest candidates that reach `target_recall`, or else the highest recall."""
        recalls = self.is_hit[queries].sum(axis=0).cumsum() / (TUNED_K * SAMPLE_QUERIES)
        return max(int(recalls.searchsorted(min(target_recall, recalls[-1]))) + 1, MIN_CANDIDATES)


class QuerySample:
    """Tuning queries: words, then as many analogies, each with its exact k-th best score."""

    def __init__(self, matrix: EmbeddingMatrix, threads: int) -> None:
        self.matrix = matrix
        # Traffic favours frequent words, so every fourth query draws its ranks log-uniformly. The
        # others draw uniformly, which gives mostly rare words, whose neighbours are harder to find.
        draws = np.random.default_rng(1).random((2 * SAMPLE_QUERIES, 3))
        self.inputs: Ints = (draws * len(matrix)).astype(np.int64)
        self.inputs[::4] = len(matrix) ** draws[::4] - 1
        self.inputs[WORDS] = self.inputs[WORDS, :1]
        a, b, c = (matrix.get_unit_rows(ranks) for ranks in self.inputs.T)
        self.directions = normalize_rows(b - a + c)
        blocks = split_rows(len(matrix), len(draws))
        shards = [blocks[i::threads] for i in range(threads)]
        scores = concatenate_in_threads(self._find_top_scores, shards, threads)
        self.kth_scores = np.sort(scores, axis=0)[-TUNED_K]

    def _find_top_scores(self, blocks: list[slice]) -> Array:
        """Return the best scores of words in `blocks` other than inputs; shape (depth, queries)."""
        heap = faiss.ResultHeap(len(self.inputs), TUNED_K + 3, keep_max=True)
        for block in blocks:
            cosines = self.directions @ self.matrix.get_unit_rows(block).T
            heap.heaps.addn(cosines.shape[1], faiss.swig_ptr(cosines), block.start)
        heap.finalize()
        return np.where(self._is_input(heap.I), -2, heap.D).T

    def _is_input(self, ranks: Ints) -> Array:
        return np.asarray((ranks[:, :, None] == self.inputs[:, None]).any(axis=2))

    def find_candidates(self, index: Any) -> Candidates | None:
        """Return the candidates of a flat `index`, or None if they do not reach `TARGET_RECALL`."""
        for depth in SEARCH_DEPTHS:
            ranks = index.search(pad_rows(self.directions, index.d), depth)[1]
            pairs = zip(ranks, self.directions, strict=True)
            scores = np.array([self.matrix.get_rows(row) @ direction for row, direction in pairs])
            # Compare scores rather than words, so that a tie with the k-th best counts.
            is_hit = scores / self.matrix.norms[ranks] >= self.kth_scores[:, None] - 2e-6
            is_hit &= (ranks >= 0) & ~self._is_input(ranks)
            is_hit &= is_hit.cumsum(axis=1) <= TUNED_K
            if min(_compute_recall(is_hit[part]) for part in (WORDS, ANALOGIES)) >= TARGET_RECALL:
                return Candidates(ranks, is_hit)
        return None

    def tune_flat_index(self, factory: str, candidates: Candidates) -> IndexRecord:
        """Return the record with the fewest candidates that reach `TARGET_RECALL`."""
        count = max(candidates.choose_count(part, TARGET_RECALL) for part in (WORDS, ANALOGIES))
        words, analogies = (
            _compute_recall(candidates.is_hit[part, :count]) for part in (WORDS, ANALOGIES)
        )
        recall = Recall(words=words, analogies=analogies)
        return IndexRecord(kind="quantised", factory=factory, candidates=count, recall=recall)

    def tune_ivf_index(
        self, index: Any, factory: str, candidates: Candidates, lists_by_word: Ints
    ) -> IndexRecord | None:
        """Return the record that probes the fewest codes, or None if the lists would save little."""
        router = ListRouter(index)
        features = router.compute_features(pad_rows(self.directions, index.d), TUNED_K)
        query_indexes = np.arange(len(self.directions))[:, None]
        first_lists, second_lists = lists_by_word.T[:, candidates.ranks]
        has_hit = np.zeros(features.projections.shape, bool)
        has_hit[candidates.is_hit.nonzero()[0], first_lists[candidates.is_hit]] = True
        is_sampled = np.random.default_rng(2).random(has_hit.shape) < NEGATIVE_PAIRS / has_hit.size
        pairs = (has_hit | is_sampled).nonzero()
        weights = fit_logistic_regression(
            features.get_terms(*pairs),
            has_hit[pairs],
            RIDGE_PENALTY,
            NEWTON_ITERATIONS,
            offsets=np.log1p(router.sizes[pairs[1]]),
        )
        logits = features.compute_logits(weights)
        candidate_logits = np.maximum(
            logits[query_indexes, first_lists], logits[query_indexes, second_lists]
        )

        def tune_queries(part: slice) -> tuple[int, float, float]:
            """Return the candidate count, the lowest probed logit and the recall."""
            count = candidates.choose_count(part, CANDIDATE_RECALL)
            is_hit, part_logits = candidates.is_hit[part, :count], candidate_logits[part, :count]
            hit_logits = np.minimum(part_logits[is_hit], MAX_THRESHOLD)
            threshold = float(np.quantile(hit_logits, 1 - PROBE_RECALL, method="lower"))
            return count, threshold, _compute_recall(is_hit & (part_logits >= threshold))

        word_count, word_threshold, word_recall = tune_queries(WORDS)
        count, threshold, analogy_recall = tune_queries(ANALOGIES)
        probed_codes = ((logits[WORDS] >= word_threshold) @ router.sizes).mean()
        if probed_codes > MAX_PROBED_CODES * len(self.matrix):
            return None
        return IndexRecord(
            kind="quantised",
            factory=factory,
            candidates=max(count, word_count),
            routing=Routing(
                weights=weights.tolist(),
                min_score=np.quantile(features.pilot_scores, MIN_SCORE_QUANTILE),
                threshold=min(threshold, word_threshold),
                word_threshold=word_threshold,
                word_candidates=word_count,
            ),
            recall=Recall(words=word_recall, analogies=analogy_recall),
        )


def _compute_recall(is_hit: Array) -> float:
    return round(int(is_hit.sum()) / (TUNED_K * len(is_hit)), 4)
