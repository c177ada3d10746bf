import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from voisin.core import processes
from voisin.core.parallel import limit_workers
from voisin.core.processes import map_blocks_forked

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
EXPECTED_BLOCKS = [(start, min(start + 3, 100)) for start in range(0, 100, 3)]


@pytest.fixture(autouse=True)
def _fork_for_any_work(monkeypatch):
    monkeypatch.setattr(processes, "MIN_SECONDS_PER_PROCESS", 1e-9)


def run_blocks(on_block=lambda start: None, worker_count=3):
    """Return the blocks, and the ids of the processes that computed them."""

    def compute_block(start, stop):
        time.sleep(0.005)
        on_block(start)
        return (start, stop), os.getpid()

    with limit_workers(worker_count):
        blocks, process_ids = zip(*map_blocks_forked(compute_block, 100, 3, ""), strict=True)
    return list(blocks), set(process_ids)


def test_blocks_come_in_order_from_several_processes_that_then_end():
    blocks, process_ids = run_blocks()
    assert blocks == EXPECTED_BLOCKS
    assert len(process_ids) > 1
    for process_id in process_ids - {os.getpid()}:
        with pytest.raises(ProcessLookupError):
            os.kill(process_id, 0)


def test_one_worker_and_a_users_thread_do_not_fork():
    assert run_blocks(worker_count=1) == (EXPECTED_BLOCKS, {os.getpid()})
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run_blocks).result() == (EXPECTED_BLOCKS, {os.getpid()})


def test_parent_computes_the_blocks_of_a_child_that_exits():
    parent_id = os.getpid()
    result = run_blocks(lambda start: os.getpid() != parent_id and os._exit(1))
    assert result == (EXPECTED_BLOCKS, {parent_id})


def test_parent_computes_all_blocks_if_it_cannot_fork(monkeypatch):
    def fail_to_fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", fail_to_fork)
    assert run_blocks() == (EXPECTED_BLOCKS, {os.getpid()})


def test_error_in_any_process_is_raised():
    with pytest.raises(ZeroDivisionError):
        run_blocks(lambda start: 1 / (start - 51))
