"""The Numba type of `core.lanes`, and the LLVM instructions of its operations."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_intrinsic_template
from numba.extending import lower_builtin, models, register_model, type_callable

from voisin.core import lanes as lanes_module
from voisin.core.lanes import LANE_COUNT


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item_type = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item_type, LANE_COUNT))


def _register_function(function: Any) -> Callable[[Any], Any]:
    """Like `numba.extending.intrinsic`, but the definition compiles calls of `function`."""
    return lambda define: infer_global(
        function, types.Function(make_intrinsic_template(function, define, function.__name__))
    )


@_register_function(lanes_module.create_zero_lanes)
def _define_create_zero_lanes(typing_context: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return Lanes(dtype.dtype)(dtype), generate


@_register_function(lanes_module.load_lanes)
def _define_load_lanes(typing_context: Any, array: Any, offset: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_get_pointer(context, builder, array, *arguments[:2]), align=1)
        return _convert_lanes(context, builder, values, array.dtype, dtype.dtype)

    return (Lanes(dtype.dtype)(array, types.intp, dtype), generate) if array.is_c_contig else None


@_register_function(lanes_module.store_lanes)
def _define_store_lanes(typing_context: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = _convert_lanes(context, builder, arguments[2], lanes.dtype, array.dtype)
        builder.store(values, _get_pointer(context, builder, array, *arguments[:2]), align=1)
        return context.get_dummy_value()

    return (types.void(array, types.intp, lanes), generate) if array.is_c_contig else None


@_register_function(lanes_module.round_lanes)
def _define_round_lanes(typing_context: Any, lanes: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, high = arguments[0], _broadcast_scalar(builder, arguments[1])
        for comparison, bound in ("<", high), (">", builder.fneg(high)):
            values = builder.select(builder.fcmp_ordered(comparison, values, bound), values, bound)
        function_type = ir.FunctionType(values.type, [values.type])
        name = f"llvm.rint.v{LANE_COUNT}f{lanes.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, [values])

    return lanes(lanes, lanes.dtype), generate


@_register_function(lanes_module.sum_lanes)
def _define_sum_lanes(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = _convert_lanes(context, builder, arguments[0], lanes.dtype, types.float64)
        while half := sums.type.count // 2:
            indices = list(range(2 * half))
            sums = builder.fadd(
                _select_lanes(builder, sums, indices[:half]),
                _select_lanes(builder, sums, indices[half:]),
            )
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float64(lanes), generate


def _register_operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def create_typer(typing_context: Any) -> Any:
        return lambda left, right: (
            left if isinstance(left, Lanes) and right in (left, left.dtype) else None
        )

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        right = right if right.type == left.type else _broadcast_scalar(builder, right)
        is_float = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, "f" * is_float + instruction)(left, right)

    lower_builtin(function, Lanes, types.Any)(generate)


_register_operator(operator.add, "add")
_register_operator(operator.iadd, "add")
_register_operator(operator.mul, "mul")


def _get_pointer(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    address = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(address, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _convert_lanes(context: Any, builder: Any, values: Any, source: Any, target: Any) -> Any:
    """Convert between signed dtypes."""
    is_wider = target.bitwidth > source.bitwidth
    conversions = {
        (False, False): builder.sext if is_wider else builder.trunc,
        (False, True): builder.sitofp,
        (True, False): builder.fptosi,
        (True, True): builder.fpext if is_wider else builder.fptrunc,
    }
    convert = conversions[isinstance(source, types.Float), isinstance(target, types.Float)]
    return values if source == target else convert(values, context.get_value_type(Lanes(target)))


def _broadcast_scalar(builder: Any, scalar: Any) -> Any:
    values = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, cgutils.int32_t(0))
    return _select_lanes(builder, values, [0] * LANE_COUNT)


def _select_lanes(builder: Any, values: Any, indices: list[int]) -> Any:
    mask = ir.VectorType(cgutils.int32_t, len(indices))(indices)
    return builder.shuffle_vector(values, values, mask)
