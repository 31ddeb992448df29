"""The inflections of a word: the words of the vocabulary that share its Snowball stem."""

from weakref import WeakKeyDictionary

import numpy as np

from firth.arrays import Ints
from firth.loaded_model import LoadedModel
from firth.parts.synonyms import normalize_term
from firth.text.stemming import NO_LANGUAGE, detect_language, stem_words
from firth.text.terms import split_compounds
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import Vocabulary

# Indexing takes about 2 µs for each word, on first use.
MAX_INDEXED_WORDS = 50_000


class StemIndex:
    """The first words of a vocabulary, sorted by the hash of their stem."""

    def __init__(self, words: Vocabulary, has_language: bool) -> None:
        keys = list(map(fold_case, words.list_words(MAX_INDEXED_WORDS)))
        self.language = detect_language(keys) if has_language else NO_LANGUAGE
        stems = stem_words(keys, self.language)
        hashes = np.fromiter(
            (
                hash(stem if key.isalpha() else self.stem_term(key))
                for key, stem in zip(keys, stems, strict=True)
            ),
            np.int64,
        )
        self._ranks = hashes.argsort(kind="stable")
        self._hashes = hashes[self._ranks]

    def stem_term(self, term: str) -> str:
        """Return the stems of the words of `term`, joined by spaces."""
        return " ".join(stem_words(split_compounds(normalize_term(term).split()), self.language))

    def find_ranks(self, term: str) -> Ints:
        """Return the ranks of the words that have the stem of `term`, in ascending order."""
        key = hash(self.stem_term(term))
        return self._ranks[self._hashes.searchsorted(key) : self._hashes.searchsorted(key, "right")]


_INDEXES: WeakKeyDictionary[Vocabulary, StemIndex] = WeakKeyDictionary()


def get_stem_index(model: LoadedModel) -> StemIndex:
    if (index := _INDEXES.get(model.words)) is None:
        index = _INDEXES[model.words] = StemIndex(model.words, model.tokenizer.kind != "ids")
    return index


def are_inflections(model: LoadedModel, a: str, b: str) -> bool:
    index = get_stem_index(model)
    return index.stem_term(a) == index.stem_term(b)
