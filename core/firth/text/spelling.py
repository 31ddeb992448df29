"""Edit-distance search in a vocabulary, and the features that tell a typo from another word."""

import math
from collections.abc import Container, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from firth.arrays import Array
from firth.text.segmentation import UNSPACED
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import Vocabulary

type Features = dict[str, float]

# Words beyond this rank are too rare to be an intended spelling.
MAX_RANK = 400_000
MAX_EDITS, MAX_CANDIDATES = 2, 40
# A word whose n-grams all occur in the vocabulary is more often a rare word than a typo.
COVERAGE_COST, MAX_COST = 6, 21.5
# The cost of an edit where no word list is available, fitted to half of Wikipedia's misspellings.
EDIT_COSTS = {
    "edits": 4,
    "first_letter": 3.5,
    "last_letter": 3,
    "consonants": 2.5,
    "letter_set": 2,
    "affix": 2,
    "insertion": 1,
}
RANK_COST = 0.7

# In an unspaced script, a change of one character makes another word.
_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
LETTER_WORD = regex.compile(rf"{_LETTER}[{_LETTER}\p{{M}}']*+", regex.V1)
_VOWELS = str.maketrans("", "", "aeiouy")
_ADJACENT_KEYS = {
    frozenset(keys) for row in ("qwertyuiop", "asdfghjkl", "zxcvbnm") for keys in pairwise(row)
}


def _collapse_repeats(word: str) -> str:
    return "".join([letter for letter, _ in groupby(word)])


def extract_edit_features(typed: str, intended: str, edits: int) -> Features:
    """Return the features of the change from `intended` to `typed`, which are case-folded.

    People misspell vowels and double letters, and swap letters; other changes, especially at a word's
    ends, tend to make another word.
    """
    is_doubling = _collapse_repeats(typed) == _collapse_repeats(intended)
    changed_letters = {
        letter for a, b in zip(typed, intended, strict=False) if a != b for letter in (a, b)
    }
    return {
        "edits": edits,
        "edits_per_letter": edits / len(typed),
        "first_letter": typed[0] != intended[0],
        "last_letter": typed[-1] != intended[-1],
        "consonants": _collapse_repeats(typed.translate(_VOWELS))
        != _collapse_repeats(intended.translate(_VOWELS)),
        "letter_set": set(typed) != set(intended),
        "affix": not is_doubling and (typed.startswith(intended) or typed.endswith(intended)),
        "insertion": len(typed) > len(intended),
        "deletion": len(typed) < len(intended),
        "doubling": is_doubling,
        "transposition": sorted(typed) == sorted(intended),
        "adjacent_key": len(typed) == len(intended) and changed_letters in _ADJACENT_KEYS,
    }


def compute_score(features: Features, weights: Mapping[str, float]) -> float:
    return sum([weights.get(name, 0) * value for name, value in features.items()])


class Match(NamedTuple):
    edits: int
    rank: int
    folded_word: str


def _compute_letter_masks(text: Array, starts: Array) -> Array:
    """Return a bitmask for each word, with bit `byte % 32` set for each byte, which ignores case."""
    return np.bitwise_or.reduceat(np.uint32(1) << (text & 31), starts)


class Speller:
    """An edit-distance search. Filters on length and letters leave a few hundred words to compare."""

    def __init__(self, words: Vocabulary) -> None:
        self._words = words
        starts = words.starts[: MAX_RANK + 1]
        text = words.text[: starts[-1]]
        lengths = np.add.reduceat(text & 0xC0 != 0x80, starts[:-1], dtype=np.int32) - 1
        lengths = lengths.clip(max=255).astype(np.uint8)
        self._ranks = lengths.argsort(kind="stable").astype(np.int32)
        self._letter_masks = _compute_letter_masks(text, starts[:-1])[self._ranks]
        self._length_starts = lengths[self._ranks].searchsorted(np.arange(257))

    def find_matches(self, word: str, excluded: Container[int]) -> list[Match]:
        """Return the words within two edits of the case-folded `word`, or one if it is short."""
        if not word:
            return []
        max_edits = MAX_EDITS if len(word) > 4 else int(len(word) > 1)
        lengths = np.array([len(word) - max_edits, len(word) + max_edits + 1]).clip(0, 256)
        span = slice(*self._length_starts[lengths])
        word_mask = _compute_letter_masks(
            np.frombuffer(word.encode() + b"\0", np.uint8), np.zeros(1, int)
        )
        masks = self._letter_masks[span]
        max_bits = (
            max_edits if word.isascii() else 3 * max_edits
        )  # A character may be several bytes.
        is_close = np.bitwise_count(masks & ~word_mask) <= max_bits
        is_close &= np.bitwise_count(~masks & word_mask) <= max_bits
        ranks = self._ranks[span][is_close]
        # One call folds them all. With no ranks, the slice drops the lone empty string.
        candidates = fold_case("\0".join(self._words.get_words(ranks))).split("\0")[: len(ranks)]
        hits = process.extract(
            word, candidates, scorer=OSA.distance, score_cutoff=max_edits, limit=None
        )
        matches = (Match(int(edits), int(ranks[i]), candidate) for candidate, edits, i in hits)
        return sorted(m for m in matches if m.folded_word and m.rank not in excluded)

    def find_candidates(self, word: str, excluded: Container[int]) -> list[tuple[float, int]]:
        """Return the (cost, rank) of the words that `word` may misspell, lowest cost first."""
        word = fold_case(word)
        return sorted(
            (
                compute_score(extract_edit_features(word, candidate, edits), EDIT_COSTS)
                + RANK_COST * math.log(rank + 10),
                rank,
            )
            for edits, rank, candidate in self.find_matches(word, excluded)[:MAX_CANDIDATES]
        )

    def find_correction(self, word: str, coverage: float, excluded: Container[int]) -> int | None:
        """Return the rank of the likely correction, for a model that has no general word list."""
        for cost, rank in (
            self.find_candidates(word, excluded) if LETTER_WORD.fullmatch(word) else ()
        ):
            if LETTER_WORD.fullmatch(self._words[rank]):
                return rank if cost + COVERAGE_COST * coverage < MAX_COST else None
        return None
