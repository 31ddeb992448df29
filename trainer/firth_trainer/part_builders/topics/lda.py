"""LDA by tomotopy's collapsed Gibbs sampler.

Tokens are weighted by inverse document frequency (Wilson and Chew, 2010), which keeps a corpus's
common words from leading every topic.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth.extras import require_extra
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings.study import TopicSettings

with require_extra("topics", "fitting topics"):
    import tomotopy

ITERATIONS_PER_REPORT = 10
# A word that is in every document would have no weight, and a text of it no mixture.
MIN_WEIGHT = 0.01


class FittedTopics(NamedTuple):
    """Topics in descending order of their shares of the weighted tokens."""

    word_ids: Ints
    probabilities: Floats
    """P(word | topic); shape (words, topics)."""
    shares: Array
    weights: Array
    """The weight of a token of each word."""
    concentration: float
    """The sum of the Dirichlet prior of a document's topics."""


def fit_topics(documents: list[Array], settings: TopicSettings, progress: Progress) -> FittedTopics:
    """Fit topics to `documents` of word ids."""
    model = tomotopy.LDAModel(tomotopy.TermWeight.IDF, k=settings.topics, seed=settings.seed)
    for document in documents:
        model.add_doc(list(map(str, document.tolist())))
    token_count = sum(map(len, documents))
    for done in range(0, settings.iterations, ITERATIONS_PER_REPORT):
        progress(
            Status("Fitting topics", done * token_count, settings.iterations * token_count, "words")
        )
        # With more workers, a seed would not determine the result.
        model.train(min(ITERATIONS_PER_REPORT, settings.iterations - done), workers=1)
    masses = np.array(
        [model.get_topic_word_dist(topic, normalize=False) for topic in range(model.k)], np.float64
    ).clip(model.eta)  # Rounding errors accumulate in the sampler's weighted counts.
    totals = masses.sum(axis=1)
    order = np.argsort(-totals, kind="stable")
    return FittedTopics(
        np.array(list(map(int, model.used_vocabs))),
        np.ascontiguousarray((masses / totals[:, None])[order].T, np.float32),
        totals[order] / totals.sum(),
        np.log(len(documents) / np.array(model.used_vocab_df)).clip(MIN_WEIGHT),
        float(np.sum(model.alpha)),
    )
