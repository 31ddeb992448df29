"""The initial table: latent semantic analysis of the terms and their character n-grams."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from firth.arrays import Array, Floats, compute_row_norms
from firth.text.hashed_directions import hash_signs
from firth.text.ngrams import NgramScheme
from firth_trainer.corpus.term_counts import Sparse, count_terms
from firth_trainer.part_builders.texts.hyperparameters import TableHyperparameters
from firth_trainer.part_builders.texts.terms import (
    MAX_TERMS,
    compute_term_weights,
    dampen_counts,
    normalize_passages,
)

NGRAMS = NgramScheme(4, 4)
NGRAM_WEIGHT = 1.5
POWER_ITERATIONS = 2
# A hashed direction stands for what the components omit of a term. This is its weight for
# `MAX_TERMS` terms; fewer need less of it.
RESIDUAL_WEIGHT = 0.7


def _list_ngrams(stem: str) -> list[str]:
    """Return the n-grams of `stem`. Numbers and codes that look alike are unrelated, so have none."""
    return [stem] if len(stem) < 2 or any(map(str.isdigit, stem)) else NGRAMS.list_ngrams(stem)


def _build_features(stems: list[str], counts: Sparse, uses_ngrams: bool) -> Sparse:
    """Return each term's weighted features: itself, and its n-grams; shape (terms, features)."""
    identity = diags_array(compute_term_weights(counts))
    if not uses_ngrams:
        return csr_array(identity)
    ngrams, _ = count_terms(map(_list_ngrams, stems))
    scales = (NGRAM_WEIGHT / np.sqrt(np.diff(ngrams.indptr))).astype(np.float32)
    weighted = diags_array(scales) @ ngrams @ diags_array(compute_term_weights(counts @ ngrams))
    return hstack([identity, weighted], format="csr")


def _whiten_gram(gram: Array) -> tuple[Floats, Floats]:
    """Return (W, s) with W.T @ gram @ W = I, and the roots s of the eigenvalues, descending."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    (kept,) = (values > 1e-6 * values[-1]).nonzero()
    roots = np.sqrt(values[kept[::-1]])
    return (vectors[:, kept[::-1]] / roots).astype(np.float32), roots.astype(np.float32)


def fit_lsa(
    stems: list[str],
    counts: Sparse,
    dim: int,
    uses_ngrams: bool,
    hyperparameters: TableHyperparameters,
    random: np.random.Generator,
) -> Floats:
    """Return a row for each term; shape (terms, dim). The leading components come first."""
    features = _build_features(stems, counts, uses_ngrams)
    norms = np.sqrt(features.power(2).sum(axis=1))
    passages = normalize_passages(dampen_counts(counts), norms)
    # A randomized SVD of `passages @ features`, which is too large to form. `rows` is `features`
    # times an orthonormal basis of the leading right singular vectors.
    rank = min(dim, *counts.shape)
    projections = random.standard_normal((counts.shape[0], rank), np.float32)
    for _ in range(POWER_ITERATIONS):
        coefficients = passages.T @ projections
        rows = features @ (features.T @ coefficients)
        rows = rows @ _whiten_gram(coefficients.T @ rows)[0]
        projections = passages @ rows
        whitening, singular_values = _whiten_gram(projections.T @ projections)
        projections = projections @ whitening
    rows = rows @ (whitening * singular_values)
    residuals = np.sqrt(np.maximum(norms**2 - compute_row_norms(rows) ** 2, 1e-4 * norms**2))
    residuals *= RESIDUAL_WEIGHT * (len(stems) / MAX_TERMS / dim) ** 0.5
    table = hash_signs(stems, dim) * residuals[:, None]
    spectrum = singular_values**hyperparameters.spectrum_power
    spectrum /= 1 + (hyperparameters.tail_damping * np.arange(len(spectrum)) / len(stems)) ** 2
    table[:, : len(spectrum)] += rows * (spectrum / spectrum[: dim // 5 + 1].mean())
    return np.asarray(table, np.float32)
