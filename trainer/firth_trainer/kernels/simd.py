"""SIMD vectors for Numba, as wide as the target CPU's registers.

A *vector* is one register of float32 lanes, and a *tile* is a tuple of `TILE` vectors. A *line* is a
vector as wide as a cache line, which LLVM splits into registers. Arithmetic broadcasts from scalars to
vectors to tiles. Memory is accessed by address and byte offset, so a kernel need not know which matrix
a row belongs to. Only portable LLVM instructions are emitted.

Each intrinsic is written as a function of an LLVM `builder` and its operands. Kernels call it without
the builder: `simd.load(address, offset)`.
"""

import operator
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from firth.arrays import Floats
from firth_trainer.kernels.simd_ir import (
    CACHE_LINE_BYTES,
    FLOAT,
    INT,
    LANES,
    LINE_TYPE,
    TILE,
    TILE_TYPE,
    VECTOR_TYPE,
    Vector,
    define_intrinsic,
    define_lanewise,
    define_operator,
    emit_fma,
    emit_load,
    emit_pointer,
    emit_row_fma,
    emit_shuffle,
    emit_splat_load,
    emit_store,
)

VECTOR_BYTES = 4 * LANES
# One lane for each row of a tile, padded to a power of two.
TILE_LANES = 8


def allocate_aligned_rows(row_count: int, dim: int) -> Floats:
    """Return a matrix of zeros whose rows are aligned and padded to whole cache lines."""
    width = -(-4 * dim // CACHE_LINE_BYTES) * CACHE_LINE_BYTES // 4
    memory = np.zeros(row_count * width + CACHE_LINE_BYTES // 4, np.float32)
    start = -memory.ctypes.data % CACHE_LINE_BYTES // 4
    return memory[start : start + row_count * width].reshape(row_count, width)


define_operator(operator.add, "fadd")
define_operator(operator.sub, "fsub")
define_operator(operator.mul, "fmul")
define_operator(operator.truediv, "fdiv")
fma = define_lanewise(emit_fma)
store = define_intrinsic(types.void)(emit_store)


@define_lanewise
def clamp(builder: Any, x: Any, low: Any, high: Any) -> Any:
    """Limit each lane to [low, high]. NaN is preserved, so that divergence is detected."""
    x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@define_intrinsic(VECTOR_TYPE)
def zeros(builder: Any) -> Any:
    return ir.VectorType(FLOAT, LANES)(None)


@define_intrinsic(TILE_TYPE)
def zero_tile(builder: Any) -> Any:
    return ir.ArrayType(ir.VectorType(FLOAT, LANES), TILE)(None)


@define_intrinsic(VECTOR_TYPE)
def load(builder: Any, address: Any, offset: Any) -> Any:
    return emit_load(builder, address, offset)


@define_intrinsic(LINE_TYPE)
def zero_line(builder: Any) -> Any:
    return ir.VectorType(FLOAT, LINE_TYPE.lanes)(None)


@define_intrinsic(LINE_TYPE)
def load_line(builder: Any, address: Any, offset: Any) -> Any:
    return emit_load(builder, address, offset, LINE_TYPE.lanes)


@define_intrinsic(Vector(TILE_LANES))
def load_lanes(builder: Any, address: Any, offset: Any) -> Any:
    """Load `TILE_LANES` floats: one for each row of a tile."""
    return emit_load(builder, address, offset, TILE_LANES)


@define_intrinsic(types.UniTuple(types.intp, TILE))
def load_addresses(builder: Any, address: Any, offset: Any) -> Any:
    """Load `TILE` consecutive addresses as a tuple, which stays in registers."""
    tuple_type = ir.ArrayType(address.type, TILE)
    return builder.load(emit_pointer(builder, address, offset, tuple_type), align=4)


@define_intrinsic(TILE_TYPE)
def load_tile(builder: Any, addresses: Any, offset: Any) -> Any:
    """Load the vector at `offset` from each row of `addresses`."""
    rows = cgutils.unpack_tuple(builder, addresses)
    return cgutils.pack_array(builder, [emit_load(builder, row, offset) for row in rows])


@define_intrinsic(TILE_TYPE)
def splat_tile(builder: Any, address: Any, offset: Any) -> Any:
    """Load `TILE` consecutive floats, and broadcast each to a vector."""
    rows = [emit_splat_load(builder, address, offset, row) for row in range(TILE)]
    return cgutils.pack_array(builder, rows)


@define_intrinsic(types.void)
def add_tile(builder: Any, addresses: Any, offset: Any, tile: Any) -> None:
    """Add `tile` to the rows at `addresses`. A repeated address receives each of its vectors."""
    for row in range(TILE):
        address = builder.extract_value(addresses, row)
        total = builder.fadd(
            emit_load(builder, address, offset),
            builder.extract_value(tile, row),
            flags=["contract"],
        )
        emit_store(builder, address, offset, total)


# The next two intrinsics finish one row of a tile before they load the next. LLVM keeps that order,
# and any other needs more than the sixteen registers of AVX2.


@define_intrinsic(types.UniTuple(TILE_TYPE, 2))
def fma_pair(
    builder: Any, a: Any, b: Any, addresses: Any, offset: Any, a_sums: Any, b_sums: Any
) -> Any:
    """Return (a_sums + a * tile, b_sums + b * tile), for `tile = load_tile(addresses, offset)`."""
    for row in range(TILE):
        vector = emit_load(builder, builder.extract_value(addresses, row), offset)
        a_sums = emit_row_fma(builder, a, vector, a_sums, row)
        b_sums = emit_row_fma(builder, b, vector, b_sums, row)
    return cgutils.pack_array(builder, [a_sums, b_sums])


@define_intrinsic(types.Tuple([VECTOR_TYPE, TILE_TYPE]))
def fma_crosswise(builder: Any, address: Any, offset: Any, x: Any, tile: Any, sums: Any) -> Any:
    """Return (x + sum_i w[i] * tile[i], sums + w * x), for `w = splat_tile(address, offset)`."""
    total = x
    for row in range(TILE):
        weight = emit_splat_load(builder, address, offset, row)
        total = emit_fma(builder, weight, builder.extract_value(tile, row), total)
        sums = emit_row_fma(builder, weight, x, sums, row)
    return cgutils.make_anonymous_struct(builder, [total, sums])


@define_intrinsic(VECTOR_TYPE)
def add_weighted_tile(builder: Any, weights: Any, tile: Any, total: Any) -> Any:
    """Return total + sum_i weights[i] * tile[i]."""
    for row in range(TILE):
        weight, vector = builder.extract_value(weights, row), builder.extract_value(tile, row)
        total = emit_fma(builder, weight, vector, total)
    return total


@define_intrinsic(types.float32)
def sum_lanes(builder: Any, vector: Any) -> Any:
    while (lane_count := vector.type.count) > 1:
        halves = range(lane_count // 2), range(lane_count // 2, lane_count)
        vector = builder.fadd(*(emit_shuffle(builder, vector, vector, half) for half in halves))
    return builder.extract_element(vector, INT(0))


@define_intrinsic(Vector(TILE_LANES))
def sum_tile_rows(builder: Any, tile: Any) -> Any:
    """Return a vector of `TILE_LANES` whose lane i is the sum of the lanes of `tile[i]`.

    Shuffles within a group of four lanes are the cheap ones, so the groups are added last.
    """
    groups = range(0, LANES, 4)

    def add_shuffles(a: Any, b: Any, pattern: tuple[int, ...]) -> Any:
        lanes = np.add.outer(groups, pattern).ravel()
        return builder.fadd(*(emit_shuffle(builder, a, b, (lanes + n).tolist()) for n in (0, 2)))

    rows = cgutils.unpack_tuple(builder, tile)
    pairs = [
        add_shuffles(rows[i], rows[i + 1], (0, LANES, 1, LANES + 1)) for i in range(0, TILE, 2)
    ]
    # Each group of `low` has partial sums of rows 0 to 3, and each group of `high` of rows 4 and 5.
    low = add_shuffles(pairs[0], pairs[1], (0, 1, LANES, LANES + 1))
    high = add_shuffles(pairs[2], pairs[2], (0, 1, LANES, LANES + 1))
    partial_sums = (
        emit_shuffle(builder, low, high, [*range(a, a + 4), *range(LANES + b, LANES + b + 4)])
        for a, b in zip(groups, reversed(groups), strict=True)
    )
    return reduce(builder.fadd, partial_sums)


@define_intrinsic(types.void)
def prevent_unrolling(builder: Any) -> None:
    """Keep the enclosing loop rolled. Unrolling spills registers, and slows a loop of few iterations.

    Numba cannot annotate a loop, but LLVM does not unroll one that holds a convergent call.
    """
    call = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    call.attributes.add("convergent")


@define_intrinsic(types.void)
def prefetch(builder: Any, address: Any, offset: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    pointer = emit_pointer(builder, address, offset, ir.IntType(8))
    builder.call(function, [pointer, INT(1), INT(3), INT(1)])  # Write, high locality, data.
