"""Retrieval: nDCG@10 of a model's text embeddings, and of BM25 with and without its expansion."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from firth.arrays import Array, find_top_k_threshold, split_rows
from firth.loaded_model import LoadedModel
from firth.search.embedding import embed_texts
from firth.search.expansion import expand_text
from firth_trainer.evaluation.bm25 import Bm25Index
from firth_trainer.evaluation.retrieval_sets import read_collection
from firth_trainer.evaluation.scores import Score, score_mean

CUTOFF = 10
SCORES_PER_BLOCK = 1 << 24
# Whether the index of each section is stemmed.
KEYWORD_SECTIONS = {"expand, stemmed": True, "expand, unstemmed": False}

_DISCOUNTS = 1 / np.log2(np.arange(CUTOFF) + 2)


def compute_ndcg(scores: Array, gains: dict[int, float]) -> float:
    """Return nDCG@10 with linear gains, as trec_eval does. A score of -inf is no result.

    Ties are broken by the documents' order.
    """
    (candidates,) = np.nonzero(
        (scores >= find_top_k_threshold(scores, CUTOFF)) & (scores > -np.inf)
    )
    top = candidates[np.argsort(-scores[candidates], kind="stable")[:CUTOFF]]
    actual = [gains.get(index, 0) for index in top.tolist()]
    ideal = sorted(gains.values(), reverse=True)[:CUTOFF]
    return float(_DISCOUNTS[: len(actual)] @ actual / (_DISCOUNTS[: len(ideal)] @ ideal))


def _expand_query(model: LoadedModel, text: str) -> dict[str, float]:
    weights = defaultdict[str, float](float)
    for term in expand_text(model, text):
        for word, weight, _ in term.results:
            weights[word] += weight
    return weights


class RetrievalTask:
    """Exhaustive search of a collection. A query is covered if it has any result."""

    measure = "ndcg@10"

    def __init__(self, train: Path | None, test: Path, encoding: str) -> None:
        self.collection = read_collection(test, encoding)
        self._indexes: dict[bool, Bm25Index] = {}

    def score_baseline(self) -> Score:
        return self.score_keyword_search([{text: 1.0} for text in self.collection.queries], True)

    def score_sections(self, model: LoadedModel | None) -> dict[str, Score]:
        """Score BM25 with and without stemming, on the queries as `model` expands them, if given."""
        queries = [
            _expand_query(model, text) if model else {text: 1.0} for text in self.collection.queries
        ]
        return {
            name: self.score_keyword_search(queries, is_stemmed)
            for name, is_stemmed in KEYWORD_SECTIONS.items()
        }

    def score_keyword_search(self, queries: list[dict[str, float]], is_stemmed: bool) -> Score:
        """Score BM25 on `queries`. Each is a sum of weighted texts, as in a boolean query."""
        if is_stemmed not in self._indexes:
            self._indexes[is_stemmed] = Bm25Index(self.collection.documents, is_stemmed)
        index = self._indexes[is_stemmed]
        stem_weights = [defaultdict[str, float](float) for _ in queries]
        for query, weights in zip(queries, stem_weights, strict=True):
            for text, weight in query.items():
                for stem, count in index.weigh_terms(text).items():
                    weights[stem] += weight * count

        def compute_scores(block: slice) -> Array:
            scores = index.compute_scores(stem_weights[block])
            return np.where(scores > 0, scores, -np.inf)

        return self.score_rankings(compute_scores)

    def score_model(self, model: LoadedModel) -> Score:
        documents = embed_texts(model, self.collection.documents).vectors
        queries = embed_texts(model, self.collection.queries)
        score = self.score_rankings(lambda block: queries.vectors[block] @ documents.T)
        return replace(score, covered=int(queries.is_usable.sum()))

    def score_rankings(self, compute_scores: Callable[[slice], Array]) -> Score:
        """Score a function that returns, for a slice of the queries, the score of each document."""
        documents, queries, gains, excluded = self.collection
        values, covered = [], 0
        for block in split_rows(len(queries), len(documents), SCORES_PER_BLOCK):
            for i, scores in enumerate(compute_scores(block), block.start):
                if excluded[i] is not None:
                    scores[excluded[i]] = -np.inf
                values.append(compute_ndcg(scores, gains[i]))
                covered += bool(scores.max() > -np.inf)
        return score_mean(np.array(values), covered)
