"""The builder of exact nearest neighbours. A block of cosines serves both its rows and its columns."""

import numpy as np

from firth.arrays import Array, Floats, split_rows
from firth.parts.neighbors import NEIGHBORS, RANKS_FILE
from firth.parts.spec import PartRecord
from firth_trainer.part_builders.spec import PartBuilder, PartContext
from firth_trainer.runtime.jit import compile_inline, compile_kernel
from firth_trainer.runtime.progress import Status

NEIGHBORS_PER_WORD = 32
# Bounds the build time, which is proportional to row_count * word_count.
MAX_PAIRS = 150_000_000_000
BLOCK_ROWS, RUN_LENGTH = 2048, 64


@compile_inline
def _insert_neighbor(scores: Floats, ranks: Array, score: float, rank: int) -> float:
    """Insert into a row sorted by descending score, and return its new lowest score."""
    index = len(scores) - 1
    while index and scores[index - 1] < score:
        scores[index], ranks[index] = scores[index - 1], ranks[index - 1]
        index -= 1
    scores[index], ranks[index] = score, rank
    return scores[-1]  # type: ignore[no-any-return]


@compile_kernel
def _update_neighbors(
    cosines: Floats,
    first_row: int,
    first_column: int,
    scores: Floats,
    ranks: Array,
    thresholds: Floats,
) -> None:
    """Update both words of each pair in a block. `thresholds` holds the scores to exceed."""
    for word in range(first_row, first_row + len(cosines)):
        # A block on the diagonal holds each pair twice.
        for start in range(max(first_column, word), first_column + cosines.shape[1], RUN_LENGTH):
            run, column_thresholds = (
                cosines[word - first_row, start - first_column :][:RUN_LENGTH],
                thresholds[start:],
            )
            row_threshold, has_candidate = thresholds[word], False
            for i in range(len(run)):  # Vectorised; the next loop rarely runs.
                has_candidate |= (run[i] > row_threshold) | (run[i] > column_thresholds[i])
            for i in range(len(run) if has_candidate else 0):
                other = start + i
                if run[i] > thresholds[word]:
                    thresholds[word] = _insert_neighbor(scores[word], ranks[word], run[i], other)
                if run[i] > thresholds[other] and other != word:
                    thresholds[other] = _insert_neighbor(scores[other], ranks[other], run[i], word)


def build_part(context: PartContext) -> PartRecord:
    matrix, progress, word_count = context.matrix, context.progress, len(context.matrix)
    row_count = min(word_count, MAX_PAIRS // word_count)
    scores = np.full((row_count, min(NEIGHBORS_PER_WORD, word_count)), -np.inf, np.float32)
    ranks = np.zeros(scores.shape, np.int32)
    # No score exceeds the threshold of a word that has no row.
    thresholds = np.where(np.arange(word_count) < row_count, -np.inf, np.inf).astype(np.float32)
    done, total = 0.0, row_count * (2 * word_count - row_count) / 2
    for block in split_rows(row_count, 1, BLOCK_ROWS):
        units = matrix.get_unit_rows(block)
        for first_column in range(block.start, word_count, BLOCK_ROWS):
            cosines = units @ matrix.get_unit_rows(slice(first_column, first_column + BLOCK_ROWS)).T
            _update_neighbors(cosines, block.start, first_column, scores, ranks, thresholds)
            done = min(done + cosines.size, total)
            progress(Status("Comparing", done, total))
    context.draft.save_array(RANKS_FILE, ranks)
    return {"words": row_count}


BUILDER = PartBuilder(NEIGHBORS, build_part, inherit_part=build_part)
