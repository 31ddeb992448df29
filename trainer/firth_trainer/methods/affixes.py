"""Pairs of words that share a stem, and the affix rules that relate them. No language is assumed."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth.text.word_parts import MAX_AFFIX_LENGTH, MIN_STEM_LENGTH
from firth_trainer.kernels.sparse import add_weighted_rows
from firth_trainer.runtime.jit import compile_function, compile_reduction

# These bound the time and memory of pairing. Both keep the most frequent words.
MAX_PAIRED_WORDS, MAX_WORDS_PER_STEM = 200_000, 40
MIN_PREFIXED_STEM_LENGTH = 4
MIN_PAIRS_PER_RULE = 5
# A rule's mean offset is shrunk as if it had this many more pairs whose offset is zero.
PRIOR_PAIR_COUNT = 10


class WordPairs(NamedTuple):
    """Ordered pairs: word `targets[i]` is word `sources[i]` changed by rule `rules[i]`.

    Rule r replaces `affixes[r // len(affixes)]` with `affixes[r % len(affixes)]`.
    """

    sources: Array
    targets: Array
    rules: Ints
    affixes: list[str]

    def select(self, is_kept: Array) -> Self:
        """Return the pairs that are kept and whose rule has `MIN_PAIRS_PER_RULE` kept pairs."""
        kept = np.flatnonzero(is_kept)
        _, indexes, counts = np.unique(self.rules[kept], return_inverse=True, return_counts=True)
        kept = kept[counts[indexes] >= MIN_PAIRS_PER_RULE]
        return type(self)(self.sources[kept], self.targets[kept], self.rules[kept], self.affixes)

    def compute_dots(self, vectors: Floats) -> Floats:
        dots = np.zeros(len(self.rules), np.float32)
        _write_pair_dots(dots, vectors, self.sources, self.targets)
        return dots

    def compute_offsets(self, vectors: Floats) -> tuple[Floats, Ints, Ints]:
        """Return each rule's mean of target minus source, each pair's row in that, and pair counts."""
        _, rows, counts = np.unique(self.rules, return_inverse=True, return_counts=True)
        offsets = np.zeros((len(counts), vectors.shape[1]), np.float32)
        weights = 1 / (counts[rows] + PRIOR_PAIR_COUNT)
        add_rows(offsets, rows, vectors, self.targets, weights)
        add_rows(offsets, rows, vectors, self.sources, -weights)
        return offsets, rows, counts


def add_rows(totals: Floats, targets: Array, rows: Floats, sources: Array, weights: Array) -> None:
    """Add `weights[i] * rows[sources[i]]` to `totals[targets[i]]`, for each i."""
    order = np.argsort(targets, kind="stable")
    starts = targets[order].searchsorted(np.arange(len(totals) + 1))
    indexes = sources[order].astype(np.int32)
    add_weighted_rows(totals, rows, starts, indexes, weights[order].astype(np.float32))


def find_suffix_pairs(words: Sequence[str]) -> WordPairs:
    """Return the pairs of alphabetic words that differ by a suffix: `carry` and `carried`."""
    return _find_pairs(words[:MAX_PAIRED_WORDS], MIN_STEM_LENGTH, replaces_affixes=True)


def find_prefix_pairs(words: Sequence[str]) -> WordPairs:
    """Return the pairs in which one word is the other with a prefix. `affixes` are reversed."""
    reversed_words = [word[::-1] for word in words[:MAX_PAIRED_WORDS]]
    return _find_pairs(reversed_words, MIN_PREFIXED_STEM_LENGTH, replaces_affixes=False)


def _find_pairs(words: Sequence[str], min_stem_length: int, replaces_affixes: bool) -> WordPairs:
    stems: dict[str, int] = {}
    affixes = {"": 0}
    splits = np.fromiter(
        (
            value
            for rank, word in enumerate(words)
            if word.isalpha()
            for end in range(max(min_stem_length, len(word) - MAX_AFFIX_LENGTH), len(word) + 1)
            for value in (
                stems.setdefault(word[:end], len(stems)),
                rank,
                affixes.setdefault(word[end:], len(affixes)),
            )
        ),
        np.int32,
    ).reshape(-1, 3)
    # An affix that ends too few words cannot be in a rule.
    splits = splits[np.bincount(splits[:, 2])[splits[:, 2]] >= MIN_PAIRS_PER_RULE]
    stem_ids, ranks, affix_ids = splits[np.argsort(splits[:, 0], kind="stable")].T.copy()
    initials = np.array([ord(affix[0]) if affix else 0 for affix in affixes])[affix_ids]
    starts = np.flatnonzero(np.diff(stem_ids, prepend=-1, append=-1))
    first, second = _pair_splits(starts, initials, replaces_affixes)
    rules = affix_ids[first].astype(np.int64) * len(affixes) + affix_ids[second]
    return WordPairs(ranks[first], ranks[second], rules, list(affixes))


@compile_function
def _pair_splits(starts: Ints, initials: Ints, replaces_affixes: bool) -> tuple[Array, Array]:
    """Return the pairs of indexes within each stem's range, `starts[s]:starts[s + 1]`.

    Affixes with the same initial are not paired, so each pair of words is found once, at its longest
    common stem. An initial of 0 is the empty affix.
    """
    sizes = np.minimum(starts[1:] - starts[:-1], MAX_WORDS_PER_STEM)
    pairs, count = np.empty((2, (sizes * (sizes - 1)).sum()), np.int32), 0
    for stem, size in enumerate(sizes):
        for i in range(starts[stem], starts[stem] + size):
            for j in range(starts[stem], starts[stem] + size):
                is_allowed = replaces_affixes or initials[i] == 0 or initials[j] == 0
                if is_allowed and initials[i] != initials[j]:
                    pairs[0, count], pairs[1, count] = i, j
                    count += 1
    return pairs[0, :count], pairs[1, :count]


@compile_reduction
def _write_pair_dots(dots: Floats, vectors: Floats, sources: Array, targets: Array) -> None:
    for i in range(len(dots)):
        source, target, total = vectors[sources[i]], vectors[targets[i]], np.float32(0)
        for j in range(len(source)):
            total += source[j] * target[j]
        dots[i] = total
