"""The Numba types of the SIMD intrinsics, and the helpers that emit their LLVM instructions."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from firth_trainer.runtime.numba_internals import get_target_features

_FEATURES = get_target_features()
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
CACHE_LINE_BYTES = 64
# Six rows and their six updates fit in the sixteen registers of AVX2.
TILE = 6

FLOAT, INT = ir.FloatType(), ir.IntType(32)

type Operation = Callable[..., Any]


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(name=f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(FLOAT, vector.lanes))


VECTOR_TYPE, LINE_TYPE = Vector(LANES), Vector(CACHE_LINE_BYTES // 4)
TILE_TYPE = types.UniTuple(VECTOR_TYPE, TILE)


def define_intrinsic(result_type: Any) -> Callable[[Operation], Operation]:
    """Turn `emit(builder, *operands)` into an intrinsic. Integer operands are cast to `intp`."""

    def decorate(emit: Operation) -> Operation:
        @wraps(emit)
        def resolve_types(_: Any, *operand_types: Any) -> Any:
            signature = result_type(
                *(types.intp if isinstance(t, types.Integer) else t for t in operand_types)
            )
            return signature, lambda _context, builder, _signature, values: emit(builder, *values)

        return cast(Operation, intrinsic(resolve_types))

    return decorate


def define_lanewise(emit: Operation) -> Operation:
    """Turn `emit(builder, *vectors)` into an intrinsic that broadcasts to its widest operand."""

    @wraps(emit)
    def resolve_types(_: Any, *operand_types: Any) -> Any:
        is_tiled = TILE_TYPE in operand_types
        vector = (
            VECTOR_TYPE if is_tiled else next(t for t in operand_types if isinstance(t, Vector))
        )

        def generate_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
            def broadcast(operand_type: Any, value: Any, row: int) -> Any:
                if isinstance(operand_type, types.Number):
                    scalar = context.cast(builder, value, operand_type, types.float32)
                    return emit_splat(builder, scalar, vector.lanes)
                return builder.extract_value(value, row) if operand_type == TILE_TYPE else value

            operands = list(zip(operand_types, values, strict=True))
            rows = [
                emit(builder, *(broadcast(*operand, row) for operand in operands))
                for row in range(TILE if is_tiled else 1)
            ]
            return cgutils.pack_array(builder, rows) if is_tiled else rows[0]

        return (TILE_TYPE if is_tiled else vector)(*operand_types), generate_code

    return cast(Operation, intrinsic(resolve_types))


def define_operator(python_operator: Any, instruction: str) -> None:
    apply = define_lanewise(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])
    )

    @overload(python_operator)
    def select_implementation(a, b):  # type: ignore[no-untyped-def]
        # Numba requires this signature to equal the lambda's, so it has no annotations.
        is_vector = isinstance(a, Vector) or isinstance(b, Vector)
        return (lambda a, b: apply(a, b)) if is_vector else None


def emit_shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes)))


def emit_splat(builder: Any, scalar: Any, lane_count: int) -> Any:
    first = builder.insert_element(ir.VectorType(FLOAT, lane_count)(ir.Undefined), scalar, INT(0))
    return emit_shuffle(builder, first, first, [0] * lane_count)


def emit_pointer(builder: Any, address: Any, offset: Any, value_type: Any) -> Any:
    row = builder.inttoptr(address, cgutils.voidptr_t)
    return builder.bitcast(builder.gep(row, [offset]), value_type.as_pointer())


def emit_load(builder: Any, address: Any, offset: Any, lane_count: int = LANES) -> Any:
    vector_type = ir.VectorType(FLOAT, lane_count)
    return builder.load(emit_pointer(builder, address, offset, vector_type), align=4)


def emit_store(builder: Any, address: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, emit_pointer(builder, address, offset, vector.type), align=4)


def emit_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    signature = ir.FunctionType(a.type, [a.type] * 3)
    name = f"llvm.fmuladd.v{a.type.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [a, b, c])


def emit_row_fma(builder: Any, a: Any, b: Any, tile: Any, row: int) -> Any:
    return builder.insert_value(
        tile, emit_fma(builder, a, b, builder.extract_value(tile, row)), row
    )


def emit_splat_load(builder: Any, address: Any, offset: Any, index: int) -> Any:
    pointer = builder.gep(emit_pointer(builder, address, offset, FLOAT), [INT(index)])
    return emit_splat(builder, builder.load(pointer), LANES)
