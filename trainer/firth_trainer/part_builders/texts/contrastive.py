"""Contrastive training of the table, with the InfoNCE loss and the rest of a batch as negatives.

Half of a passage's terms must find the other half, joined with one of the passage's nearest
neighbours. The half keeps rare terms distinct, and the neighbour brings related terms together.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from firth.arrays import Floats, Ints, compute_row_norms, normalize_rows, split_rows
from firth_trainer.corpus.term_counts import Sparse
from firth_trainer.part_builders.texts.hyperparameters import TableHyperparameters

MAX_STEPS, BATCH_SIZE = 40, 256
# A small table has little to learn, and takes a step for each of this many terms.
TERMS_PER_STEP = 15
LEARNING_RATE = 0.1


def _find_neighbors(embeddings: Floats, row_count: int, neighbor_count: int) -> Ints:
    """Return the nearest other rows for each of the first `row_count`; shape (rows, neighbours)."""
    neighbors = np.empty((row_count, neighbor_count), np.int64)
    for block in split_rows(row_count, len(embeddings), 1 << 23):
        cosines = embeddings[block] @ embeddings.T
        rows, nearest = np.arange(len(cosines)), np.arange(block.start, block.stop)
        for k in range(neighbor_count):  # Faster than a partition, for so few.
            cosines[rows, nearest] = -np.inf
            neighbors[block, k] = nearest = cosines.argmax(axis=1)
    return neighbors


def compute_gradient(sums: Floats, temperature: float) -> Floats:
    """Return the gradient of the symmetric InfoNCE loss, times `temperature`, for `sums`.

    Row i of the first half of `sums` is paired with row i of the second half.
    """
    norms, units = compute_row_norms(sums)[:, None], normalize_rows(sums)
    first, second = np.split(units, 2)
    scores = np.exp(first @ second.T / np.float32(temperature))
    errors = scores / scores.sum(axis=1, keepdims=True) + scores / scores.sum(axis=0)
    errors[np.diag_indices_from(errors)] -= 2
    gradient = np.vstack([errors @ second, errors.T @ first])
    gradient -= units * np.vecdot(gradient, units)[:, None]
    return np.asarray(np.divide(gradient, norms, out=np.zeros_like(gradient), where=norms > 0))


def _build_pairs(batch: Sparse, neighbors: Sparse, random: np.random.Generator) -> Sparse:
    half = batch.copy()
    half.data *= random.random(half.nnz) < 0.5
    pairs = vstack([half, batch - half + neighbors], format="csr")
    pairs.eliminate_zeros()
    return pairs


def train_table(
    table: Floats,
    frequencies: Sparse,
    hyperparameters: TableHyperparameters,
    random: np.random.Generator,
) -> None:
    """Update `table` in place by AdaGrad. The passages of `frequencies` must be in random order."""
    passage_count, step_count = frequencies.shape[0], min(MAX_STEPS, len(table) // TERMS_PER_STEP)
    if passage_count < BATCH_SIZE or not step_count:
        return
    anchor_count = min(passage_count, step_count * BATCH_SIZE)
    neighbor_count = round(hyperparameters.neighbor_count)
    neighbors = _find_neighbors(normalize_rows(frequencies @ table), anchor_count, neighbor_count)
    # A step is relative to the row's length, which holds the term's weight.
    rates = compute_row_norms(table) * np.float32(LEARNING_RATE / table.shape[1] ** 0.5)
    squares = np.full(len(table), 1e-20, np.float32)
    for _ in range(step_count):
        anchors = random.choice(anchor_count, BATCH_SIZE, replace=False)
        partners = neighbors[anchors, random.integers(neighbor_count, size=BATCH_SIZE)]
        weighted = frequencies[partners] * np.float32(hyperparameters.neighbor_weight)
        pairs = _build_pairs(frequencies[anchors], weighted, random)
        terms, columns = np.unique(pairs.indices, return_inverse=True)
        pairs = csr_array((pairs.data, columns, pairs.indptr), shape=(2 * BATCH_SIZE, len(terms)))
        rows = table[terms]
        gradient = pairs.T @ compute_gradient(pairs @ rows, hyperparameters.temperature)
        squares[terms] += np.vecdot(gradient, gradient) / table.shape[1]
        gradient *= (rates[terms] / np.sqrt(squares[terms]))[:, None]
        table[terms] = rows - gradient
