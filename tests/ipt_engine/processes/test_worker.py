"""What every worker promises, however it is started."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from ipt_engine.processes.pool import Pool, PoolClosed
from ipt_engine.processes.worker import Worker, WorkerDied

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and Linux's signals")
every_method = pytest.mark.parametrize("method", ["fork", "forkserver", "loky"])

# The sum never gives up the GIL. Printing first says that the worker has reached it.
STUCK = """
import sys, time
from ipt_engine.processes.worker import Worker

workers = [Worker(sys.argv[1]) for _ in range(2)]
for worker in workers:
    worker.send(lambda: (print("stuck", flush=True), sum(range(10**15))))
time.sleep(600)
"""


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@every_method
def test_workers_stuck_in_compiled_code_die_with_a_killed_parent_and_never_write_to_its_output(method):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK, method], **pipes) as parent:
        try:
            assert (parent.stderr.readline() + parent.stderr.readline()).count("stuck") == 2
            family = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
        deadline = time.monotonic() + 30
        while (left := list(filter(running, family))) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in left:
            process.kill()
        assert not left
        assert parent.stdout.read() == ""


@every_method
def test_a_worker_outlives_ctrl_c_and_errors_and_is_replaced_after_a_crash_or_a_hang(method):
    def call(task, timeout=None):
        with pool.lend() as worker:
            return worker.call(task, timeout)

    with closing(Pool(partial(Worker, method))) as pool:
        first = call(os.getpid)
        os.kill(first, signal.SIGINT)
        with pytest.raises(ZeroDivisionError):
            call(lambda: 1 / 0)
        assert call(os.getpid) == first
        with pytest.raises(WorkerDied):
            call(partial(os._exit, 1))
        second = call(os.getpid)
        with pytest.raises(TimeoutError):
            call(partial(time.sleep, 600), 0.05)
        pids = {first, second, call(os.getpid)}
    assert len(pids) == 3
    assert not any(map(psutil.pid_exists, pids))
    with pytest.raises(PoolClosed):
        call(os.getpid)
