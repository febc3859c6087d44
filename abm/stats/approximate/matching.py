"""Which runs are near enough to the data to be accepted."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError, suggest
from abm.stats.approximate.learning import informative_misses
from abm.stats.priors import Floats

Distance: TypeAlias = str | Callable[[Floats, Floats], float] | None
Rows = NDArray[np.intp]

DISTANCES = ("learned", "scaled", "euclidean")
_FEWEST_TO_LEARN_FROM = 40
_MOST_SCALING = 10_000
_REACH = 1.5
_MOST_RUNS_PER_DRAW = 4  # a few heavy weights must not drag the tolerance up


@dataclass(frozen=True)
class Match:
    rows: Rows  # of the accepted runs, nearest first
    misses: Floats | None = None  # along the learned directions
    leverage: float = 0.0


class Matcher:
    """The rule for distances. `add` gives it each generation's summaries."""

    def __init__(self, observed: Floats, units: Rows, distance: Distance, tolerance: float | None) -> None:
        if not (tolerance is None or (isinstance(tolerance, numbers.Real) and 0 <= tolerance < math.inf)):
            raise InputError(
                f"tolerance must be a number from 0 up, or None to let the budget decide; not {tolerance!r}"
            )
        if distance is None:
            distance = "learned" if tolerance is None else "scaled"
        if not (callable(distance) or (isinstance(distance, str) and distance in DISTANCES)):
            raise InputError(f"there is no distance {distance!r}; {suggest(str(distance), DISTANCES)}")
        if distance == "learned" and tolerance is not None:
            raise InputError("a learned distance has no fixed unit, so it takes no tolerance; choose another distance")
        self.observed, self.distance, self.tolerance = observed, distance, tolerance
        self._units = units
        self.distances = np.empty(0)  # infinite where a run failed or a summary is not finite
        self._scale: Any = 1.0 if distance == "euclidean" else None

    def add(self, summaries: Floats) -> None:
        usable = np.isfinite(summaries).all(axis=1)
        distances = np.full(len(summaries), np.inf)
        if callable(self.distance):
            distances[usable] = [self._own_distance(self.distance, row) for row in summaries[usable]]
        elif usable.any():
            misses = summaries[usable] - self.observed
            if self._scale is None:
                self._scale = _large(misses, self._units)
            distances[usable] = _length(misses / self._scale)
        self.distances = np.concatenate([self.distances, distances])

    def nearest(self, weights: Floats, wanted: float) -> Match:
        """The nearest runs that are worth `wanted` independent draws, by the plain distance."""
        return Match(_nearest(self.distances, weights, wanted))

    def learned(self, plain: Match, summaries: Floats, scores: Floats, weights: Floats, wanted: float) -> Match | None:
        """The same by a learned distance, if one is asked for and can do better than `plain`."""
        if self.distance != "learned" or not self.distances[plain.rows].any():
            return None
        # A straight line fits only near the data. The neighbourhood is centred on the nearest runs, because one centred
        # on the data would favour runs that share their noise, and the regression would learn that noise.
        centre = summaries[plain.rows].mean(axis=0)
        radii = _length((summaries - centre) / self._scale)
        reach = max(radii[plain.rows].max(), _length((self.observed[None] - centre) / self._scale)[0])
        around = np.flatnonzero(radii <= _REACH * reach)
        if len(around) < _FEWEST_TO_LEARN_FROM:
            return None
        misses, leverage = informative_misses(summaries[around] - self.observed, scores[around])
        best = _nearest(_length(misses), weights[around], wanted)
        return Match(around[best], misses[best], leverage)

    def within(self, tolerance: float) -> Match:
        order = np.argsort(self.distances, kind="stable")
        return Match(order[self.distances[order] <= tolerance])

    def name(self, match: Match) -> str:
        """Of the distance that chose these runs."""
        if not isinstance(self.distance, str):
            return "own"
        return "scaled" if self.distance == "learned" and match.misses is None else self.distance

    def _own_distance(self, distance: Callable[[Floats, Floats], float], row: Floats) -> float:
        value = distance(row, self.observed.copy())
        if not isinstance(value, numbers.Real | np.bool_) or value < 0:
            raise InputError(f"distance must return one number, 0 or more; not {value!r:.60}")
        return math.inf if math.isnan(value) else float(value)


def _length(misses: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", misses, misses)))


def _large(misses: Floats, units: Rows) -> Floats:
    """The ninth decile of the misses, for each set of summaries that share a unit. Exact hits are left out.

    A standard deviation would be set by the runs that explode, and a median by those that die out at once.
    """
    scales = np.ones(len(units))
    for columns in np.split(np.arange(len(units)), np.flatnonzero(np.diff(units)) + 1):
        if (sizes := np.abs(misses[:_MOST_SCALING, columns])).any():
            scales[columns] = np.quantile(sizes[sizes > 0], 0.9)
    return scales


def _nearest(distances: Floats, weights: Floats, wanted: float) -> Rows:
    """Runs that tie are taken or left together, whichever brings their effective number nearer to `wanted`."""
    order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    if not len(order):
        return order
    ends = np.flatnonzero(np.diff(distances[order], append=np.inf) > 0)
    worth = (np.cumsum(weights[order]) ** 2 / np.cumsum(weights[order] ** 2))[ends]
    worth = np.maximum(worth, (ends + 1) / _MOST_RUNS_PER_DRAW)
    cut = int(np.argmax(worth >= min(wanted, worth.max())))
    if cut and wanted / worth[cut - 1] < worth[cut] / wanted:
        cut -= 1
    return order[: ends[cut] + 1]
