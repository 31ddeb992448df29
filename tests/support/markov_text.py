"""Text from a Markov chain, for the language model tests."""

import numpy as np

from tests.helpers import TOPICS

TOPIC_WORDS = [word for topic in TOPICS for word in topic]


def generate_markov_lines(count, seed):
    """Return lines from a Markov chain that usually advances 1 or 2 positions in TOPIC_WORDS."""
    random = np.random.default_rng(seed)
    steps = random.choice([1, 2, 7, 13, 20], (count, 9), p=[0.6, 0.25, 0.05, 0.05, 0.05])
    indices = (random.integers(len(TOPIC_WORDS), size=(count, 1)) + steps.cumsum(axis=1)) % len(
        TOPIC_WORDS
    )
    return [" ".join(TOPIC_WORDS[i] for i in row[: 1 + row[0] % 9]) for row in indices]


MARKOV_LINES = [*generate_markov_lines(1500, 0), "plum once", "twice peach twice", "plum solitary"]
