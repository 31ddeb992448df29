"""GloVe: least squares on the logarithms of co-occurrence counts, weighted, with AdaGrad.

For a pair with count x, the loss is f(x) (w . c + b_w + b_c - log x)^2 / 2, where
f(x) = min(x / X_MAX, 1)^0.75. AdaGrad keeps one sum of squared gradients for each row rather than for
each element, which halves the memory that a step accesses.
"""

import math
from pathlib import Path

import numpy as np

from firth.arrays import Array, Floats, split_rows
from firth_trainer.corpus.cooccurrence import PAIR_DTYPE, Cooccurrences
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.kernels import simd
from firth_trainer.kernels.simd import VECTOR_BYTES
from firth_trainer.kernels.step import get_row_address, prefetch_row
from firth_trainer.methods.cooccurrences import count_cooccurrences
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult, check_divergence, initialize_rows
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.jit import compile_inline, compile_kernel
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.runtime.threads import map_in_threads

X_MAX, WEIGHT_POWER = 10.0, 0.75
# The columns of `state`: a row's bias, and AdaGrad's sums for the bias and for the row.
BIAS, BIAS_SQUARES, ROW_SQUARES = range(3)
PAIRS_PER_JOB, PARTITION_COUNT = 1 << 16, 64
PREFETCH_DISTANCE = 6
# Rare words stay near their initial values, so the centre is the mean of this many frequent words.
CENTRING_WORD_COUNT = 10_000
# A run whose mean loss exceeds this has diverged. The initial loss is about 0.2.
MAX_LOSS = 1e3

TERM = np.dtype(
    [("word", np.int32), ("context", np.int32), ("target", np.float32), ("weight", np.float32)]
)


@compile_inline
def _apply_adagrad(
    state: Floats, row: int, gradient: float, mean_square: float, rate: float
) -> float:
    """Update the row's bias and sums. Return the factor of the other row in this row's step."""
    state[row, BIAS_SQUARES] += gradient * gradient
    state[row, ROW_SQUARES] += gradient * gradient * mean_square
    state[row, BIAS] -= rate * gradient / math.sqrt(state[row, BIAS_SQUARES])
    return -rate * gradient / math.sqrt(state[row, ROW_SQUARES])


@compile_kernel
def update_terms(terms: Array, rows: Floats, state: Floats, dim: int, rate: float) -> float:
    """Take one step for each term, and return the total loss. `rows` has words, then contexts."""
    row_bytes, loss = rows.strides[0], 0.0
    for i in range(len(terms)):
        next_term = terms[min(i + PREFETCH_DISTANCE, len(terms) - 1)]
        for row in (next_term["word"], next_term["context"]):
            prefetch_row(get_row_address(rows, row), row_bytes)
            simd.prefetch(get_row_address(state, row), 0)
        word, context = terms[i]["word"], terms[i]["context"]
        w, c = get_row_address(rows, word), get_row_address(rows, context)
        wc, ww, cc = simd.zeros(), simd.zeros(), simd.zeros()
        for offset in range(0, row_bytes, VECTOR_BYTES):
            x, y = simd.load(w, offset), simd.load(c, offset)
            wc, ww, cc = simd.fma(x, y, wc), simd.fma(x, x, ww), simd.fma(y, y, cc)
        error = simd.sum_lanes(wc) + state[word, BIAS] + state[context, BIAS] - terms[i]["target"]
        gradient = terms[i]["weight"] * error
        loss += gradient * error / 2
        w_step = _apply_adagrad(state, word, gradient, simd.sum_lanes(cc) / dim, rate)
        c_step = _apply_adagrad(state, context, gradient, simd.sum_lanes(ww) / dim, rate)
        for offset in range(0, row_bytes, VECTOR_BYTES):
            x, y = simd.load(w, offset), simd.load(c, offset)
            simd.store(w, offset, simd.fma(y, w_step, x))
            simd.store(c, offset, simd.fma(x, c_step, y))
    return loss


def _write_shuffled_terms(pairs: Cooccurrences, path: Path, random: np.random.Generator) -> int:
    """Write a `TERM` for each pair to `path`, in random order, and return their count.

    The shuffle is external: pairs are spread over partition files, and each is shuffled in memory.
    """
    partitions = [path.with_suffix(f".{index}") for index in range(PARTITION_COUNT)]
    for block in pairs.iterate_symmetric_blocks():
        for partition, start in zip(partitions, random.permutation(PARTITION_COUNT), strict=True):
            with partition.open("ab") as file:
                file.write(block[start::PARTITION_COUNT].tobytes())
    with path.open("wb") as file:
        for partition in partitions:
            cells = np.fromfile(partition, PAIR_DTYPE)
            partition.unlink()
            cells = cells.take(random.permutation(len(cells)))
            terms = np.empty(len(cells), TERM)
            terms["word"], terms["context"] = cells["row"], cells["column"] + pairs.word_count
            terms["target"] = np.log(cells["count"])
            terms["weight"] = (cells["count"] / X_MAX).clip(max=1) ** WEIGHT_POWER
            file.write(terms.data)
        return file.tell() // TERM.itemsize


def train_vectors(
    corpus: EncodedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
) -> TrainingResult:
    random, word_count = np.random.default_rng(hyperparameters.seed), len(corpus.words)
    path, weights = corpus.path.with_name("terms"), 1 / np.arange(1, hyperparameters.window + 1)
    term_count = _write_shuffled_terms(
        count_cooccurrences(corpus, hyperparameters, weights, progress), path, random
    )
    rows = initialize_rows(2 * word_count, hyperparameters.dim, random)
    state = np.zeros((2 * word_count, 4), np.float32)
    state[:, [BIAS_SQUARES, ROW_SQUARES]] = 1
    batches = split_rows(term_count, 1, PAIRS_PER_JOB)
    order = np.concatenate(
        [random.permutation(len(batches)) for _ in range(hyperparameters.epochs)]
    )

    def run_job(job: int) -> tuple[float, float]:
        batch = batches[order[job]]
        terms = np.fromfile(
            path, TERM, batch.stop - batch.start, offset=batch.start * TERM.itemsize
        )
        loss = update_terms(terms, rows, state, hyperparameters.dim, hyperparameters.lr)
        return (job + 1) / len(order), loss / len(terms)

    total = term_count * hyperparameters.epochs
    progress(Status("Training", 0, total, "pairs"))
    for jobs in checkpoint.iterate_intervals([rows, state], len(order)):
        with map_in_threads(run_job, jobs, hyperparameters.threads) as results:
            for share_done, loss in results:
                check_divergence(loss, MAX_LOSS, hyperparameters.lr)
                progress(Status("Training", share_done * total, total, "pairs", loss))
    vectors = (rows[:word_count] + rows[word_count:])[:, : hyperparameters.dim]
    vectors -= vectors[:CENTRING_WORD_COUNT].mean(axis=0)
    return TrainingResult(vectors, loss=loss)


GLOVE = MethodSpec(
    name="glove",
    defaults={"dim": 200, "window": 10, "lr": 0.2, "sample": 0, "epochs": 15},
    options=("epochs", "lr"),
    estimate_memory=lambda hyperparameters, word_count: hyperparameters.count_matrix_bytes(
        3 * word_count
    ),
    train_vectors=train_vectors,
)
