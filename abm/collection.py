"""Recording a model's reporters over time."""

from __future__ import annotations

import functools
import math
import numbers
import sys
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from abm.clock import snapped
from abm.discovery import may_stop
from abm.errors import ParameterError
from abm.memory import require_memory
from abm.snapshots import AgentSnapshot, agent_frame, detached, take_snapshot

if TYPE_CHECKING:
    from abm.model import Model

_NUMBERS = (int, float)
_FEW_RECORDS = 1000
_USUAL_HORIZON = 100.0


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
        if self.every == math.inf:
            self.due = math.inf
        elif self.due <= time:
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
        self._classes: tuple[type, ...] = ()
        self._active: tuple[Series, ...] = (self._totals,)

    def _series(self) -> tuple[Series, ...]:
        """The agents' series counts only once a class has something to record."""
        if (classes := self._model._population.classes) is not self._classes:
            self._classes = classes
            if any(map(_recorded_names, classes)):
                self._active = self._totals, self._agents
        return self._active

    def is_due(self, time: float) -> bool:
        return any(series.due <= time for series in self._series())

    def check_room(self, until: float) -> None:
        """Refuse a run whose records could not be kept. A model that may stop is judged only to its horizon."""
        model = self._model
        for series in self._totals, self._agents:
            if series.records and until - model.time > _FEW_RECORDS * series.every:
                end = until
                if math.isinf(until) or may_stop(type(model)):
                    end = min(until, model.horizon if math.isfinite(model.horizon) else _USUAL_HORIZON)
                count = round(min(max(end - model.time, 0) / series.every, sys.float_info.max))
                records = f"records, one every {series.every:g} until {end:g},"
                require_memory(count, records, _bytes_in(series.records[-1]), "record less often")

    def record_due(self, time: float) -> float:
        """Returns the next time at which a run must stop for a record."""
        next_due = math.inf
        for series in self._series():
            if series.due <= time:
                self._record(series, time)
            next_due = series.due if series.due < next_due else next_due
        return next_due

    def record_latest(self, time: float) -> None:
        for series in self._series():
            if not series.times or series.times[-1] != time:
                self._record(series, time)

    def collect(self, model: Any = None) -> None:
        """Record the present state now, whatever the intervals."""
        for series in self._series():
            self._record(series, self._model.time, keep=True)

    def _record(self, series: Series, time: float, keep: bool = False) -> None:
        series.add(time, self._model._observe(_report if series is self._totals else _report_agents, time), keep)

    @property
    def model_vars(self) -> dict[str, list[Any]]:
        """Each reporter's values so far."""
        self.record_latest(self._model.time)
        return dict(zip(self._model.reporters, map(list, zip(*self._totals.records, strict=True)), strict=True))

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        """A row for each time, and a column for each of the model's reporters."""
        columns = self.model_vars
        return pd.DataFrame(columns, index=pd.Index(self._totals.times, name="time"))

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """A row for each time and agent, and a column for each reporter and reported field of agents."""
        self.record_latest(self._model.time)
        snapshots: list[AgentSnapshot] = self._agents.records
        table = agent_frame([part for snapshot in snapshots for part in snapshot])
        sizes = [sum(len(part["unique_id"]) for part in snapshot) for snapshot in snapshots]
        table.insert(0, "time", np.repeat(self._agents.times, sizes))
        return table.set_index(["time", "unique_id"]).sort_index()


def _report(model: Model) -> list[Any]:
    return [value if type(value := getattr(model, name)()) in _NUMBERS else detached(value) for name in model.reporters]


def _report_agents(model: Model) -> AgentSnapshot:
    return take_snapshot(model._population, _recorded_names)


def _bytes_in(record: Any) -> int:
    if isinstance(record, np.ndarray):
        return record.nbytes
    parts = record.values() if isinstance(record, dict) else record if isinstance(record, list) else ()
    return sys.getsizeof(record) + sum(map(_bytes_in, parts))


@functools.lru_cache(maxsize=256)
def _recorded_names(cls: Any) -> list[str]:
    return [name for name, field in cls._fields.items() if field.recorded] + list(cls._reporters)
