"""The table's hyperparameters, which depend on the length of the passages."""

from typing import NamedTuple

import numpy as np

from firth_trainer.corpus.term_counts import Sparse


class TableHyperparameters(NamedTuple):
    spectrum_power: float
    """An LSA component is weighted by this power of its singular value."""
    tail_damping: float
    """A component at index i is also divided by 1 + (tail_damping * i / term_count) ** 2."""
    vector_weight: float
    """The weight of the word vectors, relative to LSA."""
    temperature: float
    neighbor_count: float
    neighbor_weight: float
    teacher_weight: float
    """The length of a teacher's half of an embedding, relative to the other half."""


# A short passage says little by itself, so it is drawn further towards more neighbours. The first
# values were chosen on Banking77, and the second on Cranfield and CISI.
SHORT_PASSAGES = TableHyperparameters(0.3, 0, 0.3, 0.2, 10, 3, 1.4)
LONG_PASSAGES = TableHyperparameters(0, 7, 0.1, 0.1, 2, 1, 0.5)
# The mean numbers of distinct terms at which those apply. Between them, values are interpolated.
PASSAGE_LENGTHS = 12, 40
# A large vocabulary comes from much text, so between these sizes its vectors' weight rises to 1.
VOCABULARY_SIZES = 10_000, 50_000


def select_hyperparameters(counts: Sparse, word_count: int) -> TableHyperparameters:
    """Return the values for the passages' term `counts`, and a vocabulary of `word_count` words."""
    terms_per_passage = counts.nnz / counts.shape[0]
    pairs = zip(SHORT_PASSAGES, LONG_PASSAGES, strict=True)
    values = TableHyperparameters(
        *(float(np.interp(terms_per_passage, PASSAGE_LENGTHS, pair)) for pair in pairs)
    )
    weight = np.interp(word_count, VOCABULARY_SIZES, (values.vector_weight, 1))
    return values._replace(vector_weight=float(weight))
