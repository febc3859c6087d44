"""Means and their errors, gathered a block of draws at a time in bounded memory."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.replication.precision import mean_interval
from abm.stats.simulation.measures import Floats
from abm.stats.simulation.outputs import Columns

MOST_KEPT = 1_000_000  # numbers, over all outputs
_STEP = 1.02  # between the counts at which the running estimate is noted


class Moments(NamedTuple):
    """Of each output. With a row for each of several counts, `draws` is a column."""

    draws: Any
    mean: Floats
    squares: Floats  # summed, about the mean

    def joined(self, other: Moments) -> Moments:
        draws, gap = self.draws + other.draws, other.mean - self.mean
        share = other.draws / draws
        return Moments(draws, self.mean + gap * share, self.squares + other.squares + gap**2 * (self.draws * share))

    def measures(self, level: float, events: NDArray[np.bool_]) -> dict[str, Floats]:
        with np.errstate(invalid="ignore", divide="ignore"):
            sd = np.sqrt(self.squares / (self.draws - 1))
        error = sd / np.sqrt(self.draws)
        intervals = [mean_interval(self.mean, error, self.draws, level, shares) for shares in (True, False)]
        low, high = np.where(events, *intervals)
        return {"estimate": self.mean, "mcse": error, "low": low, "high": high, "sd": sd}


class Part(NamedTuple):
    """All that is needed of a block of draws."""

    names: list[Hashable]
    events: list[bool]  # whether each output is true or false
    moments: Moments
    kept: Floats | None  # a row for each output


def reduced(columns: Columns, block: range) -> Part:
    count, events = len(block), [column.dtype == bool for column in columns.values()]
    means, squares = np.empty((2, len(columns)))
    for i, (name, column) in enumerate(columns.items()):
        if events[i]:
            means[i] = share = np.count_nonzero(column) / count
            squares[i] = count * share * (1 - share)
            continue
        with np.errstate(invalid="ignore", over="ignore"):
            shifted = column - column[0]  # so that a constant has no spread at all
            centre = shifted.sum() / count
            shifted -= centre
            means[i], squares[i] = column[0] + centre, np.einsum("i,i", shifted, shifted)
        if not np.isfinite(squares[i]):
            place = int(np.abs(column).argmax())
            raise InputError(f"the function's {name} is {column[place]} at draw {block[place]:,}, so it has no mean")
    room = MOST_KEPT // len(columns) - block.start
    kept = np.array([column[:room] for column in columns.values()], float) if room > 0 else None
    return Part(list(columns), events, Moments(count, means, squares), kept)


class Tally:
    """Takes the parts in the order of their draws, so that rounding too is the same for any number of workers."""

    def __init__(self, first: Part) -> None:
        self.names, self.events, self.moments = first.names, np.array(first.events), first.moments
        self._kept = [] if first.kept is None else [first.kept]
        self._later: list[Moments] = []

    def add(self, part: Part) -> None:
        if part.names != self.names:
            raise InputError("the function must return the same outputs, in the same order, at every draw")
        self.events &= part.events
        self.moments = self.moments.joined(part.moments)
        if part.kept is not None:
            self._kept.append(part.kept)
        elif not self._later or self.moments.draws >= _STEP * self._later[-1].draws:
            self._later.append(self.moments)

    @property
    def count(self) -> int:
        return int(self.moments.draws)

    def measures(self, level: float) -> dict[str, Floats]:
        return self.moments.measures(level, self.events)

    def kept(self) -> Floats:
        """The first draws, with a row for each output."""
        self._kept = [np.concatenate(self._kept, axis=1)]
        return self._kept[0]

    def history(self, level: float) -> tuple[Any, dict[str, Floats]]:
        """The measures as they stood at counts that grow by a constant factor, and at the end."""
        kept = self.kept()
        counts = np.unique(np.ceil(_STEP ** np.arange(np.log(kept.shape[1]) / np.log(_STEP))).astype(int))
        shifted = kept - kept[:, :1]
        sums, squares = (np.cumsum(each, axis=1)[:, counts - 1] for each in (shifted, shifted**2))
        early = map(Moments, counts, (kept[:, :1] + sums / counts).T, np.maximum(squares - sums**2 / counts, 0).T)
        steps = [*(step for step in (*early, *self._later) if step.draws < self.moments.draws), self.moments]
        history = Moments(*(np.vstack(column) for column in zip(*steps, strict=True)))
        return history.draws, history.measures(level, self.events)


class Scramblings:
    """Quasi-random points are not independent, so the error comes from how several scramblings of them differ."""

    def __init__(self, means: Floats) -> None:
        """`means` is by scrambling, then for its first 1, 2, 4 ... points, then by output."""
        self._moments = Moments(len(means), means.mean(axis=0), len(means) * means.var(axis=0))
        self._counts = len(means) * 2 ** np.arange(means.shape[1])
        self.count = int(self._counts[-1])

    def measures(self, level: float) -> dict[str, Floats]:
        return {name: rows[-1] for name, rows in self.history(level)[1].items() if name != "sd"}

    def history(self, level: float) -> tuple[Any, dict[str, Floats]]:
        return self._counts, self._moments.measures(level, np.array(False))
