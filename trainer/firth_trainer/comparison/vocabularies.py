"""The words that two models share, and those that only one has."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Ints
from firth.loaded_model import LoadedModel
from firth.search.filtering import list_allowed_ranks


class VocabularyMatch(NamedTuple):
    shared_ranks: Ints
    """The shared words' ranks in each model, most frequent first; shape (2, shared words)."""
    added: list[str]
    removed: list[str]


def match_vocabularies(a: LoadedModel, b: LoadedModel) -> VocabularyMatch:
    """Match exact keys, omitting every word that either model blocks."""
    allowed_a, allowed_b = (
        np.intersect1d(
            list_allowed_ranks(a, words), list_allowed_ranks(b, words), assume_unique=True
        )
        for words in (a.words, b.words)
    )
    ranks_in_b = b.words.get_ranks(a.words.get_words(allowed_a))
    is_shared = np.isin(ranks_in_b, allowed_b)
    ranks_a, ranks_b = shared_ranks = np.stack([allowed_a, ranks_in_b])[:, is_shared]
    # A vector's variance is inversely proportional to its count, and by Zipf's law so is its rank.
    variances = (
        ranks_a + ranks_b
        if a.counts is None or b.counts is None
        else 1 / a.counts[ranks_a].clip(1) + 1 / b.counts[ranks_b].clip(1)
    )
    return VocabularyMatch(
        shared_ranks[:, variances.argsort(kind="stable")],
        added=b.words.get_words(np.setdiff1d(allowed_b, ranks_b, assume_unique=True)),
        removed=a.words.get_words(allowed_a[~is_shared]),
    )
