"""BM25 with Lucene's formula, over Snowball stems and without English stop words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from firth.arrays import Floats
from firth.text.segmentation import UNSPACED_RUN
from firth.text.stemming import NO_LANGUAGE, detect_language, stem_words
from firth.text.terms import split_compounds
from firth.text.tokenizer import RULES_VERSION, Tokenizer
from firth_trainer.corpus.term_counts import count_document_frequencies, count_terms

K1, B = 1.5, 0.75

_TOKENIZER = Tokenizer(keep_identifiers=True, version=RULES_VERSION)


def _list_bigrams(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][i : i + 2] for i in range(max(len(run[0]) - 1, 1)))} "


def _split_text(text: str) -> list[str]:
    """Return the words of `text`. Unspaced scripts become character bigrams, as in Lucene."""
    spaced = text if text.isascii() else UNSPACED_RUN.sub(_list_bigrams, text)
    return split_compounds(_TOKENIZER.split(spaced))


class Bm25Index:
    """An index of `documents`. A query is a weight for each stem, so that it can be expanded."""

    def __init__(self, documents: Iterable[str], is_stemmed: bool = True) -> None:
        word_counts, words = count_terms(map(_split_text, documents))
        order = np.argsort(-word_counts.sum(axis=0), kind="stable")
        self.language = detect_language([words[i] for i in order])
        self._stop_words = ENGLISH_STOP_WORDS if self.language == "english" else frozenset()
        self._stemmer = self.language if is_stemmed else NO_LANGUAGE
        stems_by_word, stems = count_terms(
            () if word in self._stop_words else (stem,)
            for word, stem in zip(words, stem_words(words, self._stemmer), strict=True)
        )
        self._rows = {stem: row for row, stem in enumerate(stems)}
        counts = word_counts @ stems_by_word
        lengths, frequencies = counts.sum(axis=1), count_document_frequencies(counts)
        idf = np.log1p((len(lengths) - frequencies + 0.5) / (frequencies + 0.5))
        saturations = K1 * (1 - B + B * lengths / (lengths.mean() or 1))
        counts.data *= idf[counts.indices] / (
            counts.data + saturations.repeat(np.diff(counts.indptr))
        )
        self._postings = counts.T.tocsr()

    def weigh_terms(self, text: str) -> dict[str, float]:
        """Return the query for `text`: the count of each of its stems."""
        words = [word for word in _split_text(text) if word not in self._stop_words]
        stems = stem_words(words, self._stemmer)
        return {stem: float(count) for stem, count in Counter(stems).items()}

    def compute_scores(self, queries: Sequence[Mapping[str, float]]) -> Floats:
        """Return the score of every document for each query; shape (queries, documents)."""
        scores = np.zeros((len(queries), self._postings.shape[1]), np.float32)
        for query, query_scores in zip(queries, scores, strict=True):
            stems = [stem for stem in query if stem in self._rows]
            postings = self._postings[[self._rows[stem] for stem in stems]]
            query_scores += np.array([query[stem] for stem in stems]) @ postings
        return scores
