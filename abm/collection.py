"""Recording a model's reporters over time."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from abm.clock import snapped
from abm.errors import ParameterError
from abm.snapshots import AgentSnapshot, agent_frame, detached, take_snapshot

if TYPE_CHECKING:
    from abm.model import Model


class Series:
    """Records taken at multiples of an interval, and a last one that is dropped when the run goes on."""

    def __init__(self, name: str, every: float | None) -> None:
        if every is not None and not (isinstance(every, numbers.Real) and every > 0):
            raise ParameterError(f"{name} must be above 0, or None for first and last only; not {every!r}")
        self.every = math.inf if every is None else float(every)
        self.times: list[float] = []
        self.records: list[Any] = []
        self.due = 0.0
        self.provisional = False

    def add(self, time: float, record: Any, keep: bool) -> None:
        repeated = bool(self.times) and self.times[-1] == time
        keep = keep or time >= self.due or (repeated and not self.provisional)
        if self.provisional or repeated:
            del self.times[-1], self.records[-1]
        self.times.append(time)
        self.records.append(record)
        self.provisional = not keep
        if self.due <= time:
            count = math.floor(time / self.every) + 1
            self.due = snapped(count * self.every)
            if self.due <= time:
                self.due = snapped((count + 1) * self.every)


class Collector:
    """A model's `datacollector`. Its tables are indexed by time, and hold the first and the latest state."""

    def __init__(self, model: Model, every: float | None, agents_every: float | None) -> None:
        self._model = model
        self._totals = Series("collect_every", every)
        self._agents = Series("collect_agents_every", agents_every)

    def _reports_agents(self) -> bool:
        return any(_recorded_names(cls) for cls in self._model._population.classes)

    @property
    def next_due(self) -> float:
        """The next time at which a run must stop for a record."""
        return min(self._totals.due, self._agents.due if self._reports_agents() else math.inf)

    def record_due(self) -> None:
        time = self._model.time
        self._record([series for series in (self._totals, self._agents) if series.due <= time])

    def record_latest(self) -> None:
        time = self._model.time
        self._record([series for series in (self._totals, self._agents) if series.times[-1:] != [time]])

    def collect(self, model: Any = None) -> None:
        """Record the present state now, whatever the intervals."""
        self._record([self._totals, self._agents], keep=True)

    def _record(self, wanted: Iterable[Series], keep: bool = False) -> None:
        model = self._model
        for series in wanted:
            if series is self._totals:
                with model._observed():
                    record: Any = [detached(getattr(model, name)()) for name in model.reporters]
            elif self._reports_agents():
                with model._observed():
                    record = take_snapshot(model._population, _recorded_names)
            else:
                continue
            series.add(model.time, record, keep)

    @property
    def model_vars(self) -> dict[str, list[Any]]:
        """Each reporter's values so far."""
        self.record_latest()
        names = self._model.reporters
        return {name: [record[i] for record in self._totals.records] for i, name in enumerate(names)}

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        """A row for each time, and a column for each of the model's reporters."""
        columns = self.model_vars
        return pd.DataFrame(columns, index=pd.Index(self._totals.times, name="time"))

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """A row for each time and agent, and a column for each reporter and reported field of agents."""
        self.record_latest()
        snapshots: list[AgentSnapshot] = self._agents.records
        table = agent_frame([part for snapshot in snapshots for part in snapshot])
        sizes = [sum(len(part["unique_id"]) for part in snapshot) for snapshot in snapshots]
        table.insert(0, "time", np.repeat(self._agents.times, sizes))
        return table.set_index(["time", "unique_id"]).sort_index()


def _recorded_names(cls: Any) -> list[str]:
    return [name for name, field in cls._fields.items() if field.recorded] + list(cls._reporters)
