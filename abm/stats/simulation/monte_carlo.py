"""Estimating a mean, a probability or an integral by repeating a random function."""

from __future__ import annotations

import inspect
import math
import numbers
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.replication.precision import next_count
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count, check_level
from abm.stats.simulation.blocks import blocks, runner, stream
from abm.stats.simulation.estimate import MonteCarlo
from abm.stats.simulation.measures import Floats
from abm.stats.simulation.outputs import Columns, from_batch, from_draws
from abm.stats.simulation.tally import Part, Scramblings, Tally, reduced

MOST_DRAWS = 10_000_000_000
_USUAL_DRAWS, _FIRST_LOOK = 10_000, 100
_SMALLEST_BATCH, _LARGEST_BATCH, _LARGEST_BLOCK = 2048, 2**15, 2048
_SCRAMBLINGS, _FEWEST_POINTS = 16, 64
_HEAVY_TAIL = 0.2  # the share of the variance that one draw may hold; 1,000 exponential draws put about 0.04 there

Sampler = Callable[[np.random.Generator, int], Columns]


def monte_carlo(
    function: Callable[..., Any],
    draws: int | None = None,
    *,
    vectorized: bool = False,
    precision: float | Mapping[Hashable, float] | None = None,
    max_draws: int = 100_000_000,
    over: Any = None,
    quasi: bool = False,
    batch: int = _LARGEST_BATCH,
    level: float = 0.95,
    rng: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> MonteCarlo:
    """The mean of `function(rng)` over `draws` calls, or over as many as give intervals the half-width `precision`.

    The function returns a number, a truth value, or a sequence or dict of them. If `vectorized`, it is
    `function(rng, n)` and returns `n` draws at once, where `n` is at most `batch`.

    With `over`, a range or a SciPy distribution for each of its arguments, the function takes a point in place of
    a generator, and the result is its integral. `quasi=True` then spreads the points evenly.
    """
    if not callable(function):
        raise InputError(f"monte_carlo takes a function, not {function!r:.60}")
    if quasi and over is None:
        raise InputError("quasi-random points need `over`: a range or a distribution for each argument")
    most = check_count("max_draws", max_draws, MOST_DRAWS, least=2)
    if precision is None:
        first = most = check_count("draws", _USUAL_DRAWS if draws is None else draws, MOST_DRAWS, least=2)
    else:
        first = check_count("draws", min(_FIRST_LOOK, most) if draws is None else draws, most, least=2)
    goal = _Goal(first, most, _check_precision(precision), check_level(level))
    batch = check_count("batch", batch, 2**24)
    largest, seed = batch if vectorized else _LARGEST_BLOCK, as_seed(rng)
    label, total = "Monte Carlo", first if precision is None else math.inf
    running = partial(runner, label=label, total=total, workers=workers, executor=executor, progress=progress)

    sampler: Sampler = partial(_in_a_batch if vectorized else _singly, function)
    if over is None:
        _check_call(function, vectorized)
    else:
        from abm.stats.simulation.integration import Integrand, scrambled_means  # scipy.stats is slow to import

        integrand = Integrand(function, over, vectorized)
        sampler, largest = integrand.at_random, min(largest, integrand.most_points)
        if quasi:
            with running(partial(scrambled_means, integrand, seed, largest)) as run:
                return _from_scramblings(run, goal, seed)
    with running(partial(_draw_block, sampler, seed)) as run:
        tally, notes = _from_blocks(run, blocks(most, _SMALLEST_BATCH if vectorized else 1, largest), goal)
    kept = None
    if over is None:
        columns = zip(tally.names, tally.kept(), tally.events, strict=True)
        kept = pd.DataFrame({name: row.astype(bool) if event else row for name, row, event in columns}, copy=False)
        if len(kept) < tally.count and not tally.events.all():
            notes.append(f"The quantiles are of the first {len(kept):,} draws.")
    title = label if over is None else "Integral"
    return MonteCarlo(title, tally.names, level, seed, notes, tally, kept)


def _singly(function: Callable[..., Any], rng: np.random.Generator, count: int) -> Columns:
    first = function(rng)
    if isinstance(first, np.ndarray | list | dict):  # which the function may fill afresh at each call
        return from_draws([first.copy(), *(_copy(function(rng)) for _ in range(count - 1))])
    return from_draws([first, *map(function, repeat(rng, count - 1))])


def _copy(draw: Any) -> Any:
    return draw.copy() if hasattr(draw, "copy") else draw


def _in_a_batch(function: Callable[..., Any], rng: np.random.Generator, count: int) -> Columns:
    return from_batch(function(rng, count), count)


def _draw_block(sampler: Sampler, seed: int, block: range) -> Part:
    return reduced(sampler(stream(seed, "draws", block.start), len(block)), block)


def _check_call(function: Callable[..., Any], vectorized: bool) -> None:
    try:
        inspect.signature(function).bind(*range(1 + vectorized))
    except ValueError:  # some built-in functions have no signature
        pass
    except TypeError:
        raise InputError("the function must take (rng), or with vectorized=True, (rng, n)") from None


def _check_precision(precision: Any) -> Any:
    widths = list(precision.values()) if isinstance(precision, Mapping) else [precision]
    if precision is not None and not (widths and all(isinstance(w, numbers.Real) and float(w) > 0 for w in widths)):
        raise InputError(f"precision takes a half-width above 0, or a dict of them by output; not {precision!r}")
    return precision


@dataclass
class _Goal:
    first: int
    most: int
    precision: Any
    level: float

    def needed(self, count: int, names: list[Hashable], measures: Mapping[str, Floats]) -> int:
        """The count to look at next, which is `count` if that is enough."""
        if self.precision is None:
            return count
        wanted = self.precision if isinstance(self.precision, Mapping) else dict.fromkeys(names, self.precision)
        for name in wanted.keys() - set(names):
            raise InputError(f"precision names {name!r}, which is no output; {suggest(str(name), map(str, names))}")
        widths = dict(zip(names, (measures["high"] - measures["low"]) / 2, strict=True))
        # An output that has not varied yet may be a rare one.
        return max(
            next_count(count, widths[name], limit) if widths[name] else max(count, min(4 * count, _USUAL_DRAWS))
            for name, limit in wanted.items()
        )

    def notes(self, count: int, needed: int) -> list[str]:
        return [f"The precision was not reached in {count:,} draws; raise max_draws."] if needed > count else []


def _from_blocks(run: Callable[..., Iterator[Part]], supply: Iterator[range], goal: _Goal) -> tuple[Tally, list[str]]:
    def up_to(count: int) -> Iterator[range]:
        for block in supply:
            yield block
            if block.stop >= count:
                return

    tally, needed = None, goal.first
    while tally is None or tally.count < min(needed, goal.most):
        for part in run(up_to(needed), len):
            if tally is None:
                tally = Tally(part)
            else:
                tally.add(part)
        assert tally is not None
        needed = goal.needed(tally.count, tally.names, tally.measures(goal.level))
    return tally, [*goal.notes(tally.count, needed), *_doubts(tally)]


def _doubts(tally: Tally) -> list[str]:
    kept, amounts = tally.kept(), ~tally.events
    constant = amounts & (tally.moments.squares == 0)
    squares = (kept - kept.mean(axis=1, keepdims=True)) ** 2
    heavy = amounts & (kept.shape[1] >= 1000) & (squares.max(axis=1) > _HEAVY_TAIL * squares.sum(axis=1))
    heavy &= squares.max(axis=1) > (1e-12 * tally.moments.mean) ** 2  # rounding errors are no tail
    doubts = {
        "{} never varied, so its error shows as 0; a rarer outcome may have been missed.": constant,
        "One draw holds much of the variance of {}. Its error may be too small, or it may have no mean.": heavy,
    }
    return [text.format(tally.names[i]) for text, flags in doubts.items() for i in np.flatnonzero(flags)[:3]]


def _from_scramblings(run: Callable[..., Iterator[Mapping[Hashable, Floats]]], goal: _Goal, seed: int) -> MonteCarlo:
    needed = goal.first if goal.precision is None else min(goal.most, max(goal.first, _SCRAMBLINGS * _FEWEST_POINTS))
    while True:
        points = 2 ** max(0, math.ceil(math.log2(needed / _SCRAMBLINGS)))  # the points are even at powers of two
        parts = list(run([(scrambling, points) for scrambling in range(_SCRAMBLINGS)], lambda task: task[1]))
        names, count = list(parts[0]), points * _SCRAMBLINGS
        means = np.array([[part[name] for name in names] for part in parts]).transpose(0, 2, 1)
        found = Scramblings(means)
        needed = goal.needed(count, names, found.measures(goal.level))
        if needed == count or count >= goal.most:
            return MonteCarlo("Quasi-random integral", names, goal.level, seed, goal.notes(count, needed), found)
        needed = min(needed, goal.most)
