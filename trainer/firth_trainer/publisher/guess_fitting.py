"""The tables that guess an unknown word's vector from its parts, and calibrate its confidence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints, normalize_rows
from firth.storage.draft import Draft
from firth.storage.matrix import EmbeddingMatrix
from firth.text.guessing import GUESS_DIRECTORY, SUFFIX_RULES_FILE, Guesser, GuessTables
from firth.text.vocabulary import Vocabulary
from firth.text.word_parts import FIRST_SUFFIX_RULE, PartFinder
from firth_trainer.methods.affixes import (
    MIN_PAIRS_PER_RULE,
    WordPairs,
    find_suffix_pairs,
)
from firth_trainer.publisher.logistic import fit_logistic_regression

# The rules are learned from this many of the most frequent words.
MAX_RULE_WORDS = 60_000
MIN_RULE_COSINE, MAX_RULES_PER_SUFFIX = 0.25, 5
# Parts of this length or more share a weight.
MAX_WEIGHTED_LENGTH = 9
# A part weighs this times the square of its expected cosine with the word; the n-gram mean weighs 1.
PART_WEIGHT = 1.5
# The expected cosine of a rule and a length is shrunk as if by this many more typical pairs.
PRIOR_PART_COUNT = 20
# A guess is close if its centred cosine with the true vector is at least this.
CLOSE_COSINE = 0.5
MIN_CALIBRATION_WORDS, CALIBRATION_PENALTY, NEWTON_STEPS = 50, 0.05, 20


class HeldOutWords(NamedTuple):
    """Words that the n-gram rows were not fitted to, as if they were unknown."""

    ranks: Ints
    ngram_means: Floats
    coverages: Array


def fit_guesser(
    draft: Draft, words: Sequence[str], vectors: Floats, scale: float, held_out: HeldOutWords
) -> dict[str, float]:
    """Write the tables into `draft`, unless too few words are held out to calibrate them.

    Return the held-out words' mean cosine with their guesses, and the share that are close.
    """
    vocabulary, matrix = Vocabulary.from_words(words), EmbeddingMatrix(vectors)
    # A word with a case variant is easy to guess, and is never unknown.
    is_usable = [len(vocabulary.find_case_variants(words[rank])) == 1 for rank in held_out.ranks]
    if sum(is_usable) < MIN_CALIBRATION_WORDS:
        return {}
    ranks = held_out.ranks[is_usable]
    unit_vectors = matrix.get_unit_rows(slice(MAX_RULE_WORDS))
    centre = unit_vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = normalize_rows(unit_vectors - centre)
    rules = _select_suffix_rules(words[:MAX_RULE_WORDS], centred)
    finder = PartFinder(vocabulary, rules)
    pairs, lengths = _list_parts(finder, words[:MAX_RULE_WORDS], set(held_out.ranks.tolist()))
    rule_count = FIRST_SUFFIX_RULE + len(rules)
    offsets = np.zeros((rule_count, matrix.dim), np.float32)
    offsets[np.unique(pairs.rules)] = pairs.compute_offsets(unit_vectors)[0]
    weights = _fit_weights(pairs.rules, lengths, pairs.compute_dots(centred), rule_count)
    tables = GuessTables(
        weights, offsets, centre, np.full(1, scale, np.float32), np.zeros(0, np.float32)
    )

    guesses, features = Guesser(finder, tables, matrix.get_unit_rows).combine_parts(
        [words[rank] for rank in ranks],
        held_out.ngram_means[is_usable],
        held_out.coverages[is_usable].tolist(),
    )
    cosines = np.vecdot(
        normalize_rows(guesses / scale - centre),
        normalize_rows(matrix.get_unit_rows(ranks) - centre),
    )
    is_close = cosines >= CLOSE_COSINE
    calibration = fit_logistic_regression(
        np.array(features), is_close, CALIBRATION_PENALTY, NEWTON_STEPS
    )
    tables = tables._replace(calibration=calibration.astype(np.float32))
    for name, array in tables._asdict().items():
        draft.save_array(f"{GUESS_DIRECTORY}/{name}", array)
    draft.save_strings(SUFFIX_RULES_FILE, Vocabulary.from_words(list(map(" ".join, rules))))
    return {"guessed": round(float(cosines.mean()), 4), "close": round(float(is_close.mean()), 4)}


def _select_suffix_rules(words: Sequence[str], centred: Floats) -> list[tuple[str, str]]:
    """Return (suffix, replacement) for the rules whose pairs of words have similar vectors."""
    pairs = find_suffix_pairs(words)
    rules, indexes, counts = np.unique(pairs.rules, return_inverse=True, return_counts=True)
    totals = np.bincount(indexes, pairs.compute_dots(centred), len(rules))
    is_reliable = (counts >= MIN_PAIRS_PER_RULE) & (
        totals > MIN_RULE_COSINE * (counts + MIN_PAIRS_PER_RULE)
    )
    by_suffix = defaultdict(list)
    for rule in rules[is_reliable][np.argsort(-totals[is_reliable], kind="stable")].tolist():
        replacement, suffix = (pairs.affixes[i] for i in divmod(rule, len(pairs.affixes)))
        by_suffix[suffix].append((suffix, replacement))
    return [rule for group in by_suffix.values() for rule in group[:MAX_RULES_PER_SUFFIX]]


def _list_parts(
    finder: PartFinder, words: Sequence[str], excluded_ranks: set[int]
) -> tuple[WordPairs, Ints]:
    """Return the pairs of a part and its word, both among `words`, and the parts' lengths."""
    records = [
        (rank, *part)
        for rank, word in enumerate(words)
        if rank not in excluded_ranks
        for part in finder.find_parts(word)
        if part[0] < len(words)
    ]
    targets, sources, rules, lengths = np.array(records, np.int64).reshape(-1, 4).T
    return WordPairs(sources.astype(np.int32), targets.astype(np.int32), rules, []), lengths


def _fit_weights(rules: Ints, lengths: Ints, cosines: Floats, rule_count: int) -> Floats:
    """Return the weight of each rule and length, from the mean cosine of its parts with their words."""
    counts, totals = np.zeros((2, rule_count, MAX_WEIGHTED_LENGTH + 1))
    cells = rules, lengths.clip(max=MAX_WEIGHTED_LENGTH)
    np.add.at(counts, cells, 1)
    np.add.at(totals, cells, cosines)
    # The prior is the rule's mean, times a factor for the length: short parts are often accidents.
    means = totals.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + 1)
    factors = (totals.sum(axis=0) + 1) / ((counts * means.clip(0)).sum(axis=0) + 1)
    expected = (totals + PRIOR_PART_COUNT * means * factors) / (counts + PRIOR_PART_COUNT)
    return np.asarray(PART_WEIGHT * expected.clip(0, 1) ** 2, np.float32)
