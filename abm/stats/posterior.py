"""A posterior as weighted draws, however they were got."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.errors import InputError, suggest
from abm.stats.checks import check_level, seeded
from abm.stats.priors import Floats, Prior
from abm.stats.report import Report


@dataclass(repr=False, eq=False, kw_only=True)
class Posterior(Report):
    """Subclasses add fields, a heading and, if their draws are not independent, their own `ess` or `mcse`."""

    prior: Prior
    draws: pd.DataFrame  # a column for each parameter
    weights: Floats  # they sum to 1
    level: float = 0.9
    notes: Sequence[str] = ()

    _figure = "posterior:plot_posterior"

    @property
    def mean(self) -> pd.Series[float]:
        return self._average(self.draws)

    @property
    def sd(self) -> pd.Series[float]:
        return self._average((self.draws - self.mean) ** 2) ** 0.5

    @property
    def ess(self) -> float | pd.Series[float]:
        """How many independent draws of equal weight these are worth (Kish's effective sample size)."""
        return float(1 / np.sum(self.weights**2)) if len(self.weights) else 0.0

    @property
    def mcse(self) -> pd.Series[float]:
        """The Monte Carlo standard error of each mean."""
        if len(self.weights) < 2:
            return self.mean * np.nan
        return ((self.draws - self.mean) ** 2).mul(self.weights**2, axis=0).sum() ** 0.5

    def quantile(self, shares: ArrayLike) -> pd.DataFrame:
        """A row for each share, and a column for each parameter."""
        index = np.atleast_1d(np.asarray(shares, float))
        if not np.all((index >= 0) & (index <= 1)):
            raise InputError(f"quantiles are at shares from 0 to 1, not {shares!r}")
        if self.draws.empty:
            return pd.DataFrame(np.nan, index, self.draws.columns)
        values = np.quantile(self.draws.to_numpy(float), index, axis=0, weights=self.weights, method="inverted_cdf")
        return pd.DataFrame(values, index, self.draws.columns)

    def interval(self, level: float | None = None) -> pd.DataFrame:
        """The central interval of each parameter, as columns `low` and `high`."""
        level = self.level if level is None else check_level(level)
        return self.quantile([(1 - level) / 2, (1 + level) / 2]).set_axis(["low", "high"]).T

    def probabilities(self, name: str) -> pd.DataFrame:
        """Each value of a discrete parameter that was drawn, with its probability and that figure's error."""
        if name not in self.draws:
            raise InputError(f"there is no parameter {name!r}; {suggest(name, self.draws.columns)}")
        weights = pd.DataFrame({"plain": self.weights, "squared": self.weights**2}, pd.Index(self.draws[name]))
        sums = weights.groupby(level=0).sum()
        return pd.DataFrame({"probability": sums["plain"], "mcse": self._share_errors(name, sums)})

    def sample(self, count: int, rng: int | np.random.Generator | None = None) -> pd.DataFrame:
        """Draws of equal weight, picked from these with replacement."""
        if self.draws.empty:
            raise InputError("this posterior has no draws")
        picks = seeded(rng)[1].choice(len(self.draws), count, p=self.weights)
        return self.draws.iloc[picks].reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        table = pd.DataFrame({"mean": self.mean, "mcse": self.mcse, "sd": self.sd})
        return table.join(self.interval()).assign(ess=np.round(self.ess)).rename_axis("parameter")

    def _share_errors(self, name: str, sums: pd.DataFrame) -> pd.Series[float]:
        """`mcse` of each value's indicator, from the sums of its `plain` and `squared` weights."""
        share, squared = sums["plain"], sums["squared"]
        return pd.Series(((1 - share) ** 2 * squared + share**2 * (squared.sum() - squared)) ** 0.5, dtype=float)

    def _average(self, table: pd.DataFrame) -> pd.Series[float]:
        return table.mul(self.weights, axis=0).sum(min_count=1).astype(float)
