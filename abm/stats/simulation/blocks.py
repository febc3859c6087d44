"""Repeating a job in blocks whose random numbers depend only on a seed and the block's place."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from abm.errors import InputError
from abm.progress import progress_bar
from abm.replication.seeds import nth_seed
from abm.replication.workers import Lost, Workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_SHARE_OF_DONE = 24


def blocks(stop: int, smallest: int, largest: int) -> Iterator[range]:
    """The places from 0 to `stop`, cut so that a longer job starts with the same blocks.

    A generator costs as much to make as dozens of cheap draws, so a block shares one. The first blocks are small,
    so that workers can share a few slow draws.
    """
    start = 0
    while start < stop:
        end = min(stop, start + min(largest, max(smallest, start // _SHARE_OF_DONE)))
        yield range(start, end)
        start = end


def stream(seed: int, name: str, place: int = 0) -> np.random.Generator:
    """One of the independent generators that a seed stands for."""
    return np.random.Generator(np.random.PCG64(_key(seed, name) + place))


@lru_cache(maxsize=1024)
def _key(seed: int, name: str) -> int:
    return (nth_seed(seed, name, 0) << 32 | nth_seed(seed, name, 1)) << 64


@contextmanager
def runner(
    job: Callable[[Item], Result], label: str, total: float, workers: int | None, executor: Any, progress: bool
) -> Iterator[Callable[[Iterable[Item], Callable[[Item], int]], Iterator[Result]]]:
    """A function that gives the job's results in the order of its items, whose sizes add up to `total`."""
    with ExitStack() as stack:
        width = 1 if workers is None and executor is None else workers
        crew = stack.enter_context(Workers(partial(_do_each, job), width, executor))
        bar = stack.enter_context(progress_bar(label, total)) if progress else None
        done = 0

        def run(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Result]:
            nonlocal done
            early: dict[int, Result] = {}
            turn = 0
            for batch in crew.run(enumerate(items), len(items) if isinstance(items, list) else math.inf):
                if isinstance(batch, Lost):
                    raise InputError("a worker process died, even on one block alone; try again with one worker")
                for number, item, result in batch or ():
                    early[number] = result
                    done += size(item)
                while turn in early:
                    yield early.pop(turn)
                    turn += 1
                if bar is not None:
                    bar(done)

        yield run


def _do_each(job: Callable[[Item], Result], batch: Iterable[tuple[int, Item]]) -> list[tuple[int, Item, Result]]:
    return [(number, item, job(item)) for number, item in batch]
