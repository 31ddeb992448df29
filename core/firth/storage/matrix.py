"""The matrix of word vectors."""

import numpy as np

from firth.arrays import Floats, Ints, compute_row_norms, split_rows

VECTORS_FILE, NORMS_FILE = "vectors", "norms"

type RowIndex = int | slice | list[int] | Ints


class EmbeddingMatrix:
    """Word vectors by rank, with their norms. Every row is finite and has a positive norm."""

    def __init__(self, vectors: Floats, norms: Floats | None = None) -> None:
        self._vectors = np.asarray(vectors)
        self.norms = compute_row_norms(vectors) if norms is None else norms
        self.dim: int = vectors.shape[1]

    def __len__(self) -> int:
        return len(self._vectors)

    def split_blocks(self) -> list[slice]:
        """Return slices that cover the rows, each small enough to process in memory."""
        return split_rows(len(self), self.dim)

    def get_rows(self, ranks: RowIndex) -> Floats:
        """Return the vectors at `ranks`: a read-only view for an int or a slice, else a copy."""
        if isinstance(ranks, (int, slice)):  # A union would be rebuilt on each call.
            return self._vectors[ranks]
        return self._vectors.take(ranks, axis=0)  # Faster than fancy indexing.

    def get_unit_rows(self, ranks: RowIndex) -> Floats:
        """Return a copy of the vectors at `ranks`, scaled to length 1."""
        return np.asarray(self.get_rows(ranks) / self.norms[ranks, None])

    def compute_scores(self, directions: Floats, ranks: slice | Ints) -> Floats:
        """Return the cosines of unit `directions` with the rows; shape (directions, rows).

        A slice takes one matrix product. An array of ranks takes one dot product for each pair,
        so that a score does not depend on the other rows of the call.
        """
        rows = self.get_rows(ranks)
        if isinstance(ranks, slice):
            cosines = directions @ rows.T
            cosines /= self.norms[ranks]
            return cosines
        products = np.vecdot(rows, directions[:, None])
        return np.divide(products, self.norms.take(ranks), dtype=np.float64)
