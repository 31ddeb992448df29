import numpy as np
import pytest

from firth_trainer.comparison.scoring import compute_scores, count_significant_scores


def generate_distances(word_count, seed):
    """Return log-normal noise whose level rises a hundredfold from frequent words to rare ones."""
    noise = np.random.default_rng(seed).lognormal(0, 0.4, word_count)
    return noise * (1 + 100 * np.arange(word_count) / max(word_count, 10_000))


@pytest.mark.parametrize("word_count", [50, 300, 10_000])
def test_noise_is_rarely_significant(word_count):
    counts = [
        count_significant_scores(compute_scores(generate_distances(word_count, seed)))
        for seed in range(40)
    ]
    assert np.mean(counts) < 1


def test_frequent_word_outranks_rare_words_that_moved_further():
    distances = generate_distances(10_000, 0)
    distances[300] = 40
    scores = compute_scores(distances)
    assert np.median(distances) > distances[300]
    assert scores.argmax() == 300
    assert count_significant_scores(scores) >= 1
