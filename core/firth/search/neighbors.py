"""Top-k search: collect candidates, score them exactly, filter, and retry if too few remain."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from firth.arrays import Array, Floats, Ints, find_top_k_threshold, split_rows
from firth.loaded_model import LoadedModel
from firth.parts.neighbors import NEIGHBORS
from firth.search.cache import SearchResult, cache_result, get_cached_result
from firth.search.filtering import get_blocked_ranks
from firth.vector_index import TUNED_K

# 3CosMul's top ten are within about this many of 3CosAdd's top results.
COSMUL_CANDIDATE_COUNT = 1000
# Recall is tuned on the full vocabulary, so a prefix search takes this many times the candidates.
PREFIX_CANDIDATE_FACTOR = 2
# Above this fraction of the rows, scanning them all is faster than re-scoring candidates.
MAX_CANDIDATE_FRACTION = 1 / 16
# Up to this fraction of an index's rows, scanning them is faster than searching the index.
MAX_SCAN_FRACTION = 1 / 6
# An exact search takes this many extra candidates, for scores that differ only by rounding.
EXTRA_CANDIDATES = 16
ROWS_PER_SCORING_BLOCK, REQUESTS_PER_SCAN = 4096, 128
# Limits a batch to 256 index searches, whose arrays have a column for each inverted list.
MIN_INDEX_ROW_WIDTH = 4096
# Up to this many candidates, sorting them all is faster than partitioning them first.
MAX_SORTED_CANDIDATES = 64
SCORE_DECIMALS = 7
# The matrix elements that a search covers in the time of one word lookup.
SCANNED_ELEMENTS_PER_LOOKUP, INDEXED_ELEMENTS_PER_LOOKUP = 100_000, 2_000_000


@dataclass
class SearchRequest:
    """A top-`k` search along the unit vector `direction`.

    For 3CosMul, `factors` holds the unit vectors of a, b and c, which then give the score. If
    `direction` is the vector of a vocabulary word, `word_rank` is that word's rank.
    `is_cacheable` says that `word_rank` and `k` alone determine the result.
    """

    direction: Floats
    k: int
    factors: Floats | None = None
    excluded_ranks: set[int] = field(default_factory=set)
    is_rejected: Callable[[str], bool] | None = None
    candidates: Ints | None = None
    min_score: float = -np.inf
    max_rank: int | None = None
    exact: bool = False
    word_rank: int | None = None
    is_cacheable: bool = False

    @property
    def query_vectors(self) -> Floats:
        return self.direction[None] if self.factors is None else self.factors

    def combine_cosines(self, cosines: Array) -> Array:
        """Return a score for each word, from `cosines` of shape (query vectors, words)."""
        if self.factors is None:
            return np.asarray(cosines[0])
        a, b, c = (1 + cosines) / 2
        return np.asarray(b * c / (np.maximum(a, 0) + 1e-6))


def estimate_search_cost(
    model: LoadedModel, row_count: int | None = None, exact: bool = False
) -> int:
    """Return the cost of one search, in word lookups."""
    elements = _count_searched_rows(model, row_count) * model.manifest.dim
    is_scan = exact or row_count
    return elements // (SCANNED_ELEMENTS_PER_LOOKUP if is_scan else INDEXED_ELEMENTS_PER_LOOKUP)


def find_neighbors(model: LoadedModel, requests: Sequence[SearchRequest]) -> list[SearchResult]:
    """Return the result of each request. Batching is faster, and does not change any result."""
    results: dict[int, SearchResult] = {}
    # For each pending request, the number of top words to examine before filtering.
    top_counts: dict[int, int] = {}
    for i, request in enumerate(requests):
        rank = request.word_rank if request.is_cacheable else None
        if rank is not None and (result := get_cached_result(model, rank, request.k)):
            results[i] = result
        else:
            top_counts[i] = min(request.k, model.manifest.words)
    while top_counts:
        for i, ranks, exact in _collect_candidates(model, requests, top_counts):
            request = requests[i]
            if result := _select_top_k(model, request, ranks, exact, top_counts[i]):
                results[i] = result
                if request.is_cacheable and request.word_rank is not None:
                    cache_result(model, request.word_rank, request.k, result)
        top_counts = {i: 4 * count for i, count in top_counts.items() if i not in results}
    return [results[i] for i in range(len(requests))]


def _count_searched_rows(model: LoadedModel, max_rank: int | None) -> int:
    return min(max_rank or model.manifest.words, model.manifest.words)


def _collect_candidates(
    model: LoadedModel, requests: Sequence[SearchRequest], top_counts: dict[int, int]
) -> Iterator[tuple[int, Ints, bool]]:
    """Yield (request index, candidate ranks, whether they are certain to include the top words)."""
    indexed: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
    scanned: dict[int, list[int]] = defaultdict(list)
    for i, top_count in top_counts.items():
        request = requests[i]
        if request.candidates is not None:
            yield i, request.candidates, True
        elif (stored := _get_stored_neighbors(model, request, top_count)) is not None:
            yield i, stored, True
        elif plan := _plan_index_search(model, request, top_count):
            indexed[plan].append(i)
        else:
            scanned[_count_searched_rows(model, request.max_rank)].append(i)

    for (candidate_count, prefix_size, are_words), group in indexed.items():
        assert model.index
        exact = model.index.record.kind == "exact"
        for batch in split_rows(len(group), max(candidate_count, MIN_INDEX_ROW_WIDTH)):
            directions = np.array([requests[i].direction for i in group[batch]])
            candidates = model.index.find_candidates(
                directions, min(candidate_count, prefix_size), prefix_size, are_words
            )
            for i, ranks in zip(group[batch], candidates, strict=True):
                yield i, ranks[ranks >= 0], exact

    for row_count, group in scanned.items():
        for batch in split_rows(len(group), 1, REQUESTS_PER_SCAN):
            scans = [(requests[i], top_counts[i]) for i in group[batch]]
            for i, ranks in zip(group[batch], _scan_matrix(model, scans, row_count), strict=True):
                yield i, ranks, True


def _get_stored_neighbors(
    model: LoadedModel, request: SearchRequest, top_count: int
) -> Ints | None:
    rank = request.word_rank
    if rank is None or request.exact or request.max_rank or not model.has_part(NEIGHBORS):
        return None
    table = model.get_part(NEIGHBORS)
    is_stored = rank < len(table) and top_count + len(request.excluded_ranks) < table.shape[1]
    return table[rank].astype(np.int64) if is_stored else None


def _scan_matrix(
    model: LoadedModel, scans: list[tuple[SearchRequest, int]], row_count: int
) -> list[Ints]:
    """Return candidate ranks for each (request, top count), in one pass over `row_count` rows."""
    queries = np.concatenate([request.query_vectors for request, _ in scans])
    top: list[tuple[Ints, Array]] = [(np.zeros(0, np.int64), np.zeros(0))] * len(scans)
    for block in split_rows(row_count, len(queries), 1 << 23):
        cosines = model.matrix.compute_scores(queries, block)
        for i, (request, top_count) in enumerate(scans):
            size = top_count + len(request.excluded_ranks) + EXTRA_CANDIDATES
            query_count, (ranks, top_scores) = len(request.query_vectors), top[i]
            scores, cosines = request.combine_cosines(cosines[:query_count]), cosines[query_count:]
            threshold = (
                float(top_scores.min())
                if len(top_scores) == size
                else find_top_k_threshold(scores, size)
            )
            (offsets,) = (scores >= threshold).nonzero()
            ranks = np.concatenate((ranks, block.start + offsets))
            scores = np.concatenate((top_scores, scores[offsets]))
            kept = scores.argsort()[-size:]
            top[i] = ranks[kept], scores[kept]
    return [ranks for ranks, _ in top]


def _plan_index_search(
    model: LoadedModel, request: SearchRequest, top_count: int
) -> tuple[int, int, bool] | None:
    """Return the arguments of `find_candidates` after the directions, or None to scan the matrix."""
    if request.exact or (index := model.index) is None:
        return None
    row_count = _count_searched_rows(model, request.max_rank)
    prefix_size = index.get_prefix_size(row_count)
    if index.record.kind == "exact":
        count = top_count + len(request.excluded_ranks) + EXTRA_CANDIDATES
        is_usable = request.factors is None and row_count == prefix_size
        return (count, prefix_size, False) if is_usable else None
    # The cheaper settings for a word were tuned for its top ten in the whole vocabulary.
    is_word = (
        request.word_rank is not None and top_count <= TUNED_K and row_count == len(model.words)
    )
    count = index.get_candidate_count(top_count, is_word)
    if request.factors is not None:
        count *= max(4, COSMUL_CANDIDATE_COUNT // index.get_candidate_count(1))
    elif prefix_size < len(model.words):
        count *= PREFIX_CANDIDATE_FACTOR
    # The tuned count already allows for excluding the three inputs of an analogy.
    count = (count + max(len(request.excluded_ranks) - 3, 0)) * prefix_size // row_count
    is_faster = (
        count < row_count * MAX_CANDIDATE_FRACTION and row_count > prefix_size * MAX_SCAN_FRACTION
    )
    return (count, prefix_size, is_word) if is_faster else None


def _score_candidates(model: LoadedModel, request: SearchRequest, ranks: Ints) -> Array:
    if len(ranks) > ROWS_PER_SCORING_BLOCK:
        blocks = split_rows(len(ranks), 1, ROWS_PER_SCORING_BLOCK)
        return np.concatenate([_score_candidates(model, request, ranks[block]) for block in blocks])
    cosines = model.matrix.compute_scores(request.query_vectors, ranks)
    return request.combine_cosines(np.maximum(np.minimum(cosines, 1.0), -1.0)).round(SCORE_DECIMALS)


def _select_top_k(
    model: LoadedModel, request: SearchRequest, ranks: Ints, exact: bool, top_count: int
) -> SearchResult | None:
    """Return the top k of `ranks` that pass the filters, or None if more candidates are needed."""
    row_count = _count_searched_rows(model, request.max_rank)
    is_exhaustive = request.candidates is not None or (exact and len(ranks) >= row_count)
    if request.max_rank:
        ranks = ranks[ranks < row_count]
    scores = _score_candidates(model, request, ranks)
    # The lowest score may tie with that of a word that has a better rank but is not a candidate.
    cutoff = -np.inf if is_exhaustive or not len(ranks) else scores.item(scores.argmin())
    examined_count = top_count + len(request.excluded_ranks)
    is_complete = is_exhaustive and len(ranks) <= examined_count
    if len(ranks) > MAX_SORTED_CANDIDATES:
        (top,) = (scores >= find_top_k_threshold(scores, examined_count)).nonzero()
        ranks, scores = ranks[top], scores[top]
    order = np.lexsort((ranks, -scores))[:examined_count]
    top_ranks, top_scores = ranks[order].tolist(), scores[order].tolist()
    if top_scores and top_scores[-1] < request.min_score:
        cutoff, is_complete = math.nextafter(request.min_score, -math.inf), True
    excluded, is_rejected = request.excluded_ranks, request.is_rejected
    blocked, placeholders = get_blocked_ranks(model), model.placeholder_ranks
    allowed = (
        i
        for i, rank in enumerate(top_ranks)
        if top_scores[i] > cutoff
        and not (rank in excluded or rank in blocked or rank in placeholders)
        and not (is_rejected and is_rejected(model.words[rank]))
    )
    kept = list(islice(allowed, min(request.k, len(top_ranks))))
    if len(kept) < request.k and not is_complete:
        return None
    top_ranks = [top_ranks[i] for i in kept]
    return SearchResult(
        top_ranks, model.words.get_words(top_ranks), [top_scores[i] for i in kept], exact
    )
