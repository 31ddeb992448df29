"""Kernel updates compared with finite-difference gradients of their losses."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import logsumexp

from firth_trainer.kernels import sampling
from firth_trainer.kernels.composition import Composition, sync_words
from firth_trainer.kernels.network import Job, Network, Scratch
from firth_trainer.kernels.simd import allocate_aligned_rows
from firth_trainer.kernels.simd_ir import LANES
from firth_trainer.kernels.windows import train_sampled_spans, train_softmax_spans
from firth_trainer.methods import glove

WORD_COUNT = 9

LEARNING_RATE = 2e-3
FEATURES_BY_LANES = {4: "", 8: "+avx", 16: "+avx512f"}


def generate_matrix(rows, dim, seed):
    matrix = allocate_aligned_rows(rows, dim)
    matrix[:, :dim] = np.random.default_rng(seed).standard_normal((rows, dim)) / dim**0.25
    return matrix


def create_network(dim, negatives, cbow=False, window=1):
    return Network(
        generate_matrix(WORD_COUNT, dim, 1),
        generate_matrix(WORD_COUNT, dim, 2),
        dim,
        sampling.compute_thresholds(np.ones(WORD_COUNT)),
        sampling.build_noise_table(np.arange(1, WORD_COUNT + 1)),
        window,
        negatives,
        cbow,
    )


def train_step(network, ids, margin, rate=LEARNING_RATE, seed=7):
    scratch = Scratch.allocate(network, len(ids))
    train_spans = train_sampled_spans if network.negatives else train_softmax_spans
    job = Job(np.array([ids], np.int32), margin, np.array([rate]), seed)
    return train_spans(network, Composition.create_empty(), scratch, job)[0], scratch


def get_output_ids(network, scratch):
    rows = scratch.outputs[:, : network.negatives + 1]
    return (rows - network.contexts.ctypes.data) // network.contexts.strides[0]


def estimate_gradient(compute_loss, weights):
    gradient = np.zeros_like(weights)
    for index in np.ndindex(weights.shape):
        perturbation = np.zeros_like(weights)
        perturbation[index] = 1e-5
        gradient[index] = (
            compute_loss(weights + perturbation) - compute_loss(weights - perturbation)
        ) / 2e-5
    return gradient


def get_weights(network, dim):
    return np.array([network.vectors[:, :dim], network.contexts[:, :dim]], np.float64)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(
    ("dim", "negatives"), [(1, 1), (3, 5), (16, 6), (37, 13), (101, 2), (5, 0), (20, 0)]
)
def test_step_follows_gradient(dim, negatives, cbow):
    network = create_network(dim, negatives, cbow)
    before = get_weights(network, dim)
    reported, scratch = train_step(network, [4, 2, 7], margin=1)
    outputs = get_output_ids(network, scratch)[1]

    def compute_loss(weights):
        vectors, contexts = weights
        inputs = vectors[[4, 7]].mean(axis=0, keepdims=True) if cbow else vectors[[4, 7]]
        if negatives:
            signs = np.where(np.arange(negatives + 1) == 0, -1, 1)
            return np.logaddexp(0, inputs @ contexts[outputs].T * signs).sum()
        scores = contexts @ (inputs[0] if cbow else vectors[2])
        return (logsumexp(scores) - scores[[2] if cbow else [4, 7]]).sum()

    expected = -estimate_gradient(compute_loss, before)
    if cbow:
        # As in word2vec, each context word receives the full gradient of the mean.
        expected[0] *= 2
    np.testing.assert_allclose(
        (get_weights(network, dim) - before) / LEARNING_RATE, expected, atol=0.06, rtol=0.02
    )
    assert np.abs(expected).max() > 0.2
    assert reported == pytest.approx(compute_loss(before) / (1 if cbow else 2), rel=0.02)
    assert not network.vectors[:, dim:].any()


@pytest.mark.parametrize("word_count", [4, 5, 7])
def test_block_of_several_inputs_follows_gradient(word_count):
    """Inputs are scored in pairs, so both odd and even windows are checked."""
    network = create_network(21, 5, window=1000)
    before = get_weights(network, 21)
    ids = [-1, *range(1, 4), 0, *range(4, word_count)] + [-1] * (8 - word_count)
    outputs = get_output_ids(network, train_step(network, ids, margin=4)[1])[3]
    signs = np.where(np.arange(6) == 0, -1, 1)

    def compute_loss(weights):
        return np.logaddexp(0, weights[0, 1:word_count] @ weights[1, outputs].T * signs).sum()

    expected = -estimate_gradient(compute_loss, before)
    np.testing.assert_allclose(
        (get_weights(network, 21) - before) / LEARNING_RATE, expected, atol=0.005
    )


def test_windows_shrink_uniformly_and_stop_at_line_ends():
    update_counts = np.zeros(WORD_COUNT)
    for seed in range(600):
        network = create_network(4, 1, window=3)
        before = network.vectors.copy()
        train_step(network, [5, -1, 6, 0, 1, 2, 3], margin=3, seed=seed)
        update_counts += (network.vectors != before).any(axis=1)
    np.testing.assert_allclose(update_counts[[1, 2, 3, 6]] / 600, [1, 2 / 3, 1 / 3, 1], atol=0.06)
    assert update_counts[0] == update_counts[5] == 0


def test_negative_sample_is_never_target():
    network, ids = create_network(4, 11), np.random.default_rng(0).integers(WORD_COUNT, size=2000)
    outputs = get_output_ids(network, train_step(network, ids, margin=0)[1])[:2000]
    assert (outputs[:, 0] == ids).all()
    assert (outputs[:, 1:] != outputs[:, :1]).all()


def test_negatives_follow_noise_distribution():
    network = create_network(4, 11)
    outputs = get_output_ids(network, train_step(network, [0] * 8000, margin=0)[1])
    expected = np.arange(2, WORD_COUNT + 1) ** 0.75
    shares = np.bincount(outputs[:, 1:].ravel())[1:] / outputs[:, 1:].size
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.01)


def test_sync_adds_word_delta_to_each_subword_row():
    rows, vectors = generate_matrix(4, 20, 0), allocate_aligned_rows(2, 20)
    members = np.array([0, 1, 2, 1, 3], np.int32)
    composition = Composition(
        rows, np.array([0, 3, 5]), members, allocate_aligned_rows(2, 20), np.zeros(2, np.uint32)
    )
    sync_words(composition, vectors, np.arange(2))
    expected, delta = rows.copy(), generate_matrix(1, 20, 1)[0]
    expected[:3] += delta
    vectors[0] += delta
    sync_words(composition, vectors, np.arange(2))
    np.testing.assert_allclose(rows, expected, atol=1e-6)
    np.testing.assert_allclose(vectors, [rows[:3].mean(0), rows[[1, 3]].mean(0)], atol=1e-6)


def test_glove_takes_adagrad_step():
    rows, state = generate_matrix(2, 21, 0), np.array([[0.1, 1, 1, 0], [0.2, 1, 1, 0]], np.float32)
    before = rows[:, :21].astype(np.float64)

    def compute_loss(weights):
        return 0.5 * (weights[0] @ weights[1] + 0.3 - 1.5) ** 2 / 2

    reported = glove.update_terms(np.array([(0, 1, 1.5, 0.5)], glove.TERM), rows, state, 21, 0.05)
    gradient = estimate_gradient(compute_loss, before)
    steps = 0.05 * gradient / np.sqrt(1 + (gradient**2).mean(axis=1, keepdims=True))
    np.testing.assert_allclose(rows[:, :21], before - steps, atol=1e-5)
    assert reported == pytest.approx(compute_loss(before), rel=1e-4)


@pytest.mark.parametrize("lanes", [lanes for lanes in (4, 8, 16) if lanes != LANES])
def test_kernels_are_correct_with_other_simd_widths(lanes, tmp_path):
    """The 4-lane code path is also the one used on Arm. LLVM splits vectors wider than the CPU's."""
    check = (
        "import sys, pytest, firth_trainer.runtime.numba_internals as internals;"
        f"internals.get_target_features = lambda: {FEATURES_BY_LANES[lanes]!r};"
        f"import firth_trainer.kernels.simd as simd; assert simd.LANES == {lanes};"
        f"sys.exit(pytest.main([{__file__!r}, '-qx', '-k', 'gradient or sync or adagrad']))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    completed = subprocess.run(
        [sys.executable, "-c", check], env=environment, capture_output=True, text=True
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr
