"""A Numba pipeline that optimizes each kernel once, which shortens a first run by a third.

Numba's own pipeline optimizes every function that a kernel calls and generates its machine code,
then does both again inside each caller. It treats `int`, `min` and `max` as such functions, for
each combination of argument types.
"""

import operator
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import njit, types
from numba.core.cgutils import unpack_tuple
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.cpython.builtins import cast_int, do_minmax
from numba.extending import intrinsic

from voisin.core import lanes_codegen  # noqa: F401  Registers its operations.


class _KernelLibrary(JITCodeLibrary):
    """The code of a kernel that Python calls, linked with that of its callees."""

    def add_ir_module(self, ir_module: ir.Module) -> None:
        for function in ir_module.functions:
            # The wrapper unboxes the arguments. It is often longer than the kernel.
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        # These passes prune reference counting, which would keep a loop from being vectorized.
        if any(function.name == "NRT_incref" for function in ll_module.functions):
            super()._optimize_functions(ll_module)

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        # Unrolling takes a quarter of LLVM's time. Vectorized loops are interleaved without it.
        options.loop_unrolling, options.loop_vectorization = False, True
        options.loop_interleaving, options.slp_vectorization = True, False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _CalleeLibrary(_KernelLibrary):
    """The code of a kernel that only others call. It stays as LLVM IR."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        library_class = _CalleeLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library_class(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        namespace = _BUILTINS | function.__globals__
        return super().compile_extra(
            FunctionType(function.__code__, namespace, closure=function.__closure__)
        )


def _define_extremum(comparison: Callable[[Any, Any], bool]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = unpack_tuple(builder, arguments[0])
        return do_minmax(context, builder, signature.args[0], operands, comparison)

    def define(typing_context: Any, *operands: Any) -> Any:
        result_type = typing_context.unify_types(*operands)
        return result_type(types.StarArgTuple(operands)), generate

    return intrinsic(define)


_BUILTINS = {
    "int": cast_int,
    "min": _define_extremum(operator.lt),
    "max": _define_extremum(operator.gt),
}


def create_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Like `numba.njit(**options)(function)`."""
    return njit(pipeline_class=_KernelCompiler, **options)(function)
