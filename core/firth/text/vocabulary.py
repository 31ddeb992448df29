"""A string table with a hash index, in arrays that are searched while memory-mapped.

A dict of three million words would take a second to build and 300 MB in every worker.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import not_
from zlib import crc32

import numpy as np

from firth.arrays import Array, Ints
from firth.text.key_affixes import find_key_affixes
from firth.text.tokenizer import fold_case

ABSENT = -1
# For fewer words than this, a loop is faster than array operations.
MIN_VECTORIZED_WORDS = 24
# The first words are cached in a dict: they cover nearly all of a text, and take only 2 MB.
CACHED_WORD_COUNT = 16_000


def _hash_words(words: Sequence[str]) -> Array:
    joined = "\0".join(words)
    # `bytes.lower` folds the ASCII words, which are most, in one call.
    folded = joined.encode().lower().split(b"\0")
    if len(folded) != len(words):
        folded = [fold_case(word).encode() for word in words]
    elif not joined.isascii():
        for i in compress(range(len(words)), map(not_, map(str.isascii, words))):
            folded[i] = fold_case(words[i]).encode()
    return np.fromiter(map(crc32, folded), np.int64, len(words))


def _concatenate_ranges(bounds: Array, indexes: Ints) -> Ints:
    """Return the concatenation of `range(bounds[i], bounds[i + 1])` for each i in `indexes`."""
    ends = bounds[indexes + 1]
    sizes = ends - bounds[indexes]
    shifts = (ends - sizes.cumsum()).repeat(sizes)
    return shifts + np.arange(len(shifts))  # type: ignore[no-any-return]


class Vocabulary:
    """`text` is the words in UTF-8, each between NULs; `starts` holds the offset of each.

    Words are hashed by their folded form, so case variants share a slot. Slot s holds the ranks
    `slot_ranks[slot_starts[s]:slot_starts[s + 1]]`, in order.
    """

    ARRAYS = ("text", "starts", "slot_starts", "slot_ranks")

    def __init__(self, text: Array, starts: Array, slot_starts: Array, slot_ranks: Array) -> None:
        self.text, self.starts = text, starts
        self.arrays = dict(zip(self.ARRAYS, (text, starts, slot_starts, slot_ranks), strict=True))
        # A memoryview is indexed several times as fast as an array.
        self._text, self._starts = text.data, starts.data
        self._slot_starts, self._slot_ranks = slot_starts.data, slot_ranks.data
        self._slot_count = len(slot_starts) - 1

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Vocabulary:
        """Index distinct words, none of which holds a NUL."""
        text = np.frombuffer("\0".join(["", *words, ""]).encode(), np.uint8)
        slot_count = 2 * len(words) + 1
        slots = _hash_words(words) % slot_count
        slot_starts = np.zeros(slot_count + 1, np.int32)
        np.cumsum(np.bincount(slots, minlength=slot_count), out=slot_starts[1:])
        slot_ranks = (np.sort(slots << 32 | np.arange(len(words))) & 0xFFFFFFFF).astype(np.int32)
        return cls(text, np.flatnonzero(text == 0) + 1, slot_starts, slot_ranks)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rank: int) -> str:
        return self._text[self._starts[rank] : self._starts[rank + 1] - 1].tobytes().decode()

    def list_words(self, count: int | None = None) -> list[str]:
        end = self._starts[len(self) if count is None else min(count, len(self))]
        return str(self._text[:end], "utf-8").split("\0")[1:-1]

    def get_words(self, ranks: Array | list[int]) -> list[str]:
        if len(ranks) < MIN_VECTORIZED_WORDS:
            return [self[rank] for rank in (ranks if isinstance(ranks, list) else ranks.tolist())]
        offsets = _concatenate_ranges(self.starts, np.asarray(ranks))
        return self.text.take(offsets).tobytes().decode().split("\0")[:-1]

    def _get_slot_ranks(self, folded: str) -> Sequence[int]:
        slot = crc32(folded.encode()) % self._slot_count
        return self._slot_ranks[self._slot_starts[slot] : self._slot_starts[slot + 1]]

    def get_rank(self, word: str) -> int | None:
        """Return the rank of the exact key `word`, or None."""
        for rank in self._get_slot_ranks(fold_case(word)):
            if self[rank] == word:
                return rank
        return None

    def get_ranks(self, words: Sequence[str]) -> Ints:
        """Return the rank of each exact key in `words`, or `ABSENT`."""
        if len(words) < MIN_VECTORIZED_WORDS:
            return np.array(
                [ABSENT if rank is None else rank for rank in map(self.get_rank, words)], np.int64
            )
        ranks = np.fromiter(
            map(self._cached_ranks.get, words, repeat(ABSENT)), np.int64, len(words)
        )
        (uncached,) = (ranks == ABSENT).nonzero()
        if len(uncached) and len(self) > CACHED_WORD_COUNT:
            ranks[uncached] = self._look_up_ranks([words[i] for i in uncached.tolist()])
        return ranks

    @cached_property
    def _cached_ranks(self) -> dict[str, int]:
        return {word: rank for rank, word in enumerate(self.list_words(CACHED_WORD_COUNT))}

    def _look_up_ranks(self, words: Sequence[str]) -> Ints:
        """Return ranks from the hash index, with array operations so that cache misses overlap."""
        slots, bounds = _hash_words(words) % self._slot_count, self.arrays["slot_starts"]
        candidates = self.arrays["slot_ranks"][_concatenate_ranges(bounds, slots)]
        word_indexes = np.arange(len(words)).repeat(bounds[slots + 1] - bounds[slots])
        is_match = self._compare_keys(candidates, words, word_indexes)
        ranks = np.full(len(words), ABSENT)
        ranks[word_indexes[is_match]] = candidates[is_match]
        return ranks

    def _compare_keys(self, ranks: Ints, words: Sequence[str], word_indexes: Ints) -> Array:
        """Return for each i whether the key at `ranks[i]` is `words[word_indexes[i]]`."""
        text = np.frombuffer("\0".join(["", *words, ""]).encode(), np.uint8)
        starts = (text == 0).nonzero()[0] + 1
        if len(starts) > len(words) + 1:  # A word holds a NUL.
            keys = np.array(self.get_words(ranks), object)
            return np.asarray(keys == np.array(words, object)[word_indexes])
        # The closing NUL is compared too, so the lengths must be equal.
        offsets, sizes = _concatenate_ranges(starts, word_indexes), np.diff(starts)[word_indexes]
        shifts = (self.starts.take(ranks) - starts[word_indexes]).repeat(sizes)
        is_equal = text.take(offsets) == self.text.take(offsets + shifts, mode="clip")
        return np.asarray(np.logical_and.reduceat(is_equal, sizes.cumsum() - sizes))

    def find_case_variants(self, word: str) -> list[int]:
        """Return the ranks of the keys that differ from `word` only in case and normal form."""
        folded = fold_case(word)
        return [rank for rank in self._get_slot_ranks(folded) if fold_case(self[rank]) == folded]

    @cached_property
    def _key_affixes(self) -> list[tuple[str, str]]:
        return find_key_affixes(self.__getitem__, len(self))

    def find_affixed_keys(self, word: str) -> list[int]:
        """Return the ranks of the keys that are `word` with a usual prefix or tag, such as `/c/en/`."""
        keys = (prefix + word + suffix for prefix, suffix in self._key_affixes)
        return [rank for key in keys for rank in self.find_case_variants(key)]

    def find_by_prefix(self, prefix: str) -> Ints:
        """Return the ranks of the words that start with `prefix`, in ascending order."""
        if not prefix or "\0" in prefix:
            return np.arange(0 if prefix else len(self))
        first, *rest = prefix.encode()
        ranks = np.flatnonzero(self.text.take(self.starts[:-1]) == first)
        for offset, byte in enumerate(rest, 1):
            if len(ranks):  # Keeps a very long prefix cheap.
                ranks = ranks[self.text[self.starts[ranks] + offset] == byte]
        return ranks
