"""A second process that shortens a command's first run by compiling some of its kernels.

It runs the job on a few texts as plain Python, to learn which kernels the job calls. It then
compiles those from last to first, and the command finds them in the cache when it gets there.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any
lazy import subprocess

import voisin
lazy from voisin.core import kernels

_TEXTS = [
    "The old bridge over the river reopened in 2019. It had been closed for repairs.",
    "The old bridge across the river was reopened in 2019.",
    "Bees collect nectar from the flowers, and make honey in the summer.",
]
SAMPLE_JOBS: dict[str, Callable[[], object]] = {
    "compare": lambda: voisin.compare(_TEXTS, _TEXTS[::-1]),
    "match": lambda: voisin.match(_TEXTS[1:], _TEXTS[::2]),
    "search": lambda: voisin.search(["the old bridge"], _TEXTS),
    "index": lambda: voisin.index(_TEXTS),
    "dedupe": lambda: voisin.dedupe(_TEXTS),
    "summarize": lambda: voisin.summarize(_TEXTS),
}


@contextmanager
def share_compilation(arguments: list[str]) -> Iterator[None]:
    """Start the second process if the command has to compile a kernel, and end it afterwards."""
    is_limited = any(argument.startswith("--workers") for argument in arguments)
    job = arguments[0] if arguments else ""
    if job not in SAMPLE_JOBS or is_limited or (os.process_cpu_count() or 1) == 1:
        yield
        return

    @cache
    def start_process() -> None:
        script = f"from {__name__} import compile_job; compile_job({job!r})"
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", script],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            stack.enter_context(process)
            stack.callback(process.kill)

    with ExitStack() as stack, kernels.ON_COMPILE.set(start_process):
        yield


def compile_job(job: str) -> None:
    """Put the kernels that the sample of `job` calls in the cache, the last one first."""
    gc.disable()  # Compilation allocates many objects and little garbage.
    for dispatcher, signature in reversed(list_signatures(job)):
        dispatcher.compile(signature)


def list_signatures(job: str) -> list[tuple[Any, tuple[Any, ...]]]:
    """Return each dispatcher that the sample of `job` needs, with its argument types."""
    signatures = []

    def record_call(kernel: kernels.Kernel, arguments: tuple[Any, ...]) -> None:
        signatures.append((kernel.compiled, tuple(map(kernel.compiled.typeof_pyval, arguments))))

    with kernels.interpret_if_small(0), kernels.ON_INTERPRET.set(record_call):
        SAMPLE_JOBS[job]()
    return list(dict.fromkeys(signatures))
