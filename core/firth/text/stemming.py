"""Snowball stems, in the language that best explains a vocabulary."""

from collections import Counter
from collections.abc import Sequence

import Stemmer

NO_LANGUAGE = "none"
# Older variants of the stemmers for English and Dutch.
_SUPERSEDED = ("porter", "dutch_porter", "earlymodernenglish")
LANGUAGES = tuple(name for name in Stemmer.algorithms() if name not in _SUPERSEDED)
DETECTION_WORD_COUNT = 1500


def stem_words(words: Sequence[str], language: str) -> list[str]:
    """Return the stem of each word. Tokens with digits or symbols are their own stems."""
    if language == NO_LANGUAGE:
        return list(words)
    stem_word = Stemmer.Stemmer(language, 0).stemWord
    return [(stem_word(word) or word) if word.isalpha() else word for word in words]


def _score_language(words: list[str], language: str) -> float:
    """Return how many words the stemmer merges, times the share of its changes that merge."""
    stems = stem_words(words, language)
    sizes = Counter(stems)
    changed = [stem for stem, word in zip(stems, words, strict=True) if stem != word]
    precision = sum(sizes[stem] > 1 for stem in changed) / max(len(changed), 1)
    return (len(words) - len(sizes)) * precision


def detect_language(words: Sequence[str]) -> str:
    """Return the language whose stemmer best groups `words`, which are most frequent first."""
    sample = [word for word in words[:DETECTION_WORD_COUNT] if word.isalpha()]
    return max((NO_LANGUAGE, *LANGUAGES), key=lambda language: _score_language(sample, language))
