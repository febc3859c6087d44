"""A line of agents that wait their turn."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from abm.engine.markers import Component
from abm.heap import Heap

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.model import Model


class WaitingLine(Component):
    """Agents by priority, lowest first, and then in order of joining. A removed agent drops out."""

    def __init__(self, model: Model) -> None:
        self._heap = Heap(model._population)

    def join(self, agent: Agent, priority: float = 0.0) -> int:
        """Put an agent in line. Returns the ticket with which it can `leave`."""
        if priority != priority:
            raise ValueError("a priority must be a number, not nan")
        return self._heap.push(float(priority), agent._living_row(), 0)

    def leave(self, ticket: int) -> bool:
        """Give up a place. Returns whether its agent was still in line."""
        return self._heap.withdraw(operator.index(ticket))

    def pop(self) -> Any:
        """Take the first agent out of the line, or None if it is empty."""
        return self._heap.population.agents[self._heap.pop()[0] if self._heap.has_first() else 0]

    def __iter__(self) -> Iterator[Any]:
        """The agents, from the front. For reporters and figures; it does not compile."""
        return map(self._heap.population.agents.__getitem__, self._heap.rows_in_order())
