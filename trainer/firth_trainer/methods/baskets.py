"""Item vectors from whole baskets: a randomised factorisation of the cosines of co-occurrence.

With `X` of shape (baskets, items) and unit columns, the cosines are `C = X.T @ X`. Each pass over
the corpus multiplies by `C` without storing it, so the time is linear in a basket's size.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy

from firth.arrays import Array, Floats, normalize_rows
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.corpus.id_file import read_id_blocks
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.jit import compile_function
from firth_trainer.runtime.progress import Progress, Status

# Vectors are eigenvectors times this power of the eigenvalues. At 0.5 their cosines approximate
# `C`; at 1, the cosines between the rows of `C`, which are less noisy for rare items.
EIGENVALUE_POWER = 0.75
# The last coordinate of the most frequent item, beside a unit vector. It is proportional to the log
# count, so that of two equally similar neighbours, the one with more evidence ranks first.
POPULARITY_WEIGHT = 0.5


@compile_function
def _add_basket_sums(ids: Array, rows: Floats, product: Floats) -> None:
    """Add the sum of a basket's `rows` to the `product` row of each item, unless it is alone."""
    total = np.empty(rows.shape[1], np.float32)
    start = 0
    for end in np.flatnonzero(ids == LINE_END):
        if end - start > 1:
            total[:] = 0
            for item in ids[start:end]:
                for column in range(len(total)):
                    total[column] += rows[item, column]
            for item in ids[start:end]:
                for column in range(len(total)):
                    product[item, column] += total[column]
        start = int(end) + 1


def _read_whole_lines(path: Path) -> Iterator[Array]:
    pending: list[Array] = []
    for ids in read_id_blocks(path):
        if len(line_ends := np.flatnonzero(ids == LINE_END)):
            yield np.concatenate([*pending, ids[: line_ends[-1] + 1]])
            pending, ids = [], ids[line_ends[-1] + 1 :]
        pending.append(ids)


def multiply_by_cosines(corpus: EncodedCorpus, matrix: Floats) -> Floats:
    """Return `C @ matrix`, for a `matrix` of shape (items, columns)."""
    scales = (corpus.counts**-0.5).astype(np.float32)[:, None]
    rows, product = np.ascontiguousarray(matrix * scales), np.zeros(matrix.shape, np.float32)
    for ids in _read_whole_lines(corpus.path):
        _add_basket_sums(ids, rows, product)
    product *= scales
    return product


def train_vectors(
    corpus: EncodedCorpus, hyperparameters: Hyperparameters, progress: Progress, _: Checkpoint
) -> TrainingResult:
    progress(Status("Factorising"))
    item_count, dim = len(corpus.words), hyperparameters.dim
    rank = min(max(dim - 1, 1), item_count)
    random = np.random.default_rng(hyperparameters.seed)
    # One power iteration only: more would converge on the leading eigenvectors, in which the
    # small clusters of a large catalogue have no share.
    basis = multiply_by_cosines(corpus, random.standard_normal((item_count, rank), np.float32))
    basis = scipy.linalg.qr(basis, mode="economic", overwrite_a=True, check_finite=False)[0]
    projected = multiply_by_cosines(corpus, basis)
    del basis
    # With eigenvalues L and eigenvectors U of `C`: `squares` is L^2, `projected @ directions` U L.
    squares, directions = np.linalg.eigh(projected.T.astype(np.float64) @ projected)
    scales = squares.clip(1e-10 * squares[-1]) ** ((EIGENVALUE_POWER - 1) / 2)
    transform = np.zeros((rank, dim), np.float32)
    transform[:, :rank] = (directions * scales)[:, ::-1]
    vectors = normalize_rows(projected @ transform)
    if dim > rank:
        popularity = np.log1p(corpus.counts) / np.log1p(corpus.counts.max())
        # An item that never shares a basket keeps its zero vector, and is dropped.
        vectors[:, -1] = POPULARITY_WEIGHT * popularity * vectors.any(axis=1)
    return TrainingResult(vectors)


BASKETS = MethodSpec(
    name="baskets",
    defaults={"dim": 200, "window": 0, "lr": 0, "sample": 0, "epochs": 1},
    options=(),
    estimate_memory=lambda hyperparameters, word_count: hyperparameters.count_matrix_bytes(
        5 * word_count
    ),
    train_vectors=train_vectors,
    has_subwords=False,
)
