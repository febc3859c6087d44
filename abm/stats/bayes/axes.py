"""One parameter's side of a grid."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.stats.checks import check_sample
from abm.stats.priors import Floats, Marginal

MOST_POINTS = 10_000_000
_TAIL = 1e-10  # the prior probability that lies beyond each end of the first grid
_FARTHEST = 1e100
_LEAST_MASS = 1e-9  # below this, a difference of two values of the distribution function is mostly rounding
_LEAST_SHRINKING = 0.7  # a window that would keep more of its width than this stays as it is


@dataclass(frozen=True)
class Cells:
    values: Floats
    log_mass: Floats  # the prior probability of each cell
    edges: Floats | None = None  # None for a discrete parameter


class Axis(ABC):
    def __init__(self, prior: Marginal) -> None:
        self.prior = prior

    @abstractmethod
    def cells(self, count: int) -> Cells:
        """`count` is for an axis that is free to choose."""

    def follow(self, matters: NDArray[np.bool_]) -> bool:
        """Moves to where the posterior is, given which cells matter. Says whether it moved."""
        return False

    def _continuous(self, values: Floats, edges: Floats) -> Cells:
        mass = np.diff(self.prior.cdf(edges))
        with np.errstate(divide="ignore", invalid="ignore"):
            by_density = self.prior.log_density((edges[1:] + edges[:-1]) / 2) + np.log(np.diff(edges))
            return Cells(values, np.where(mass > _LEAST_MASS, np.log(mass), by_density), edges)


class Listed(Axis):
    """At values that the user gave, or that a discrete prior lists."""

    def __init__(self, prior: Marginal, values: Any) -> None:
        super().__init__(prior)
        self._values = np.unique(check_sample(f"the grid of {prior.name}", values))
        self._values = self._values[(self._values >= prior.low) & (self._values <= prior.high)]
        if len(self._values) < (1 if prior.discrete else 2):
            raise InputError(
                f"the grid of {prior.name} has too few values from {prior.low:g} to {prior.high:g}, where its prior is"
            )

    def cells(self, count: int) -> Cells:
        values = self._values
        if self.prior.discrete:
            return Cells(values, self.prior.log_density(values))
        return self._continuous(values, np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]]))


class Counted(Axis):
    """Every value of a discrete prior whose values are 1 apart. An endless one grows as far as it matters."""

    def __init__(self, prior: Marginal) -> None:
        super().__init__(prior)
        self._low, self._high = _first_window(prior)

    def cells(self, count: int) -> Cells:
        check_size(self._high - self._low + 1)
        values = np.arange(self._low, self._high + 0.5)
        return Cells(values, self.prior.log_density(values))

    def follow(self, matters: NDArray[np.bool_]) -> bool:
        before = self._low, self._high
        self._low = max(self.prior.low, self._low - len(matters) * matters[0])
        self._high = min(self.prior.high, self._high + len(matters) * matters[-1])
        return before != (self._low, self._high)


class Window(Axis):
    """A stretch of a continuous prior, which closes in on the posterior or goes out to meet it.

    Cells are even on an asinh scale: nearly even where the posterior is compact, and wider out in long tails.
    """

    def __init__(self, prior: Marginal) -> None:
        super().__init__(prior)
        # A vague prior on a scale, such as invgamma(0.001), has quartiles beyond what a float can hold.
        with np.errstate(divide="ignore", over="ignore"):
            lower, median, upper = prior.quantile([0.25, 0.5, 0.75]).clip(-_FARTHEST, _FARTHEST)
        limits = [limit for limit in (prior.low, prior.high) if math.isfinite(limit)]
        self._centre = limits[0] if len(limits) == 1 else median
        self._scale = np.clip(4 * (upper - lower), 1 / _FARTHEST, 1e20) if upper < _FARTHEST else 1.0
        self._limits = self._position(np.array([prior.low, prior.high]))
        self._ends = self._position(np.array(_first_window(prior)))

    def cells(self, count: int) -> Cells:
        marks = self._centre + self._scale * np.sinh(np.linspace(self._ends[0], self._ends[1], 2 * count + 1))
        marks = np.clip(marks, self.prior.low, self.prior.high)
        return self._continuous(marks[1::2], marks[::2])

    def follow(self, matters: NDArray[np.bool_]) -> bool:
        count, (start, end) = len(matters), self._ends
        first, last = np.flatnonzero(matters)[[0, -1]]
        places = np.array([-count if matters[0] else first - 1, 2 * count if matters[-1] else last + 2])
        ends = np.clip(start + (end - start) * places / count, *self._limits)
        if ends[0] >= start and ends[1] <= end + (end - start) / count / 2:
            if ends[1] - ends[0] > _LEAST_SHRINKING * (end - start):
                return False
        self._ends = ends
        return True

    def _position(self, values: Floats) -> Floats:
        return np.asarray(np.arcsinh((values.clip(-_FARTHEST, _FARTHEST) - self._centre) / self._scale))


def axis_for(prior: Marginal, values: Any) -> Axis:
    if values is None:
        values = prior.listed
    if values is not None:
        return Listed(prior, values)
    return Counted(prior) if prior.discrete else Window(prior)


def check_size(points: float) -> None:
    if points > MOST_POINTS:
        raise InputError(
            f"the grid would have {points:,.0f} points, and the limit is {MOST_POINTS:,}; use sample_posterior"
        )


def _first_window(prior: Marginal) -> tuple[float, float]:
    with np.errstate(divide="ignore", over="ignore"):
        low, high = prior.quantile([_TAIL, 1 - _TAIL])
    return prior.low if math.isfinite(prior.low) else low, prior.high if math.isfinite(prior.high) else high
