"""A word's senses.

A word's vector is approximately a weighted sum of its senses' vectors. Its nearest words show the
main sense; a search orthogonal to that sense finds the others. Words of one sense are similar to
each other, and words of different senses are not, so clustering separates them.
"""

from typing import TypedDict, override

import numpy as np
from pydantic import Field

from firth.arrays import Array, Floats, normalize_rows, normalize_vector
from firth.loaded_model import LoadedModel
from firth.queries.base import Query, Reply, Table, Word, build_ranking, build_scored_replies
from firth.queries.clustering import cluster_by_similarity
from firth.replies import Answer, ScoredReply
from firth.results import Senses
from firth.search.context import embed_context
from firth.search.neighbors import SearchRequest, estimate_search_cost, find_neighbors
from firth.search.resolution import ResolvedWord
from firth.text.variants import build_variant_predicate

# The number of neighbours that each successive search adds.
SEARCH_SIZES = (50, 40)
# Two clusters merge if their mean cosine is this fraction of the neighbours' cosine with the word.
MERGE_RATIO = 0.5
MIN_WORDS_PER_SENSE, MAX_SENSES = 5, 5
# The weight of a sense's similarity to the word, relative to its similarity to the context.
PRIOR_WEIGHT = 0.5
MAX_CONTEXT_LENGTH = 10_000


class Sense(TypedDict):
    results: list[ScoredReply]


class SensesAnswer(Answer):
    senses: list[Sense]
    active: int | None
    exact: bool


class SensesQuery(Query):
    """A word's neighbours grouped by sense, the main one first."""

    name = "senses"
    reply_type = SensesAnswer
    example = {"word": "mouse", "context": "Click the left mouse button.", "k": 5}
    limit_parameter = "k"

    word: Word = Field(description="The word.")
    context: str | None = Field(
        None,
        max_length=MAX_CONTEXT_LENGTH,
        description="A sentence that contains the word; `active` is then the index of its sense.",
    )
    k: int = Field(10, ge=1, description="The maximum number of words for each sense.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return 300 + 2 * len(SEARCH_SIZES) * estimate_search_cost(model)

    @override
    def prepare(self, model: LoadedModel) -> SensesAnswer:
        resolved = self.resolve_input(model, self.word, "word")
        ranks, exact = _find_candidates(model, resolved)
        unit_vectors = model.matrix.get_unit_rows(ranks)
        cosines = unit_vectors @ resolved.unit_vector
        groups = _cluster_senses(unit_vectors, cosines)
        senses: list[Sense] = [
            {"results": build_scored_replies(model.words.get_words(ranks[best]), cosines[best])}
            for best in (group[: self.k] for group in groups)
        ]
        active = None
        context_vector = (
            embed_context(model, self.context, resolved.reply) if self.context else None
        )
        if groups and context_vector is not None and context_vector.any():
            centroids = normalize_rows(
                np.array([unit_vectors[group].mean(axis=0) for group in groups]) - model.centroid
            )
            priors = np.array([cosines[group[:10]].mean() for group in groups])
            active = int((centroids @ context_vector + PRIOR_WEIGHT * priors).argmax())
        return {"inputs": [resolved.reply], "senses": senses, "active": active, "exact": exact}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Senses:
        return Senses(
            [build_ranking({**reply, **sense}) for sense in reply["senses"]], reply["active"]
        ).attach_inputs(reply["inputs"])

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        rows = [
            [f"{i}{'*' if i == reply['active'] else ' '} " + " ".join(word for word, _ in sense)]
            for i, sense in enumerate(cls.parse_reply(reply).senses)
        ]
        return [rows]


def _find_candidates(model: LoadedModel, resolved: ResolvedWord) -> tuple[Array, bool]:
    """Return the ranks of neighbours from all senses, and whether every search was exact."""
    ranks: list[int] = []
    direction, exact = resolved.unit_vector, True
    is_variant = build_variant_predicate([resolved.reply["word"]])
    for k in SEARCH_SIZES:
        (result,) = find_neighbors(
            model,
            [
                SearchRequest(
                    direction, k, excluded_ranks={*resolved.ranks, *ranks}, is_rejected=is_variant
                )
            ],
        )
        ranks += result.ranks
        exact &= result.exact
        if len(result.ranks) < k:
            break
        unit_vectors = model.matrix.get_unit_rows(result.ranks)
        groups = _cluster_senses(unit_vectors, unit_vectors @ resolved.unit_vector)
        main_sense = normalize_vector(unit_vectors[groups[0]].mean(axis=0))
        direction = normalize_vector(direction - (direction @ main_sense) * main_sense)
        if not direction.any():
            break
    return np.array(ranks, np.int64), exact


def _cluster_senses(unit_vectors: Floats, cosines: Floats) -> list[Array]:
    """Return the row indices of each sense, nearest word first."""
    if not len(unit_vectors):
        return []
    order = np.argsort(-cosines, kind="stable")
    threshold = MERGE_RATIO * float(cosines[order[:20]].mean())
    labels = cluster_by_similarity(unit_vectors[order] @ unit_vectors[order].T, threshold)
    groups = [order[labels == label] for label in range(labels.max() + 1)]
    senses = [
        group
        for group in groups
        if len(group) >= MIN_WORDS_PER_SENSE
        and cosines[group[:MIN_WORDS_PER_SENSE]].mean() > threshold
    ]
    return sorted(senses, key=lambda group: -cosines[group[:10]].mean())[:MAX_SENSES] or [order]
