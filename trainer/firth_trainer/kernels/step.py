"""The update step: one gradient step for a block of input rows against a tile of output rows.

For inputs x_i, outputs y_j and labels t_j, the loss is the sum over every pair of the logistic loss
of x_i . y_j. With g_ij = rate * (t_j - sigmoid(x_i . y_j)), its descent step is

    x_i += sum_j g_ij y_j          y_j += sum_i g_ij x_i

A row is passed as its address, and is zero after `row_bytes` bytes. `block[0]` holds the scores x_i . y_j and
`block[1]` the gradients g_ij, each with `TILE_LANES` floats for each input.
"""

from typing import Any

from firth.arrays import Array, Floats, Ints
from firth_trainer.kernels import simd
from firth_trainer.kernels.simd import TILE_LANES, VECTOR_BYTES
from firth_trainer.kernels.simd_ir import CACHE_LINE_BYTES
from firth_trainer.runtime.jit import compile_inline

type Tile = tuple[int, ...]
BLOCK_ROW_BYTES = 4 * TILE_LANES


@compile_inline
def get_row_address(matrix: Array, row: int) -> int:
    return int(matrix.ctypes.data) + row * matrix.strides[0]


@compile_inline
def prefetch_row(address: int, row_bytes: int) -> None:
    for offset in range(0, row_bytes, CACHE_LINE_BYTES):
        simd.prefetch(address, offset)


@compile_inline
def sigmoid(x: Any) -> Any:
    """Return (1 + tanh(x / 2)) / 2 by a Padé approximant, which is within 1e-4 and needs no table."""
    y = simd.clamp(x * 0.5, -4.97, 4.97)
    y2 = y * y
    numerator = ((y2 + 378.0) * y2 + 17325.0) * y2 + 135135.0
    denominator = ((y2 * 28.0 + 3150.0) * y2 + 62370.0) * y2 + 135135.0
    return y * numerator / denominator * 0.5 + 0.5


@compile_inline
def compute_dot_products(x: int, outputs: Tile, row_bytes: int) -> Any:
    """Return a vector whose lane j is x . y_j."""
    sums = simd.zero_tile()
    for offset in range(0, row_bytes, VECTOR_BYTES):
        simd.prevent_unrolling()
        sums = simd.fma(simd.load(x, offset), simd.load_tile(outputs, offset), sums)
    return simd.sum_tile_rows(sums)


@compile_inline
def compute_paired_dot_products(a: int, b: int, outputs: Tile, row_bytes: int) -> tuple[Any, Any]:
    """Return `compute_dot_products` of two inputs, which share each load of the outputs."""
    a_sums = b_sums = simd.zero_tile()
    for offset in range(0, row_bytes, VECTOR_BYTES):
        simd.prevent_unrolling()
        x_a, x_b = simd.load(a, offset), simd.load(b, offset)
        a_sums, b_sums = simd.fma_pair(x_a, x_b, outputs, offset, a_sums, b_sums)
    return simd.sum_tile_rows(a_sums), simd.sum_tile_rows(b_sums)


@compile_inline
def prefetch_lines(rows: Ints, offset: int) -> None:
    """Prefetch the cache line that starts at `offset` in each of `rows`, if one starts there."""
    if offset % CACHE_LINE_BYTES == 0:
        for row in rows:
            simd.prevent_unrolling()
            simd.prefetch(row, offset)


@compile_inline
def apply_gradients(
    inputs: Ints, outputs: Tile, upcoming_rows: Ints, gradients: int, row_bytes: int
) -> None:
    """Update inputs and outputs together, and prefetch `upcoming_rows` during the arithmetic."""
    if len(inputs) == 1:  # The gradients stay in registers.
        address, g = inputs[0], simd.splat_tile(gradients, 0)
        for offset in range(0, row_bytes, VECTOR_BYTES):
            prefetch_lines(upcoming_rows, offset)
            x, y = simd.load(address, offset), simd.load_tile(outputs, offset)
            simd.store(address, offset, simd.add_weighted_tile(g, y, x))
            simd.add_tile(outputs, offset, g * x)
        return
    for offset in range(0, row_bytes, VECTOR_BYTES):  # The outputs stay in registers.
        prefetch_lines(upcoming_rows, offset)
        y, y_delta = simd.load_tile(outputs, offset), simd.zero_tile()
        for i in range(len(inputs)):
            simd.prevent_unrolling()
            address = inputs[i]
            x = simd.load(address, offset)
            x, y_delta = simd.fma_crosswise(gradients, i * BLOCK_ROW_BYTES, x, y, y_delta)
            simd.store(address, offset, x)
        simd.add_tile(outputs, offset, y_delta)


@compile_inline
def update_tile(
    inputs: Ints,
    outputs: Tile,
    upcoming_rows: Ints,
    labels: Any,
    rates: Any,
    block: Floats,
    row_bytes: int,
) -> None:
    """Take one step, and leave the scores in `block[0]`. An output with rate 0 is padding."""
    scores, gradients, last = get_row_address(block, 0), get_row_address(block, 1), len(inputs) - 1
    for i in range(0, last, 2):
        a, b = compute_paired_dot_products(inputs[i], inputs[i + 1], outputs, row_bytes)
        simd.store(scores, i * BLOCK_ROW_BYTES, a)
        simd.store(scores, (i + 1) * BLOCK_ROW_BYTES, b)
    if len(inputs) % 2:
        products = compute_dot_products(inputs[last], outputs, row_bytes)
        simd.store(scores, last * BLOCK_ROW_BYTES, products)
    for i in range(len(inputs)):
        simd.prevent_unrolling()
        error = labels - sigmoid(simd.load_lanes(scores, i * BLOCK_ROW_BYTES))
        simd.store(gradients, i * BLOCK_ROW_BYTES, rates * error)
    apply_gradients(inputs, outputs, upcoming_rows, gradients, row_bytes)
