"""Calls in long-lived child processes, where a hang or a crash costs only that one call.

Each process is a pool of its own. In a shared pool one death breaks every running call, and
nothing says which call was to blame.
"""

import faulthandler
import multiprocessing
import os
import re
import signal
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ipt_engine.messages.errors import InputError
from ipt_engine.processes.threads import ONE_THREAD

T = TypeVar("T")
R = TypeVar("R")

_GRACE_SECONDS = 10
_LONGEST_REASON = 300
# Addresses, hosts and the folders of a path. Reasons are stored, and databases are passed around.
_PLACES = re.compile(r"\w+://[^\s'\"]+|host='[^']*'|(?<![\w.])(?:[A-Za-z]:|~|\.+)?[\\/](?:[^'\"\\/:]+[\\/])+")


@dataclass(frozen=True)
class Failed:
    reason: str


class Processes:
    """As many children as there are calls at once. Safe to use from several threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[ProcessPoolExecutor] = []
        self._all: set[ProcessPoolExecutor] = set()
        self._closed = False
        # Nothing is ever sent: the children see the end of the pipe however this process dies.
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)

    def call(self, function: Callable[[T], R], argument: T, timeout: float) -> R | Failed:
        child = self._take(function)
        try:
            result: R | Failed = child.submit(_attempt, function, argument, timeout).result(timeout)
        except TimeoutError:
            self._kill(child)
            return Failed(f"It did not finish in {timeout:g} s. Raise --timeout.")
        except BrokenProcessPool:
            self._kill(child)
            return Failed("It killed its worker, by a crash or for lack of memory.")
        with self._lock:
            self._idle.append(child)
        return result

    def release_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for child in idle:
            self._kill(child)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            children = list(self._all)
        for child in children:
            self._kill(child)

    def _take(self, function: Callable[..., Any]) -> ProcessPoolExecutor:
        with self._lock:
            if self._closed:
                raise RuntimeError("The worker processes have been closed.")
            if self._idle:
                return self._idle.pop()
            child = ProcessPoolExecutor(1, initializer=_start, initargs=[self._lifeline], env=ONE_THREAD)
            self._all.add(child)
            # Unpickling the function does its imports. They are not the first dataset's time, and if
            # they fail it is not that dataset's fault.
            ready = child.submit(callable, function)
        ready.result()
        return child

    def _kill(self, child: ProcessPoolExecutor) -> None:
        with self._lock:
            if child not in self._all:
                return
            self._all.remove(child)
        child.shutdown(kill_workers=True)


def _start(lifeline: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    # Ctrl-C reaches the whole process group, and must not be recorded as a dataset's failure.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent's standard output may be JSON, and its standard error has the progress bar.
    os.dup2(2, 1)
    warnings.simplefilter("ignore")


def _attempt(function: Callable[[T], R], argument: T, timeout: float) -> R | Failed:
    # Compiled code that hangs holding the GIL would outlive a killed parent. This timer needs no GIL.
    faulthandler.dump_traceback_later(timeout + _GRACE_SECONDS, exit=True)
    try:
        return function(argument)
    except (Exception, SystemExit) as error:
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failed(" ".join(_PLACES.sub("", text).split())[:_LONGEST_REASON])
    finally:
        faulthandler.cancel_dump_traceback_later()
