"""Random numbers for training: subsampling of frequent words, and negative sampling."""

import numpy as np

from firth.arrays import Array, Ints
from firth_trainer.runtime.jit import compile_function, compile_inline

NOISE_POWER = 0.75
MAX_THRESHOLD = 2**32 - 1

# The constants of SplitMix64.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@compile_inline
def generate_random_bits(seed: int, counter: int) -> tuple[int, int]:
    """Return two 32-bit integers: the halves of SplitMix64's output number `counter`. Stateless."""
    z = np.uint64(seed) + np.uint64(counter) * _INCREMENT
    z = (z ^ (z >> np.uint64(30))) * _MULTIPLIERS[0]
    z = (z ^ (z >> np.uint64(27))) * _MULTIPLIERS[1]
    z ^= z >> np.uint64(31)
    return np.int64(z >> np.uint64(32)), np.int64(np.uint32(z))  # type: ignore[return-value]


def compute_thresholds(probabilities: Array) -> Array:
    """Return, for each probability p, the threshold t such that P(32 random bits <= t) = p."""
    return (np.minimum(probabilities, 1.0) * MAX_THRESHOLD).astype(np.uint32)


def compute_keep_probabilities(counts: Ints, sample: float) -> Array:
    """Return word2vec's probability of keeping a token: sqrt(r) + r, for r = sample / frequency."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1.0))


def build_noise_table(counts: Ints) -> Array:
    """Return Walker's alias table for count^0.75: a (threshold, alias) row for each word."""
    weights = counts**NOISE_POWER
    masses = weights * (len(counts) / weights.sum())
    aliases = _assign_aliases(masses, np.argsort(masses, kind="stable"))
    return np.column_stack([compute_thresholds(masses), aliases.astype(np.uint32)])


@compile_function
def _assign_aliases(masses: Array, ascending: Ints) -> Ints:
    """Return each slot's alias: the word of largest remaining mass, which fills the slot up to 1.

    `masses` has mean 1, and `ascending` sorts it. On return it holds each word's share of its slot.
    """
    aliases = ascending.copy()
    low, high = 0, len(masses) - 1
    while low < high:
        donor = ascending[high]
        if masses[donor] < 1.0:
            recipient, donor = donor, ascending[high - 1]
            high -= 1
        else:
            recipient = ascending[low]
            low += 1
        aliases[recipient] = donor
        masses[donor] -= 1.0 - masses[recipient]
    aliases[ascending[high]] = ascending[high]
    return aliases


@compile_inline
def draw_word(table: Array, seed: int, counter: int) -> int:
    """Return a word drawn from the alias table."""
    slot_bits, alias_bits = generate_random_bits(seed, counter)
    slot = slot_bits * len(table) >> 32
    # All ones if the alias is chosen. A comparison would become an unpredictable branch.
    mask = (np.int64(table[slot, 0]) - alias_bits) >> 32
    return slot + ((np.int64(table[slot, 1]) - slot) & mask)  # type: ignore[return-value]


@compile_inline
def draw_noise(table: Array, target: int, seed: int, counter: int) -> int:
    """Return a word other than `target`, drawn from the alias table."""
    while True:
        word = draw_word(table, seed, counter)
        if word != target:
            return word
        counter += 1 << 40
