"""The words that are related to a query as a whole, which settles the sense of each of its terms."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from firth.arrays import Array, Floats, Ints, compute_row_norms, normalize_vector, split_rows
from firth.loaded_model import LoadedModel
from firth.parts.texts import TEXTS, TextTable, find_terms
from firth.search.embedding import compute_token_terms
from firth.search.inflections import MAX_INDEXED_WORDS
from firth.search.neighbors import SearchRequest, estimate_search_cost, find_neighbors
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import ABSENT

# The nearest words that are examined, besides the query's own.
CANDIDATE_COUNT = 60
# A word's weight is proportional to the excess of its cosine over this.
MIN_COSINE = 0.1
# The weight for an excess of 1 and a query of one term. It grows as the root of the query's length.
TABLE_WEIGHT, WORD_VECTOR_WEIGHT = 0.22, 0.06
ELEMENTS_PER_BLOCK, TABLE_ELEMENTS_PER_LOOKUP = 1 << 16, 20_000


class RelatedWord(NamedTuple):
    rank: int
    weight: float
    term_index: int
    """The term of the query that contributes most to the word's cosine."""


class _Space(Protocol):
    weight: float

    def get_rows(self, words: Sequence[str]) -> Floats:
        """Return what each of `words` adds to a text's embedding; shape (words, dim)."""

    def find_nearest(self, direction: Floats, count: int) -> tuple[Ints, Array]:
        """Return the ranks and cosines of the `count` words nearest to `direction`, best first."""


class _TableSpace:
    """The table of text embeddings, in which words are near if they occur in the same documents."""

    weight = TABLE_WEIGHT

    def __init__(self, table: TextTable, words: list[str]) -> None:
        self._table = table
        terms, first_ranks = np.unique(self._find_terms(words), return_index=True)
        # Each term is represented by its most frequent word.
        self._terms, self._ranks = terms[terms != ABSENT], first_ranks[terms != ABSENT]
        self._blocks = split_rows(len(self._terms), table.dim, ELEMENTS_PER_BLOCK)
        self._norms = np.empty(len(self._terms), np.float32)
        for block in self._blocks:
            self._norms[block] = compute_row_norms(self._get_codes(block)).clip(min=1)

    def _find_terms(self, words: Sequence[str]) -> Ints:
        is_folded = self._table.splitter.tokenizer.kind == "imported"
        keys = list(map(fold_case, words)) if is_folded else words
        return find_terms(self._table.keys, self._table.terms, keys)

    def _get_codes(self, block: slice) -> Floats:
        return np.asarray(self._table.rows.codes.take(self._terms[block], axis=0), np.float32)

    def get_rows(self, words: Sequence[str]) -> Floats:
        terms = self._find_terms(words)
        return np.asarray(self._table.rows.take(terms) * (terms != ABSENT)[:, None])

    def find_nearest(self, direction: Floats, count: int) -> tuple[Ints, Array]:
        cosines = np.empty(len(self._terms), np.float32)
        for block in self._blocks:
            cosines[block] = self._get_codes(block) @ direction / self._norms[block]
        top = (-cosines).argsort()[:count]
        return self._ranks[top], cosines[top]


class _WordVectorSpace:
    weight = WORD_VECTOR_WEIGHT

    def __init__(self, model: LoadedModel) -> None:
        self._model = model

    def get_rows(self, words: Sequence[str]) -> Floats:
        return compute_token_terms(self._model, list(words))[0]

    def find_nearest(self, direction: Floats, count: int) -> tuple[Ints, Array]:
        request = SearchRequest(direction, count, max_rank=MAX_INDEXED_WORDS)
        (result,) = find_neighbors(self._model, [request])
        return np.array(result.ranks, np.int64), np.array(result.scores)


_TABLE_SPACES: WeakKeyDictionary[object, _TableSpace] = WeakKeyDictionary()


def _get_space(model: LoadedModel) -> _Space:
    if not model.has_part(TEXTS):
        return _WordVectorSpace(model)
    # The key is the matrix, which the value does not reference, so both are freed with the model.
    if (space := _TABLE_SPACES.get(model.matrix)) is None:
        words = model.words.list_words(MAX_INDEXED_WORDS)
        space = _TABLE_SPACES[model.matrix] = _TableSpace(model.get_part(TEXTS), words)
    return space


def estimate_related_cost(model: LoadedModel) -> int:
    """Return the cost of `find_related_words` for a short query, in word lookups."""
    if not model.has_part(TEXTS):
        return estimate_search_cost(model, MAX_INDEXED_WORDS)
    return model.get_part(TEXTS).rows.codes.size // TABLE_ELEMENTS_PER_LOOKUP


def find_related_words(model: LoadedModel, terms: Sequence[str]) -> list[RelatedWord]:
    """Return the words nearest to the sum of `terms`, best first. They may be terms, or blocked."""
    if not terms:
        return []
    space = _get_space(model)
    distinct, first_indexes, counts = np.unique(
        np.array(terms, object), return_index=True, return_counts=True
    )
    rows = space.get_rows(distinct.tolist()) * (1 + np.log(counts, dtype=np.float32))[:, None]
    if not (direction := normalize_vector(rows.sum(axis=0))).any():
        return []
    ranks, cosines = space.find_nearest(direction, CANDIDATE_COUNT + len(distinct))
    ranks, cosines = ranks[cosines > MIN_COSINE], cosines[cosines > MIN_COSINE]
    weights = space.weight * len(terms) ** 0.5 * (cosines - MIN_COSINE)
    contributions = space.get_rows(model.words.get_words(ranks)) @ rows.T
    term_indexes = first_indexes[contributions.argmax(axis=1)]
    columns = ranks.tolist(), weights.tolist(), term_indexes.tolist()
    return list(map(RelatedWord, *columns, strict=True))
