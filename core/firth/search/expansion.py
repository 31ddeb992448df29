"""Query expansion: each term of a text with its correction, inflections and related words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from firth.loaded_model import LoadedModel
from firth.parts.synonyms import SYNONYMS, Partners, Span, create_query_splitter, normalize_term
from firth.replies import ExpansionSource
from firth.results import ExpandedTerm, WeightedWord
from firth.search.filtering import is_blocked
from firth.search.inflections import get_stem_index
from firth.search.phrases import get_phrase_filter
from firth.search.related_words import estimate_related_cost, find_related_words
from firth.search.spelling import correct_tokens, estimate_spelling_cost
from firth.text.opposites import are_contrasting
from firth.text.phrases import join_phrases, split_phrase
from firth.text.tokenizer import fold_case

DEFAULT_K = 10
# A correctly typed term's own form weighs at least this, so no added word outweighs it.
MAX_ADDED_WEIGHT = 0.5
# A word with a smaller weight would hardly change a ranking.
MIN_WEIGHT, MIN_INFLECTION_SHARE = 0.02, 0.04
WEIGHT_DECIMALS = 3
BASE_COST, COST_PER_CHARACTER = 200, 5


class _Token(NamedTuple):
    word: str
    typed: str
    """The text that `word` corrects, or else `word`. Of two words for one text, the second has ''."""
    confidence: float = 1.0


@dataclass
class _Term:
    span: Span
    form: str
    """The corrected tokens of `span`, joined by spaces."""
    partners: Partners
    results: list[WeightedWord] = field(default_factory=list)

    def count_unreviewed_words(self) -> int:
        return sum(result.source in ("inflection", "related") for result in self.results)


def estimate_expansion_cost(model: LoadedModel, text: str) -> int:
    """Return an upper bound on the cost of expanding `text`, in word lookups."""
    character_cost = COST_PER_CHARACTER
    if model.has_part(SYNONYMS):
        reviewed = model.get_part(SYNONYMS)
        character_cost += reviewed.max_partner_count + reviewed.max_term_words // 4
    return (
        BASE_COST
        + character_cost * len(text)
        + estimate_spelling_cost(model, text)
        + estimate_related_cost(model)
    )


def _find_reviewed_terms(model: LoadedModel, words: Sequence[str]) -> dict[Span, Partners]:
    return dict(model.get_part(SYNONYMS).find_terms(words)) if model.has_part(SYNONYMS) else {}


def _correct_text(model: LoadedModel, text: str) -> list[_Token]:
    """Return the corrected tokens of `text`. A term of a reviewed pair is never corrected."""
    words = create_query_splitter(model.tokenizer, model.words).split_text(text)
    tokens = [_Token(word, word) for word in words]
    reviewed = {index for span in _find_reviewed_terms(model, words) for index in range(*span)}
    for correction in reversed(correct_tokens(model, words)):
        if reviewed.isdisjoint(range(correction.start, correction.end)):
            typed = " ".join(words[correction.start : correction.end])
            tokens[correction.start : correction.end] = [
                _Token(word, "" if index else typed, correction.confidence)
                for index, word in enumerate(correction.words)
            ]
    return tokens


def _group_phrases(model: LoadedModel, words: list[str]) -> Iterator[tuple[Span, str]]:
    """Yield the span and the key of each word or phrase in `words`."""
    end = 0
    for key in join_phrases(words, model.phrases, model.words) if model.phrases else words:
        start, end = end, end + 1
        while "_".join(words[start:end]) != key:
            end += 1
        yield (start, end), key


def _format_key(model: LoadedModel, key: str) -> str:
    """Return `key` as a document spells it: a phrase has spaces, but `max_size` does not."""
    if model.tokenizer.kind == "imported":
        return key.replace("_", " ").strip() or key
    return " ".join(split_phrase(key, model.phrases)) if model.phrases else key


class _Expander:
    def __init__(self, model: LoadedModel, text: str, k: int) -> None:
        self._model, self._k, self._stems = model, k, get_stem_index(model)
        self._tokens = _correct_text(model, text)
        self._words = [token.word for token in self._tokens]
        self._phrase_filter = get_phrase_filter(model, model.words)

    def expand_terms(self) -> list[ExpandedTerm]:
        keys = dict(_group_phrases(self._model, self._words))
        reviewed = _find_reviewed_terms(self._model, self._words)
        # A reviewed span need not be one of the model's phrases. Then it only gets its synonyms.
        terms = [
            _Term(span, " ".join(self._words[slice(*span)]), reviewed.get(span, Partners([], [])))
            for span in sorted({*keys, *reviewed})
        ]
        allowed_terms = [term for term in terms if self._is_allowed(term, term.form)]
        for term in allowed_terms:
            if term.span in keys:
                self._add_forms(term)
            for partner in term.partners.accepted:
                self._add_word(term, _format_key(self._model, partner), MAX_ADDED_WEIGHT, "synonym")
        self._add_related_words(allowed_terms, keys)
        return [
            ExpandedTerm(self._get_typed_text(term), sorted(term.results, key=lambda r: -r.score))
            for term in terms
            if term.results or term.span in keys
        ]

    def _get_typed_text(self, term: _Term) -> str:
        start, end = term.span
        start -= not self._tokens[start].typed
        return " ".join(token.typed for token in self._tokens[start:end] if token.typed)

    def _is_allowed(self, term: _Term, word: str) -> bool:
        """Return whether `word` is new to `term`, and is not blocked, alone or in the term's context."""
        (start, end), folded = term.span, fold_case(word)
        # An added word is searched for with the term, so it may replace, precede or follow it.
        spans = [term.span] if word == term.form else [term.span, (start, start), (end, end)]
        return not (
            any(folded == fold_case(result.word) for result in term.results)
            or is_blocked(self._model, (), word)
            or any(
                self._phrase_filter.forms_phrase(self._words[:i], [word], self._words, j)
                for i, j in spans
            )
        )

    def _add_word(self, term: _Term, word: str, weight: float, source: ExpansionSource) -> None:
        if self._is_allowed(term, word):
            term.results.append(WeightedWord(word, round(weight, WEIGHT_DECIMALS), source))

    def _find_inflections(self, term: _Term) -> list[WeightedWord]:
        """Return the accepted forms of `term` and up to k others, weighted by their frequency."""
        model, ranks = self._model, self._stems.find_ranks(term.form)
        # Without counts, Zipf's law gives the frequencies.
        counts = 1 / (ranks + 2) if model.counts is None else model.counts[ranks]
        accepted = set(map(normalize_term, term.partners.accepted))
        seen = set(map(normalize_term, [term.form, *term.partners.rejected]))
        reviewed, others = [], []
        for rank, share in zip(ranks.tolist(), (counts / counts.sum()).tolist(), strict=True):
            key = normalize_term(word := _format_key(model, model.words[rank]))
            if key in seen or not self._is_allowed(term, word):
                continue
            seen.add(key)
            if key in accepted:
                reviewed.append(WeightedWord(word, max(share, MIN_INFLECTION_SHARE), "synonym"))
            elif share >= MIN_INFLECTION_SHARE:
                others.append(WeightedWord(word, share, "inflection"))
        return reviewed + others[: self._k]

    def _add_forms(self, term: _Term) -> None:
        """Add `term` as typed, as corrected, and inflected."""
        tokens, typed = self._tokens[slice(*term.span)], self._get_typed_text(term)
        if typed != term.form and tokens[0].typed:
            self._add_word(term, typed, 1.0, "query")
        forms = self._find_inflections(term)
        # The weights sum to the confidence, so that an engine that stems counts the term once.
        weight = min(token.confidence for token in tokens) / (1 + sum(form.score for form in forms))
        self._add_word(term, term.form, weight, "query" if typed == term.form else "spelling")
        for word, share, source in forms:
            self._add_word(term, word, weight * share, source)

    def _list_excluded_stems(self, terms: list[_Term]) -> set[str]:
        """Return the stems of the words that `terms` have, and of those rejected for any form."""
        words = {result.word for term in terms for result in term.results}
        partners = [term.partners for term in terms]
        for word in words:
            partners += _find_reviewed_terms(self._model, [word]).values()
        words.update(self._words, *(rejected for _, rejected in partners))
        return set(map(self._stems.stem_term, words))

    def _add_related_words(self, terms: list[_Term], keys: dict[Span, str]) -> None:
        if not self._k:
            return
        excluded_stems = self._list_excluded_stems(terms)
        terms = [term for term in terms if term.span in keys]
        for rank, weight, index in find_related_words(self._model, [keys[t.span] for t in terms]):
            term, key = terms[index], self._model.words[rank]
            if (
                weight >= MIN_WEIGHT
                and term.count_unreviewed_words() < self._k
                and rank not in self._model.placeholder_ranks
                and (stem := self._stems.stem_term(key)) not in excluded_stems
                and any(map(str.isalpha, key))
                and not are_contrasting(fold_case(key), fold_case(keys[term.span]))
            ):
                excluded_stems.add(stem)
                word = _format_key(self._model, key)
                self._add_word(term, word, min(weight, MAX_ADDED_WEIGHT), "related")


def expand_text(model: LoadedModel, text: str, k: int = DEFAULT_K) -> list[ExpandedTerm]:
    """Return the terms of `text`, each with at most `k` inflections and related words."""
    return _Expander(model, text, k).expand_terms()
