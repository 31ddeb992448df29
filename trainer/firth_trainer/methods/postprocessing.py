"""Post-processing of skip-gram and CBOW weights, which improves their cosine similarities.

A fraction of a word's context vector is added to its vector, which brings related words closer, and a
fraction of its mean n-gram row, which keeps inflections regular. The vectors are then centred and
slightly whitened, so that a few dominant directions weigh less in a cosine. The n-gram rows get the
same linear map. Given the context vectors, all of it is invertible, so that training can continue
from a published model.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, split_rows


class PostprocessingOptions(NamedTuple):
    context_share: float = 0.5
    ngram_share: float = 0.6
    whitening: float = 0.05
    centred: bool = True


# CBOW barely updates a rare word. Centring, or the component that all context vectors share, would
# then give every rare word the same direction.
CBOW_WITHOUT_SUBWORDS = PostprocessingOptions(context_share=0.3, whitening=0.15, centred=False)
# Context vectors favour topic over word form. Without n-grams to offset that, a larger share costs
# syntactic analogies.
SKIPGRAM_WITHOUT_SUBWORDS = PostprocessingOptions(context_share=0.2)
NO_POSTPROCESSING = PostprocessingOptions(0, 0, 0, centred=False)

# Whitening clips each variance to at least this fraction of the mean variance.
MIN_RELATIVE_VARIANCE = 0.01


class Postprocessor(NamedTuple):
    """A word is served as (vector + shares . (context, mean n-gram row) - offset) @ matrix.

    An n-gram is served as (row - ngram_offset) @ matrix.
    """

    shares: Floats
    offset: Floats
    ngram_offset: Floats
    matrix: Floats

    @classmethod
    def fit(
        cls,
        options: PostprocessingOptions,
        vectors: Floats,
        contexts: Floats,
        ngram_means: Floats | None,
    ) -> Postprocessor:
        """Fit the offsets and the whitening matrix. `ngram_means` has each word's mean n-gram row."""
        zeros = np.zeros(vectors.shape[1], np.float32)
        shares = np.array([options.context_share, options.ngram_share], np.float32)
        identity = cls(shares, zeros, zeros, np.eye(len(zeros), dtype=np.float32))
        if options == NO_POSTPROCESSING:
            return identity
        context_offset = shares[0] * _compute_mean(contexts)
        ngram_offset = zeros if ngram_means is None else _compute_mean(ngram_means)
        mean = _compute_mean(vectors) + context_offset + shares[1] * ngram_offset
        scatter = np.zeros((len(mean), len(mean)))
        for batch in split_rows(*vectors.shape):
            deviations = (
                vectors[batch] + identity._compute_addends(batch, contexts, ngram_means) - mean
            )
            scatter += deviations.T @ deviations
        if not (np.isfinite(scatter).all() and scatter.any()):
            return identity
        whitening = _compute_whitening(scatter, options.whitening)
        return cls(shares, mean if options.centred else context_offset, ngram_offset, whitening)

    def _compute_addends(
        self, batch: slice, contexts: Floats, ngram_means: Floats | None
    ) -> Floats:
        addends: Floats = self.shares[0] * contexts[batch]
        return addends if ngram_means is None else addends + self.shares[1] * ngram_means[batch]

    def transform_in_place(
        self, vectors: Floats, contexts: Floats, ngram_means: Floats | None, ngram_rows: Floats
    ) -> None:
        for batch in split_rows(*vectors.shape):
            total = vectors[batch] + self._compute_addends(batch, contexts, ngram_means)
            vectors[batch] = (total - self.offset) @ self.matrix
        for batch in split_rows(*ngram_rows.shape):
            ngram_rows[batch] = (ngram_rows[batch] - self.ngram_offset) @ self.matrix

    def invert_ngram_rows(self, served: Floats) -> Floats:
        return np.asarray(served @ np.linalg.inv(self.matrix) + self.ngram_offset)

    def invert_vectors(
        self, served: Floats, contexts: Floats, ngram_means: Floats | None
    ) -> Floats:
        total = served @ np.linalg.inv(self.matrix) + self.offset
        return np.asarray(total - self._compute_addends(slice(None), contexts, ngram_means))


def whiten_in_place(vectors: Floats, power: float) -> None:
    """Centre `vectors`, and scale each principal component by its variance to the `-power`."""
    vectors -= _compute_mean(vectors)
    blocks = split_rows(*vectors.shape)
    scatter = sum((vectors[block].T @ vectors[block] for block in blocks), np.zeros(1))
    if scatter.any():
        whitening = _compute_whitening(scatter, power)
        for block in blocks:
            vectors[block] = vectors[block] @ whitening


def _compute_whitening(scatter: Array, power: float) -> Floats:
    variances, directions = np.linalg.eigh(scatter)
    scales = (variances / variances.mean()).clip(MIN_RELATIVE_VARIANCE) ** -power
    return np.asarray(directions * scales @ directions.T, np.float32)


def _compute_mean(rows: Floats) -> Floats:
    return np.asarray(rows.mean(axis=0, dtype=np.float64), np.float32)
