"""The result of a training method, and the helpers that iterative methods share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Floats, Ints, split_rows
from firth.errors import TrainingFailed
from firth.loaded_model import TRAINING_DIRECTORY
from firth.text.subwords import Subwords
from firth_trainer.kernels.simd import allocate_aligned_rows
from firth_trainer.methods.postprocessing import Postprocessor

CONTEXTS_FILE = f"{TRAINING_DIRECTORY}/contexts"
INPUTS_FILE = f"{TRAINING_DIRECTORY}/inputs"
# File names in the model format, in the order of the fields of `Postprocessor`.
POSTPROCESSOR_FILES = tuple(
    f"{TRAINING_DIRECTORY}/{name}" for name in ("shares", "offset", "ngram_offset", "matrix")
)


class TrainingResult(NamedTuple):
    vectors: Floats
    subwords: Subwords | None = None
    loss: float | None = None
    dimensions: list[str] | None = None
    """The dimensions' names, if any. Vectors with named dimensions are never rotated."""
    contexts: Floats | None = None
    postprocessor: Postprocessor | None = None
    """`--from` recovers the weights from this and `contexts`."""
    inputs: Floats | None = None
    """The input vectors as learned. Smoothed vectors have these instead of a `postprocessor`."""
    vocabulary: tuple[list[str], Ints] | None = None
    """The words and their counts, if they are not those of the corpus."""
    details: Mapping[str, Any] = {}


def initialize_rows(row_count: int, dim: int, random: np.random.Generator) -> Floats:
    """Return aligned rows that are uniform in [-1 / dim, 1 / dim), padded with zeros."""
    matrix = allocate_aligned_rows(row_count, dim)
    for batch in split_rows(row_count, dim):
        uniform = random.random((len(matrix[batch]), dim), np.float32)
        matrix[batch, :dim] = (uniform - 0.5) * (2 / dim)
    return matrix


def check_divergence(loss: float, max_loss: float, learning_rate: float) -> None:
    """Raise `TrainingFailed` if `loss` is NaN or at least `max_loss`."""
    if not loss < max_loss:
        raise TrainingFailed(
            f"training diverged at --lr {learning_rate:g}: expected a loss below {max_loss:.4g},"
            f" got {loss:.4g}; use a lower --lr"
        )
