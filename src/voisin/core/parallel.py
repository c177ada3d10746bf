"""Thread pools that return results in input order, so that `workers` never changes them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from threading import Lock, Thread
lazy from concurrent.futures import Future, ThreadPoolExecutor

from voisin.core.errors import require_integer
from voisin.core.progress import track_progress

_WORKERS: ContextVar[int | None] = ContextVar("workers", default=None)


def get_worker_count() -> int:
    """Return the number of threads or processes that the running job may use."""
    return _WORKERS.get() or os.process_cpu_count() or 1


def limit_workers(worker_count: int | None) -> AbstractContextManager[object]:
    """Use `worker_count` workers inside the block. None keeps the current number."""
    if worker_count is not None:
        require_integer("workers", worker_count, 1)
    return _WORKERS.set(worker_count or _WORKERS.get())


def map_threaded[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on all workers, with at most two pending items for each.

    The pool lives for one call, which keeps it safe under `fork` and in users' own threads.
    """
    worker_count = get_worker_count()
    if worker_count == 1:
        yield from map(function, items)
        return

    def call_single_threaded(item: T) -> R:
        with limit_workers(1):
            return function(item)

    pool = ThreadPoolExecutor(worker_count)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, call_single_threaded, item))
            if len(pending) > 2 * worker_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_blocks[R](
    function: Callable[[int, int], R], item_count: int, block_size: int, label: str
) -> list[R]:
    """Call `function(start, stop)` over blocks of `range(item_count)`, at least once.

    The calling thread is one of the workers, so a job of a millisecond already gains from a second
    core. If several blocks fail, the error of the first one is raised.
    """
    if item_count <= block_size:
        return [function(0, item_count)]
    starts = range(0, item_count, block_size)
    pending = deque(starts)
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}
    progress_lock = Lock()

    def run_blocks(advance: Callable[[float], None]) -> None:
        with _WORKERS.set(1), suppress(IndexError):
            while not errors:
                start = pending.popleft()
                try:
                    results[start] = function(start, min(start + block_size, item_count))
                except BaseException as error:
                    errors[start] = error
                with progress_lock:
                    advance(1)

    with track_progress(label, len(starts)) as advance, ExitStack() as stack:
        for _ in range(min(get_worker_count(), len(starts)) - 1):
            thread = Thread(target=run_blocks, args=(advance,), context=copy_context())
            thread.start()
            stack.callback(thread.join)
        stack.callback(pending.clear)  # After an interrupt, the threads start no other block.
        run_blocks(advance)
    if errors:
        raise errors[min(errors)]
    return [results[start] for start in starts]


@contextmanager
def run_in_background[R](
    function: Callable[..., R], *arguments: object
) -> Iterator[Callable[[], R]]:
    """Run `function` on another thread during the block, and yield a getter of its result.

    With one worker, it runs before the block.
    """
    if get_worker_count() == 1:
        result = function(*arguments)
        yield lambda: result
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(copy_context().run, function, *arguments).result
