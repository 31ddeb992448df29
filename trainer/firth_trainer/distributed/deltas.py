"""The deltas of the rows that a worker updated, and the merge of several workers' deltas.

Deltas are sent as bfloat16: the high half of a float32.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, split_rows
from firth_trainer.distributed.curvature import Curvature
from firth_trainer.runtime.jit import compile_inline, compile_kernel
from firth_trainer.runtime.threads import run_in_threads

# A block of summed deltas stays in the processor's cache.
ELEMENTS_PER_BLOCK = 1 << 17


class RowDeltas(NamedTuple):
    rows: Array
    """In ascending order."""
    values: Array
    """bfloat16, stored as uint16; shape (len(rows), dim)."""

    @property
    def nbytes(self) -> int:
        return int(self.rows.nbytes + self.values.nbytes)

    @classmethod
    def extract(cls, local: Floats, synced: Floats, dim: int) -> RowDeltas:
        """Return `local - synced` for the rows that differ, and reset those rows to `synced`."""
        # An update changes every column, so comparing one suffices. A missed row is sent later.
        rows = np.flatnonzero(local[:, 0] != synced[:, 0]).astype(np.int32)
        values = np.empty((len(rows), dim), np.uint16)
        _extract_deltas(local, synced, rows, values)
        return cls(rows, values)

    @classmethod
    def merge(
        cls, worker_deltas: Sequence[RowDeltas], curvature: Curvature, thread_count: int
    ) -> RowDeltas:
        """Return the sum of the workers' deltas, damped by `curvature`."""
        is_changed = np.zeros(len(curvature.steps), np.bool)
        for deltas in worker_deltas:
            is_changed[deltas.rows] = True
        rows, indices = np.flatnonzero(is_changed).astype(np.int32), np.cumsum(is_changed) - 1
        merged = np.empty((len(rows), len(curvature.slopes)), np.uint16)

        def merge_block(block: slice) -> None:
            totals = np.zeros(merged[block].shape, np.float32)
            first, last = rows[block][[0, -1]]
            for deltas in worker_deltas:
                in_block = slice(
                    deltas.rows.searchsorted(first), deltas.rows.searchsorted(last, "right")
                )
                _add_deltas(
                    indices[deltas.rows[in_block]] - block.start, deltas.values[in_block], totals
                )
            curvature.damp_in_place(rows[block], totals)
            _encode_values(totals.ravel(), merged[block].ravel())

        blocks = split_rows(*merged.shape, ELEMENTS_PER_BLOCK)
        run_in_threads(merge_block, blocks, thread_count)
        return cls(rows, merged)

    def apply_to(self, synced: Floats, local: Floats) -> None:
        """Add the deltas to `synced`, and copy the updated rows to `local`."""
        _apply_deltas(self.rows, self.values, synced, local)


@compile_inline
def _encode_bfloat16(value: float) -> int:
    return np.uint16((np.float32(value).view(np.uint32) + 0x8000) >> 16)  # type: ignore[return-value]


@compile_inline
def _decode_bfloat16(bits: int) -> float:
    return np.uint32(np.uint32(bits) << 16).view(np.float32)  # type: ignore[return-value]


@compile_kernel
def _extract_deltas(local: Floats, synced: Floats, rows: Array, values: Array) -> None:
    for i, row in enumerate(rows):
        local_row, synced_row, delta = local[row], synced[row], values[i]
        for j in range(len(delta)):
            delta[j] = _encode_bfloat16(local_row[j] - synced_row[j])
            local_row[j] = synced_row[j]


@compile_kernel
def _apply_deltas(rows: Array, values: Array, synced: Floats, local: Floats) -> None:
    for i, row in enumerate(rows):
        local_row, synced_row, delta = local[row], synced[row], values[i]
        for j in range(len(delta)):
            synced_row[j] += _decode_bfloat16(delta[j])
        for j in range(len(delta)):
            local_row[j] = synced_row[j]


@compile_kernel
def _add_deltas(rows: Array, values: Array, totals: Floats) -> None:
    for i, row in enumerate(rows):
        total, delta = totals[row], values[i]
        for j in range(len(delta)):
            total[j] += _decode_bfloat16(delta[j])


@compile_kernel
def _encode_values(values: Floats, encoded: Array) -> None:
    for i in range(len(values)):
        encoded[i] = _encode_bfloat16(values[i])
