"""The result of a Monte Carlo estimate."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from abm.stats.report import Report
from abm.stats.simulation.outputs import ONLY
from abm.stats.simulation.tally import Scramblings, Tally

_QUANTILES = 0.025, 0.5, 0.975


@dataclass(repr=False, eq=False)
class MonteCarlo(Report):
    """`estimate`, its error `mcse` and its interval `low` to `high` are numbers, or Series for several outputs."""

    _figure = "simulation_estimate:plot_estimate"

    title: str
    names: list[Hashable]
    level: float
    seed: int
    notes: list[str]
    _tally: Tally | Scramblings
    _kept: pd.DataFrame | None = None

    def _of_outputs(self, measure: str) -> Any:
        values = self._tally.measures(self.level)[measure]
        return float(values[0]) if self.names == [ONLY] else pd.Series(values, self.names, name=measure)

    @property
    def count(self) -> int:
        """The number of draws."""
        return self._tally.count

    @property
    def estimate(self) -> Any:
        return self._of_outputs("estimate")

    @property
    def mcse(self) -> Any:
        return self._of_outputs("mcse")

    @property
    def low(self) -> Any:
        return self._of_outputs("low")

    @property
    def high(self) -> Any:
        return self._of_outputs("high")

    @property
    def draws(self) -> Any:
        """The first draws, up to a million numbers: an array, or a DataFrame of several. An integral keeps none."""
        return self._kept[ONLY].to_numpy() if self._kept is not None and self.names == [ONLY] else self._kept

    @cached_property
    def running(self) -> pd.DataFrame:
        """Each output's estimate, error and interval as the draws mounted up."""
        counts, measures = self._tally.history(self.level)
        columns = {name: measures[name].T.ravel() for name in ("estimate", "mcse", "low", "high")}
        index = pd.MultiIndex.from_product([self.names, np.ravel(counts)], names=["output", "draws"])
        return pd.DataFrame(columns, index).reset_index()

    def summary(self) -> pd.DataFrame:
        """A row for each output. `low` and `high` bound its mean; `sd` and the quantiles are of single draws."""
        table = pd.DataFrame(self._tally.measures(self.level), self.names)
        amounts = pd.DataFrame() if self._kept is None else self._kept.select_dtypes(float)
        if not amounts.empty:
            for quantile, values in zip(_QUANTILES, np.quantile(amounts, _QUANTILES, axis=0), strict=True):
                table[f"{100 * quantile:g}%"] = pd.Series(values, amounts.columns)
        return table

    def _heading(self) -> str:
        return f"{self.title}: {self.count:,} draws, {100 * self.level:g}% intervals, seed {self.seed}"
