"""Pure Python work on several cores, which the GIL keeps threads from doing.

A forked process starts in milliseconds, with the dictionaries and caches of its parent. Windows has
no fork, and macOS's system libraries may crash after one, so the work takes one core there.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn

from voisin.core.parallel import get_worker_count, limit_workers
from voisin.core.progress import track_progress

MIN_SECONDS_PER_PROCESS = 0.03  # Less work does not repay a fork.
MAX_PROCESS_COUNT = 8  # Each process fills caches of its own.
# The queue is a pipe of block indices, which must all fit its smallest buffer.
_MAX_BLOCK_COUNT, _INDEX_BYTES = 2_000, 2


def map_blocks_forked[R](
    function: Callable[[int, int], R], item_count: int, block_size: int, label: str
) -> list[R]:
    """Like `map_blocks`, in processes, and with larger blocks if there would be too many.

    `function` must not use polars or BLAS. Its results are pickled, and its side effects may be
    lost. If a child process fails, this process computes its blocks.
    """
    block_size = max(block_size, -(-item_count // _MAX_BLOCK_COUNT))
    starts, worker_count = range(0, item_count or 1, block_size), get_worker_count()
    results: dict[int, R] = {}

    def compute_block(index: int) -> R:
        return function(starts[index], min(starts[index] + block_size, item_count))

    with track_progress(label, len(starts)) as advance, limit_workers(1), ExitStack() as stack:
        start_time, results[0] = time.thread_time(), compute_block(0)
        seconds = (time.thread_time() - start_time) * (len(starts) - 1)
        process_count = min(worker_count, MAX_PROCESS_COUNT, int(seconds / MIN_SECONDS_PER_PROCESS))
        if process_count > 1 and _can_fork():
            with suppress(OSError):  # The limit on processes, open files or memory is reached.
                queue = _create_queue(range(1, len(starts)), stack)
                pipes = [_fork(compute_block, queue, stack) for _ in range(process_count - 1)]
                for index in _drain_queue(queue):
                    advance(index - next(reversed(results)))
                    results[index] = compute_block(index)
                for pipe in pipes:
                    with suppress(EOFError, pickle.UnpicklingError):
                        results |= {index: pickle.loads(data) for index, data in pickle.load(pipe)}
        for index in range(len(starts)):
            if index not in results:
                results[index] = compute_block(index)
                advance(1)
    return [results[index] for index in range(len(starts))]


def _can_fork() -> bool:
    """A user's thread may hold a lock, which the child would inherit and wait for forever.

    Daemon threads are those of a notebook's kernel or a progress bar.
    """
    others = set(threading.enumerate()) - {threading.main_thread()}
    is_main = threading.current_thread() is threading.main_thread()
    return sys.platform == "linux" and is_main and all(thread.daemon for thread in others)


def _create_queue(indices: range, stack: ExitStack) -> int:
    reader, writer = os.pipe()
    stack.callback(os.close, reader)
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(b"".join(index.to_bytes(_INDEX_BYTES) for index in indices))
    return reader


def _drain_queue(queue: int) -> Iterator[int]:
    while data := os.read(queue, _INDEX_BYTES):
        yield int.from_bytes(data)


def _fork(compute_block: Callable[[int], object], queue: int, stack: ExitStack) -> BinaryIO:
    """Start a child that `stack` ends, and return the pipe of its results."""
    reader, writer = os.pipe()
    pipe = stack.enter_context(os.fdopen(reader, "rb"))
    with os.fdopen(writer, "wb") as child_pipe, warnings.catch_warnings(action="ignore"):
        parent_id = os.getpid()
        if not (process_id := os.fork()):  # It would warn of the idle threads of polars and BLAS.
            pipe.close()
            _run_child(compute_block, queue, child_pipe, parent_id)
    stack.callback(_end_child, process_id)
    return pipe


def _run_child(
    compute_block: Callable[[int], object], queue: int, pipe: BinaryIO, parent_id: int
) -> NoReturn:
    try:
        gc.freeze()  # A collection would copy every page, and finalize the parent's garbage.
        results = []
        for index in _drain_queue(queue):
            if os.getppid() != parent_id:
                break
            results.append((index, pickle.dumps(compute_block(index))))
        pickle.dump(results, pipe)
        pipe.flush()
    finally:
        os._exit(0)


def _end_child(process_id: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):  # The program may ignore SIGCHLD.
        if not os.waitpid(process_id, os.WNOHANG)[0]:
            os.kill(process_id, signal.SIGKILL)
            os.waitpid(process_id, 0)
