"""A common space for two models of any dimensions, by canonical correlation analysis (CCA).

Procrustes alignment weighs all directions alike, although most of them are noise in a model of a
small corpus. CCA orders the directions by how well the two models agree on them.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Array, Floats, Ints, normalize_rows, split_rows
from firth.loaded_model import LoadedModel
from firth_trainer.methods.result import CONTEXTS_FILE

# The alignment is fitted on the most frequent shared words.
MIN_FITTED_WORDS = 4000
# With fewer words for each component, CCA would find correlations in noise.
WORDS_PER_COMPONENT = 10
MAX_COMPONENTS = 600
# The ridge penalty, relative to the mean variance of the components.
RIDGE = 1
# A direction's squared difference weighs its correlation to this power.
CORRELATION_POWER = 20
# A distance under this fraction of the distance between random words is a rounding error.
MIN_RELATIVE_DISTANCE = 1e-4


class Projector(NamedTuple):
    """The affine map from one model's features to the common space."""

    model: LoadedModel
    has_contexts: bool
    mean: Floats
    matrix: Floats

    def project_words(self, ranks: Ints) -> Floats:
        return (_read_features(self.model, ranks, self.has_contexts) - self.mean) @ self.matrix


@dataclass(frozen=True)
class Alignment:
    """In the common space, each direction has variance 1 in both models."""

    projectors: tuple[Projector, ...]
    correlations: Floats

    @classmethod
    def fit(cls, a: LoadedModel, b: LoadedModel, shared_ranks: Ints) -> Self:
        # Context vectors are a second estimate of each meaning, with partly independent noise.
        has_contexts = all(model.version.has_array(CONTEXTS_FILE) for model in (a, b))
        width = min(max(a.manifest.dim, b.manifest.dim) * (1 + has_contexts), MAX_COMPONENTS)
        fitted_ranks = shared_ranks[:, : max(MIN_FITTED_WORDS, WORDS_PER_COMPONENT * width)]
        features = [
            _read_features(model, ranks, has_contexts)
            for model, ranks in zip((a, b), fitted_ranks, strict=True)
        ]
        means = [rows.mean(axis=0) for rows in features]
        x, y = (rows - mean for rows, mean in zip(features, means, strict=True))
        whitening_x, whitening_y = _compute_whitening(x), _compute_whitening(y)
        left, _, right = np.linalg.svd((x @ whitening_x).T @ (y @ whitening_y), full_matrices=False)
        matrix_x, matrix_y = (
            _standardize(x, whitening_x @ left),
            _standardize(y, whitening_y @ right.T),
        )
        return cls(
            (
                Projector(a, has_contexts, means[0], matrix_x),
                Projector(b, has_contexts, means[1], matrix_y),
            ),
            ((x @ matrix_x) * (y @ matrix_y)).mean(axis=0).clip(0, 1),
        )

    def compute_distances(self, shared_ranks: Ints) -> Array:
        """Return each word's weighted squared distance between the models: about 1 if unrelated."""
        weights = self.correlations.astype(np.float64) ** CORRELATION_POWER
        weights /= 2 * weights.sum() or 1
        a, b = self.projectors
        distances = np.empty(shared_ranks.shape[1])
        for block in split_rows(len(distances), max(len(a.mean), len(b.mean))):
            ranks_a, ranks_b = shared_ranks[:, block]
            distances[block] = (a.project_words(ranks_a) - b.project_words(ranks_b)) ** 2 @ weights
        return distances + MIN_RELATIVE_DISTANCE


def _read_features(model: LoadedModel, ranks: Ints, has_contexts: bool) -> Floats:
    rows = model.matrix.get_unit_rows(ranks)
    if not has_contexts:
        return rows
    return np.hstack([rows, normalize_rows(model.version.get_array(CONTEXTS_FILE)[ranks])])


def _compute_whitening(centered: Floats) -> Floats:
    """Return the regularized whitening of the leading components; shape (features, components)."""
    variances, directions = np.linalg.eigh(centered.T @ centered)
    count = min(max(len(centered) // WORDS_PER_COMPONENT, 1), MAX_COMPONENTS)
    scales = np.sqrt(variances[-count:].clip(0) + (RIDGE * variances[-count:].mean() or 1))
    return np.asarray(directions[:, -count:] / scales, np.float32)


def _standardize(centered: Floats, matrix: Floats) -> Floats:
    """Return `matrix` scaled so that each column of `centered @ matrix` has variance 1, or is 0."""
    deviations = (centered @ matrix).std(axis=0)
    is_significant = deviations > 1e-3 * deviations.max()
    return np.divide(matrix, deviations, out=np.zeros_like(matrix), where=is_significant)
