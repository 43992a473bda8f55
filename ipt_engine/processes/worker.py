"""A process that runs one task at a time. It can be killed in the middle of a fit, and a thread cannot.

The libraries' pools do not fit. loky's cannot kill one task, and one death fails them all. pebble's finds
new tasks and overdue ones by polling ten times a second, and cannot lend one worker for its cache.
Neither ends a busy worker whose parent was killed.
"""

import multiprocessing
import operator
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.util import register_after_fork
from typing import Any

import cloudpickle
from joblib.externals.loky.backend.process import LokyProcess

from ipt_engine.processes.threads import ONE_THREAD

Setup = Callable[[], Callable[[Any], Any]]


class WorkerDied(Exception):
    """The process crashed or was killed."""


class Worker:
    """`setup` runs once in the child, and returns the function to which each task is given.

    `method` is "fork", which pickles and imports nothing, "forkserver", or "loky": a new interpreter that
    does not run the user's script again, so that needs no __main__ guard. A `daemon` can have no children.
    """

    def __init__(self, method: str, setup: Setup = lambda: operator.call, daemon: bool = True) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        # Nothing is ever sent. Only this process holds the pipe open, so it closes however this process dies.
        lifeline, self._held = multiprocessing.Pipe(duplex=False)
        register_after_fork(self._held, type(self._held).close)
        args = theirs, lifeline, setup if method == "fork" else cloudpickle.dumps(setup)
        if method == "loky":
            self._process = LokyProcess(target=_serve, args=args, daemon=daemon, env=ONE_THREAD)
        else:
            context: Any = multiprocessing.get_context(method)
            self._process = context.Process(target=_serve, args=args, daemon=daemon)
        with theirs, lifeline:
            self._process.start()
        self.pid: int = self._process.pid
        self.busy = False

    def send(self, task: Any) -> None:
        self.busy = True
        # A dead worker shows when receiving.
        with suppress(OSError):
            self.connection.send_bytes(cloudpickle.dumps(task))

    def wait(self, seconds: float | None) -> bool:
        """Whether it has answered or died."""
        with suppress(OSError):
            return self.connection.poll(seconds)
        return True

    def receive(self, timeout: float | None = None) -> Any:
        """Return what the task returned, or raise what it raised."""
        if not self.wait(timeout):
            raise TimeoutError
        try:
            answer, error = self.connection.recv()
        except EOFError, OSError:
            raise WorkerDied(f"The worker process {self.pid} died.") from None
        self.busy = False
        if error:
            raise error
        return answer

    def call(self, task: Any, timeout: float | None = None) -> Any:
        self.send(task)
        return self.receive(timeout)

    def kill(self) -> None:
        # loky's processes have no kill().
        with suppress(OSError):
            if self._process.is_alive():
                os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()


def _serve(connection: Any, lifeline: Any, setup: Setup | bytes) -> None:
    # Ctrl-C reaches the whole process group, and the parent ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with_parent(lifeline)
    # The parent's standard output may be JSON, and warnings quote cells and column names.
    with suppress(OSError):
        os.dup2(2, 1)
    # A notebook's streams are objects of its own, which write to neither descriptor.
    sys.stdout = sys.stderr
    warnings.simplefilter("ignore")
    perform = (setup if callable(setup) else cloudpickle.loads(setup))()
    with suppress(EOFError, OSError):
        while True:
            connection.send_bytes(_reply(perform, connection.recv_bytes()))


def _reply(perform: Callable[[Any], Any], task: bytes) -> Any:
    try:
        return cloudpickle.dumps((perform(cloudpickle.loads(task)), None))
    except Exception as error:
        return cloudpickle.dumps((None, error))


def _die_with_parent(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    if sys.platform == "linux":
        import fcntl

        # Compiled code that holds the GIL never lets the thread run, so the kernel sends the signal.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=watch, daemon=True).start()
