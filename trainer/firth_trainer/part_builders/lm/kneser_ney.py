"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), stored in back-off form.

With c the count of context h followed by word w, and D(c) a discount for c = 1, 2 or more,

    p(w | h) = (c - D(c)) / total(h) + backoff(h) p(w | h without its first word)

where backoff(h) is the probability mass that the discounts removed. Below the highest order, c is
the number of distinct words that precede the n-gram. A pruned n-gram is discounted by its whole
count, as in KenLM, so the probabilities still sum to 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Ints
from firth.parts.lm.ngram import ABSENT, NgramModel, NgramOrder, get_context_nodes
from firth.parts.lm.stream import START

# Used when the text is too small or too regular to estimate the discounts.
DEFAULT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
BYTES_PER_TOKEN_PER_ORDER = 48


class _NgramCounts(NamedTuple):
    keys: Ints
    counts: Ints
    suffixes: Ints
    """The node of each n-gram without its first word."""


def estimate_bytes_per_token(order: int) -> int:
    """Return the peak memory of `estimate_ngram_model`, for each token of the stream."""
    return (order + 1) * BYTES_PER_TOKEN_PER_ORDER


def _count_ngrams(stream: Array, word_count: int, order: int) -> Iterator[_NgramCounts]:
    nodes = stream.astype(np.int64)
    yield _NgramCounts(
        np.arange(word_count),
        np.bincount(nodes, minlength=word_count),
        np.zeros(word_count, np.int64),
    )
    for length in range(1, order):
        contexts = get_context_nodes(nodes, stream, length)
        positions = np.flatnonzero(contexts != ABSENT)
        if not len(positions):
            return
        keys, ngram_nodes, counts = np.unique(
            contexts[positions] * word_count + stream[positions],
            return_inverse=True,
            return_counts=True,
        )
        suffixes = np.empty(len(keys), np.int64)
        suffixes[ngram_nodes] = nodes[positions]
        nodes = np.full(len(stream), ABSENT)
        nodes[positions] = ngram_nodes
        yield _NgramCounts(keys, counts, suffixes)


def _estimate_discounts(counts: Ints) -> Array:
    """Return the discounts for counts of 0, 1, 2, and 3 or more."""
    count_of_counts = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    if not count_of_counts.all():
        return DEFAULT_DISCOUNTS
    count, ratio = (
        np.arange(1, 4),
        count_of_counts[0] / (count_of_counts[0] + 2 * count_of_counts[1]),
    )
    discounts = count - (count + 1) * ratio * count_of_counts[1:] / count_of_counts[:-1]
    return np.append(0, discounts) if (discounts > 0).all() else DEFAULT_DISCOUNTS


def estimate_ngram_model(
    stream: Array, word_count: int, order: int, min_ngram_count: int
) -> NgramModel:
    """Return a model without the n-grams of 2 or more words that are rarer than `min_ngram_count`.

    Its order is lower than `order` if no longer n-gram remains.
    """
    counts_by_order = list(_count_ngrams(stream, word_count, order))
    orders: list[NgramOrder] = []
    # Below the unigrams, all words but START are equally likely.
    probabilities, is_context_kept = np.array([1 / (word_count - 1)]), np.array([True])
    while counts_by_order:
        keys, counts, suffixes = counts_by_order.pop(0)
        # An n-gram is no more frequent than its prefix and suffix, so they are kept if it is.
        is_kept = counts >= (min_ngram_count if orders else 0)
        if not is_kept.any():
            break
        if counts_by_order:
            # Nothing precedes an n-gram that starts a line, so it keeps its raw count.
            continuations = np.bincount(counts_by_order[0].suffixes, minlength=len(keys))
            counts = np.where(continuations, continuations, counts)
        context = keys // word_count
        discounts = np.where(is_kept, _estimate_discounts(counts)[counts.clip(max=3)], counts)
        totals = np.bincount(context, counts, len(probabilities))
        backoffs = np.bincount(context, discounts, len(probabilities)) / totals.clip(1)
        backoffs[totals == 0] = 1
        lower_order = backoffs[context] * probabilities[suffixes]
        probabilities = (counts - discounts) / totals[context] + lower_order
        kept_nodes = is_context_kept.cumsum() - 1
        orders.append(
            NgramOrder(
                kept_nodes[context[is_kept]] * word_count + keys[is_kept] % word_count,
                np.log(probabilities[is_kept]).astype(np.float32),
                np.log(backoffs[is_context_kept]).astype(np.float32),
            )
        )
        is_context_kept = is_kept
    orders[0].logprobs[START] = -np.inf
    return NgramModel(orders)
