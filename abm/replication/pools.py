"""The places where work can run: processes on this machine, a Dask cluster, or any executor."""

from __future__ import annotations

import concurrent.futures
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import loky

from abm.errors import InputError, InterpretedWarning
from abm.extras import import_extra
from abm.replication.parcels import Parcel

_IDLE_SECONDS = 300
_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_COUNTS = 5


class Pool:
    """Any `concurrent.futures` executor, and the base of the others."""

    def __init__(self, executor: Any, parcel: Parcel, width: int) -> None:
        self._executor, self._parcel, self._width = executor, parcel, width

    def width(self) -> int:
        """How many calls can run at once."""
        return self._width

    def submit(self, function: Callable[..., Any], argument: Any) -> Any:
        """A future of `function(parcel, argument)`."""
        return self._executor.submit(function, self._parcel, argument)

    def lost_worker(self, error: BaseException) -> bool:
        """Whether this error means that a process died, and the pool can go on."""
        return False

    def abandon(self, futures: list[Any]) -> None:
        for future in futures:
            future.cancel()


class LocalPool(Pool):
    """Processes that outlive one study, and so keep their imports."""

    def __init__(self, parcel: Parcel, width: int) -> None:
        super().__init__(None, parcel, width)
        self._surroundings = os.getcwd(), list(sys.path), dict(os.environ)

    def submit(self, function: Callable[..., Any], argument: Any) -> Any:
        # Asked for each time, because that replaces an executor that a dead worker has broken.
        self._executor = loky.get_reusable_executor(
            self._width, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),)
        )
        try:
            return self._executor.submit(_call_within, self._surroundings, function, self._parcel, argument)
        except loky.BrokenProcessPool as error:
            failed: concurrent.futures.Future[Any] = concurrent.futures.Future()
            failed.set_exception(error)
            return failed

    def lost_worker(self, error: BaseException) -> bool:
        return isinstance(error, loky.process_executor.TerminatedWorkerError)

    def abandon(self, futures: list[Any]) -> None:
        if not all(future.done() for future in futures):
            self._executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    warnings.simplefilter("ignore", InterpretedWarning)  # the parent gives the notice, once
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()


def _call_within(
    surroundings: tuple[str, list[str], dict[str, str]], function: Callable[..., Any], *arguments: Any
) -> Any:
    folder, sys.path[:], environment = surroundings
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
    return function(*arguments)


class DaskPool(Pool):
    def __init__(self, client: Any, parcel: Parcel) -> None:
        # The result of a task, unlike scattered data, is made again if the worker that holds it dies.
        super().__init__(client, client.submit(_itself, parcel, pure=False), 0)
        self._counted = -float("inf")
        if not client.nthreads():
            warnings.warn("the cluster has no workers yet; waiting for one", stacklevel=1)

    def width(self) -> int:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._width, self._counted = max(1, sum(self._executor.nthreads().values())), time.monotonic()
        return self._width

    def submit(self, function: Callable[..., Any], argument: Any) -> Any:
        return self._executor.submit(function, self._parcel, argument, pure=False)

    def lost_worker(self, error: BaseException) -> bool:
        return isinstance(error, sys.modules["distributed"].KilledWorker)

    def abandon(self, futures: list[Any]) -> None:
        if self._executor.status == "running":
            self._executor.cancel(futures)


def _itself(value: Any) -> Any:
    return value


def is_dask_client(executor: Any) -> bool:
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


def connect(address: str) -> Any:
    """A Dask client of the scheduler at this address."""
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
