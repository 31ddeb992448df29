"""Sparse matrices of term counts."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

# A `csr_array` of float32. SciPy has no type annotations.
type Sparse = Any


def count_terms(documents: Iterable[Iterable[str]]) -> tuple[Sparse, list[str]]:
    """Return the counts, of shape (documents, terms), and the terms in order of appearance."""
    column_by_term: dict[str, int] = {}
    columns, row_starts = array("i"), array("q", [0])
    for terms in documents:
        columns.extend([column_by_term.setdefault(term, len(column_by_term)) for term in terms])
        row_starts.append(len(columns))
    counts = csr_array(
        (np.ones(len(columns), np.float32), np.array(columns), np.array(row_starts)),
        shape=(len(row_starts) - 1, len(column_by_term)),
    )
    counts.sum_duplicates()
    return counts, list(column_by_term)


def count_document_frequencies(counts: Sparse) -> Any:
    """Return the number of rows of `counts` in which each column occurs."""
    return np.bincount(counts.indices, minlength=counts.shape[1])
