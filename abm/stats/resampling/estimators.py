"""A statistic bound to its data, which can be evaluated on any choice of units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from abm.stats.resampling.samples import Floats, Positions
from abm.stats.resampling.schemes import Groups, Scheme

_ROWS_AT_ONCE = 2**16  # resampled rows in hand at a time: few enough to stay in the processor's cache
_LEAST_CHUNK, _FEWEST_CHUNKS = 125, 6
_INNER_RESAMPLES = 50


@dataclass(frozen=True)
class Layout:
    """The form of a statistic's value. Inside, every value is a flat vector of components."""

    shape: tuple[int, ...] = ()
    names: pd.Index[Any] | None = None

    def shaped(self, flat: Any) -> Any:
        if self.names is not None:
            return pd.Series(flat, self.names)
        return np.reshape(flat, self.shape) if self.shape else np.asarray(flat).item()

    def index(self, name: str) -> pd.Index[Any]:
        if self.names is not None:
            return self.names
        return pd.Index([f"{name}{list(place) if place else ''}" for place in np.ndindex(self.shape)])

    def table(self, name: str, columns: dict[str, Any]) -> pd.DataFrame:
        return pd.DataFrame({heading: np.ravel(values) for heading, values in columns.items()}, self.index(name))


class Estimator(ABC):
    """Each method gives a matrix with a column for each component, and NaN where the statistic failed."""

    schemes: list[Scheme]  # one for each independent sample
    layout: Layout
    first_error: str | None = None
    leaves_out_quickly = False  # whether a whole jackknife takes linear time
    has_error_formula = False  # whether `errors` needs no random numbers

    @abstractmethod
    def at(self, picks: list[Positions]) -> Floats:
        """The statistic of each resample, given picks for each scheme."""

    @cached_property
    def estimate(self) -> Floats:
        value: Floats = self.at(self.whole())[0]
        return value

    def whole(self) -> list[Positions]:
        return [scheme.whole() for scheme in self.schemes]

    def draw(self, rng: np.random.Generator, count: int) -> list[Positions]:
        return [scheme.draw(rng, count) for scheme in self.schemes]

    def picks_at_once(self) -> int:
        return max(1, _ROWS_AT_ONCE // sum(scheme.rows for scheme in self.schemes))

    def chunk(self, resamples: int) -> int:
        """The resamples that share a seed. There are several chunks, so that workers can share a slow function."""
        return min(self.picks_at_once(), max(_LEAST_CHUNK, -(-resamples // _FEWEST_CHUNKS)))

    def shortcut_at_once(self) -> int | None:
        """How many resamples to ask `shortcut` for at a time, if it is to be used."""
        return None

    def shortcut(self, rng: np.random.Generator, count: int, compiled: bool) -> Floats:
        """The statistic of new resamples, which a subclass may find without listing their units."""
        step = self.picks_at_once()
        return np.vstack([self.at(self.draw(rng, min(step, count - done))) for done in range(0, count, step)])

    def errors(self, picks: list[Positions], rng: np.random.Generator) -> Floats:
        """The standard error within each resample, from a small bootstrap of it."""
        step, errors = self.picks_at_once(), []
        for outer in zip(*picks, strict=True):
            values = []
            for done in range(0, _INNER_RESAMPLES, step):
                inner = self.draw(rng, min(step, _INNER_RESAMPLES - done))
                values.append(self.at([units[again] for units, again in zip(outer, inner, strict=True)]))
            errors.append(_spread(np.vstack(values)))
        return np.array(errors)

    def without(self, place: int, groups: Groups) -> Floats:
        """The statistic without each group of the scheme in this place."""
        sizes, step = np.diff(groups.edges), self.picks_at_once()
        values = np.empty((len(sizes), len(self.estimate)))
        for size in np.unique(sizes):
            alike, kept = np.flatnonzero(sizes == size), np.arange(len(groups.order) - size)
            for done in range(0, len(alike), step):
                batch = alike[done : done + step]
                picks = [whole.repeat(len(batch), axis=0) for whole in self.whole()]
                picks[place] = groups.order[kept + size * (kept >= groups.edges[batch, None])]
                values[batch] = self.at(picks)
        return values


def _spread(values: Floats) -> Floats:
    """The standard deviation of the finite values in each column."""
    finite = np.isfinite(values)
    count = finite.sum(axis=0)
    shifted = np.where(finite, values - values[finite.argmax(axis=0), np.arange(values.shape[1])], 0)
    spread: Floats = np.sqrt(((shifted**2).sum(axis=0) - shifted.sum(axis=0) ** 2 / count) / (count - 1))
    return spread


class PairedDifference(Estimator):
    """One estimator less another, on the same picks."""

    def __init__(self, first: Estimator, second: Estimator) -> None:
        self.first, self.second = first, second
        self.schemes, self.layout = first.schemes, first.layout

    def at(self, picks: list[Positions]) -> Floats:
        return self.first.at(picks) - self.second.at(picks)


class Difference(Estimator):
    """An estimator of one sample less that of an independent one."""

    def __init__(self, first: Estimator, second: Estimator) -> None:
        self.first, self.second = first, second
        self.schemes, self.layout = first.schemes + second.schemes, first.layout
        self.leaves_out_quickly = first.leaves_out_quickly and second.leaves_out_quickly
        self.has_error_formula = first.has_error_formula and second.has_error_formula

    def at(self, picks: list[Positions]) -> Floats:
        return self.first.at(picks[:1]) - self.second.at(picks[1:])

    def shortcut_at_once(self) -> int | None:
        return min(filter(None, (each.shortcut_at_once() for each in (self.first, self.second))), default=None)

    def shortcut(self, rng: np.random.Generator, count: int, compiled: bool) -> Floats:
        return self.first.shortcut(rng, count, compiled) - self.second.shortcut(rng, count, compiled)

    def errors(self, picks: list[Positions], rng: np.random.Generator) -> Floats:
        return np.hypot(self.first.errors(picks[:1], rng), self.second.errors(picks[1:], rng))

    def without(self, place: int, groups: Groups) -> Floats:
        if place == 0:
            return self.first.without(0, groups) - self.second.estimate
        return self.first.estimate - self.second.without(0, groups)
