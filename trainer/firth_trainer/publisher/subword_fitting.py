"""Subwords for vectors that have none: n-gram rows whose means predict the words' directions.

The fit is ridge regression by dual coordinate descent, which visits one word at a time and stores
only a residual for each. The columns are independent, so each thread fits a block of them.
"""

import logging
from collections.abc import Sequence

import numpy as np

from firth.arrays import Array, Floats, Ints, compute_row_norms, normalize_rows, split_rows
from firth.storage.draft import Draft
from firth.text.ngrams import NgramScheme
from firth_trainer.kernels import simd
from firth_trainer.kernels.ngram_table import NgramTable
from firth_trainer.kernels.simd import VECTOR_BYTES
from firth_trainer.kernels.step import get_row_address, prefetch_row
from firth_trainer.publisher.guess_fitting import HeldOutWords, fit_guesser
from firth_trainer.publisher.rows import (
    SUBWORD_ROWS_FILE,
    open_row_writer,
    open_vectors,
    save_buckets,
)
from firth_trainer.runtime.jit import compile_function, compile_kernel
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.runtime.threads import map_in_threads
from firth_trainer.settings import BuildSettings

RIDGE = 0.01
PASSES_WITHOUT_HELD_OUT, PASSES_WITH_ALL = 3, 2
COLUMNS_PER_JOB = 32
# The n-gram rows may take this many bytes, or as many as the vectors if that is more.
MIN_BUDGET_BYTES = 200_000_000
MAX_FITTED_WORDS, MAX_HELD_OUT_WORDS = 500_000, 2000
# The held-out cosine must exceed a shuffled pairing's by this much, and by this many standard errors.
MIN_GAIN, MIN_STANDARD_ERRORS = 0.03, 4

log = logging.getLogger(__name__)


@compile_kernel
def _run_descent_pass(
    order: Ints,
    starts: Ints,
    row_indices: Array,
    curvatures: Floats,
    residuals: Floats,
    rows: Floats,
    ridge: float,
) -> None:
    """Update `rows` and `residuals` with one coordinate descent step for each word in `order`.

    Word w has the n-gram rows `row_indices[starts[w]:starts[w + 1]]`, where -1 means no row.
    `residuals` holds each word's target minus `ridge` times its dual variable.
    """
    row_bytes = rows.strides[0]
    for position, word in enumerate(order):
        next_word = order[min(position + 1, len(order) - 1)]
        prefetch_row(get_row_address(residuals, next_word), row_bytes)
        for row_index in row_indices[starts[next_word] : starts[next_word + 1]]:
            prefetch_row(get_row_address(rows, max(row_index, 0)), row_bytes)
        word_rows = row_indices[starts[word] : starts[word + 1]]
        residual = get_row_address(residuals, word)
        weight = 1 / max(len(word_rows), 1)
        for offset in range(0, row_bytes, VECTOR_BYTES):
            total = simd.zeros()
            for row_index in word_rows:
                row = get_row_address(rows, max(row_index, 0))
                total = total + simd.load(row, offset) * np.float32(row_index >= 0)
            step = (simd.load(residual, offset) - total * weight) / (curvatures[word] + ridge)
            simd.store(residual, offset, simd.load(residual, offset) - step * ridge)
            for row_index in word_rows:
                if row_index >= 0:
                    row = get_row_address(rows, row_index)
                    simd.store(row, offset, simd.fma(step, weight, simd.load(row, offset)))


@compile_function
def _compute_curvatures(starts: Ints, row_indices: Array, row_count: int) -> Floats:
    """Return how far a unit step moves each word's mean. A repeated n-gram moves it further."""
    curvatures = np.zeros(len(starts) - 1, np.float32)
    occurrences = np.zeros(row_count + 1, np.int32)
    for word in range(len(curvatures)):
        word_rows = row_indices[starts[word] : starts[word + 1]]
        for row_index in word_rows:
            increment = 2 * occurrences[row_index] + 1 if row_index >= 0 else 1
            curvatures[word] += increment / len(word_rows) ** 2
            occurrences[row_index] += 1
        for row_index in word_rows:
            occurrences[row_index] = 0
    return curvatures


