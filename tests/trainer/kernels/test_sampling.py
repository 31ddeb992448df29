import numba
import numpy as np
import pytest
from scipy.stats import chisquare

from firth_trainer.kernels import sampling


@numba.njit
def draw_samples(table, target, count):
    return np.array([sampling.draw_noise(table, target, 3, draw) for draw in range(count)])


@pytest.mark.parametrize("counts", [[1, 1], [1000, 300, 50, 7, 7, 1], list(range(1, 200))])
def test_noise_distribution_is_counts_to_three_quarters(counts):
    observed = np.bincount(draw_samples(sampling.build_noise_table(np.array(counts)), -1, 400_000))
    weights = np.array(counts) ** 0.75
    assert chisquare(observed, weights / weights.sum() * observed.sum()).pvalue > 1e-3


def test_subsampling_matches_word2vec_formula():
    counts = np.array([900_000, 99_000, 1000])
    frequency = counts / counts.sum()
    expected = np.minimum((np.sqrt(frequency / 1e-3) + 1) * 1e-3 / frequency, 1)
    np.testing.assert_allclose(sampling.compute_keep_probabilities(counts, 1e-3), expected)
