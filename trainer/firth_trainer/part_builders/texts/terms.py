"""The terms of a table: words grouped by stem, and their weighted counts in each passage."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, Ints
from firth.errors import TrainingFailed
from firth.parts.texts import find_terms
from firth.text.stemming import NO_LANGUAGE, detect_language, stem_words
from firth.text.terms import TermSplitter, hash_keys
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.term_counts import Sparse, count_document_frequencies, count_terms

# With 512 dimensions, the rows take 7.7 MB.
MAX_TERMS = 15_000
SUFFIX_COUNT = 8
# Only this many of a model's words are searched for further forms of the terms.
MAX_STEMMED_WORDS = 200_000


class Terms(NamedTuple):
    stems: list[str]
    words: list[str]
    """The most frequent word of each term."""
    keys: Array
    """The sorted hashes of the words."""
    key_terms: Array
    language: str

    def count_occurrences(self, word_counts: Sparse, words: list[str]) -> Sparse:
        """Convert counts of `words` to counts of terms; shape (passages, terms)."""
        terms = find_terms(self.keys, self.key_terms, words)
        (found,) = (terms != ABSENT).nonzero()
        terms_by_word = csr_array(
            (np.ones(len(found), np.float32), (found, terms[found])),
            shape=(len(words), len(self.stems)),
        )
        return word_counts @ terms_by_word


def _list_unseen_forms(words: Sequence[str], stems: Sequence[str]) -> list[str]:
    """Return each stem and word with the commonest suffixes. Most of these are not words."""
    pairs = [pair for pair in zip(words, stems, strict=True) if pair[0].isalpha()]
    counts = Counter(word.removeprefix(stem) for word, stem in pairs if word.startswith(stem))
    suffixes = [suffix for suffix, _ in counts.most_common(SUFFIX_COUNT)]
    # A short stem with a suffix is often another word.
    return [stem + suffix for _, stem in pairs if len(stem) > 3 for suffix in suffixes]


def select_terms(
    splitter: TermSplitter, passages: Iterable[str], min_count: int
) -> tuple[Terms, Sparse]:
    """Return the most frequent terms, and their counts in each passage.

    A word is stored if the model has it, if it occurs `min_count` times, or if it is a regular form
    of a term, whether or not it occurs. So the table does not show which rarer words occur.
    """
    word_counts, all_words = count_terms(map(splitter.split_text, passages))
    totals: Ints = word_counts.sum(axis=0)
    is_kept = (totals >= min_count) | (splitter.words.get_ranks(all_words) != ABSENT)
    order = np.argsort(-totals, kind="stable")
    order = order[is_kept[order]]
    if not len(order):
        raise TrainingFailed(
            f"the corpus has no word that the model knows, or that occurs {min_count} times"
        )
    words = [all_words[i] for i in order]
    has_words = splitter.tokenizer.kind != "ids"
    language = detect_language(words) if has_words else NO_LANGUAGE
    word_stems, stem_totals, first_words = (
        stem_words(words, language),
        Counter[str](),
        dict[str, str](),
    )
    for word, stem, total in zip(words, word_stems, totals[order].tolist(), strict=True):
        stem_totals[stem] += total
        first_words.setdefault(stem, word)
    stems = [stem for stem, _ in stem_totals.most_common(MAX_TERMS)]
    term_words = [first_words[stem] for stem in stems]
    if language != NO_LANGUAGE:
        forms = splitter.words.list_words(MAX_STEMMED_WORDS) + _list_unseen_forms(term_words, stems)
        others = sorted({*forms} - {*words})
        words += others
        word_stems += stem_words(others, language)
    term_by_stem = {stem: term for term, stem in enumerate(stems)}
    key_terms = np.array([term_by_stem.get(stem, ABSENT) for stem in word_stems])
    has_term = key_terms != ABSENT
    keys, indexes = np.unique(hash_keys(words)[has_term], return_index=True)
    terms = Terms(stems, term_words, keys, key_terms[has_term][indexes].astype(np.uint16), language)
    return terms, terms.count_occurrences(word_counts, all_words)


def dampen_counts(counts: Sparse) -> Sparse:
    """Return 1 + ln(count) for each nonzero count, as `embed_texts` weighs a repeated term."""
    dampened = counts.copy()
    dampened.data = 1 + np.log(dampened.data)
    return dampened


def compute_term_weights(counts: Sparse) -> Array:
    """Return each column's IDF, raised for one that repeats within a passage as topical words do."""
    frequencies = count_document_frequencies(counts)
    burstiness = (counts.sum(axis=0) + 1) / (frequencies + 1)
    idf = np.log1p(counts.shape[0] / np.maximum(frequencies, 1))
    return np.asarray(idf * np.sqrt(burstiness), np.float32)


def normalize_passages(frequencies: Sparse, weights: Array) -> Sparse:
    """Scale each row of `frequencies` so that it has length 1 after its columns are weighted."""
    norms = np.sqrt(frequencies.power(2) @ weights**2)
    return csr_array(frequencies * (1 / np.maximum(norms, 1e-9))[:, None])
