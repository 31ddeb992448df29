"""Neighbors and analogies: queries that compute a direction and search for the nearest words."""

import math
from typing import Annotated, Any, Literal, Self, override
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field, model_validator

from firth.arrays import Array, Floats, Ints
from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.queries.base import MAX_INPUTS, Query, Word, WordFilter, Words
from firth.queries.contextual import ContextualQuery
from firth.replies import InputReply, ScoredAnswer
from firth.search.cache import SearchResult, get_cached_result
from firth.search.neighbors import SearchRequest, estimate_search_cost, find_neighbors
from firth.search.resolution import ResolvedWord, describe_keys, find_joined_rank
from firth.storage.manifest import MAX_DIM
from firth.text.tokenizer import is_text
from firth.text.variants import build_variant_predicate
from firth.text.vocabulary import ABSENT

# Below this norm, rounding errors determine the direction of a sum of unit vectors.
MIN_DIRECTION_NORM = 1e-5
# The fixed cost of a search, in word lookups.
SEARCH_OVERHEAD = 10
DEFAULT_K = 10
# A search that sets any other parameter bypasses the cache.
CACHEABLE_PARAMETERS = frozenset({"word", "k", "oov", "min_coverage"})

_last_candidates: WeakKeyDictionary[LoadedModel, tuple[list[str], Ints]] = WeakKeyDictionary()


class RankingAnswer(ScoredAnswer):
    exact: bool


type PreparedSearch = tuple[list[InputReply], SearchRequest]


class SearchQuery(Query):
    reply_type = RankingAnswer
    limit_parameter = "k"

    k: int = Field(DEFAULT_K, ge=1, description="How many words to return.")
    min_score: float | None = Field(None, description="Exclude words with a lower score.")
    max_rank: int | None = Field(None, ge=1, description="Search only the first N words.")
    candidates: WordFilter | None = Field(None, description="Search only these words.")
    exclude: WordFilter | None = Field(None, description="Exclude these words.")
    include_inputs: bool = Field(False, description="Allow the input words as results.")
    skip_variants: bool = Field(False, description="Exclude spelling variants of the inputs.")
    exact: bool = Field(False, description="Scan every word, rather than use the index.")

    @property
    @override
    def is_batchable(self) -> bool:
        return True

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        search_cost = (
            estimate_search_cost(model, self.max_rank, self.exact) if self.candidates is None else 0
        )
        return search_cost + self.k + SEARCH_OVERHEAD

    def build_search(
        self,
        model: LoadedModel,
        inputs: list[ResolvedWord],
        vector: Array,
        factors: Floats | None = None,
    ) -> PreparedSearch:
        """Return the replies for `inputs`, and a search in the direction of `vector`."""
        norm = math.sqrt(vector.dot(vector))
        if norm < MIN_DIRECTION_NORM and factors is None:
            raise InvalidRequest("the inputs cancel out: their sum is zero and has no direction")
        input_ranks = {rank for resolved in inputs for rank in resolved.ranks}
        search = SearchRequest(
            (vector / max(norm, MIN_DIRECTION_NORM)).astype(np.float32, copy=False),
            self.k,
            factors,
            excluded_ranks=set() if self.include_inputs else set(input_ranks),
            candidates=None
            if self.candidates is None
            else _find_candidate_ranks(model, self.candidates),
            min_score=-np.inf if self.min_score is None else self.min_score,
            max_rank=self.max_rank,
            exact=self.exact,
        )
        if len(inputs) == 1 and inputs[0].is_word and vector.dot(inputs[0].vector) > 0:
            (search.word_rank,) = input_ranks
            search.is_cacheable = self.model_fields_set <= CACHEABLE_PARAMETERS
        if self.exclude:
            search.excluded_ranks.update(_find_unique_ranks(model, self.exclude).tolist())
        if self.skip_variants:
            search.is_rejected = build_variant_predicate(
                [resolved.reply["word"] for resolved in inputs],
                kept={model.words[rank] for rank in input_ranks},
            )
        return [resolved.reply for resolved in inputs], search

    @classmethod
    @override
    def finish_batch(
        cls, model: LoadedModel, prepared: list[PreparedSearch]
    ) -> list[RankingAnswer]:
        results = find_neighbors(model, [search for _, search in prepared])
        return [
            _build_answer(inputs, result)
            for (inputs, _), result in zip(prepared, results, strict=True)
        ]


def get_cached_answer(model: LoadedModel, word: object, k: int) -> RankingAnswer | None:
    """Return the answer of a recent unfiltered search for the exact key `word`, or None."""
    if not is_text(word) or (rank := model.words.get_rank(word)) is None:
        return None
    result = get_cached_result(model, rank, k)
    return _build_answer(describe_keys(word), result) if result else None


