"""Word segmentation of scripts that are written without spaces, by a model's own vocabulary.

The trainer segments a corpus with ICU. Queries never use ICU, so its upgrades change no embedding.
"""

import math
import re
import unicodedata
from functools import cached_property
from typing import Protocol

# Contents of character classes. Explicit ranges do not depend on the version of Unicode.
HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Han, kana, Thai and Lao, Burmese, Khmer.
UNSPACED = f"{HAN}\u3041-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
HAN_RUN = re.compile(f"[{HAN}]+")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")

# Rarer words are found only where they make up a whole token. This bounds the table's memory.
MAX_RANK = 500_000
MAX_WORD_LENGTH = 24
# A word costs -ln(probability), by Zipf's law `ln(rank + 2) + WORD_COST`.
WORD_COST, UNKNOWN_COST = 2.5, 25.0

_UNIT = re.compile(f"[{UNSPACED}]|[^{UNSPACED}_]+")


def _split_units(token: str) -> list[str]:
    """Split `token` into unspaced characters with their marks, and runs of other characters."""
    if HAN_RUN.fullmatch(token):
        return list(token)
    units: list[str] = []
    for unit in _UNIT.findall(token):
        if units and unicodedata.category(unit[0])[0] == "M":
            units[-1] += unit
        else:
            units.append(unit)
    return units


class WordTable(Protocol):
    """The methods of `Vocabulary` that a segmenter uses. That class depends on the tokenizer."""

    def list_words(self, count: int | None = None) -> list[str]: ...

    def get_rank(self, word: str) -> int | None: ...


class Segmenter:
    """Finds the likeliest sequence of `words` in a token, with the Viterbi algorithm."""

    def __init__(self, words: WordTable) -> None:
        self._words = words

    @cached_property
    def _costs(self) -> dict[str, float]:
        """The cost of each word in an unspaced script, and infinity for its other prefixes."""
        costs: dict[str, float] = {}
        for rank, word in enumerate(self._words.list_words(MAX_RANK)):
            if not word.isascii() and len(word) <= MAX_WORD_LENGTH and UNSPACED_RUN.search(word):
                costs[word] = math.log(rank + 2) + WORD_COST
                while (word := word[:-1]) and word not in costs:
                    costs[word] = math.inf
        return costs

    def needs_splitting(self, token: str) -> bool:
        """Return whether `token` has characters of an unspaced script and is not a word."""
        return bool(UNSPACED_RUN.search(token)) and self._words.get_rank(token) is None

    def split_token(self, token: str) -> list[str]:
        """Return the words of `token`. Adjacent unknown characters form one word."""
        units, get_cost = _split_units(token), self._costs.get
        count = len(units)
        # The best segmentation of `units[i:]` costs `totals[i]`. Its first word ends at `ends[i]`,
        # which is 0 if that word is unknown.
        totals, ends = [0.0] * (count + 1), [0] * count
        for start in reversed(range(count)):
            best, word, end = UNKNOWN_COST + totals[start + 1], "", start
            while end < count and (cost := get_cost(word := word + units[end])) is not None:
                end += 1
                if cost + totals[end] < best:
                    best, ends[start] = cost + totals[end], end
            totals[start] = best
        words: list[str] = []
        start, can_extend = 0, False
        while start < count:
            end = ends[start] or start + 1
            is_unknown = not ends[start] and bool(UNSPACED_RUN.match(units[start]))
            if is_unknown and can_extend:
                words[-1] += units[start]
            else:
                words.append("".join(units[start:end]))
            start, can_extend = end, is_unknown
        return words
