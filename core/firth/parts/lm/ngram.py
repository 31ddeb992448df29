"""A back-off n-gram model in sorted arrays.

An n-gram's *node* is its index among those of its order, and a word's is its ID. Its key is the node
of its first n - 1 words times the size of the vocabulary, plus its last word, so the words that follow
one context are contiguous.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth.parts.lm.stream import END, START

ABSENT = -1
# For more keys than this, sorting them first saves more in cache misses than it costs.
MIN_SORTED_KEYS = 256
# File names in the model format, in the order of the fields of `NgramOrder`.
ORDER_FILES = ("keys", "logprobs", "backoffs")


class NgramOrder(NamedTuple):
    keys: Ints
    logprobs: Floats
    backoffs: Floats
    """The log back-off weight of each n-gram of the order below."""


def get_context_nodes(nodes: Ints, stream: Array, length: int) -> Ints:
    """Return each token's context node, given the `nodes` of the n-grams that end at each token."""
    contexts, line_start = np.empty_like(nodes), START if length == 1 else ABSENT
    contexts[0], contexts[1:] = line_start, np.where(stream[:-1] == END, line_start, nodes[:-1])
    return contexts


@dataclass(frozen=True)
class NgramModel:
    orders: list[NgramOrder]

    @property
    def vocabulary_size(self) -> int:
        return len(self.orders[0].keys)

    def _look_up_ngrams(self, stream: Array) -> tuple[Array, list[Ints]]:
        """Return each token's log-probability, and its context nodes for each context length."""
        nodes, contexts_by_length = stream.astype(np.int64), []
        logprobs = self.orders[0].logprobs[nodes].astype(np.float64)
        for length, order in enumerate(self.orders[1:], 1):
            contexts_by_length.append(contexts := get_context_nodes(nodes, stream, length))
            (positions,) = (contexts != ABSENT).nonzero()
            logprobs[positions] += order.backoffs[contexts[positions]]
            # An n-gram is stored only if it is also stored without its first word.
            positions = positions[nodes[positions] != ABSENT]
            keys = contexts[positions] * self.vocabulary_size + stream[positions]
            if len(keys) > MIN_SORTED_KEYS:
                permutation = keys.argsort()
                keys, positions = keys[permutation], positions[permutation]
            indexes = order.keys.searchsorted(keys)
            (seen,) = (order.keys.take(indexes, mode="clip") == keys).nonzero()
            positions, indexes = positions[seen], indexes[seen]
            nodes = np.full(len(stream), ABSENT)
            nodes[positions], logprobs[positions] = indexes, order.logprobs[indexes]
        return logprobs, contexts_by_length

    def score_tokens(self, stream: Array) -> Array:
        return self._look_up_ngrams(stream)[0]

    def score_next_words(self, line: Array) -> Array:
        """Return the log-probability of each word at the position of the line's `END`."""
        logprobs = self.orders[0].logprobs.astype(np.float64)
        for order, nodes in zip(self.orders[1:], self._look_up_ngrams(line)[1], strict=True):
            if nodes[-1] != ABSENT:
                first_key = nodes[-1] * self.vocabulary_size
                seen = slice(
                    *order.keys.searchsorted([first_key, first_key + self.vocabulary_size])
                )
                logprobs += order.backoffs[nodes[-1]]
                logprobs[order.keys[seen] - first_key] = order.logprobs[seen]
        return logprobs
