"""Text large enough to be smoothed: stems with suffixes, in topics, and look-alike stems."""

import numpy as np

TOPIC_COUNT, STEMS_PER_TOPIC = 20, 20
# Each suffix follows its own function word.
SUFFIXES = {"": "the", "s": "many", "ed": "has", "ing": "is"}


def _generate_stems():
    """Stem i of topic t differs from stem i of topic t ^ 1 only in its first letter."""
    random = np.random.default_rng(0)
    tails = random.choice(list("abcfhjklmopqrtuvwxyz"), (TOPIC_COUNT // 2, STEMS_PER_TOPIC, 6))
    return [
        ["bk"[topic % 2] + "".join(tail) for tail in tails[topic // 2]]
        for topic in range(TOPIC_COUNT)
    ]


STEMS = _generate_stems()
TOPIC_OF_WORD = {
    stem + suffix: topic
    for topic, stems in enumerate(STEMS)
    for stem in stems
    for suffix in SUFFIXES
}
# No line has these forms.
UNSEEN_WORDS = [stems[0] + "ing" for stems in STEMS]


def generate_inflected_lines(line_count=2500, seed=0):
    random = np.random.default_rng(seed)
    suffixes, lines = list(SUFFIXES), []
    for topic in random.integers(TOPIC_COUNT, size=line_count):
        draws = random.integers([STEMS_PER_TOPIC, len(suffixes)], size=(8, 2))
        pairs = [(SUFFIXES[suffixes[j]], STEMS[topic][i] + suffixes[j]) for i, j in draws]
        lines.append(" ".join(" ".join(pair) for pair in pairs if pair[1] not in UNSEEN_WORDS))
    return lines


def compute_topic_share(model, words, k=10):
    """Return the share of the neighbours of `words` that are in their topic."""
    return np.mean(
        [
            TOPIC_OF_WORD.get(neighbor) == TOPIC_OF_WORD[word]
            for word in words
            for neighbor, _ in model.neighbors(word, k)
        ]
    )
