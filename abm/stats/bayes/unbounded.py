"""Each parameter as a real number without limits, which is what a sampler moves best in."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from abm.stats.priors import Floats, Marginal


class Unbounded:
    """A logit between two limits, a log beside one. Each value of a discrete prior owns a stretch of length 1."""

    def __init__(self, prior: Marginal) -> None:
        self._prior, self._listed = prior, prior.listed
        self._low: float = prior.low if self._listed is None else 0
        self._high: float = prior.high if self._listed is None else len(self._listed) - 1
        if prior.discrete:
            self._origin = float(prior.quantile(0.5)) if self._listed is None else 0.0
            self._low, self._high = self._low - 0.5, self._high + 0.5

    def position(self, values: Floats, generator: np.random.Generator) -> Floats:
        if self._listed is not None:
            values = np.searchsorted(self._listed, values).astype(float)
        if self._prior.discrete:
            values = values + generator.uniform(-0.5, 0.5, values.shape)
        with np.errstate(divide="ignore"):
            above = np.log(values - self._low) if math.isfinite(self._low) else None
            below = np.log(self._high - values) if math.isfinite(self._high) else None
        if above is None:
            return values if below is None else below
        return np.asarray(above if below is None else above - below)

    def values(self, positions: Floats) -> tuple[Floats, Floats]:
        """The parameter's values, and the log of the prior density of the positions."""
        low, high = self._low, self._high
        log_slope: Floats | float
        if math.isfinite(low) and math.isfinite(high):
            values = low + (high - low) * special.expit(positions)
            log_slope = special.log_expit(positions) + special.log_expit(-positions) + math.log(high - low)
        elif math.isfinite(low) or math.isfinite(high):
            with np.errstate(over="ignore"):
                values = low + np.exp(positions) if math.isfinite(low) else high - np.exp(positions)
            log_slope = positions
        else:
            values, log_slope = positions, 0.0
        inside = (values > low) & (values < high)  # rounding can land on a limit, where a density may be infinite
        if self._prior.discrete:
            values = self._origin + np.round(values - self._origin)
        if self._listed is not None:
            values = self._listed.take(values.astype(int), mode="clip")
        with np.errstate(all="ignore"):
            return values, np.where(inside, self._prior.log_density(values) + log_slope, -np.inf)
