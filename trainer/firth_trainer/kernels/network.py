"""The arguments of the skip-gram and CBOW kernels: shared weights, a job, and a thread's buffers."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth_trainer.kernels.simd import TILE_LANES, allocate_aligned_rows
from firth_trainer.kernels.simd_ir import TILE

# At most this many of a word's n-gram rows are prefetched, which bounds the queue.
MAX_PREFETCHED_MEMBERS = 48


class Network(NamedTuple):
    vectors: Floats
    contexts: Floats
    dim: int
    """The columns in use. The others pad a row to whole cache lines, and are zero."""
    keep_thresholds: Array
    noise_table: Array
    window: int
    negatives: int
    """0 for the exact softmax."""
    averages_inputs: bool
    """Whether the input is the mean of the window's rows, as in CBOW."""


class Job(NamedTuple):
    ids: Array
    """One span in each row, with `margin` ids on each side that are only context. -1 ends a line."""
    margin: int
    rates: Array
    seed: int


class Scratch(NamedTuple):
    """One thread's buffers. A *position* is an index into the tokens that subsampling kept."""

    words: Array
    lines: Array
    line_starts: Array
    inputs: Ints
    """For each position, the address of its word's vector."""
    outputs: Ints
    """For each position, the addresses of the centre word and its negatives, padded to whole tiles."""
    negatives: Array
    """The words drawn from the noise distribution."""
    needs_sync: Array
    """For each position, whether its word is synced before it enters a window."""
    queue: Ints
    """The addresses of the rows to prefetch, in order of use."""
    queue_ends: Ints
    """For each position, the end in `queue` of the rows that it uses."""
    hidden: Floats
    """Three rows: CBOW's mean, its value before the step, and the row that pads a tile."""
    hidden_address: Ints
    block: Floats
    labels: Floats
    """For each tile, its outputs' labels, then a mask that is 0 for padding."""
    output_tiles: Ints
    """For the softmax, the address of every word's output row, in tiles."""
    targets: Ints

    @classmethod
    def allocate(cls, network: Network, token_count: int) -> Scratch:
        tile_count = -(-(1 + network.negatives) // TILE)
        output = np.arange(tile_count * TILE).reshape(tile_count, TILE)
        labels = np.zeros((tile_count, 2, TILE_LANES), np.float32)
        labels[:, 0, :TILE], labels[:, 1, :TILE] = output == 0, output <= network.negatives
        hidden = allocate_aligned_rows(3, network.vectors.shape[1])
        padding_address = hidden[2].ctypes.data
        word_count = 0 if network.negatives else len(network.contexts)
        output_tiles = np.full((-(-word_count // TILE), TILE), padding_address)
        output_tiles.flat[:word_count] = (
            network.contexts.ctypes.data + np.arange(word_count) * hidden.strides[0]
        )
        return cls(
            words=np.zeros(token_count, np.int32),
            lines=np.zeros(token_count, np.int32),
            line_starts=np.zeros(token_count + 2, np.int32),
            inputs=np.zeros(token_count, np.int64),
            outputs=np.full((token_count, tile_count * TILE), padding_address),
            negatives=np.zeros(token_count * network.negatives, np.int32),
            needs_sync=np.zeros(token_count, np.bool),
            queue=np.zeros(
                token_count * (3 + network.negatives + MAX_PREFETCHED_MEMBERS), np.int64
            ),
            queue_ends=np.zeros(token_count, np.int64),
            hidden=hidden,
            hidden_address=np.array([hidden.ctypes.data]),
            block=allocate_aligned_rows(2, max(2 * network.window, len(output_tiles)) * TILE_LANES),
            labels=labels.reshape(tile_count, -1),
            output_tiles=output_tiles,
            targets=np.zeros(2 * network.window, np.int64),
        )
