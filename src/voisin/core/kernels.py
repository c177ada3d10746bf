"""Numba kernels that are compiled on first use, and not at all for a small input.

A kernel that `interpret_if_small` reaches must give the same bytes as plain Python: convert
array items with `int` or `float` before arithmetic, and mask hashes to 63 bits.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, partial, update_wrapper
from typing import Any, overload

lazy from numba.core import event

from voisin.core.notices import log_notice
from voisin.core.parallel import limit_workers
lazy from voisin.core.kernel_cache import create_kernel_cache
lazy from voisin.core.kernel_compiler import create_dispatcher

# Importing Numba and loading cached kernels takes about as long as plain Python spends on these.
MAX_INTERPRETED_CHARACTERS = 20_000

INTERPRETED: ContextVar[bool] = ContextVar("interpreted", default=False)
# Listeners: of each interpreted call from outside a kernel, and of each compilation.
ON_INTERPRET: ContextVar[Callable[..., None] | None] = ContextVar("on_interpret", default=None)
ON_COMPILE: ContextVar[Callable[[], None]] = ContextVar("on_compile", default=lambda: None)


class Kernel:
    """A function of arrays and numbers that runs without the GIL."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def __call__(self, *arguments: Any) -> Any:
        if not INTERPRETED.get():
            return self.compiled(*arguments)
        if (listener := ON_INTERPRET.get()) is None:
            return self.function(*arguments)
        listener(self, arguments)
        with ON_INTERPRET.set(None):
            return self.function(*arguments)

    @cached_property
    def compiled(self) -> Any:
        _register_compile_listener()
        dispatcher = create_dispatcher(self.function, self.options)
        dispatcher._cache = create_kernel_cache(self.function)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """The Numba type through which another kernel calls this one."""
        return self._inner_dispatcher._numba_type_

    @cached_property
    def _inner_dispatcher(self) -> Any:
        """Cached as part of its caller. Without a Python wrapper it compiles faster."""
        return create_dispatcher(self.function, self.options | {"no_cpython_wrapper": True})


@overload
def kernel[**P, R](function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def kernel[F](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Declare a kernel, bare or with options of `numba.njit`."""
    return partial(Kernel, **options) if function is None else Kernel(function)


@contextmanager
def interpret_if_small(character_count: float) -> Iterator[None]:
    """Run the block's kernels as plain Python if that is quicker than starting Numba.

    This is for a process that does one job and ends, as the command does.
    """
    is_small = character_count <= MAX_INTERPRETED_CHARACTERS
    with INTERPRETED.set(is_small), limit_workers(1 if is_small else None):
        yield


@cache
def _register_compile_listener() -> None:
    class CompileListener(event.Listener):
        def on_start(self, start_event: Any) -> None:
            if start_event.data["dispatcher"].py_func.__module__.startswith("voisin."):
                log_notice("Compiling for this machine. This takes a few seconds.", once=True)
                ON_COMPILE.get()()

        def on_end(self, end_event: Any) -> None:
            pass

    event.register("numba:compile", CompileListener())
