"""A prior: a dict of SciPy distributions, one for each parameter, taken to be independent."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from abm.errors import InputError

Floats = NDArray[np.float64]

_EXAMPLE = "such as scipy.stats.uniform(0, 1)"
_NEAR_ZERO = 2.0**-53  # the quantiles at 0 and 1 are often infinite


class Marginal:
    """One parameter's prior: a SciPy distribution of either style, cut off outside `low` and `high`."""

    def __init__(self, name: str, distribution: Any, low: float = -math.inf, high: float = math.inf) -> None:
        self.name, self.distribution = name, distribution
        first, last = _support(name, distribution)
        if hasattr(distribution, "icdf"):
            # SciPy does not export the base class of its new discrete distributions.
            self.discrete = any(base.__name__ == "DiscreteDistribution" for base in type(distribution).__mro__)
            methods = "icdf", "iccdf", "ccdf"
        else:
            self.discrete = hasattr(distribution, "pmf")
            methods = "ppf", "isf", "sf"
        self._log_density = distribution.logpmf if self.discrete else distribution.logpdf
        listed = getattr(getattr(distribution, "dist", distribution), "xk", None)  # rv_discrete(values=...)
        values = np.asarray(self.distribution.median() if listed is None else listed - listed[0] + first)
        self.listed: Floats | None = None if listed is None else values.astype(float)  # whatever the limits
        self.whole = self.discrete and bool(np.all(values == np.round(values)))
        if self.whole:
            low, high = np.ceil(low), np.floor(high)
        self.low, self.high = float(max(first, low)), float(min(last, high))
        self.truncated = self.low > first or self.high < last

        # Far up the right tail the distribution function rounds to 1, so there we count from the other end.
        before = self.low - 1 if self.whole else np.nextafter(self.low, -math.inf) if self.discrete else self.low
        from_above = self.truncated and distribution.cdf(before) > 0.5
        self._share = getattr(distribution, methods[2]) if from_above else distribution.cdf
        self._inverse = getattr(distribution, methods[1 if from_above else 0])
        self._start = float(self._share(before)) if self.truncated else 0.0
        self._end = float(self._share(self.high)) if self.truncated else 1.0
        self.mass = abs(self._end - self._start)  # the share of the distribution that is kept
        if self.low > self.high or not self.mass > 0:
            raise InputError(f"the prior of {name} has no probability from {low:g} to {high:g}, where {name} must lie")

    def within(self, low: float, high: float) -> Marginal:
        return Marginal(self.name, self.distribution, max(low, self.low), min(high, self.high))

    def quantile(self, shares: ArrayLike) -> Floats:
        inner = np.clip(np.asarray(shares, float), _NEAR_ZERO, 1 - _NEAR_ZERO)
        values = self._inverse(self._start + inner * (self._end - self._start))
        return np.asarray(np.clip(values, self.low, self.high), float)

    def cdf(self, values: ArrayLike) -> Floats:
        steps = np.floor(values) if self.whole else values  # the new style interpolates between whole numbers
        return np.asarray(np.clip((self._share(steps) - self._start) / (self._end - self._start), 0, 1), float)

    def log_density(self, values: ArrayLike) -> Floats:
        """For a discrete parameter, the log of the probability."""
        points = np.asarray(values, float)
        inside = (points >= self.low) & (points <= self.high)
        return np.where(inside, self._log_density(points) - math.log(self.mass), -np.inf)


class Prior(Mapping[str, Marginal]):
    """Its methods take and give points: arrays whose last axis has a place for each parameter, in order."""

    def __init__(self, distributions: Mapping[str, Any]) -> None:
        if not (isinstance(distributions, Mapping) and distributions):
            raise InputError(f"the prior must be a dict that gives each parameter a SciPy distribution, {_EXAMPLE}")
        for name in distributions:
            if not isinstance(name, str):
                raise InputError(f"the prior's keys must be the parameters' names, not {name!r}")
        self._marginals = {
            name: given if isinstance(given, Marginal) else Marginal(name, given)
            for name, given in distributions.items()
        }

    def __getitem__(self, name: str) -> Marginal:
        return self._marginals[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._marginals)

    def __len__(self) -> int:
        return len(self._marginals)

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        return self.quantiles(generator.random((count, len(self))))

    def quantiles(self, shares: ArrayLike) -> Floats:
        """The points that match points of the unit cube."""
        unit = np.asarray(shares, float)
        return np.stack([marginal.quantile(unit[..., i]) for i, marginal in enumerate(self.values())], axis=-1)

    def log_density(self, points: ArrayLike) -> Floats:
        array = np.asarray(points, float)
        return np.asarray(sum(marginal.log_density(array[..., i]) for i, marginal in enumerate(self.values())))

    def table(self, points: ArrayLike) -> pd.DataFrame:
        """A row for each point, with integers for the parameters that are whole numbers."""
        table = pd.DataFrame(np.asarray(points, float).reshape(-1, len(self)), columns=list(self))
        return table.astype({name: np.int64 for name, marginal in self.items() if marginal.whole})


def _support(name: str, distribution: Any) -> tuple[float, float]:
    if isinstance(distribution, stats.rv_continuous | stats.rv_discrete) and distribution.shapes:
        call = f"scipy.stats.{distribution.name}({distribution.shapes})"
        raise InputError(f"the prior of {name} needs its own parameters, as in {call}")
    has_quantiles = hasattr(distribution, "ppf") or hasattr(distribution, "icdf")
    if isinstance(distribution, type) or not (has_quantiles and hasattr(distribution, "support")):
        shown = f"{distribution!r:.60}"
        raise InputError(f"the prior of {name} must be a SciPy distribution of one number, {_EXAMPLE}; not {shown}")
    with np.errstate(invalid="ignore"):
        first, last = distribution.support()
    if np.ndim(first) or np.ndim(last):
        raise InputError(f"the prior of {name} is an array of distributions; give each parameter its own")
    if math.isnan(first) or math.isnan(last):
        raise InputError(f"the prior of {name} has impossible parameters, such as a scale that is not above 0")
    return float(first), float(last)
