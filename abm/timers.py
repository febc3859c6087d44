"""The timers of agents and models, which go off under any schedule."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abm.population import Population


class HasTimers:
    __slots__ = ()

    _population: Population

    def _living_row(self) -> int:
        """The row that stands for this owner; a model has none."""
        return 0

    def set_timer(self, delay: float, method: str) -> int:
        """Have the method of this name called after a delay. Returns a number above 0, for `cancel_timer`."""
        if not delay >= 0:
            raise ValueError(f"a timer's delay must be 0 or more, not {delay}")
        return self.set_timer_at(self._population.model.time + delay, method)

    def set_timer_at(self, time: float, method: str) -> int:
        """Have the method of this name called at a time. Timers that tie go off in the order they were set."""
        return self._population.model._event_queue()._set(self, float(time), method)

    def cancel_timer(self, timer: int) -> bool:
        """Returns whether the timer was still to go off. 0 stands for no timer."""
        return self._population.model._event_queue()._timers.withdraw(operator.index(timer))
