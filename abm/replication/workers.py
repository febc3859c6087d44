"""Handing a stream of items to workers, in batches that each take about a second."""

from __future__ import annotations

import concurrent.futures
import itertools
import math
import numbers
import queue
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import loky

from abm.errors import InputError
from abm.memory import require_memory
from abm.replication.parcels import Parcel
from abm.replication.pools import DaskPool, LocalPool, Pool, connect, is_dask_client

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_SECONDS = 1.0
_PULSE_SECONDS = 0.25
_LARGEST_BATCH = 20_000
_BYTES_FOR_A_WORKER = 150e6  # its imports alone


class Batch(Generic[Item]):
    """Items to take one at a time. It ends early once its time is up, and the rest are handed out again."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items, self.taken = items, 0

    def __iter__(self) -> Iterator[Item]:
        deadline = time.monotonic() + _BATCH_SECONDS
        for item in self.items:
            self.taken += 1
            yield item
            if time.monotonic() > deadline:
                return


@dataclass(frozen=True)
class Lost(Generic[Item]):
    """An item whose process died, even when it ran alone."""

    item: Item


def check_workers(workers: int | None, executor: Any) -> None:
    if workers is not None and not (isinstance(workers, numbers.Integral) and workers >= 1):
        raise InputError(f"workers must be a whole number from 1 up, not {workers!r}")
    if workers is not None and executor is None:
        require_memory(workers - 1, "more processes", _BYTES_FOR_A_WORKER, "use fewer workers")
    if not (executor is None or isinstance(executor, str | concurrent.futures.Executor)):
        if not is_dask_client(executor):
            raise InputError(f"executor must be a Dask client, its address or an Executor; not {executor!r}")
    if workers is not None and (isinstance(executor, str) or is_dask_client(executor)):
        raise InputError("a cluster has its own workers; give workers or a cluster, not both")


class Workers(Generic[Item, Result]):
    """Runs `job`, a function of an iterable of items. It must finish each item that it takes, and may stop early.

    `workers` is a number of local processes, by default one for each core; 1 runs the job in this process.
    `executor` is a Dask client, a Dask scheduler's address, or a `concurrent.futures` executor.
    """

    def __init__(
        self, job: Callable[[Iterable[Item]], Result], workers: int | None = None, executor: Any = None
    ) -> None:
        check_workers(workers, executor)
        self._job, self._width = job, int(workers or loky.cpu_count())
        self.in_process = executor is None and self._width == 1
        self._parcel = None if self.in_process else Parcel(job)
        self._own_client = connect(executor) if isinstance(executor, str) else None
        self._executor = self._own_client or executor
        self._pool: Pool | None = None
        self._running: dict[Any, list[Item]] = {}
        self._size = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None and self._running:
            self._pool.abandon(list(self._running))
        if self._own_client is not None:
            self._own_client.close()

    def run(self, items: Iterable[Item], count: float = math.inf) -> Iterator[Result | Lost[Item] | None]:
        """The results of batches in any order, with None now and then while waiting.

        Items are taken only as they are needed. Their `count`, if known, lets the last be shared evenly.
        """
        stream = iter(items)
        if self._parcel is None:
            for first in stream:
                yield self._job(Batch(itertools.chain([first], itertools.islice(stream, _LARGEST_BATCH))))
            return
        if self._pool is None:
            if is_dask_client(self._executor):
                self._pool = DaskPool(self._executor, self._parcel)
            elif self._executor is None:
                self._pool = LocalPool(self._parcel, self._width)
            else:
                self._pool = Pool(self._executor, self._parcel, self._width)
        yield from self._share_out(self._pool, stream, count)

    def _share_out(self, pool: Pool, stream: Iterator[Item], left: float) -> Iterator[Result | Lost[Item] | None]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        returned: deque[Item] = deque()
        # When a process dies, the batches then in hand run again one at a time, halved until the cause is alone.
        suspects: deque[list[Item]] = deque()
        on_trial = None

        def submit(batch: list[Item]) -> Any:
            future = pool.submit(_run_batch, Batch(batch))
            self._running[future] = batch
            future.add_done_callback(finished.put)
            return future

        while True:
            if suspects and not self._running:
                on_trial = submit(suspects.popleft())
            while not suspects and on_trial not in self._running and len(self._running) < 2 * pool.width():
                size = max(1, int(min(self._size, left / (2 * pool.width()))))
                batch = [returned.popleft() for _ in range(min(size, len(returned)))]
                batch += itertools.islice(stream, size - len(batch))
                if not batch:
                    break
                left -= len(batch)
                submit(batch)
            if not self._running:
                return
            try:
                future = finished.get(timeout=_PULSE_SECONDS)
            except queue.Empty:
                yield None
                continue
            batch = self._running.pop(future)
            try:
                result, taken, seconds = future.result()
            except concurrent.futures.CancelledError as error:
                raise InputError("the workers' scheduler has gone away, or cancelled the work") from error
            except Exception as error:
                if not pool.lost_worker(error):
                    raise
                if future is on_trial and len(batch) == 1:
                    yield Lost(batch[0])
                else:
                    suspects += filter(None, [batch[: len(batch) // 2], batch[len(batch) // 2 :]])
                continue
            returned += batch[taken:]
            left += len(batch) - taken
            self._size = min(math.ceil(0.8 * taken * _BATCH_SECONDS / max(seconds, 1e-6)), _LARGEST_BATCH)
            yield result


def _run_batch(parcel: Parcel, batch: Batch[Any]) -> tuple[Any, int, float]:
    try:
        job = parcel.open()
    except Exception as error:
        raise InputError(f"a worker could not load the code ({type(error).__name__}: {error})") from error
    start = time.perf_counter()
    return job(batch), batch.taken, time.perf_counter() - start
