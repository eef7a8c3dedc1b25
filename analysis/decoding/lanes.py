"""`LANES` float32 values that a kernel holds in the processor's vector registers.

numba vectorises a loop over an array, but then keeps its running sums in memory, and BLAS is slow for
matrices of a few dozen rows. These operations let a kernel do without both. LLVM maps them to whatever
vectors the processor has. An array is read and written along its last axis, which must have length `LANES`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, register_jitable, register_model

# What numba compiles for, and keys its cache by. Two vectors a running sum keep the multipliers busy.
_STATED = config.CPU_FEATURES  # type: ignore[attr-defined]
LANES = 32 if "+avx512f" in (codegen.get_host_cpu_features() if _STATED is None else _STATED) else 16
_CACHE_LINE = 64  # bytes
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
# An intrinsic is called without its first parameter, which numba's type hints do not say.
_operation: Callable[[Callable[..., Any]], Any] = intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _Lanes()


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """To the lanes of the array that is the first argument, at the indices that are the second."""
    array_type, index_types = signature.args[:2]
    pairs = zip(cgutils.unpack_tuple(builder, arguments[1]), index_types, strict=True)
    indices = [context.cast(builder, value, own, types.intp) for value, own in pairs]
    array = context.make_array(array_type)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, array_type, array, [*indices, cgutils.intp_t(0)])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _fits(array: Any, indices: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C" and array.ndim == len(indices) + 1)


@_operation
def load(typing: Any, array: Any, indices: Any) -> Any:
    """`array[indices]`, for a tuple that leaves the last axis."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return (_LANES(array, indices), code) if _fits(array, indices) else None


@_operation
def store(typing: Any, array: Any, indices: Any, lanes: Any) -> Any:
    """`array[indices] = lanes`."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(array, indices, _LANES), code) if _fits(array, indices) else None


@_operation
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), code


@_operation
def add_product(typing: Any, total: Any, left: Any, right: Any) -> Any:
    """`total + left * right`."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), code


@_operation
def where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left > right, then, otherwise)`."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), code


@register_jitable
def empty_lanes(shape: tuple[int, ...]) -> np.ndarray:
    """float32 [*shape, lane], placed so that no vector straddles two lines of the processor's cache."""
    size = LANES
    for length in shape:
        size *= length
    flat = np.empty(size + _CACHE_LINE // 4, np.float32)
    skipped = -np.int64(flat.ctypes.data) % _CACHE_LINE // 4
    return flat[skipped : skipped + size].reshape((*shape, LANES))
