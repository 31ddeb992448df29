"""Smoothing of subword-trained vectors, so that neighbours share a meaning and not just letters.

Character n-grams pull `treason` towards `season`. Each vector is therefore blended with the one that
its contexts alone predict. Spelling is then used again only between words that differ by a common
affix and also have similar contexts, which keeps inflections regular.
"""

from collections.abc import Callable

import numpy as np

from firth.arrays import Floats, compute_row_norms, normalize_rows, split_rows
from firth_trainer.corpus.encoded import CorpusStatistics
from firth_trainer.methods.affixes import WordPairs, add_rows, find_prefix_pairs, find_suffix_pairs
from firth_trainer.methods.induction import ContextFeatures, predict_vectors
from firth_trainer.methods.postprocessing import whiten_in_place

# A smaller vocabulary has too few words for the regression and the affix rules.
MIN_SMOOTHED_WORDS = 1000
# The induced vector weighs this times count^-power, since a rare word owes more to its spelling.
INDUCED_WEIGHT, INDUCED_COUNT_POWER = 3.4, 0.33
INDUCED_WHITENING, FINAL_WHITENING = 0.4, 0.07
# The least cosine between the induced vectors of two relatives.
MIN_SUFFIX_COSINE, MIN_PREFIX_COSINE = 0.15, 0.25
# The weights of the mean of a word's relatives, and of the mean offset of the rules that lead to it.
SUFFIX_WEIGHT, OFFSET_WEIGHT, PREFIX_WEIGHT = 0.42, 0.8, 0.25

type SumContexts = Callable[[ContextFeatures], list[Floats]]


def smooth_in_place(
    vectors: Floats, corpus: CorpusStatistics, sum_contexts: SumContexts, threads: int
) -> None:
    """Change the directions of the centred `vectors`, and keep their norms."""
    norms = compute_row_norms(vectors)
    _normalize_in_place(vectors)
    induced = predict_vectors(
        sum_contexts(ContextFeatures.from_vectors(vectors, corpus.counts, threads)),
        vectors,
        np.log1p(corpus.counts),
    )
    _normalize_in_place(induced)
    whiten_in_place(induced, INDUCED_WHITENING)
    _normalize_in_place(induced)
    suffix_pairs, prefix_pairs = find_suffix_pairs(corpus.words), find_prefix_pairs(corpus.words)
    suffix_pairs = suffix_pairs.select(suffix_pairs.compute_dots(induced) > MIN_SUFFIX_COSINE)
    prefix_pairs = prefix_pairs.select(prefix_pairs.compute_dots(induced) > MIN_PREFIX_COSINE)

    induced *= (INDUCED_WEIGHT * corpus.counts**-INDUCED_COUNT_POWER).astype(np.float32)[:, None]
    blended = np.add(induced, vectors, out=induced)
    _normalize_in_place(blended)
    vectors[:] = blended
    _add_relatives(vectors, blended, suffix_pairs, SUFFIX_WEIGHT, OFFSET_WEIGHT)
    _add_relatives(vectors, blended, prefix_pairs, PREFIX_WEIGHT, 0)
    _normalize_in_place(vectors)
    whiten_in_place(vectors, FINAL_WHITENING)
    _normalize_in_place(vectors)
    vectors *= norms[:, None]


def _normalize_in_place(vectors: Floats) -> None:
    for block in split_rows(*vectors.shape):
        vectors[block] = normalize_rows(vectors[block])


def _add_relatives(
    totals: Floats, vectors: Floats, pairs: WordPairs, weight: float, offset_weight: float
) -> None:
    """Add to each target the mean of its sources' `vectors`, and of their rules' offsets."""
    offsets, rule_rows, pair_counts = pairs.compute_offsets(vectors)
    # A relative by a common rule is more likely to be a true one.
    shares = np.sqrt(pair_counts[rule_rows])
    shares /= np.bincount(pairs.targets, shares)[pairs.targets]
    add_rows(totals, pairs.targets, vectors, pairs.sources, weight * shares)
    add_rows(totals, pairs.targets, offsets, rule_rows, offset_weight * shares)
