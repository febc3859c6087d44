"""Discrete events: the clock jumps from each timer to the next."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import unchecked
from abm.engine.slices import FINISHED, PAUSED, UNTIDY
from abm.heap import Heap
from abm.population import Rows
from abm.schedulers.base import Scheduler

if TYPE_CHECKING:
    from abm.model import Model
    from abm.timers import HasTimers

# Agents that live for a few events cost less than a share of a more frequent tidy would.
_FEWEST_TO_TIDY = 32768


class EventQueue(Scheduler):
    """Runs the timers that agents and the model set, in order of time, and ties in the order they were set."""

    def __init__(self) -> None:
        super().__init__(())
        # Each class and method that a timer may call. Compiled code must cover them all.
        self._methods: set[tuple[type, str]] = set()

    def _attach(self, model: Model) -> None:
        super()._attach(model)
        if "_timers" not in vars(self):
            self._timers = Heap(self.population)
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
            self.budget -= 1
            if due > model._time:  # a model's own `step` may have moved the clock past it
                model._time = due
            row, code = self._timers.pop()
            self._call(row, code)
        return FINISHED
