"""The bootstrap's result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from abm.stats.report import Report
from abm.stats.resampling.estimators import Layout
from abm.stats.resampling.intervals import Interval
from abm.stats.resampling.samples import Floats

_MOST_LABELS = 8


class MonteCarloErrors(NamedTuple):
    """How much each figure would vary from seed to seed, as a standard deviation."""

    se: Any
    bias: Any
    low: Any
    high: Any


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Report):
    """Each figure has the form of the statistic's value: a number, an array, or a Series if its parts have names.

    `draws` has a row for each resample, with NaN where the statistic failed. `method` is that of the interval
    given, which is "percentile" where the one asked for cannot be had, and "none" where there is none.
    """

    _figure = "resampling:plot_bootstrap"

    statistic: str
    estimate: Any
    se: Any
    bias: Any
    low: Any
    high: Any
    mcse: MonteCarloErrors
    method: Any
    failures: Any
    n: Any
    draws: Floats
    level: float
    seed: int
    notes: Sequence[str]
    _layout: Layout

    @classmethod
    def of(
        cls,
        statistic: str,
        layout: Layout,
        intervals: list[Interval],
        draws: Floats,
        sizes: list[int],
        level: float,
        seed: int,
        notes: list[str],
    ) -> Self:
        names = ("estimate", "se", "bias", "low", "high", "method", "failures")
        figures = {name: layout.shaped([getattr(each, name) for each in intervals]) for name in names}
        errors = MonteCarloErrors(*map(layout.shaped, np.transpose([each.mcse for each in intervals])))
        draws[np.isinf(draws)] = np.nan
        draws = draws.reshape(len(draws), *layout.shape)
        rest = {"n": layout.shaped(sizes), "level": level, "seed": seed, "notes": tuple(notes), "_layout": layout}
        return cls(statistic, mcse=errors, draws=draws, **figures, **rest)

    @property
    def resamples(self) -> int:
        return len(self.draws)

    def summary(self) -> pd.DataFrame:
        """A row for each component. `mcse` is the larger of the Monte Carlo errors of `low` and `high`."""
        columns = {name: getattr(self, name) for name in ("n", "estimate", "se", "bias", "low", "high")}
        columns |= {"mcse": np.maximum(self.mcse.low, self.mcse.high), "method": self.method}
        if np.any(self.failures):
            columns["failures"] = self.failures
        return self._layout.table(self.statistic, columns)

    def _heading(self) -> str:
        done = f"{self.resamples:,} resamples, seed {self.seed}"
        return f"Bootstrap of the {self.statistic}: {100 * self.level:g}% interval from {done}"


def to_precision(values: Iterable[float], error: float) -> list[str]:
    """The values, to the third digit of their standard error. NaN is blank."""
    places = 2 - math.floor(math.log10(error)) if 0 < error < math.inf else None
    shown = []
    for value in values:
        if places is None or not value or not math.isfinite(value):
            shown.append("" if math.isnan(value) else f"{value:.10g}")
        elif -9 <= places <= 9:
            shown.append(f"{value:,.{max(places, 0)}f}")
        else:
            shown.append(f"{value:.{max(0, places + math.floor(math.log10(abs(value))))}e}")
    return shown


def labelled_notes(labels: Iterable[Any], notes: Sequence[Sequence[str]], always: bool = False) -> list[str]:
    """Each note once, after the labels that it applies to."""
    holders: dict[str, list[str]] = {}
    for label, own in zip(labels, notes, strict=True):
        for note in own:
            holders.setdefault(note, []).append(str(label))
    if len(notes) == 1 and not always:
        return list(holders)
    return [f"{_listed(names)}: {note}" for note, names in holders.items()]


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LABELS
    return ", ".join(names[:_MOST_LABELS]) + (f" and {more:,} more" if more > 0 else "")
