"""The exact objective: one input row x against the output row y_w of every word w.

With p = softmax(x . y), the loss is the sum over the targets t of -log p_t, so the step for word w has

    g_w = rate * (count of w among the targets - target count * p_w)
"""

import math

from firth.arrays import Floats, Ints
from firth_trainer.kernels import simd
from firth_trainer.kernels.simd import TILE_LANES
from firth_trainer.kernels.simd_ir import TILE
from firth_trainer.kernels.step import (
    BLOCK_ROW_BYTES,
    apply_gradients,
    compute_dot_products,
    get_row_address,
)
from firth_trainer.runtime.jit import compile_inline


@compile_inline
def update_softmax(
    inputs: Ints,
    targets: Ints,
    output_tiles: Ints,
    word_count: int,
    rate: float,
    block: Floats,
    row_bytes: int,
) -> float:
    """Take one step, and return the mean loss over `targets`.

    `inputs` holds the address of x. `output_tiles` holds that of every y_w; its last tile is padded.
    """
    for tile in range(len(output_tiles)):
        outputs = simd.load_addresses(get_row_address(output_tiles, tile), 0)
        products = compute_dot_products(inputs[0], outputs, row_bytes)
        simd.store(get_row_address(block, 0), tile * BLOCK_ROW_BYTES, products)
    scores, gradients = block[0], block[1]
    max_score, total, loss = scores[0], 0.0, 0.0
    for word in range(word_count):
        max_score = max(max_score, scores[_get_lane(word)])
    for word in range(word_count):
        gradients[_get_lane(word)] = math.exp(scores[_get_lane(word)] - max_score)
        total += gradients[_get_lane(word)]
    scale = -rate * len(targets) / total
    for lane in range(len(output_tiles) * TILE_LANES):
        gradients[lane] *= scale
    for target in targets:
        gradients[_get_lane(target)] += rate
        loss += max_score + math.log(total) - scores[_get_lane(target)]
    for tile in range(len(output_tiles)):
        outputs = simd.load_addresses(get_row_address(output_tiles, tile), 0)
        tile_gradients = get_row_address(block, 1) + tile * BLOCK_ROW_BYTES
        apply_gradients(inputs, outputs, inputs[:0], tile_gradients, row_bytes)
    return loss / len(targets)


@compile_inline
def _get_lane(word: int) -> int:
    """Return the index of `word` in a row of `block`, which has `TILE_LANES` floats for each tile."""
    return word // TILE * TILE_LANES + word % TILE
