import os
import subprocess

import pytest

from voisin.cli.precompilation import SAMPLE_JOBS, list_signatures, share_compilation
from voisin.core.kernels import ON_COMPILE


@pytest.mark.parametrize("job", SAMPLE_JOBS)
def test_listed_signatures_are_those_that_the_compiled_job_uses(job):
    signatures = list_signatures(job)
    SAMPLE_JOBS[job]()
    assert len(signatures) > 3
    assert [pair for pair in signatures if pair[1] not in pair[0].signatures] == []


@pytest.mark.parametrize(
    ("arguments", "expected_count"),
    [(["search", "a.csv"], 1), (["search", "--workers=1"], 0), (["info"], 0), ([], 0)],
)
def test_one_process_starts_at_the_first_compilation_and_ends_with_the_command(
    monkeypatch, arguments, expected_count
):
    processes, start_process = [], subprocess.Popen

    def record_process(*args, **kwargs):
        processes.append(start_process(*args, **kwargs))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record_process)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    with share_compilation(arguments):
        assert not processes
        for _ in range(2):
            ON_COMPILE.get()()
    assert [process.returncode is not None for process in processes] == [True] * expected_count
