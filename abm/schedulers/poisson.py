"""Independent Poisson clocks in exact continuous time.

A logarithm for each event would cost more than a simple rule does. So events come in batches: the batch's
length in time is one gamma draw, and the times inside it are worked out only if something asks, from
numbers of their own, so that asking changes nothing. Each event picks one of `slots` places; a place
that holds no agent is an event at which nothing happens, which leaves the others' clocks exact.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Vector, unchecked, vector
from abm.engine.slices import FINISHED, PAUSED, UNTIDY
from abm.schedulers.base import Action, Scheduler, agent_classes
from abm.schedulers.thinning import ThinnedAction

if TYPE_CHECKING:
    from abm.model import Model

_SHORTEST_BATCH, _LONGEST_BATCH = 8, 2048
_LOW_63_BITS = 2**63 - 1


class PoissonClocks(Scheduler):
    """Each agent of these classes (by default, all) acts at random times, `rate` times per unit on average.

    `rate` may instead name a field or property, which gives each agent a rate of its own that can change at
    any time. None may exceed `max_rate`, which for a field is by default the largest that an agent starts with.
    """

    def __init__(
        self, *classes: type, rate: float | str = 1.0, max_rate: float | None = None, method: str = "step"
    ) -> None:
        super().__init__(agent_classes(classes))
        self.action: Action | ThinnedAction = Action(self.classes, method)
        if isinstance(rate, str):
            self.action = ThinnedAction(self.action, rate)
            self._rate = 0.0 if max_rate is None else _checked("max_rate", max_rate)
        elif max_rate is None:
            self._rate = _checked("rate", rate)
        else:
            raise ValueError("max_rate goes with a rate that names a field or property")
        self.by_row = True  # whether places are rows, or entries of the roster
        self.slots = 0
        self.filled = 0
        self.rows_known = 1
        self.growing = False
        self.length = self.cursor = self.clocked = 0  # events in the batch, done, and shown on the clock
        self.starts = self.ends = 0.0
        self.picks: Vector = vector(_LONGEST_BATCH, np.int32)
        self.key = 0
        self.timed = False
        self.times: Vector = vector(_LONGEST_BATCH, np.float64)
        self.interrupted = True

    @property
    def rate(self) -> float:
        """The common rate, or the most that an agent's own may be."""
        return self._rate

    def _attach(self, model: Model) -> None:
        super()._attach(model)
        if not self._rate and isinstance(self.action, ThinnedAction):
            self._rate = self.action.largest_rate(model)

    def _interrupt(self) -> None:
        self.interrupted = True

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        super()._renumber(new_rows)
        self._interrupt()

    @unchecked
    def _run(self) -> int:
        model, population = self.model, self.population
        while model.running:
            if population.rows != self.rows_known and not self.interrupted:
                self.growing = True
                self._count_places()
                self.interrupted = self.filled > self.slots
            if self.interrupted or self.cursor == self.length:
                if population.is_untidy():
                    return UNTIDY
                self._begin_batch()
            due = self.length if self.ends <= self.until and self.slots else self._events_by(self.until)
            if self.cursor >= due:
                self._now()
                return FINISHED
            if self.budget <= 0:
                return PAUSED
            first = self.cursor
            self._run_events(min(due, first + self.budget))
            self.budget -= self.cursor - first
        return FINISHED

    @unchecked
    def _run_events(self, stop: int) -> None:
        model, population, action = self.model, self.population, self.action
        picks, by_row, rows = self.picks, self.by_row, population.rows
        event = self.cursor
        while True:
            row = picks[event] + 1 if by_row else self.roster[picks[event]]
            self.cursor = event = event + 1
            action.perform(population, row)
            if population.rows != rows:
                return
            if event == stop or not model.running:
                return

    @unchecked
    def _count_places(self) -> None:
        if not self.by_row:
            self._enrol_newborns()
        self.rows_known = self.population.rows
        self.filled = self.rows_known - 1 if self.by_row else self.enrolled

    @unchecked
    def _begin_batch(self) -> None:
        # Cutting a batch short is exact, because the clocks have no memory.
        self.starts = self._now()
        acting = self.population.count(self.classes)
        self.by_row = 8 * acting >= 7 * (self.population.rows - 1)
        self._count_places()
        if 8 * acting < 7 * self.filled:
            self._strike_removed()
            self.filled = self.enrolled
        self.slots = self.filled + (self.filled // 8 + 4 if self.growing and acting else 0)
        self.length = max(_SHORTEST_BATCH, min(_LONGEST_BATCH, 2 * self.cursor))
        self.cursor = self.clocked = 0
        self.growing = self.timed = self.interrupted = False
        if self.slots:
            if self.slots >= self.population.capacity:  # every place needs a row, if only an empty one
                self.population.reserve(self.slots + 1 - self.population.rows)
            self.population.prepare_spaces()
            self.random._many_below(self.slots, self.picks, self.length)
            self.key = self.random._bits()
            self.ends = self.starts + self.random.gammavariate(self.length, 1.0) / (self.slots * self._rate)

    @unchecked
    def _work_out_times(self) -> None:
        """Given the last event's time, the gaps are exponential draws scaled to fit."""
        total = 0.0
        for i in range(self.length):
            total -= math.log(_keyed_uniform(self.key, i))
            self.times[i] = total
        scale = (self.ends - self.starts) / total
        for i in range(self.length):
            self.times[i] = min(self.starts + self.times[i] * scale, self.ends)
        self.times[self.length - 1] = self.ends
        self.timed = True

    @unchecked
    def _time_of(self, event: int) -> float:
        if not self.timed:
            self._work_out_times()
        return self.times[event]  # type: ignore[no-any-return]

    @unchecked
    def _events_by(self, time: float) -> int:
        count = self.cursor
        while self.slots and count - self.cursor <= self.budget and self._time_of(count) <= time:
            count += 1
        return count

    @unchecked
    def _now(self) -> float:
        if self.clocked != self.cursor:
            self.clocked = self.cursor
            self.model._time = self.ends if self.cursor == self.length else self._time_of(self.cursor - 1)
        return self.model._time


def _checked(name: str, rate: float) -> float:
    if not 0 < rate < math.inf:
        raise ValueError(f"the {name} of PoissonClocks must be above 0 and finite, not {rate}")
    return float(rate)


@unchecked
def _keyed_uniform(key: int, index: int) -> float:
    """A number in (0, 1) that depends only on its arguments: SplitMix's mixing, on 63 bits."""
    x = (key + index * 0x1E3779B97F4A7C15) & _LOW_63_BITS
    x = ((x ^ x >> 30) * 0x3F58476D1CE4E5B9) & _LOW_63_BITS
    x = ((x ^ x >> 27) * 0x14D049BB133111EB) & _LOW_63_BITS
    return (((x ^ x >> 31) >> 11) + 0.5) * 2.0**-52
