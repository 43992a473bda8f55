"""Running tasks on a Dask cluster. Its machines need this package, and no shared file system."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ipt_engine.messages.errors import InputError
from metadb.sources.isolation import IsolatedCalls

# Dask cannot stop a running task, so each Dask worker hands its tasks to children that it can kill.
_children = IsolatedCalls()


@contextmanager
def open_cluster(address: str) -> Iterator[tuple[Callable[..., Any], Callable[[], int]]]:
    """A function that submits the arguments of `IsolatedCalls.call`, and one that counts the threads."""
    client = _connect(address)
    submit = partial(client.get_executor(pure=False).submit, _on_worker)

    def slots() -> int:
        # A cluster that is still starting has no workers, and then a task waits for the first.
        return max(1, sum(client.nthreads().values()))

    with client:
        try:
            yield submit, slots
        except Exception as error:
            from distributed import KilledWorker

            if client.status == "running" and not isinstance(error, KilledWorker | CancelledError | OSError):
                raise
            raise InputError(
                f"The Dask cluster at {address} stopped working ({type(error).__name__}). Check that it runs "
                "and has ipt-recommender installed, then run the same command again: finished work is kept."
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(_release, on_error="ignore")


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError("A cluster needs Dask. Install the 'dask' extra.") from error
    connect: Any = distributed.Client
    try:
        return connect(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler` and give its address."
        ) from error


def _on_worker(*call: Any) -> Any:
    # Daemons may have no children, lest they leave orphans. These children end with their parent.
    multiprocessing.current_process().daemon = False
    return _children.call(*call)


def _release() -> None:
    _children.release_idle()
