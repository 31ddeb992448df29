"""The choice of the inverted lists that a search probes, by logistic regression.

A word in a tight cluster has its neighbours in a few lists, and an isolated word in hundreds. So a
pilot search of the nearest lists estimates the k-th best score, which is one of the features.
"""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints

PILOT_LIST_COUNT = 6
# The nearest lists are always probed, since the regression underrates them for high pilot scores.
NEAREST_LIST_COUNT = 16


class RoutingFeatures(NamedTuple):
    """The inputs of a logistic regression for whether a list's word is a query's neighbour.

    Its terms are all products of (1, projection), a query feature and a list feature.
    """

    projections: Floats
    """Of each query on each list's direction, both relative to the mean; shape (queries, lists)."""
    of_queries: Floats
    """1, the pilot score, and the projection on the mean; shape (queries, 3)."""
    of_lists: Floats
    """1, the distance from the mean, and the mean's projection; shape (lists, 3)."""
    is_nearest: Array

    @property
    def pilot_scores(self) -> Floats:
        return self.of_queries[:, 1]

    def get_terms(self, queries: Ints, lists: Ints) -> Array:
        """Return the terms of each (query, list) pair; shape (pairs, weights)."""
        powers = self.projections[queries, lists, None] ** [0, 1]
        terms = np.einsum("np,nq,nl->npql", powers, self.of_queries[queries], self.of_lists[lists])
        return np.reshape(terms, (len(queries), -1))

    def compute_logits(self, weights: Array) -> Floats:
        """Return `get_terms(...) @ weights` for all pairs, but infinity for the nearest lists."""
        matrices = weights.reshape(2, 3, 3)
        intercepts, slopes = self.of_queries @ matrices @ self.of_lists.T
        logits: Floats = intercepts + slopes * self.projections
        logits[self.is_nearest] = np.inf
        return logits


class ListRouter:
    """Searches chosen lists of an IVF index whose centroids are the means of the lists' words."""

    def __init__(self, faiss_index: Any) -> None:
        self._index = faiss_index
        self.sizes = np.array([faiss_index.get_list_size(i) for i in range(faiss_index.nlist)])
        means = faiss_index.quantizer.reconstruct_n()
        self._mean = np.average(means, axis=0, weights=self.sizes).astype(np.float32)
        distances = np.linalg.norm(means - self._mean, axis=1).clip(1e-6)
        self._axes = (means - self._mean) / distances[:, None]
        self._offsets = self._axes @ self._mean
        self._list_features = np.array([np.ones_like(distances), distances, self._offsets]).T

    def compute_features(self, directions: Floats, result_count: int) -> RoutingFeatures:
        projections = directions @ self._axes.T - self._offsets
        ascending = np.sort(projections)
        is_pilot = projections >= ascending[:, -PILOT_LIST_COUNT, None]
        is_nearest = projections >= ascending[:, -NEAREST_LIST_COUNT, None]
        # An analogy's three inputs are usually among its nearest words.
        scores, _ = self.search_lists(directions, result_count + 3, is_pilot)
        of_queries = np.ones((len(directions), 3), np.float32)
        of_queries[:, 1] = np.maximum(scores[:, -1], 0)  # A missing result scores -FLT_MAX.
        of_queries[:, 2] = directions @ self._mean
        return RoutingFeatures(projections, of_queries, self._list_features, is_nearest)

    def search_lists(self, directions: Floats, count: int, is_probed: Array) -> tuple[Floats, Ints]:
        """Return the top `count` scores and ids in the lists that `is_probed` marks for each query."""
        lists = np.where(is_probed, np.arange(len(self.sizes)), -1)
        scores, ids = self._index.search_preassigned(directions, count, lists, None)
        return scores, ids
