"""Resamples, drawn in chunks that each have their own seed, so that any worker may take any chunk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from abm.errors import InputError
from abm.progress import progress_bar
from abm.replication.seeds import nth_seed
from abm.replication.workers import Lost, Workers
from abm.stats.resampling.estimators import Estimator
from abm.stats.resampling.samples import Floats

T = TypeVar("T")
Drawn: TypeAlias = tuple[Floats, str | None]  # a row of values for each resample, and the first error met
Source: TypeAlias = Callable[[np.random.Generator, int], Drawn]  # of so many resamples


def generator(seed: int, stream: str, index: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(nth_seed(seed, stream, index)))


def run_chunks(work: Callable[[int], T], count: int, workers: int | None, label: str) -> Iterator[tuple[int, T]]:
    """Each number below `count` with its result, in any order."""
    done = 0
    with Workers(partial(_work_through, work), workers) as pool, progress_bar(f"{label}, %", 100) as show:
        for batch in pool.run(range(count), count):
            if isinstance(batch, Lost):
                raise InputError("a worker process died while running your function; try workers=1")
            yield from batch or ()
            done += len(batch or ())
            if show:
                show(100 * done // count)


def _work_through(work: Callable[[int], T], chunks: Iterable[int]) -> list[tuple[int, T]]:
    with np.errstate(all="ignore"):  # values that are not finite are counted later
        return [(chunk, work(chunk)) for chunk in chunks]


def draw_in_chunks(source: Source, total: int, step: int, seed: int, workers: int | None) -> Drawn:
    """`step` is part of the result, so it must follow from the problem alone."""
    values, errors = np.empty(0), {}
    work = partial(_draw_chunk, source, total, step, seed)
    for chunk, (part, error) in run_chunks(work, -(-total // step), workers, "Resampling"):
        if not values.size:
            values = np.empty((total, part.shape[1]))
        values[chunk * step : (chunk + 1) * step] = part
        if error:
            errors[chunk] = error
    return values, errors[min(errors)] if errors else None


def _draw_chunk(source: Source, total: int, step: int, seed: int, chunk: int) -> Drawn:
    return source(generator(seed, "resamples", chunk), min(step, total - chunk * step))


@dataclass(frozen=True)
class Resampler:
    """A source of the statistic's values, followed in each row by their standard errors if `studentised`."""

    estimator: Estimator
    studentised: bool
    se: Estimator | None
    compiled: bool

    def chunk(self, resamples: int) -> int:
        return (not self.studentised and self.estimator.shortcut_at_once()) or self.estimator.chunk(resamples)

    def __call__(self, rng: np.random.Generator, count: int) -> Drawn:
        if not self.studentised and self.estimator.shortcut_at_once():
            return self.estimator.shortcut(rng, count, self.compiled), None
        return self.at(self.estimator.draw(rng, count), rng), self.estimator.first_error

    def at(self, picks: list[Any], rng: np.random.Generator) -> Floats:
        values = self.estimator.at(picks)
        if not self.studentised:
            return values
        return np.hstack([values, self.se.at(picks) if self.se else self.estimator.errors(picks, rng)])

    def own_errors(self, rng: np.random.Generator) -> list[float | None]:
        """The data's standard errors by the resamples' formula; None where that of the draws is to be used."""
        if self.studentised and (self.se or self.estimator.has_error_formula):
            return list(np.split(self.at(self.estimator.whole(), rng)[0], 2)[1])
        return [None] * len(self.estimator.estimate)
