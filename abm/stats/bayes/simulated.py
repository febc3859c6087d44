"""Draws of some quantities: what predictions, first differences and marginal effects come as."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from abm.errors import InputError
from abm.stats.report import Report

MOST_DRAWS = 10_000_000
_MOST_NUMBERS = 100_000_000


@dataclass(repr=False, eq=False, kw_only=True)
class Simulated(Report):
    what: str
    draws: pd.DataFrame  # a column for each quantity
    level: float
    seed: int
    estimate: pd.Series[float] | None = None  # each quantity at a fit's own coefficients
    source_ess: float = math.inf  # of the posterior sample that the parameters were picked from
    notes: Sequence[str] = ()

    _figure = "bayes_simulated:plot_simulated"

    @property
    def mean(self) -> pd.Series[float]:
        return self.draws.mean()

    @property
    def sd(self) -> pd.Series[float]:
        return self.draws.std()

    @property
    def mcse(self) -> pd.Series[float]:
        """The Monte Carlo standard error of each mean. The part that comes from a posterior sample is a bound."""
        return self.sd * math.sqrt(1 / len(self.draws) + 1 / self.source_ess)

    @property
    def low(self) -> pd.Series[float]:
        return self.draws.quantile((1 - self.level) / 2).rename("low")

    @property
    def high(self) -> pd.Series[float]:
        return self.draws.quantile((1 + self.level) / 2).rename("high")

    def summary(self) -> pd.DataFrame:
        columns = {name: getattr(self, name) for name in ("estimate", "mean", "mcse", "sd", "low", "high")}
        numbers = {name: column.to_numpy() for name, column in columns.items() if column is not None}
        return pd.DataFrame(numbers, self.draws.columns)

    def _heading(self) -> str:
        return f"{self.what}: {len(self.draws):,} draws, {self.level * 100:g}% intervals, seed {self.seed}"


def check_room(draws: int, quantities: int) -> None:
    if draws * quantities > _MOST_NUMBERS:
        raise InputError(
            f"{draws:,} draws of {quantities:,} quantities pass the limit of {_MOST_NUMBERS:,} numbers; "
            "ask for fewer of either"
        )
