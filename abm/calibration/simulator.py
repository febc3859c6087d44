"""A model as a simulator: one run, read at the observed times."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.calibration.observations import Observations
from abm.declarations import MISSING
from abm.errors import suggest
from abm.model import Engine, Model
from abm.running import Constructor, Run, private_copy
from abm.stats.approximate.functions import Summariser
from abm.stats.approximate.runs import MismatchError, Notice, Simulator
from abm.stats.priors import Floats


class ModelSimulator(Simulator):
    def __init__(
        self,
        constructor: Constructor,
        fixed: dict[str, Any],
        observations: Observations,
        summary: Callable[[Any], Any] | None,
        until: float | None,
        engine: Engine | None,
    ) -> None:
        self._constructor, self._fixed, self._observations, self._engine = constructor, fixed, observations, engine
        self._stops: Sequence[float | None] = observations.times or [until]
        self._seen = ~np.isnan(observations.values)
        self.name = constructor.cls.__name__
        if summary is None:
            self._summarise = None
            self.observed = pd.Series(observations.values.ravel(), observations.labels).dropna()
        else:
            self._summarise = Summariser(observations.like_given(observations.values.copy()), summary)
            self.observed = self._summarise.observed
        constructor.settle_kinds()

    def summaries(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> Floats:
        values, _ = self._run(parameters, seed, notices)
        if self._summarise is None:
            return values[self._seen]
        # The same gaps as in the data, so that the summary treats both alike.
        return self._summarise(self._observations.like_given(np.where(self._seen, values, np.nan)))

    def prediction(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> Floats:
        """Every reporter at every time, and then the time at which the run ended."""
        values, end = self._run(parameters, seed, notices)
        return np.append(values, end)

    @property
    def units(self) -> NDArray[np.intp]:
        return np.nonzero(self._seen)[0] if self._summarise is None else super().units

    @property
    def prediction_size(self) -> int:
        return self._seen.size + 1

    def _run(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> tuple[Floats, float]:
        settings = private_copy(self._fixed | parameters)
        # An abm.Model records wherever it is halted. A plain Mesa model records as it steps, and is read at the end.
        halts = issubclass(self._constructor.cls, Model)
        every = None if halts else MISSING
        run = Run(self._constructor, settings, seed=seed, engine=self._engine, every=every, must_seed=False)
        rows: list[list[Any]] = []
        if halts:
            for time in self._stops:
                if rows and run.stopped:
                    rows.append(rows[-1])
                else:
                    run.run(time)
                    rows.append(self._read(run, *run.records(), time))
        else:
            run.run(self._stops[-1])
            records = run.records()
            rows = [self._read(run, *records, time) for time in self._stops]
        notices.update(run.warnings())
        return self._as_numbers(rows), run.time

    def _read(self, run: Run, times: list[float], columns: Mapping[Any, list[Any]], time: float | None) -> list[Any]:
        """The reporters at this time. A model that has stopped stays as it was."""
        for name in self._observations.reporters:
            if name not in columns:
                raise MismatchError(f"{self.name} has no reporter {name!r}; {suggest(str(name), map(str, columns))}")
        row = -1
        if time is not None and self._observations.times and not (run.stopped and time >= run.time):
            row = bisect.bisect_left(times, time)
            if times[row : row + 1] != [time]:
                raise MismatchError(f"{self.name} collects nothing at time {time:g}, where there is an observation")
        return [columns[name][row] for name in self._observations.reporters]

    def _as_numbers(self, rows: list[list[Any]]) -> Floats:
        columns = []
        for name, column in zip(self._observations.reporters, zip(*rows, strict=True), strict=True):
            try:
                columns.append(np.array(column, float).reshape(len(rows)))
            except (TypeError, ValueError):
                raise MismatchError(f"{name} must report one number to be fitted, not {column[-1]!r:.60}") from None
        return np.array(columns)
