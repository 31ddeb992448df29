"""The curvature of the loss, which says how much of the workers' summed deltas to keep.

Along a direction in which a row converges within a round, every worker makes the whole correction,
and their mean is right. Along one in which it barely moves, their sum is right. A row's Hessian is
about its number of updates times the second moment of the other matrix's rows, so one
eigendecomposition for each matrix separates the two kinds of direction for all rows.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats
from firth_trainer.kernels.sampling import NOISE_POWER
from firth_trainer.methods.word2vec.weights import Weights

# The sum of the sigmoid's derivative over a positive pair and its negatives. Near the optimum it is
# below 1, however many negatives there are.
SIGMOID_SLOPE = 0.7
MOMENT_SAMPLE_SIZE = 2048
# A row whose sum would shrink by less than this fraction in every direction is left as it is.
MIN_SHRINKAGE = 0.1


def count_row_updates(weights: Weights) -> list[Floats]:
    """Return each row's positive pairs per epoch, for each matrix of `weights.parameters`."""
    network, counts = weights.network, weights.kept_counts
    mean_window_length = network.window + 1
    noise = weights.counts**NOISE_POWER
    negative_counts = network.negatives * counts.sum() * noise / noise.sum()
    output_counts = (counts + negative_counts) / (1 + network.negatives)
    input_counts: Array = counts
    if weights.subwords:
        member_counts = np.repeat(counts, np.diff(weights.composition.starts))
        input_counts = np.bincount(weights.composition.members, member_counts)
    # CBOW updates an output once for the whole window.
    pairs_per_output = 1 if network.averages_inputs else mean_window_length
    return [
        (input_counts * mean_window_length).astype(np.float32),
        (output_counts * pairs_per_output).astype(np.float32),
    ]


def compute_second_moments(weights: Weights) -> Floats:
    """Return the mean of y y^T over the outputs, then of x x^T over the inputs; shape (2, dim, dim)."""
    cumulative = np.cumsum(weights.kept_counts)
    quantiles = (np.arange(MOMENT_SAMPLE_SIZE) + 0.5) / MOMENT_SAMPLE_SIZE
    words = np.searchsorted(cumulative, quantiles * cumulative[-1])
    samples = np.array([weights.contexts[words], weights.vectors[words]])
    return np.asarray(samples.mT @ samples / MOMENT_SAMPLE_SIZE)


def compute_damping(decay: Floats, worker_count: int) -> Floats:
    """Return the factor that scales the sum of parallel updates to the effect of sequential ones.

    Each worker removes 1 - exp(-decay) of a row's error. In sequence they would have removed
    1 - exp(-worker_count * decay) of it.
    """
    decay = decay.clip(1e-6)
    return np.asarray(np.expm1(-worker_count * decay) / (worker_count * np.expm1(-decay)))


class Curvature(NamedTuple):
    """In one worker's round, row r's error along `directions[:, k]` decays by `steps[r] * slopes[k]`."""

    steps: Floats
    """Each row's number of updates times the learning rate."""
    slopes: Floats
    directions: Floats
    worker_count: int

    @classmethod
    def from_moment(cls, steps: Floats, second_moment: Floats, worker_count: int) -> Curvature:
        eigenvalues, directions = np.linalg.eigh(second_moment)
        return cls(steps, SIGMOID_SLOPE * eigenvalues, directions, worker_count)

    def damp_in_place(self, rows: Array, totals: Floats) -> None:
        """Scale `totals`, the summed deltas of `rows`, by the damping of each direction."""
        # Rare words share a few counts, so the damping is computed once for each.
        steps, indices = np.unique(self.steps[rows], return_inverse=True)
        damping = compute_damping(np.outer(steps, self.slopes), self.worker_count)
        is_damped = (damping.min(axis=1) < 1 - MIN_SHRINKAGE)[indices]
        components = totals[is_damped] @ self.directions
        components *= damping[indices[is_damped]]
        totals[is_damped] = components @ self.directions.T
