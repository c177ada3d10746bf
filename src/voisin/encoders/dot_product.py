"""The dot product of int8 vectors, for use inside kernels."""

from functools import partial, reduce
from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from voisin.core.arrays import IntArray
from voisin.core.intrinsics import Intrinsic
from voisin.core.kernels import kernel

_BLOCK_LENGTH = 256


@kernel(_nrt=False, forceinline=True)
def compute_dot_product(
    left_vectors: IntArray,
    left_index: int | np.integer,
    right_vectors: IntArray,
    right_index: int | np.integer,
    dimension_count: int,
) -> float:
    """Return the exact product of two rows of C-contiguous arrays, with items from -127 to 127."""
    product, tail_start = np.int32(0), dimension_count // _BLOCK_LENGTH * _BLOCK_LENGTH
    for start in range(0, tail_start, _BLOCK_LENGTH):
        block = _multiply_blocks(left_vectors, left_index, right_vectors, right_index, start)
        product = np.int32(product + block)
    for axis in range(tail_start, dimension_count):
        left_value = np.int32(left_vectors[left_index, axis])
        product = np.int32(product + left_value * np.int32(right_vectors[right_index, axis]))
    return float(product)


def _multiply_with_numpy(
    left: IntArray, left_index: int, right: IntArray, right_index: int, start: int
) -> int:
    columns = slice(start, start + _BLOCK_LENGTH)
    return np.dot(left[left_index, columns].astype(np.int32), right[right_index, columns])


def _define_product(
    typing_context: Any, left: Any, left_index: Any, right: Any, right_index: Any, start: Any
) -> Any:
    if left.layout != "C" or right.layout != "C":
        return None
    return types.int32(left, types.intp, right, types.intp, types.intp), _generate_product


def _generate_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    has_avx2 = "+avx2" in context.codegen().magic_tuple()[2].split(",")
    block_type = ir.VectorType(ir.IntType(8), 32 if has_avx2 else _BLOCK_LENGTH)

    def load_blocks(position: int) -> list[Any]:
        array_type, indices = signature.args[position], [arguments[position + 1], arguments[4]]
        array = context.make_array(array_type)(context, builder, arguments[position])
        pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
        pointer = builder.bitcast(pointer, block_type.as_pointer())
        return [
            builder.load(builder.gep(pointer, [cgutils.int32_t(index)]), align=1)
            for index in range(_BLOCK_LENGTH // block_type.count)
        ]

    multiply = _multiply_avx2 if has_avx2 else _multiply_portable
    products = map(partial(multiply, builder), load_blocks(0), load_blocks(2), strict=True)
    sums = reduce(builder.add, products)
    return _call_llvm(builder, f"vector.reduce.add.v{sums.type.count}i32", sums.type.element, sums)


def _multiply_portable(builder: Any, left: Any, right: Any) -> Any:
    sum_type = ir.VectorType(ir.IntType(32), left.type.count)
    return builder.mul(builder.sext(left, sum_type), builder.sext(right, sum_type))


def _multiply_avx2(builder: Any, left: Any, right: Any) -> Any:
    """Multiply bytes without widening them. One operand must be unsigned, so its signs move."""
    pair_type, sum_type = ir.VectorType(ir.IntType(16), 16), ir.VectorType(ir.IntType(32), 8)
    magnitudes = _call_llvm(builder, "x86.avx2.psign.b", left.type, left, left)
    signed = _call_llvm(builder, "x86.avx2.psign.b", left.type, right, left)
    pairs = _call_llvm(builder, "x86.avx2.pmadd.ub.sw", pair_type, magnitudes, signed)
    return _call_llvm(builder, "x86.avx2.pmadd.wd", sum_type, pairs, pair_type([1] * 16))


def _call_llvm(builder: Any, name: str, result_type: Any, *operands: Any) -> Any:
    function_type = ir.FunctionType(result_type, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}")
    return builder.call(function, operands)


# The product of _BLOCK_LENGTH components. From a loop, LLVM would generate narrower instructions.
_multiply_blocks = Intrinsic(_multiply_with_numpy, _define_product)
