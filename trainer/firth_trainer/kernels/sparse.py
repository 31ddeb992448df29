"""The product of a sparse matrix and a dense one."""

from firth.arrays import Array, Floats
from firth_trainer.runtime.jit import compile_kernel


@compile_kernel
def add_weighted_rows(
    totals: Floats, rows: Floats, starts: Array, indices: Array, weights: Array
) -> None:
    """Compute `totals += A @ rows`, where A is the CSR matrix (`weights`, `indices`, `starts`)."""
    for t in range(len(totals)):
        total = totals[t]
        for i in range(starts[t], starts[t + 1]):
            row, weight = rows[indices[i]], weights[i]
            for j in range(len(total)):
                total[j] += weight * row[j]
