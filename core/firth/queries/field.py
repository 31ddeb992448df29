"""The semantic field around some words."""

from typing import override

import numpy as np
from pydantic import Field

from firth.arrays import normalize_vector
from firth.loaded_model import LoadedModel
from firth.queries.base import NonEmptyWords, Query, build_scored_replies
from firth.queries.nearest import RankingAnswer
from firth.search.neighbors import SearchRequest, estimate_search_cost, find_neighbors
from firth.text.variants import build_variant_predicate

BASE_CANDIDATES, CANDIDATES_PER_RESULT = 400, 3
# The weight of a word's similarity to those already selected (maximal marginal relevance).
REDUNDANCY_PENALTY = 0.8
# The weight of a word's log rank. Noise alone makes rare words dissimilar to all others.
RARITY_PENALTY = 0.015


class FieldQuery(Query):
    """Words related to the seeds: their tools, places and actions, as well as similar words."""

    name = "field"
    reply_type = RankingAnswer
    example = {"word": ["surgeon", "nurse"], "k": 20}
    limit_parameter = "k"

    word: NonEmptyWords = Field(description="The seeds.")
    k: int = Field(30, ge=1, description="How many words to return.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        candidate_count = BASE_CANDIDATES + CANDIDATES_PER_RESULT * self.k
        return 4 * estimate_search_cost(model) + candidate_count * (
            1 + len(self.word) // 4 + self.k // 100
        )

    @override
    def prepare(self, model: LoadedModel) -> RankingAnswer:
        inputs = self.resolve_inputs(model, "word")
        seeds = np.array([resolved.unit_vector for resolved in inputs])
        search = SearchRequest(
            normalize_vector(seeds.sum(axis=0)),
            BASE_CANDIDATES + CANDIDATES_PER_RESULT * self.k,
            excluded_ranks={rank for resolved in inputs for rank in resolved.ranks},
            is_rejected=build_variant_predicate(resolved.reply["word"] for resolved in inputs),
        )
        (candidates,) = find_neighbors(model, [search])
        unit_vectors, relevance = (
            model.matrix.get_unit_rows(candidates.ranks),
            np.array(candidates.scores),
        )
        base_scores = relevance - RARITY_PENALTY * np.log(np.array(candidates.ranks) + 1000)
        # The nearest words are all of the seeds' category, so the selection also rewards diversity.
        redundancy, selected = (unit_vectors @ seeds.T).max(axis=1), []
        for _ in range(min(self.k, len(unit_vectors))):
            best = int((base_scores - REDUNDANCY_PENALTY * redundancy).argmax())
            selected.append(best)
            redundancy = np.maximum(redundancy, unit_vectors @ unit_vectors[best])
            redundancy[best] = np.inf
        selected.sort()
        results = build_scored_replies((candidates.words[i] for i in selected), relevance[selected])
        return {
            "inputs": [resolved.reply for resolved in inputs],
            "results": results,
            "exact": candidates.exact,
        }