def _build_answer(inputs: list[InputReply], result: SearchResult) -> RankingAnswer:
    pairs = zip(result.words, result.scores, strict=True)
    return {
        "inputs": inputs,
        "results": [{"word": word, "score": score} for word, score in pairs],
        "exact": result.exact,
    }


def _find_candidate_ranks(model: LoadedModel, words: list[str]) -> Ints:
    """Return the ranks of `words`. The last list is cached, since callers usually repeat it."""
    if (last := _last_candidates.get(model)) and last[0] == words:
        return last[1]
    ranks = _find_unique_ranks(model, words)
    if len(words) <= MAX_INPUTS:
        _last_candidates[model] = words, ranks
    return ranks


def _find_unique_ranks(model: LoadedModel, words: list[str]) -> Ints:
    """Return the sorted, distinct ranks of `words`, skipping any that are not in the vocabulary."""
    ranks = model.words.get_ranks(words)
    for i in (ranks == ABSENT).nonzero()[0]:
        if (rank := find_joined_rank(model, words[i])) is not None:
            ranks[i] = rank
    ranks.sort()
    ranks[1:][ranks[1:] == ranks[:-1]] = ABSENT
    return ranks.compress(ranks != ABSENT)


class NeighborsQuery(ContextualQuery, SearchQuery):
    """The words nearest to a word, to a sum of words, or to a vector."""

    name = "neighbors"
    example = {"word": "apricot", "k": 5}

    word: Word | None = Field(None, description="The word whose neighbours to find.")
    positive: Words | None = Field(None, description="Words to add, instead of `word`.")
    negative: Words | None = Field(None, description="Words to subtract.")
    vector: Annotated[list[float], Field(max_length=MAX_DIM, fail_fast=True)] | None = Field(
        None, description="A vector of the model's dimension, instead of words."
    )

    @model_validator(mode="after")
    def _check_one_direction(self) -> Self:
        is_given = (
            self.word is not None,
            bool(self.positive or self.negative),
            self.vector is not None,
        )
        if sum(is_given) != 1:
            raise ValueError(
                f"expected exactly one of word, positive/negative and vector, got {sum(is_given)}"
            )
        if self.context and self.word is None:
            raise ValueError("context requires word")
        return self

    @property
    @override
    def is_batchable(self) -> bool:
        return self.context is None  # Running the encoder would delay the rest of the batch.

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        input_count = len(self.positive or ()) + len(self.negative or ())
        return super().estimate_cost(model) + self.skip_variants * self.k * input_count // 10

    @override
    def prepare(self, model: LoadedModel) -> PreparedSearch:
        if self.word is not None:
            resolved = self.resolve_in_context(model, self.word, "word", self.context)
            return self.build_search(model, [resolved], resolved.unit_vector)
        if self.vector is not None:
            return self.build_search(model, [], _scale_vector(self.vector, model))
        added, subtracted = (
            self.resolve_inputs(model, "positive"),
            self.resolve_inputs(model, "negative"),
        )
        total: Any = sum(resolved.unit_vector for resolved in added) - sum(
            resolved.unit_vector for resolved in subtracted
        )
        return self.build_search(model, added + subtracted, total)


def _scale_vector(values: list[float], model: LoadedModel) -> Array:
    """Return `values` scaled to a largest magnitude of 1, so their norm cannot overflow or underflow."""
    if len(values) != model.manifest.dim:
        raise InvalidRequest(
            f"vector: expected {model.manifest.dim} numbers for {model.name}, got {len(values)}",
            "vector",
        )
    if not any(values):
        raise InvalidRequest("vector: expected at least one non-zero number", "vector")
    vector = np.array(values)
    return np.asarray(vector / np.abs(vector).max())


class AnalogyQuery(SearchQuery):
    """a is to b as c is to what?"""

    name = "analogy"
    positional_parameters = ("a", "b", "c")
    example = {"a": "man", "b": "king", "c": "woman", "k": 3}

    a: Word = Field(description="As in: MAN is to king as woman is to what?")
    b: Word = Field(description="As in: man is to KING as woman is to what?")
    c: Word = Field(description="As in: man is to king as WOMAN is to what?")
    method: Literal["add", "mul"] = Field("add", description="3CosAdd (b - a + c) or 3CosMul.")

    @override
    def prepare(self, model: LoadedModel) -> PreparedSearch:
        inputs = [
            self.resolve_input(model, getattr(self, param), param)
            for param in self.positional_parameters
        ]
        a, b, c = (resolved.unit_vector for resolved in inputs)
        factors = np.array([a, b, c]) if self.method == "mul" else None
        return self.build_search(model, inputs, b - a + c, factors)
