"""General word lists from wordfreq, whose data is licensed under CC BY-SA 4.0."""

import gzip
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import msgpack
import numpy as np

from firth.arrays import Array
from firth.parts.dictionary import LEVEL_MASK, LEVELS_PER_ZIPF, hash_word
from firth.text.tokenizer import fold_case

CREDIT = (
    "Word frequencies from wordfreq (Robyn Speer), CC BY-SA 4.0, which includes the freely"
    " available SUBTLEX lists (Brysbaert et al.), OpenSubtitles and Google Books Ngrams"
)
# These lists hold characters or morphemes, which spelling correction does not apply to.
UNSUPPORTED_LANGUAGES = ("ja", "ko", "zh")
MIN_COMMON_ZIPF = 3
# A language is detected if enough of the first words of a vocabulary are frequent in it.
DETECTION_WORD_COUNT, MIN_DETECTION_ZIPF = 1000, 4.2
MIN_MATCH_COUNT, MIN_MATCH_SHARE = 30, 0.08


@cache
def get_list_paths() -> dict[str, str]:
    """Return the path of the largest word list of each language, by its code."""
    import wordfreq

    paths = wordfreq.available_languages()
    return {code: paths[code] for code in sorted(paths) if code not in UNSUPPORTED_LANGUAGES}


def _read_buckets(language: str, min_zipf: float = 0) -> Iterator[tuple[float, list[str]]]:
    """Yield each Zipf frequency down to `min_zipf`, and the words that have it.

    wordfreq's own functions load a whole list and never free it; detection needs the start of 39.
    """
    with gzip.open(get_list_paths()[language]) as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 14)
        bucket_count = unpacker.read_array_header() - 1
        unpacker.skip()  # The format's header.
        for centibels in range(min(bucket_count, round(100 * (9 - min_zipf)))):
            yield 9 - centibels / 100, unpacker.unpack()


def list_commonest_words(language: str, count: int) -> list[str]:
    return list(islice((word for _, bucket in _read_buckets(language) for word in bucket), count))


def detect_list_language(words: Sequence[str]) -> str | None:
    """Return the code of the language in which `words` are most frequent, or None if none fits."""
    # Shorter strings, such as units and initials, are words in many languages.
    sample = {fold_case(w) for w in words[:DETECTION_WORD_COUNT] if len(w) > 2 and w.isalpha()}
    if len(sample) < MIN_MATCH_COUNT:
        return None
    matches = {
        language: [
            zipf
            for zipf, bucket in _read_buckets(language, MIN_DETECTION_ZIPF)
            for _ in sample.intersection(bucket)
        ]
        for language in get_list_paths()
    }
    best = max(matches, key=lambda language: sum(matches[language]))
    min_count = max(MIN_MATCH_COUNT, MIN_MATCH_SHARE * len(sample))
    return best if len(matches[best]) >= min_count else None


@cache
def load_word_list(language: str) -> tuple[Array, list[str]]:
    """Return the sorted entries of a `Dictionary` for `language`, and its common words."""
    entries, common_words = [], []
    for zipf, bucket in _read_buckets(language):
        words = [word for word in bucket if word.replace("'", "").isalpha() or not word.isascii()]
        hashes = np.fromiter(map(hash_word, words), np.uint32, len(words))
        level = min(round(zipf * LEVELS_PER_ZIPF), LEVEL_MASK)
        entries.append(hashes & ~np.uint32(LEVEL_MASK) | level)
        if zipf >= MIN_COMMON_ZIPF:
            common_words += words
    return np.sort(np.concatenate(entries)), common_words
