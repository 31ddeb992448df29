"""Skip-gram and CBOW over spans of the corpus.

At each position the centre word and its negatives are the outputs of one update step. Skip-gram's
inputs are the rows of the words in the window; CBOW's one input is their mean. Threads share the
matrices without locks.
"""

import math
from collections.abc import Callable

from firth.arrays import Ints
from firth_trainer.kernels import simd
from firth_trainer.kernels.composition import Composition, sync_subword_rows
from firth_trainer.kernels.network import Job, Network, Scratch
from firth_trainer.kernels.sampling import generate_random_bits
from firth_trainer.kernels.simd import TILE_LANES
from firth_trainer.kernels.simd_ir import CACHE_LINE_BYTES, TILE
from firth_trainer.kernels.softmax import update_softmax
from firth_trainer.kernels.spans import enqueue_rows, sample_outputs, select_syncs, subsample_span
from firth_trainer.kernels.step import BLOCK_ROW_BYTES, get_row_address, update_tile
from firth_trainer.runtime.jit import compile_inline, compile_kernel, compile_macro

# Prefetching runs at most this many positions ahead of training.
MAX_PREFETCH_LEAD = 8
# It is this much faster than the mean use of rows, so that it catches up after a burst.
PREFETCH_SURPLUS = 1.125
# The loss is only monitored, and its logarithms are slow.
POSITIONS_PER_LOSS = 256


@compile_inline
def average_window(window: Ints, scratch: Scratch, row_bytes: int) -> None:
    """Write the mean of the window's rows to `scratch.hidden[0]` and `scratch.hidden[1]`."""
    weight = 1.0 / len(window)
    for offset in range(0, row_bytes, CACHE_LINE_BYTES):
        total = simd.zero_line()
        for row in window:
            simd.prevent_unrolling()
            total = total + simd.load_line(row, offset)
        simd.store(get_row_address(scratch.hidden, 0), offset, total * weight)
        simd.store(get_row_address(scratch.hidden, 1), offset, total * weight)


@compile_inline
def propagate_mean_delta(window: Ints, scratch: Scratch, row_bytes: int) -> None:
    """Add the mean's whole delta to each row of the window, as word2vec does."""
    after, before = get_row_address(scratch.hidden, 0), get_row_address(scratch.hidden, 1)
    for offset in range(0, row_bytes, CACHE_LINE_BYTES):
        delta = simd.load_line(after, offset) - simd.load_line(before, offset)
        for row in window:
            simd.prevent_unrolling()
            simd.store(row, offset, simd.load_line(row, offset) + delta)


