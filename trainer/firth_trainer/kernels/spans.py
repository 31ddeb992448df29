"""The preparation of a span: every random choice of rows, and the order in which to prefetch them.

Rows are scattered over more memory than the caches hold. Choosing them all before training lets each
step prefetch an equal share of them during its arithmetic.
"""

from firth.arrays import Array
from firth_trainer.kernels import simd
from firth_trainer.kernels.composition import Composition
from firth_trainer.kernels.network import MAX_PREFETCHED_MEMBERS, Network, Scratch
from firth_trainer.kernels.sampling import draw_noise, draw_word, generate_random_bits
from firth_trainer.kernels.step import get_row_address
from firth_trainer.runtime.jit import compile_inline

# Loading a negative's row costs more than the arithmetic on it, so each is reused while it is in
# cache, at positions far enough apart to have different words in their windows.
USES_PER_NEGATIVE, REUSE_DISTANCE = 4, 8
POSITIONS_PER_CYCLE = USES_PER_NEGATIVE * REUSE_DISTANCE


@compile_inline
def subsample_span(
    network: Network, ids: Array, margin: int, seed: int, scratch: Scratch
) -> tuple[int, int, int]:
    """Copy the kept tokens to `scratch`. Return the span's start and end, and the kept count."""
    kept_count = line = span_start = span_end = 0
    for i in range(len(ids)):
        word = ids[i]
        if word < 0:
            line += 1
            scratch.line_starts[line] = kept_count
        else:
            scratch.words[kept_count], scratch.lines[kept_count] = word, line
            scratch.inputs[kept_count] = get_row_address(network.vectors, word)
            kept_count += generate_random_bits(seed, i)[0] <= network.keep_thresholds[word]
        span_start = kept_count if i < margin else span_start
        span_end = kept_count if i < len(ids) - margin else span_end
    scratch.line_starts[line + 1] = kept_count
    return span_start, span_end, kept_count


@compile_inline
def sample_outputs(network: Network, start: int, end: int, seed: int, scratch: Scratch) -> None:
    """Fill `scratch.outputs` for the positions from `start` to `end`."""
    cycle_count = -(-(end - start) // POSITIONS_PER_CYCLE)
    draw_count = min(cycle_count * REUSE_DISTANCE, end - start) * network.negatives
    for i in range(draw_count):  # In a loop of their own, the table's cache misses overlap.
        scratch.negatives[i] = draw_word(network.noise_table, seed, i)
    for step in range(end - start):
        centre, outputs = scratch.words[start + step], scratch.outputs[start + step]
        draw = step // POSITIONS_PER_CYCLE * REUSE_DISTANCE + step % REUSE_DISTANCE
        first = draw * network.negatives
        outputs[0] = get_row_address(network.contexts, centre)
        for j, drawn in enumerate(scratch.negatives[first : first + network.negatives]):
            simd.prevent_unrolling()
            negative = drawn
            if drawn == centre:
                counter = draw_count + step * network.negatives + j
                negative = draw_noise(network.noise_table, centre, seed, counter)
            outputs[1 + j] = get_row_address(network.contexts, negative)


@compile_inline
def select_syncs(composition: Composition, kept_count: int, seed: int, scratch: Scratch) -> None:
    """Fill `scratch.needs_sync`. It stays false for a model without subwords."""
    for position in range(kept_count if len(composition.sync_thresholds) else 0):
        threshold = composition.sync_thresholds[scratch.words[position]]
        scratch.needs_sync[position] = generate_random_bits(seed, position)[1] <= threshold


@compile_inline
def enqueue_rows(
    network: Network,
    composition: Composition,
    start: int,
    end: int,
    kept_count: int,
    scratch: Scratch,
) -> int:
    """Fill `scratch.queue` for the positions from `start` to `end`, and return its length."""
    queue, length = scratch.queue, 0
    for position in range(start, end):
        entering = min(position + network.window, kept_count - 1)
        if scratch.needs_sync[entering]:
            word = scratch.words[entering]
            members = composition.members[composition.starts[word] : composition.starts[word + 1]]
            queue[length] = get_row_address(composition.synced, word)
            length += 1
            for member in members[:MAX_PREFETCHED_MEMBERS]:
                simd.prevent_unrolling()
                queue[length] = get_row_address(composition.rows, member)
                length += 1
        queue[length] = scratch.inputs[entering]
        length += 1
        has_new_negatives = (position - start) % POSITIONS_PER_CYCLE < REUSE_DISTANCE
        for row in scratch.outputs[position, : 1 + network.negatives * has_new_negatives]:
            simd.prevent_unrolling()
            queue[length] = row
            length += 1
        scratch.queue_ends[position] = length
    return length
