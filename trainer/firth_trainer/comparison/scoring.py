"""Scores of change that allow for frequency, and the test of which ones stand out from noise."""

import numpy as np
from scipy.special import ndtr

from firth.arrays import Array

# With fewer shared words, the noise cannot be estimated.
MIN_SCORED_WORDS = 50
# A word is judged against a band of at least this many words; each band is larger than the last.
MIN_BAND_SIZE, BAND_GROWTH = 200, 1.5
# The least standard deviation of a log distance. It applies if most vectors are unchanged.
MIN_DEVIATION = 0.1
DEVIATION_PER_MEDIAN_DEVIATION = 1.4826
# Rare words are many, so noise alone gives more of them a high z-score.
RARITY_PENALTY, RANK_OFFSET = 0.3, 100
FALSE_DISCOVERY_RATE = 0.2
# A change of seed alone moves a word up to this far, although most words move far less.
MIN_SIGNIFICANT_DISTANCE = 0.125
PENALTY_QUANTILE_COUNT = 64


def _compute_log_ranks(word_count: int) -> Array:
    return np.log1p(np.arange(word_count) / RANK_OFFSET)


def compute_scores(distances: Array) -> Array:
    """Return each log distance's robust z-score among words of its frequency, less its penalty.

    `distances` is in order of frequency, the most frequent word first.
    """
    log_ranks, edges = _compute_log_ranks(len(distances)), [MIN_BAND_SIZE]
    while edges[-1] * BAND_GROWTH + MIN_BAND_SIZE < len(distances):
        edges.append(max(int(edges[-1] * BAND_GROWTH), edges[-1] + MIN_BAND_SIZE))

    def interpolate_medians(values: Array) -> Array:
        centers, medians = (
            [np.median(band) for band in np.split(array, edges[:-1])]
            for array in (log_ranks, values)
        )
        return np.asarray(np.interp(log_ranks, centers, medians))

    residuals = np.log(distances) - interpolate_medians(np.log(distances))
    deviations = DEVIATION_PER_MEDIAN_DEVIATION * interpolate_medians(np.abs(residuals))
    return np.asarray(residuals / deviations.clip(MIN_DEVIATION) - RARITY_PENALTY * log_ranks)


def count_significant_scores(scores: Array) -> int:
    """Return how many of the highest `scores` stand out, by the Benjamini-Hochberg procedure."""
    descending = -np.sort(-scores[scores > 0])
    bands = np.array_split(
        _compute_log_ranks(len(scores)), min(PENALTY_QUANTILE_COUNT, len(scores))
    )
    # The number of words to which noise alone would give at least each score.
    expected = sum(len(band) * ndtr(-descending - RARITY_PENALTY * band.mean()) for band in bands)
    counts = np.arange(1, len(descending) + 1)
    return int(counts[expected <= FALSE_DISCOVERY_RATE * counts].max(initial=0))
