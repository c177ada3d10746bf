"""The on-disk cache of compiled kernels, keyed on the source of the whole package.

Numba's own cache only checks a kernel's file. It would reuse machine code after a change to a
kernel or a constant that comes from another file.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps
lazy from filelock import FileLock

from voisin.core.atomic import atomic_write
from voisin.core.errors import VoisinError
from voisin.core.notices import log_notice

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
MAX_WAIT_SECONDS = 5
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    """One file for each kernel and signature. An unreadable file counts as a cache miss."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """On a miss, wait for a process that is compiling the kernel, or tell others to wait."""
        path = self._get_path(signature, target_context.codegen())
        if (result := self._read_kernel(path, target_context)) is None:
            self._lock = FileLock(path.with_name(f"{self._get_prefix()}.lock"))
            with suppress(OSError, NotImplementedError):  # This includes a timeout.
                self._lock.acquire(MAX_WAIT_SECONDS)
            if (result := self._read_kernel(path, target_context)) is not None:
                self._lock.release()
        return result

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            self._write_kernel(signature, compile_result)
        finally:
            self._lock.release()

    def _read_kernel(self, path: Path, target_context: Any) -> Any:
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        # `target_context.refresh` would also import the compiler, in a third of a second.
        rtsys.initialize(target_context)
        return self._impl.rebuild(target_context, pickle.loads(payload))

    def _write_kernel(self, signature: Any, compile_result: Any) -> None:
        if not self._impl.check_cachable(compile_result):
            return
        path = self._get_path(signature, compile_result.codegen)
        payload = dumps(self._impl.reduce(compile_result))
        try:
            with atomic_write(path) as temporary_path:
                temporary_path.write_bytes(hashlib.sha256(payload).digest() + payload)
        except VoisinError:
            _report_unwritable_cache()
        for stale_path in path.parent.glob(f"{self._get_prefix()}.*.kernel"):
            if compute_source_digest() not in stale_path.name:
                with suppress(OSError):
                    stale_path.unlink()

    def _get_prefix(self) -> str:
        function = self._py_func
        return f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        variant = repr((signature, codegen.magic_tuple(), self._py_func.__code__.co_firstlineno))
        variant_digest = hashlib.sha256(variant.encode()).hexdigest()[:16]
        name = f"{self._get_prefix()}.{compute_source_digest()}.{variant_digest}.kernel"
        return Path(self.cache_path, name)


class _UnwritableCache(NullCache):
    def save_overload(self, signature: Any, compile_result: Any) -> None:
        _report_unwritable_cache()


def create_kernel_cache(function: Callable[..., Any]) -> Any:
    """Return the cache of `function`, in the first writable directory that Numba finds."""
    try:
        return KernelCache(function)
    except RuntimeError:  # There is none.
        return _UnwritableCache()


@cache
def compute_source_digest() -> str:
    """Return a hash of every Python file of the package, and of Numba's version."""
    digest = hashlib.sha256(numba.__version__.encode())
    for directory, subdirectories, file_names in PACKAGE_DIRECTORY.walk():
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__", "models"})
        for file_name in sorted(file_names):
            if file_name.endswith(".py"):
                digest.update((directory / file_name).read_bytes())
    return digest.hexdigest()[:16]


def _report_unwritable_cache() -> None:
    log_notice(
        "The compiled kernels cannot be cached, so the next run will compile them again. "
        "Set NUMBA_CACHE_DIR to a writable directory.",
        once=True,
    )
