"""Integrals and expectations, as the mean of a function of points in the unit cube."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy.stats import qmc

from abm.errors import InputError
from abm.stats.checks import check_count
from abm.stats.priors import Marginal
from abm.stats.simulation.blocks import stream
from abm.stats.simulation.measures import Floats
from abm.stats.simulation.outputs import Columns, from_batch, from_draws
from abm.stats.simulation.tally import reduced

_MOST_DIMENSIONS = 1000
_MOST_COORDINATES = 2**21  # in memory at once
_SOBOL_BITS = 30


class Integrand:
    """`over` has a range (low, high) or a SciPy distribution for each argument: in a list, or by name in a dict."""

    def __init__(self, function: Callable[..., Any], over: Any, vectorized: bool) -> None:
        self._function, self._vectorized = function, vectorized
        self._names = list(over) if isinstance(over, Mapping) else None
        if self._names is not None:
            given = list(over.values())
        else:
            given = list(over) if isinstance(over, Iterable) else [over]
            given = [given] if given and all(map(np.isscalar, given)) else given
        self.dimensions = check_count("the number of dimensions", len(given), _MOST_DIMENSIONS)
        labels = self._names or [f"argument {number + 1}" for number in range(len(given))]
        self._axes = [_axis(label, each) for label, each in zip(labels, given, strict=True)]
        widths = [axis[1] - axis[0] for axis in self._axes if isinstance(axis, tuple)]
        self._volume = math.prod(widths) if widths else None
        self.most_points = _MOST_COORDINATES // self.dimensions

    def at_random(self, rng: np.random.Generator, count: int) -> Columns:
        return self.at(rng.random((self.dimensions, count)))

    def at(self, shares: Floats) -> Columns:
        """The outputs at points that have a row for each dimension, weighted by the volume."""
        arguments = list(map(_coordinates, self._axes, shares))
        if self._vectorized:
            columns = from_batch(self._call(*arguments), shares.shape[1])
        else:
            call = self._function if self._names is None else self._call
            columns = from_draws(list(map(call, *(argument.tolist() for argument in arguments))))
        return columns if self._volume is None else {name: values * self._volume for name, values in columns.items()}

    def _call(self, *arguments: Any) -> Any:
        if self._names is None:
            return self._function(*arguments)
        return self._function(**dict(zip(self._names, arguments, strict=True)))


def scrambled_means(integrand: Integrand, seed: int, batch: int, task: tuple[int, int]) -> dict[Hashable, Floats]:
    """Each output's mean over the first 1, 2, 4 ... points of one scrambling of Sobol's sequence."""
    scrambling, points = task
    sobol = qmc.Sobol(integrand.dimensions, bits=_SOBOL_BITS, seed=stream(seed, "scrambling", scrambling))
    size = min(points, 2 ** (batch.bit_length() - 1))
    sums, counts = [], 2 ** np.arange(size.bit_length())
    for start in range(0, points, size):
        columns = integrand.at(sobol.random(size).T + 2.0 ** -(_SOBOL_BITS + 1))  # the middles of the cells
        sums.append(size * reduced(columns, range(start, start + size)).moments.mean)
        if not start:
            early = np.array([np.cumsum(column)[counts - 1] / counts for column in columns.values()])
    batches = 2 ** np.arange(1, len(sums).bit_length())
    later = np.cumsum(sums, axis=0)[batches - 1].T / (size * batches)
    return dict(zip(columns, np.hstack([early, later]), strict=True))


def _axis(name: str, given: Any) -> tuple[float, float] | Marginal:
    if hasattr(given, "support"):
        return Marginal(name, given)
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        raise InputError(f"over needs a range (low, high) or a SciPy distribution for {name}, not {given!r}") from None
    if not -math.inf < low < high < math.inf:
        raise InputError(f"the range of {name} must be finite and rise; for an endless one, give a distribution")
    return low, high


def _coordinates(axis: tuple[float, float] | Marginal, shares: Floats) -> Any:
    if isinstance(axis, tuple):
        return axis[0] + (axis[1] - axis[0]) * shares
    return axis.quantile(shares).astype(int if axis.whole else float, copy=False)
