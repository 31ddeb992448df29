"""Smoothed PPMI, reduced by a randomised truncated SVD (Levy, Goldberg and Dagan, 2015)."""

from typing import Any

import numpy as np
import scipy

from firth.arrays import Array, Floats, split_rows
from firth_trainer.corpus.cooccurrence import Cooccurrences
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.kernels.sampling import NOISE_POWER
from firth_trainer.kernels.sparse import add_weighted_rows
from firth_trainer.methods.cooccurrences import count_cooccurrences
from firth_trainer.methods.counts import compute_ppmi
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.runtime.threads import run_in_threads

OVERSAMPLING, POWER_ITERATIONS = 20, 4
# The full singular values would let a few directions dominate every cosine.
SINGULAR_POWER = 0.25


def compute_marginals(pairs: Cooccurrences) -> tuple[Array, Array]:
    """Return each word's total count, and its smoothed probability as a context.

    Context counts are raised to the power 0.75, which reduces PMI's bias towards rare contexts.
    """
    totals = np.zeros(pairs.word_count)
    for block in pairs.iterate_symmetric_blocks():
        totals += np.bincount(block["row"], block["count"], pairs.word_count)
    return totals, totals**NOISE_POWER / ((totals**NOISE_POWER).sum() or 1)


def compute_smoothed_ppmi(pairs: Cooccurrences, raw: bool = False) -> Any:
    """Return the sparse PPMI matrix, or the counts if `raw` is set."""
    totals, probabilities = compute_marginals(pairs)
    nonzero_blocks = []
    for block in pairs.iterate_symmetric_blocks():
        if not raw:
            block = block.copy()
            block["count"] = compute_ppmi(
                block["count"], totals[block["row"]], probabilities[block["column"]]
            )
        nonzero_blocks.append(block[block["count"] > 0])
    cells = np.concatenate(nonzero_blocks)
    del nonzero_blocks
    return scipy.sparse.coo_array(
        (cells["count"], (cells["row"], cells["column"])), (pairs.word_count,) * 2
    ).tocsr()


def _multiply_sparse(matrix: Any, dense: Floats, thread_count: int) -> Floats:
    """Return `matrix @ dense` for a CSR `matrix`. SciPy's product uses only one core."""
    dense = np.ascontiguousarray(dense)
    product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)

    def multiply_rows(batch: slice) -> None:
        starts = matrix.indptr[batch.start : batch.stop + 1]
        add_weighted_rows(product[batch], dense, starts, matrix.indices, matrix.data)

    run_in_threads(multiply_rows, split_rows(len(product), 1, 256), thread_count)
    return product


def train_vectors(
    corpus: EncodedCorpus, hyperparameters: Hyperparameters, progress: Progress, _: Checkpoint
) -> TrainingResult:
    weights = np.linspace(1, 0, hyperparameters.window, endpoint=False)
    matrix = compute_smoothed_ppmi(
        count_cooccurrences(corpus, hyperparameters, weights, progress),
        hyperparameters.weighting == "raw",
    )
    transposed, word_count = matrix.T.tocsr(), len(corpus.words)
    dim, thread_count = hyperparameters.dim, hyperparameters.threads
    shape = (word_count, min(dim + OVERSAMPLING, word_count))
    right = np.random.default_rng(hyperparameters.seed).standard_normal(shape, np.float32)
    for iteration in range(POWER_ITERATIONS):
        progress(Status("Factorising", iteration, POWER_ITERATIONS))
        left = _multiply_sparse(matrix, right, thread_count)
        left /= np.abs(left).max() or 1
        right = scipy.linalg.qr(
            _multiply_sparse(transposed, left, thread_count), mode="economic", check_finite=False
        )[0]
    projected = _multiply_sparse(matrix, right, thread_count)
    # The eigenvalues are the squared singular values S^2, and `projected @ directions` is U S.
    squares, directions = np.linalg.eigh(projected.T.astype(np.float64) @ projected)
    squares, directions = squares[::-1][:dim], directions[:, ::-1][:, :dim]
    scale = np.where(
        squares > 1e-10 * squares[0], squares.clip(1e-30) ** ((SINGULAR_POWER - 1) / 2), 0
    )
    vectors = np.zeros((word_count, dim), np.float32)
    vectors[:, : len(scale)] = projected @ (directions * scale).astype(np.float32)
    return TrainingResult(vectors)


SVD = MethodSpec(
    name="svd",
    defaults={"dim": 200, "window": 5, "lr": 0, "sample": 2e-4, "epochs": 1},
    options=("weighting",),
    estimate_memory=lambda hyperparameters, word_count: hyperparameters.count_matrix_bytes(
        4 * word_count
    ),
    train_vectors=train_vectors,
)