def fit_subwords(
    draft: Draft, words: Sequence[bytes], settings: BuildSettings, progress: Progress
) -> tuple[NgramScheme | None, dict[str, float]]:
    """Write subwords into `draft` if spelling predicts its vectors.

    Return their scheme, or None if none were written, and the mean cosines of the held-out test.
    """
    assert settings.scheme
    progress(Status("Fitting subwords"))
    vectors = open_vectors(draft)
    dim, budget_bytes = vectors.shape[1], max(vectors.nbytes, MIN_BUDGET_BYTES) - 128
    vectors = vectors[:MAX_FITTED_WORDS]
    table = NgramTable.from_words(words[:MAX_FITTED_WORDS], settings.scheme)
    row_of_bucket, row_count = table.assign_rows(budget_bytes // (4 * dim))
    row_indices = row_of_bucket[table.buckets]
    curvatures = _compute_curvatures(table.starts, row_indices, row_count)
    norms = compute_row_norms(vectors)
    scale = np.median(norms) / norms
    order = np.random.default_rng(0).permutation(len(vectors))
    held_out, training_words = np.split(order, [min(len(order) // 10, MAX_HELD_OUT_WORDS)])
    path = draft.work_directory / "fitted.npy"
    # Allocate the file first, since a memory map cannot report a full disk.
    with open_row_writer(path, dim) as writer:
        for block in split_rows(row_count, dim):
            writer.append(np.zeros((block.stop - block.start, dim), np.float32))
    fitted = np.load(path, mmap_mode="r+")
    predicted = np.zeros((len(held_out), dim), np.float32)

    def fit_columns(columns: slice) -> None:
        width = columns.stop - columns.start
        # Index -1 selects the extra last row, which stays zero.
        rows = simd.allocate_aligned_rows(row_count + 1, COLUMNS_PER_JOB)
        residuals = simd.allocate_aligned_rows(len(vectors), COLUMNS_PER_JOB)
        np.multiply(vectors[:, columns], scale[:, None], out=residuals[:, :width])
        for _ in range(PASSES_WITHOUT_HELD_OUT):
            _run_descent_pass(
                training_words, table.starts, row_indices, curvatures, residuals, rows, RIDGE
            )
        for i, word in enumerate(held_out):
            word_rows = row_indices[table.starts[word] : table.starts[word + 1]]
            predicted[i, columns] = rows[word_rows, :width].sum(axis=0) / max(len(word_rows), 1)
        for _ in range(PASSES_WITH_ALL):
            _run_descent_pass(order, table.starts, row_indices, curvatures, residuals, rows, RIDGE)
        fitted[:, columns] = rows[:row_count, :width]

    jobs = split_rows(dim, 1, COLUMNS_PER_JOB)
    with map_in_threads(fit_columns, jobs, min(settings.threads, 1 + len(jobs) // 4)) as results:
        for done, _ in enumerate(results, 1):
            progress(Status("Fitting subwords", done, len(jobs)))

    cosines, is_significant = _evaluate_fit(predicted, vectors[held_out] * scale[held_out, None])
    summary = "cosine {held_out:.2f} on held-out words, {shuffled:.2f} shuffled".format(**cosines)
    if not is_significant:
        log.warning(
            "disabled subwords: spelling does not clearly predict these vectors (%s)", summary
        )
        return None, cosines
    log.info("fitted %s n-gram rows (%s)", f"{row_count:,}", summary)
    fitted.flush()
    path.rename(draft.get_path(f"{SUBWORD_ROWS_FILE}.npy"))
    save_buckets(draft, row_of_bucket, table.fingerprints)
    cosines |= fit_guesser(
        draft,
        [word.decode(errors="replace") for word in words[:MAX_FITTED_WORDS]],
        vectors,
        float(np.median(norms)),
        HeldOutWords(held_out, predicted, _compute_coverages(table, held_out)),
    )
    return settings.scheme, cosines


def _compute_coverages(table: NgramTable, ranks: Ints) -> Array:
    """Return the fraction of each word's n-grams that some other word has too."""
    counts = np.bincount(table.buckets)
    spans = (table.buckets[table.starts[rank] : table.starts[rank + 1]] for rank in ranks)
    return np.array([(counts[buckets] > 1).sum() / max(len(buckets), 1) for buckets in spans])


def _evaluate_fit(predicted: Floats, expected: Floats) -> tuple[dict[str, float], bool]:
    """Return the mean paired and shuffled cosines, and whether their difference is significant."""
    if len(expected) < 10:
        return {"held_out": 0.0, "shuffled": 0.0}, False
    # Without centring, the direction that all words share would give any pairing a high cosine.
    predicted, expected = (
        normalize_rows(rows - rows.mean(axis=0)) for rows in (predicted, expected)
    )
    paired = np.vecdot(predicted, expected)
    shuffled = np.vecdot(predicted, np.roll(expected, 1, axis=0))
    gains = paired - shuffled
    is_significant = gains.mean() > max(
        MIN_GAIN, MIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
    )
    means = {"held_out": paired.mean(), "shuffled": shuffled.mean()}
    return {name: round(float(mean), 4) for name, mean in means.items()}, bool(is_significant)
