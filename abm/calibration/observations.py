"""The data that a model is fitted to: reporters' values, at given times or at the end of a run."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from abm.clock import snapped
from abm.errors import InputError
from abm.stats.priors import Floats
from abm.tables import read_table

TIME = "time"
_PLACES_NAMED = 5


@dataclass(frozen=True)
class Observations:
    reporters: list[str]
    times: list[float] | None  # None for the end of the run, whenever that is
    values: Floats  # a row for each reporter and a column for each time; NaN where nothing was observed

    @property
    def index(self) -> pd.Index[Any]:
        """Of the values, reporter by reporter."""
        if self.times is None:
            return pd.Index(self.reporters, name="reporter")
        return pd.MultiIndex.from_product([self.reporters, self.times], names=["reporter", TIME])

    @property
    def labels(self) -> list[str]:
        if self.times is None:
            return self.reporters
        return [f"{name} at time {time:g}" for name in self.reporters for time in self.times]

    def like_given(self, values: Floats) -> pd.DataFrame | pd.Series[float]:
        """Values in the form that a summary takes."""
        if self.times is None:
            return pd.Series(values[:, 0], self.reporters)
        return pd.DataFrame(values.T, pd.Index(self.times, name=TIME), self.reporters)

    def notes(self) -> list[str]:
        missing = np.flatnonzero(np.isnan(self.values))
        if not len(missing):
            return []
        labels = self.labels
        places = ", ".join(labels[place] for place in missing[:_PLACES_NAMED]) + ", …" * (len(missing) > _PLACES_NAMED)
        return [f"Missing, and so left out of the fit: {len(missing):,} of {self.values.size:,} values ({places})."]


def as_observations(observed: Any) -> Observations:
    if isinstance(observed, str | os.PathLike):
        observed = read_observations(observed)
    if isinstance(observed, pd.Series) and not all(isinstance(label, str) for label in observed.index):
        if observed.name is None:
            raise InputError("a Series of observations over time needs its reporter's name as its own")
        observed = observed.to_frame()
    if isinstance(observed, Mapping) and TIME in observed:
        try:
            observed = pd.DataFrame(dict(observed))
        except ValueError as error:
            raise InputError(f"observed has a time, so it needs a list of one length for each key ({error})") from None
    if isinstance(observed, Mapping | pd.Series):
        for name, value in observed.items():
            if np.ndim(value):
                raise InputError(f"observed has several values of {name}; give their times too, under {TIME!r}")
        table, times = pd.DataFrame([dict(observed)]), None
    elif isinstance(observed, pd.DataFrame):
        table, times = _by_time(observed)
    else:
        forms = "a DataFrame indexed by time, a dict of final values, or a file"
        raise InputError(f"observed must be {forms}; not {observed!r:.60}")
    if table.empty:
        raise InputError("observed has no values to fit")
    if table.columns.has_duplicates:
        raise InputError(f"observed has two columns named {table.columns[table.columns.duplicated()][0]!r}")
    values = np.array([_numbers(f"observed {name}", column) for name, column in table.items()])
    for name, row in zip(table, values, strict=True):
        if np.isinf(row).any() or np.isnan(row).all():
            raise InputError(f"observed {name} {'has an infinite value' if np.isinf(row).any() else 'has no value'}")
    return Observations(list(table.columns), times, values)


def read_observations(
    path: str | os.PathLike[str],
    time: str | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame | pd.Series[float]:
    """A file's values by time, or its one row of final values. `columns` names each reporter's column."""
    headings: Collection[str] = read_table(path, decimal=decimal, sheet=sheet).columns
    if time is None:
        time = next((heading for heading in headings if heading.lower() == TIME), None)
    if not columns:
        columns = {heading: heading for heading in headings if heading.lower() != (time or "").lower()}
    timing = [] if time is None else [time]
    wanted = [*timing, *columns.values()]
    table = read_table(path, wanted, numbers=wanted, filled=timing, decimal=decimal, sheet=sheet)
    values = pd.DataFrame({reporter: table[column] for reporter, column in columns.items()}, table.index)
    if time is not None:
        return values.set_axis(pd.Index(table[time], name=TIME))
    if len(table) != 1:
        raise InputError(
            f"{path} has {len(table):,} rows but no column {TIME!r}; rename its column of times, or give --time"
        )
    return values.iloc[0]


def _by_time(table: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    if TIME in table.columns:
        table = table.set_index(TIME)
    elif table.index.name in ("line", "row"):
        raise InputError(f"observed is indexed by its file's {table.index.name}s; set its index to the times")
    if table.index.nlevels > 1:
        raise InputError("observed must be indexed by time alone")
    times = np.array([snapped(time) if time >= 0 else time for time in _numbers("the times", table.index).tolist()])
    if len(wrong := times[~(np.isfinite(times) & (times >= 0))]):
        raise InputError(f"each time must be a number from 0 up, not {wrong[0]:g}")
    order = np.argsort(times)
    if len(twice := times[order][1:][np.diff(times[order]) == 0]):
        raise InputError(f"time {twice[0]:g} is observed twice; one run gives one value at each time")
    return table.iloc[order], times[order].tolist()


def _numbers(what: str, values: pd.Series[Any] | pd.Index[Any]) -> Floats:
    if values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype):
        raise InputError(f"{what} must be numbers in the model's own unit, such as days from its start; not dates")
    try:
        return np.asarray(pd.Series(values).astype(object).where(pd.Series(values).notna(), np.nan), float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers ({error})") from None
