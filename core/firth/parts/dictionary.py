"""The evidence for spelling correction: a general word list, protected words, and bigrams."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

import numpy as np

from firth.arrays import Array
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version
from firth.text.spelling import Speller
from firth.text.vocabulary import Vocabulary

NAME = "dictionary"
# A word's frequency is on the Zipf scale: the base-10 logarithm of its count in a billion tokens.
# An entry of the word list has a hash in its high bits, and the frequency's level in its low bits.
LEVEL_MASK, LEVELS_PER_ZIPF = 0b11111, 4


def hash_word(word: str) -> int:
    return crc32(word.casefold().encode())


def _decode_words(text: Array) -> list[str]:
    return text.tobytes().decode().split()


@dataclass(frozen=True)
class Dictionary:
    """The arrays are named as their files. None depends on the ranks of the model's words."""

    ARRAYS = ("entries", "common_text", "protected_text", "bigram_keys", "bigram_pmis")

    entries: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    """The general word list, sorted."""
    common_text: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """The list's most frequent words, in UTF-8 and separated by spaces."""
    protected_text: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """The case-folded words that are never corrected, in the same format."""
    bigram_keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    """The hash of the first word, then that of the second; sorted."""
    bigram_pmis: Array = field(default_factory=lambda: np.zeros(0, np.float32))

    @property
    def has_word_list(self) -> bool:
        return len(self.entries) > 0

    @cached_property
    def min_zipf(self) -> float:
        return int((self.entries & LEVEL_MASK).min()) / LEVELS_PER_ZIPF

    @cached_property
    def protected_words(self) -> frozenset[str]:
        return frozenset(_decode_words(self.protected_text))

    @cached_property
    def common_speller(self) -> Speller:
        return Speller(Vocabulary.from_words(_decode_words(self.common_text)))

    def get_zipf(self, word: str) -> float | None:
        """Return the frequency of `word` in general text, or None if the word list lacks it."""
        entries, key = self.entries.data, hash_word(word) | LEVEL_MASK
        index = bisect_left(entries, key + 1) - 1
        if index < 0 or entries[index] | LEVEL_MASK != key:
            return None
        return (entries[index] & LEVEL_MASK) / LEVELS_PER_ZIPF

    def get_pmi(self, first: str, second: str) -> float | None:
        """Return a bigram's pointwise mutual information, or None if it was too rare to store."""
        keys, key = self.bigram_keys.data, hash_word(first) << 32 | hash_word(second)
        index = bisect_left(keys, key)
        return float(self.bigram_pmis[index]) if index < len(keys) and keys[index] == key else None


EMPTY_DICTIONARY = Dictionary()


def _load_dictionary(version: Version, _: PartRecord) -> Dictionary:
    return Dictionary(*(version.get_array(f"parts/{NAME}/{name}") for name in Dictionary.ARRAYS))


DICTIONARY = PartSpec(NAME, _load_dictionary, "firth add dictionary MODEL", is_preloaded=True)