@compile_inline
def compute_tile_loss(input_count: int, tile: int, scratch: Scratch) -> float:
    """Return the logistic loss of the scores that `update_tile` left, averaged over the inputs."""
    loss = 0.0
    for pair in range(TILE * input_count):
        output = pair % TILE
        score = scratch.block[0, pair // TILE * TILE_LANES + output]
        z = score * (1.0 - 2.0 * scratch.labels[tile, output])  # -score for label 1, score for 0.
        softplus = max(z, 0.0) + math.log1p(math.exp(-abs(z)))
        loss += softplus * scratch.labels[tile, TILE_LANES + output]
    return loss / input_count


@compile_inline
def train_sampled_window(
    network: Network,
    window: Ints,
    upcoming_rows: Ints,
    position: int,
    rate: float,
    scratch: Scratch,
    needs_loss: bool,
) -> float:
    """Train the window's rows, or their mean, to separate the centre word from its negatives."""
    inputs = scratch.hidden_address if network.averages_inputs else window
    loss, rows_per_tile = 0.0, len(upcoming_rows) // len(scratch.labels)
    for tile in range(len(scratch.labels)):
        outputs = simd.load_addresses(get_row_address(scratch.outputs, position), 8 * TILE * tile)
        tile_rows = upcoming_rows[tile * rows_per_tile : (tile + 1) * rows_per_tile]
        labels = simd.load_lanes(get_row_address(scratch.labels, tile), 0)
        rates = simd.load_lanes(get_row_address(scratch.labels, tile), BLOCK_ROW_BYTES) * rate
        update_tile(inputs, outputs, tile_rows, labels, rates, scratch.block, 4 * network.dim)
        if needs_loss:
            loss += compute_tile_loss(len(inputs), tile, scratch)
    return loss


@compile_inline
def train_softmax_window(
    network: Network,
    window: Ints,
    upcoming_rows: Ints,
    position: int,
    rate: float,
    scratch: Scratch,
    needs_loss: bool,
) -> float:
    """Train CBOW's mean to predict the centre word, or skip-gram's centre word to predict its window."""
    row_bytes, centre = network.vectors.strides[0], scratch.words[position]
    inputs = scratch.hidden_address
    if network.averages_inputs:
        targets = scratch.targets[:1]
        targets[0] = centre
    else:
        inputs[0] = get_row_address(network.vectors, centre)
        targets = scratch.targets[: len(window)]
        for i in range(len(window)):
            targets[i] = (window[i] - get_row_address(network.vectors, 0)) // row_bytes
    loss = update_softmax(
        inputs, targets, scratch.output_tiles, len(network.contexts), rate, scratch.block, row_bytes
    )
    return loss * needs_loss


@compile_inline
def compute_prefetch_pace(queue_length: int, position_count: int, tile_count: int) -> int:
    """Return the rows to prefetch at each position: the same number for each of its tiles."""
    rows_per_tile = PREFETCH_SURPLUS * queue_length / max(position_count * tile_count, 1)
    return math.ceil(rows_per_tile) * tile_count


@compile_macro
def train_spans(
    train_window: Callable[..., float],
    network: Network,
    composition: Composition,
    scratch: Scratch,
    job: Job,
) -> tuple[float, int]:
    """Train every window of `job`. Return the total loss at a sample of positions, and their count."""
    row_bytes, rows = network.vectors.strides[0], scratch.inputs
    loss, window_count = 0.0, 0
    for span in range(len(job.ids)):
        seed, rate = job.seed + 3 * span, job.rates[span]
        first, last, kept_count = subsample_span(network, job.ids[span], job.margin, seed, scratch)
        sample_outputs(network, first, last, seed + 1, scratch)
        select_syncs(composition, kept_count, seed + 2, scratch)
        queue_length = enqueue_rows(network, composition, first, last, kept_count, scratch)
        pace, cursor = compute_prefetch_pace(queue_length, last - first, len(scratch.labels)), 0
        for position in range(first, last):
            entering = position + network.window
            if entering < kept_count and scratch.needs_sync[entering]:
                sync_subword_rows(composition, network.vectors, scratch.words[entering])
            used_count = scratch.queue_ends[position]
            cursor = min(max(cursor + pace, used_count), used_count + MAX_PREFETCH_LEAD * pace)
            upcoming_rows = scratch.queue[cursor : min(cursor + pace, queue_length)]
            radius = 1 + (generate_random_bits(seed + 2, position)[0] * network.window >> 32)
            line = scratch.lines[position]
            start = max(position - radius, scratch.line_starts[line])
            end = min(position + radius, scratch.line_starts[line + 1] - 1)
            if start == end:
                continue
            # The window's last word temporarily replaces the centre, so the window is one slice.
            centre, rows[position] = rows[position], rows[end]
            window = rows[start:end]
            if network.averages_inputs:
                average_window(window, scratch, row_bytes)
            needs_loss = window_count % POSITIONS_PER_LOSS == 0
            loss += train_window(
                network, window, upcoming_rows, position, rate, scratch, needs_loss
            )
            if network.averages_inputs:
                propagate_mean_delta(window, scratch, row_bytes)
            rows[position] = centre
            window_count += 1
    return loss, -(-window_count // POSITIONS_PER_LOSS)


@compile_kernel
def train_sampled_spans(
    network: Network, composition: Composition, scratch: Scratch, job: Job
) -> tuple[float, int]:
    return train_spans(train_sampled_window, network, composition, scratch, job)


@compile_kernel
def train_softmax_spans(
    network: Network, composition: Composition, scratch: Scratch, job: Job
) -> tuple[float, int]:
    return train_spans(train_softmax_window, network, composition, scratch, job)
