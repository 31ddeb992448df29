"""The rows of the table: LSA and the word vectors, trained contrastively, and perhaps a teacher's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Floats, Ints, compute_row_norms
from firth.parts.encoder import OnnxEncoder
from firth.storage.matrix import EmbeddingMatrix
from firth.text.terms import TermSplitter
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.term_counts import Sparse
from firth_trainer.part_builders.texts.contrastive import train_table
from firth_trainer.part_builders.texts.hyperparameters import select_hyperparameters
from firth_trainer.part_builders.texts.lsa import fit_lsa
from firth_trainer.part_builders.texts.teacher import distill_encoder
from firth_trainer.part_builders.texts.terms import Terms, compute_term_weights, dampen_counts
from firth_trainer.runtime.progress import Progress

# The largest shares of the dimensions.
VECTOR_SHARE, TEACHER_SHARE = 0.4, 0.5
# The axes and the mean length of embeddings are estimated on this many passages.
MEASURED_PASSAGES = 5000


class WordSpace(NamedTuple):
    """The tokenizer, vocabulary and word vectors of the version that gets the table."""

    splitter: TermSplitter
    matrix: EmbeddingMatrix
    centroid: Floats

    def get_centered_rows(self, ranks: Ints) -> Floats:
        return self.matrix.get_unit_rows(ranks) - self.centroid


def _reduce_columns(rows: Floats, frequencies: Sparse, dim: int) -> Floats:
    """Project `rows` on the `dim` principal axes of the passages, and give those mean length 1."""
    sums = frequencies[:MEASURED_PASSAGES] @ rows
    if rows.shape[1] > dim:
        # The rows' own scatter decides the axes that a few passages leave open.
        axes = np.linalg.eigh(sums.T @ sums + rows.T @ rows)[1][:, ::-1][:, :dim]
        rows, sums = rows @ axes, sums @ axes
    return rows / np.float32(compute_row_norms(sums).mean() or 1)


def _look_up_vectors(space: WordSpace, words: list[str]) -> Floats:
    """Return the centred unit vector of each word's first case variant, or zeros."""
    vocabulary = space.splitter.words
    ranks = vocabulary.get_ranks(words)
    for i in np.flatnonzero(ranks == ABSENT):
        ranks[i] = next(iter(vocabulary.find_case_variants(words[i])), ABSENT)
    return np.asarray(space.get_centered_rows(ranks) * (ranks != ABSENT)[:, None])


def fit_rows(space: WordSpace, terms: Terms, counts: Sparse, dim: int) -> Floats:
    """Return a row for each term, learned from its `counts` in the passages; shape (terms, dim)."""
    random, frequencies = np.random.default_rng(0), dampen_counts(counts)
    uses_ngrams = space.splitter.tokenizer.kind != "ids"
    hyperparameters = select_hyperparameters(counts, len(space.matrix))
    table = fit_lsa(terms.stems, counts, dim, uses_ngrams, hyperparameters, random)
    table = _reduce_columns(table, frequencies, dim)
    vectors = _look_up_vectors(space, terms.words) * compute_term_weights(counts)[:, None]
    vectors = _reduce_columns(vectors, frequencies, int(VECTOR_SHARE * dim))
    # The last columns hold the weakest components.
    table[:, dim - vectors.shape[1] :] += hyperparameters.vector_weight * vectors
    train_table(table, frequencies, hyperparameters, random)
    return table


def add_teacher_rows(
    table: Floats,
    encoder: OnnxEncoder,
    passages: Sequence[str],
    splitter: TermSplitter,
    terms: Terms,
    counts: Sparse,
    progress: Progress,
) -> Floats:
    """Return the rows distilled from `encoder`, beside `table` reduced to the other dimensions."""
    frequencies, dim = dampen_counts(counts), table.shape[1]
    weights = compute_term_weights(counts)
    distilled = distill_encoder(encoder, passages, splitter, terms, weights, progress)
    distilled = _reduce_columns(distilled, frequencies, int(TEACHER_SHARE * dim))
    reduced = _reduce_columns(table, frequencies, dim - distilled.shape[1])
    weight = select_hyperparameters(counts, len(splitter.words)).teacher_weight
    return np.hstack([weight * distilled, reduced])
