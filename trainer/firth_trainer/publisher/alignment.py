"""Rotation of retrained vectors onto the previous version's."""

import logging
from pathlib import Path

import numpy as np

from firth.arrays import Floats, normalize_rows, split_rows
from firth.loaded_model import open_newest_model
from firth.text.vocabulary import ABSENT

# Rare words have noisy vectors, and add little to an alignment.
MAX_ALIGNED_WORDS = 50_000

log = logging.getLogger(__name__)


def align_vectors(model_directory: Path, words: list[str], vectors: Floats) -> Floats | None:
    """Return the orthogonal Procrustes rotation of `vectors` onto the newest version's.

    Return None if there is no version with the same dimension and a shared word.
    """
    previous = open_newest_model(model_directory)
    if previous is None:
        return None
    if previous.manifest.dim != vectors.shape[1]:
        log.warning(
            "the dimension differs from %s, so vectors stored from it are not comparable",
            previous.name,
        )
        return None
    ranks = previous.words.get_ranks(words[:MAX_ALIGNED_WORDS])
    pairs = np.column_stack([np.arange(len(ranks)), ranks])[ranks != ABSENT]
    if not len(pairs):
        return None
    covariance = np.zeros((vectors.shape[1],) * 2)
    for block in split_rows(len(pairs), vectors.shape[1]):
        new_ranks, old_ranks = pairs[block].T
        covariance += normalize_rows(vectors[new_ranks]).T @ previous.matrix.get_unit_rows(
            old_ranks
        )
    left, _, right = np.linalg.svd(covariance)
    log.info("aligned to %s on %s shared words", previous.name, f"{len(pairs):,}")
    return np.asarray(left @ right, np.float32)
