"""Latent Dirichlet allocation (LDA): each topic's distribution over words, and inference on a text."""

import numpy as np

from firth.arrays import Array, Ints
from firth.parts.corpus_words import CorpusWords
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version

NAME = "topics"
WORDS_FILE = f"parts/{NAME}/words"
# P(word | topic), of shape (words, topics), and each topic's ranks by it, of shape (topics, words).
PROBABILITIES_FILE, RANKINGS_FILE = f"parts/{NAME}/probabilities", f"parts/{NAME}/rankings"
# Each topic's share of the corpus, in descending order, and the weight of a token of each word.
SHARES_FILE, WEIGHTS_FILE = f"parts/{NAME}/shares", f"parts/{NAME}/weights"
INFERENCE_ITERATIONS = 30


class TopicModel(CorpusWords):
    def __init__(self, version: Version, record: PartRecord) -> None:
        super().__init__(version, WORDS_FILE, record)
        self.probabilities, self.rankings, self.shares, self._weights = map(
            version.get_array, (PROBABILITIES_FILE, RANKINGS_FILE, SHARES_FILE, WEIGHTS_FILE)
        )
        self._prior = record["concentration"] * self.shares

    def infer_shares(self, token_ranks: Ints) -> Array:
        """Return the expected share of each topic in the weighted tokens; shape (topics,).

        This is zero-order collapsed variational inference (Asuncion et al., 2009), with the topics
        fixed. For a single token it gives P(topic | word).
        """
        ranks, counts = np.unique(token_ranks, return_counts=True)
        likelihoods, weights = self.probabilities[ranks], self._weights[ranks]
        masses = counts * weights
        # Row i is the distribution of a token of word i over the topics.
        assignments = _to_distributions(likelihoods * self._prior)
        for _ in range(INFERENCE_ITERATIONS):
            other_masses = masses @ assignments - weights[:, None] * assignments
            # All rows change at once, so a full step could oscillate.
            assignments += _to_distributions(likelihoods * (self._prior + other_masses))
            assignments /= 2
        return np.asarray(masses @ assignments / masses.sum())


def _to_distributions(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


TOPICS = PartSpec(NAME, TopicModel, "firth add topics MODEL CORPUS")
