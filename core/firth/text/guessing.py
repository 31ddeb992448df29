"""Guessed vectors for unknown words, from their n-grams and their known parts, with a confidence."""

import math
from collections.abc import Callable, Sequence
from itertools import batched, chain
from typing import NamedTuple

import numpy as np

from firth.arrays import Floats, Ints
from firth.text.word_parts import PartFinder

GUESS_DIRECTORY = "subwords/guess"
SUFFIX_RULES_FILE = f"{GUESS_DIRECTORY}/suffix_rules"
MAX_PARTS = 4
_NO_PARTS = [(0.0, 0, 0)] * MAX_PARTS


class GuessTables(NamedTuple):
    """The arrays in `GUESS_DIRECTORY`. The field names are their file names."""

    weights: Floats
    """A part's weight, by its rule and its length. The last column also serves longer parts."""
    offsets: Floats
    """Each rule's mean difference between a word's unit vector and its part's."""
    centre: Floats
    """The mean of the unit vectors."""
    scale: Floats
    """One number: the norm that the n-gram rows were fitted to."""
    calibration: Floats
    """The coefficients of the logistic regression from `combine_parts`'s features to a confidence."""


class Guesser:
    def __init__(
        self, finder: PartFinder, tables: GuessTables, get_unit_rows: Callable[[Ints], Floats]
    ) -> None:
        self._finder, self._tables, self._get_unit_rows = finder, tables, get_unit_rows
        self._weights: list[list[float]] = tables.weights.tolist()
        self._calibration: list[float] = tables.calibration.tolist()
        self._scale = float(tables.scale[0])
        self._centre = tables.centre * self._scale

    def guess_vectors(
        self, words: Sequence[str], ngram_means: Floats, coverages: Sequence[float]
    ) -> tuple[Floats, list[float]]:
        """Return a vector for each word, and the probability that it is close to the true one."""
        vectors, features = self.combine_parts(words, ngram_means, coverages)
        logits = (math.sumprod(row, self._calibration) for row in features)
        return vectors, [0.5 + 0.5 * math.tanh(logit / 2) for logit in logits]

    def combine_parts(
        self, words: Sequence[str], ngram_means: Floats, coverages: Sequence[float]
    ) -> tuple[Floats, list[tuple[float, ...]]]:
        """Return each word's weighted mean of its n-gram mean and its parts, and its features.

        Sources that disagree cancel out, so the mean's distance from the centre is a feature.
        """
        # Scalars stay in Python: for one word, each array operation costs as much as a loop does.
        weights, ranks, rules = zip(
            *chain.from_iterable(map(self._select_parts, words)), strict=True
        )
        totals = [1 + sum(group) for group in batched(weights, MAX_PARTS, strict=True)]
        rows = self._get_unit_rows(np.array(ranks))
        rows += self._tables.offsets.take(rules, axis=0)
        scaled = np.multiply(weights, self._scale, dtype=np.float32).reshape(-1, MAX_PARTS)
        vectors: Floats = np.vecmat(scaled, rows.reshape(len(words), MAX_PARTS, -1))
        vectors += ngram_means
        vectors /= np.array(totals, np.float32)[:, None]
        if 1 in totals:  # A word with no part and no n-gram row still gets a direction.
            vectors[~vectors.any(axis=1)] = self._centre
        deviations = vectors - self._centre
        squares = np.vecdot(deviations, deviations).tolist()
        return vectors, [
            (1, math.sqrt(square) / self._scale, math.log(total), coverage, math.log1p(len(word)))
            for word, square, total, coverage in zip(words, squares, totals, coverages, strict=True)
        ]

    def _select_parts(self, word: str) -> list[tuple[float, int, int]]:
        """Return (weight, rank, rule) of the `MAX_PARTS` heaviest parts, padded with weight 0."""
        max_length = len(self._weights[0]) - 1
        parts = [
            (self._weights[rule][min(length, max_length)], rank, rule)
            for rank, rule, length in self._finder.find_parts(word)
        ]
        return (sorted(parts, reverse=True) + _NO_PARTS)[:MAX_PARTS]
