"""The hypotheses for an unknown token: that it is correct, misspelled, joined or split.

Each has features for a log-linear model. Frequencies are on the Zipf scale.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Floats, normalize_vector
from firth.loaded_model import LoadedModel
from firth.parts.dictionary import DICTIONARY, EMPTY_DICTIONARY, Dictionary
from firth.search.filtering import get_blocked_ranks
from firth.text.spelling import LETTER_WORD, Features, extract_edit_features
from firth.text.tokenizer import fold_case

MAX_VOCABULARY_MATCHES, MAX_GENERAL_MATCHES = 16, 4
CONTEXT_WINDOW = 4
# The count assumed for a bigram that was too rare to store, if independence predicts more.
UNSTORED_BIGRAM_COUNT = 1
# The keep hypothesis is piecewise linear in the token's frequency, with these breakpoints.
ZIPF_BREAKPOINTS = (2, 3)


class Hypothesis(NamedTuple):
    """That the tokens from `start` to `end` stand for the words of `ranks`.

    `ranks` is empty if the intended word is not in the vocabulary, so that nothing is suggested.
    """

    start: int
    end: int
    ranks: tuple[int, ...]
    features: Features


def get_dictionary(model: LoadedModel) -> Dictionary:
    return model.get_part(DICTIONARY) if model.has_part(DICTIONARY) else EMPTY_DICTIONARY


class HypothesisGenerator:
    """Generates the hypotheses for the tokens of one text. An empty token is a boundary."""

    def __init__(self, model: LoadedModel, dictionary: Dictionary, tokens: Sequence[str]) -> None:
        self._model, self._dictionary = model, dictionary
        self._blocked_ranks = get_blocked_ranks(model)
        self._tokens = list(map(fold_case, tokens))
        rank_by_token = {token: self._find_rank(token) for token in set(self._tokens)}
        self.ranks = [rank_by_token[token] for token in self._tokens]
        # No unknown word was more frequent in the corpus than this.
        self._min_corpus_zipf = self._compute_corpus_zipf(len(model.words) - 1)

    def _find_rank(self, word: str) -> int | None:
        return next(iter(self._model.words.find_case_variants(word)), None)

    def _compute_corpus_zipf(self, rank: int) -> float:
        """Return a word's frequency in the corpus, or without counts, that of Zipf's law."""
        model = self._model
        if model.counts is None:
            return 8 - math.log10(rank + 2)
        return 9 + math.log10(max(int(model.counts[rank]), 1) / model.token_count)

    def _compute_pmi(self, first: int | None, second: int | None) -> float:
        model = self._model
        if first is None or second is None or not len(self._dictionary.bigram_keys):
            return 0
        if (pmi := self._dictionary.get_pmi(model.words[first], model.words[second])) is not None:
            return pmi
        zipf_sum = self._compute_corpus_zipf(first) + self._compute_corpus_zipf(second)
        expected_count = model.token_count * 10 ** (zipf_sum - 18)
        return -math.log1p(expected_count / UNSTORED_BIGRAM_COUNT)

    def _build_hypothesis(
        self, start: int, end: int, ranks: tuple[int, ...], features: Features
    ) -> Hypothesis:
        """Add the frequency of the rarest of `ranks`, and their fit to the adjacent tokens."""
        rarest = max(ranks)
        corpus_zipf = self._compute_corpus_zipf(rarest)
        left = self._compute_pmi(self.ranks[start - 1] if start else None, ranks[0])
        right = self._compute_pmi(ranks[-1], self.ranks[end] if end < len(self.ranks) else None)
        features |= {
            "corpus_zipf": corpus_zipf,
            # A term of the corpus's domain is not less likely for being rare elsewhere.
            "max_zipf": max(self._dictionary.get_zipf(self._model.words[rarest]) or 0, corpus_zipf),
            "positive_pmi": max(left, 0) + max(right, 0),
            "negative_pmi": min(left, 0) + min(right, 0),
        }
        return Hypothesis(start, end, ranks, features)

    def _extract_keep_features(self, token: str, is_name: bool) -> Features:
        dictionary = self._dictionary
        features = {"keep_name": is_name, "keep_corpus_zipf": self._min_corpus_zipf}
        if not dictionary.has_word_list:
            return features | {"no_list": 1, "no_list_length": math.log(len(token))}
        # A short list lacks many correct words, so absence from it counts for less.
        zipf = dictionary.get_zipf(token) or dictionary.min_zipf - 1
        features |= {f"keep_zipf_over_{z}": max(zipf - z, 0) for z in ZIPF_BREAKPOINTS}
        return features | {"keep": 1, "keep_zipf": zipf, "keep_length": math.log(len(token))}

    def _embed_context(self, index: int) -> Floats | None:
        window = self.ranks[max(index - CONTEXT_WINDOW, 0) : index + CONTEXT_WINDOW + 1]
        if not (ranks := [rank for rank in window if rank is not None]):
            return None
        # Frequent words say little about the topic.
        weights = np.log1p(ranks, dtype=np.float32) + 1
        return normalize_vector(weights @ self._model.matrix.get_unit_rows(np.array(ranks)))

    def _list_replacements(self, index: int) -> list[Hypothesis]:
        token = self._tokens[index]
        hypotheses: dict[str, Hypothesis] = {}  # By folded word, since case variants are one word.
        for edits, rank, word in self._model.speller.find_matches(token, self._blocked_ranks):
            if word not in hypotheses and LETTER_WORD.fullmatch(word):
                features = extract_edit_features(token, word, edits)
                hypotheses[word] = self._build_hypothesis(index, index + 1, (rank,), features)
                if len(hypotheses) == MAX_VOCABULARY_MATCHES:
                    break
        replacements = list(hypotheses.values())
        if len(replacements) > 1 and (context := self._embed_context(index)) is not None:
            ranks = np.array([hypothesis.ranks[0] for hypothesis in replacements])
            cosines = self._model.matrix.get_unit_rows(ranks) @ context
            for hypothesis, cosine in zip(replacements, cosines - cosines.mean(), strict=True):
                hypothesis.features["context_cosine"] = float(cosine)
        return replacements

    def _generate_splits(self, index: int) -> Iterator[Hypothesis]:
        """Yield the hypotheses that the token is two words without their space."""
        token = self._tokens[index]
        for offset in range(1, len(token)):
            first = self._find_rank(token[:offset])
            if first is None or (second := self._find_rank(token[offset:])) is None:
                continue
            if self._blocked_ranks.isdisjoint((first, second)):
                pmi = self._compute_pmi(first, second)
                features = {
                    "split": 1,
                    "split_zipf": self._compute_corpus_zipf(min(first, second)),
                    "split_length": math.log(min(offset, len(token) - offset)),
                    "split_pmi": pmi,
                    "split_is_bigram": pmi > 0,
                }
                yield self._build_hypothesis(index, index + 1, (first, second), features)

    def _generate_joins(self, index: int, starts: Sequence[int]) -> Iterator[Hypothesis]:
        """Yield the hypotheses that the tokens at one of `starts` and after it are one word."""
        for start in starts:
            rank = self._find_rank("".join(self._tokens[start : start + 2]))
            if rank is not None and rank not in self._blocked_ranks:
                other = self.ranks[start + (start == index)]
                zipf = self._min_corpus_zipf if other is None else self._compute_corpus_zipf(other)
                features = {"join": 1, "join_other_zipf": zipf, "join_unknown": other is None}
                yield self._build_hypothesis(start, start + 2, (rank,), features)

    def _generate_general_words(self, index: int) -> Iterator[Hypothesis]:
        """Yield the hypotheses that the token misspells a common word that the model lacks."""
        token, dictionary = self._tokens[index], self._dictionary
        for edits, _, word in dictionary.common_speller.find_matches(token, ())[
            :MAX_GENERAL_MATCHES
        ]:
            if edits and self._find_rank(word) is None:
                zipf = dictionary.get_zipf(word) or 0
                features = extract_edit_features(token, word, edits) | {
                    "general_word": 1,
                    "max_zipf": zipf,
                    "corpus_zipf": min(zipf, self._min_corpus_zipf),
                }
                yield Hypothesis(index, index + 1, (), features)

    def list_hypotheses(
        self, index: int, join_starts: Sequence[int], is_name: bool
    ) -> list[Hypothesis]:
        """Return the hypotheses for the token at `index`, or none if it has no correction.

        The first is that it is correct. `is_name` is whether it is capitalized within a sentence.
        """
        corrections = [
            *self._list_replacements(index),
            *self._generate_splits(index),
            *self._generate_joins(index, join_starts),
        ]
        if not corrections:
            return []
        keep_features = self._extract_keep_features(self._tokens[index], is_name)
        general_words = (
            self._generate_general_words(index) if self._dictionary.has_word_list else ()
        )
        return [Hypothesis(index, index + 1, (), keep_features), *corrections, *general_words]
