"""Counter-fitting (Mrkšić et al., 2016).

Synonyms attract each other, antonyms repel each other, and each vector stays near its original.
"""

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, Floats, Ints, normalize_rows, split_rows
from firth_trainer.runtime.progress import Progress, Status

STEP_COUNT, STEP_SIZE = 10, 0.5
ATTRACTION, REPULSION = 0.5, 4.0


def counter_fit(original: Floats, synonyms: Ints, antonyms: Ints, progress: Progress) -> Floats:
    """Return the unit vectors `original` after counter-fitting; shape (words, dim).

    `synonyms` and `antonyms` are (pairs, 2) row indices, with each pair in both orders.
    """
    vectors = original
    for step in range(STEP_COUNT):
        progress(Status("Refining", step, STEP_COUNT))
        # Antonyms repel each other only while their cosine is positive.
        antonym_weights = _compute_cosines(vectors, antonyms).clip(0)
        target = original + ATTRACTION * _average_partners(
            vectors, synonyms, np.ones(len(synonyms))
        )
        target -= REPULSION * _average_partners(vectors, antonyms, antonym_weights)
        vectors = normalize_rows(vectors + STEP_SIZE * (normalize_rows(target) - vectors))
    return vectors


def _average_partners(vectors: Floats, pairs: Ints, weights: Array) -> Floats:
    """Return, for each row, the mean over its pairs of weight times the partner's vector."""
    coefficients = (weights / np.bincount(pairs[:, 0])[pairs[:, 0]]).astype(np.float32)
    return csr_array((coefficients, tuple(pairs.T)), (len(vectors),) * 2) @ vectors  # type: ignore[no-any-return]


def _compute_cosines(vectors: Floats, pairs: Ints) -> Array:
    cosines = np.empty(len(pairs))
    for block in split_rows(len(pairs), vectors.shape[1]):
        cosines[block] = np.vecdot(vectors[pairs[block, 0]], vectors[pairs[block, 1]])
    return cosines
