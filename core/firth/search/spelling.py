"""Spelling correction of a word, of a list of tokens, and of raw text."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from firth.loaded_model import LoadedModel
from firth.parts.dictionary import Dictionary
from firth.search.filtering import get_blocked_ranks
from firth.search.phrases import get_phrase_filter
from firth.search.spelling_hypotheses import Hypothesis, HypothesisGenerator, get_dictionary
from firth.search.spelling_weights import WEIGHTS
from firth.text.spelling import LETTER_WORD, MAX_RANK, compute_score
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import ABSENT
from firth.text.word_spans import WordSpan

MIN_CONFIDENCE = 0.5
MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH = 2, 40
# A word this frequent in general text (10 in a million) is kept, whatever its context.
MIN_CORRECT_ZIPF = 4
# An unknown word costs this many lookups, and one more for each `WORDS_PER_LOOKUP` that it searches.
LOOKUPS_PER_UNKNOWN_WORD, WORDS_PER_LOOKUP = 80, 1000
CHARACTERS_PER_LOOKUP = 4


class Suggestion(NamedTuple):
    words: tuple[str, ...]
    """One word of the vocabulary, or two if the token lacked a space."""
    probability: float


class TokenCorrection(NamedTuple):
    """The replacements for `tokens[start:end]`, most probable first."""

    start: int
    end: int
    results: list[Suggestion]

    @property
    def words(self) -> tuple[str, ...]:
        return self.results[0].words

    @property
    def confidence(self) -> float:
        return self.results[0].probability


def estimate_spelling_cost(model: LoadedModel, text: str) -> int:
    """Return the cost of correcting `text`, in word lookups."""
    ranks = model.words.get_ranks(LETTER_WORD.findall(fold_case(text)))
    word_cost = LOOKUPS_PER_UNKNOWN_WORD + min(len(model.words), MAX_RANK) // WORDS_PER_LOOKUP
    return len(text) // CHARACTERS_PER_LOOKUP + word_cost * int((ranks == ABSENT).sum())


def _is_correctable(token: str, dictionary: Dictionary) -> bool:
    return bool(LETTER_WORD.fullmatch(token)) and fold_case(token) not in dictionary.protected_words


def generate_hypotheses(
    model: LoadedModel, dictionary: Dictionary, tokens: Sequence[str], spans: Sequence[WordSpan]
) -> Iterator[list[Hypothesis]]:
    """Yield the hypotheses for each unknown token that has a possible correction."""
    generator = HypothesisGenerator(model, dictionary, tokens)
    for index, (token, rank) in enumerate(zip(tokens, generator.ranks, strict=True)):
        if rank is not None or not MIN_TOKEN_LENGTH <= len(token) <= MAX_TOKEN_LENGTH:
            continue
        if not _is_correctable(token, dictionary):
            continue
        if (dictionary.get_zipf(token) or 0) >= MIN_CORRECT_ZIPF:
            continue
        join_starts = [
            start
            for start in range(max(index - 1, 0), min(index + 1, len(tokens) - 1))
            if (not spans or spans[start + 1].follows_space)
            and all(_is_correctable(piece, dictionary) for piece in tokens[start : start + 2])
        ]
        is_name = bool(spans) and spans[index].is_name
        if hypotheses := generator.list_hypotheses(index, join_starts, is_name):
            yield hypotheses


def _rank_corrections(hypotheses: list[Hypothesis]) -> list[tuple[float, Hypothesis]]:
    """Return the hypotheses that have a suggestion, with their probabilities, highest first."""
    odds = [math.exp(compute_score(hypothesis.features, WEIGHTS)) for hypothesis in hypotheses]
    total = sum(odds)
    corrections = [(value / total, h) for value, h in zip(odds, hypotheses, strict=True) if h.ranks]
    return sorted(corrections, key=lambda correction: -correction[0])


def correct_tokens(
    model: LoadedModel,
    tokens: Sequence[str],
    min_confidence: float = MIN_CONFIDENCE,
    spans: Sequence[WordSpan] = (),
) -> list[TokenCorrection]:
    """Return the corrections of the unknown words in `tokens`, in order and without overlaps.

    `spans`, if given, has the span in the raw text of each token.
    """
    if model.tokenizer.kind == "ids":
        return []
    corrections: list[TokenCorrection] = []
    phrase_filter = get_phrase_filter(model, model.words)
    # The corrected text so far, and the number of `tokens` that it covers.
    prefix: list[str] = []
    position = 0
    for hypotheses in generate_hypotheses(model, get_dictionary(model), tokens, spans):
        ranked = [(p, h) for p, h in _rank_corrections(hypotheses) if h.start >= position]
        if not ranked or ranked[0][0] < min_confidence:
            continue
        start, end = ranked[0][1].start, ranked[0][1].end
        prefix += tokens[position:start]
        position = start
        suggestions = (
            Suggestion(tuple(model.words[rank] for rank in hypothesis.ranks), probability)
            for probability, hypothesis in ranked
            if (hypothesis.start, hypothesis.end) == (start, end)
        )
        results = [
            suggestion
            for suggestion in suggestions
            if not phrase_filter.forms_phrase(prefix, suggestion.words, tokens, end)
        ]
        if results and results[0].probability >= min_confidence:
            corrections.append(TokenCorrection(start, end, results))
            prefix += results[0].words
            position = end
    return corrections


def correct_word(model: LoadedModel, word: str, coverage: float) -> int | None:
    """Return the rank of the one word that the unknown `word` probably misspells, or None.

    `coverage` is the share of its n-grams that the vocabulary has.
    """
    dictionary = get_dictionary(model)
    if model.tokenizer.kind == "ids" or not _is_correctable(word, dictionary):
        return None
    if not dictionary.has_word_list:
        return model.speller.find_correction(word, coverage, get_blocked_ranks(model))
    corrections = correct_tokens(model, [word])
    if not corrections or len(corrections[0].words) > 1:
        return None
    return model.words.get_rank(corrections[0].words[0])
