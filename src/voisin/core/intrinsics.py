"""Operations that kernels call, and that are given to Numba as LLVM instructions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

lazy from numba import types
lazy from numba.core.typing.templates import make_intrinsic_template


class Intrinsic:
    """Pairs `function`, which interpreted kernels run, with its definition for the compiler.

    `define` is what `numba.extending.intrinsic` decorates. Numba is imported only on first use.
    """

    def __init__(self, function: Callable[..., Any], define: Callable[..., Any]) -> None:
        self._function, self._define = function, define

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        return types.Function(make_intrinsic_template(self, self._define, self._define.__name__))
