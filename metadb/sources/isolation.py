"""Work on a dataset in a child process, where a hang or a crash costs only that one call."""

import faulthandler
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ipt_engine.messages.errors import InputError
from ipt_engine.processes.pool import Pool
from ipt_engine.processes.worker import Worker, WorkerDied

_GRACE_SECONDS = 10
_LONGEST_REASON = 300
# Addresses, hosts and the folders of a path. Reasons are stored, and databases are passed around.
_PLACES = re.compile(r"\w+://[^\s'\"]+|host='[^']*'|(?<![\w.])(?:[A-Za-z]:|~|\.+)?[\\/](?:[^'\"\\/:]+[\\/])+")


@dataclass(frozen=True)
class Failed:
    reason: str


class IsolatedCalls(Pool):
    def __init__(self) -> None:
        super().__init__(partial(Worker, "loky"))

    def call[T, R](self, function: Callable[[T], R], argument: T, timeout: float) -> R | Failed:
        with self.lend() as worker:
            # Unpickling the function does its imports. They are not the first dataset's time, and if
            # they fail it is not that dataset's fault.
            worker.call(partial(callable, function))
            try:
                result: R | Failed = worker.call(partial(_attempt, function, argument, timeout), timeout)
            except TimeoutError:
                return Failed(f"It did not finish in {timeout:g} s. Raise --timeout.")
            except WorkerDied:
                return Failed("It killed its worker, by a crash or for lack of memory.")
            return result


def _attempt[T, R](function: Callable[[T], R], argument: T, timeout: float) -> R | Failed:
    # Outside Linux, code that hangs holding the GIL would outlive a killed parent. This timer needs no GIL.
    faulthandler.dump_traceback_later(timeout + _GRACE_SECONDS, exit=True)
    try:
        return function(argument)
    except (Exception, SystemExit) as error:
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failed(" ".join(_PLACES.sub("", text).split())[:_LONGEST_REASON])
    finally:
        faulthandler.cancel_dump_traceback_later()
