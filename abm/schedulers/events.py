"""Discrete events: the clock jumps from each timer to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import unchecked
from abm.engine.slices import FINISHED, PAUSED, UNTIDY
from abm.heap import Heap
from abm.population import Rows
from abm.schedulers.base import Scheduler
from abm.schedulers.motion import Motion
from abm.schedulers.poisson import PoissonClocks

if TYPE_CHECKING:
    from abm.model import Model
    from abm.timers import HasTimers

# Agents that live for a few events cost less than a share of a more frequent tidy would.
_FEWEST_TO_TIDY = 32768


class EventQueue(Scheduler):
    """Runs the timers that agents and the model set, in order of time, and ties in the order they were set."""

    _leads: ClassVar[bool] = True  # whether it is the model's schedule

    def __init__(self) -> None:
        super().__init__(())
        # Each class and method that a timer may call. Compiled code must cover them all.
        self._methods: set[tuple[type, str]] = set()

    def _attach(self, model: Model) -> None:
        super()._attach(model)
        if "_timers" not in vars(self):
            # Timers outlast a change of schedule.
            earlier = model.schedule if isinstance(model.schedule, EventQueue) else model._timers
            self._timers: Heap = Heap(self.population) if earlier is None else earlier._timers
            self._methods = self._methods if earlier is None else earlier._methods
        if self._leads:
            self.population.fewest_to_tidy = _FEWEST_TO_TIDY

    def _resize(self, keep: Rows, capacity: int) -> None:
        """It has no roster."""

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        """The heap follows the population itself."""

    def next_time(self) -> float:
        """When the next timer goes off; infinity if there is none."""
        return self._timers.ranks[0] if self._timers.has_first() else math.inf

    def _set(self, owner: HasTimers, time: float, method: str) -> int:
        if not time >= self.model._time:
            raise ValueError(f"cannot set a timer for {time}: the time is already {self.model._time}")
        return self._timers.push(time, owner._living_row(), self._code_of(owner, method))

    def _code_of(self, owner: Any, method: str) -> int:
        """The number that stands for a method's name. Compiled, this is how the engine learns of the method."""
        if not isinstance(method, str):
            raise TypeError(f"a timer takes a method's name, as in set_timer(1.0, 'wake'); not {method!r}")
        if (type(owner), method) not in self._methods:
            if not callable(getattr(type(owner), method, None)):
                raise AttributeError(f"{type(owner).__name__} has no method {method!r} for a timer to call")
            self._methods.add((type(owner), method))
        return self.population.text_code(method)

    def _call(self, row: int, code: int) -> None:
        """Compiled, this is the dispatch."""
        owner = self.population.agents[row] if row else self.model
        getattr(owner, self.population.texts[code])()

    @unchecked
    def _run(self) -> int:
        model = self.model
        while model.running:
            due = self.next_time()
            if due > self.until or due == math.inf:
                break
            if self.budget <= 0:
                return PAUSED
            if self.population.is_untidy():
                return UNTIDY
            self._go_off(due)
        return FINISHED

    @unchecked
    def _go_off(self, due: float) -> None:
        self.budget -= 1
        if due > self.model._time:  # a model's own `step` may have moved the clock past it
            self.model._time = due
        row, code = self._timers.pop()
        self._call(row, code)


class SideTimers(EventQueue):
    """The timers of a model that has another schedule, or none. It runs that schedule up to each timer in turn.

    What the schedule has at the very time of a timer comes first, so a delay of three covers three rounds.
    """

    _leads = False
    _settled = ("alone",)

    def __init__(self) -> None:
        super().__init__()
        self.alone = True  # whether to run only the timers

    def _set(self, owner: HasTimers, time: float, method: str) -> int:
        schedule = self.model.schedule
        if schedule is not None:
            schedule._now()  # which brings the model's clock up to date
            schedule.until = min(schedule.until, time)
        return super()._set(owner, time, method)

    def lead(self, schedule: Scheduler) -> Scheduler:
        """Get ready to run the schedule. Returns what the engine is to run: a `Motion` does not fit in `_run`."""
        self.alone = isinstance(schedule, Motion)
        return schedule if self.alone else self

    def advance_alone(self, until: float, progress: Callable[[float], None] | None = None) -> None:
        if self.next_time() <= until:
            self.alone = True
            super()._advance(until, progress)

    def _advance(self, until: float, progress: Callable[[float], None] | None = None) -> None:
        model, schedule = self.model, self.model.schedule
        if schedule is None:
            self.advance_alone(until, progress)
        elif self.lead(schedule) is schedule:
            reached = -math.inf
            while model.running and reached < until:
                reached = min(until, self.next_time(), math.floor(model.time) + 1.0)  # a `step` may set a timer
                schedule._advance(reached, progress)
                if model.running:
                    model._time = reached
                self.advance_alone(reached, progress)
        else:
            super()._advance(until, progress)

    @unchecked
    def _run(self) -> int:
        if self.alone:
            return super()._run()
        model, schedule = self.model, self.model.schedule
        while self.budget > 0:
            schedule.until = min(self.next_time(), self.until)
            # Rounds look at `until` before each round, but clocks only before a stretch of events.
            schedule.budget = given = 1 if isinstance(schedule, PoissonClocks) else self.budget
            outcome: int = schedule._run()
            self.budget -= given - schedule.budget
            if outcome == FINISHED:
                due = self.next_time()
                if not model.running or (schedule.until == self.until and (due > self.until or due == math.inf)):
                    return FINISHED
                if due <= schedule.until:  # or else the timer that it stopped for has been cancelled
                    self._go_off(due)
            elif outcome != PAUSED:
                return outcome
        return PAUSED
