"""Unbounded space, in which a particle's position is its own fields."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import SpaceError
from abm.particle import Particle
from abm.population import Classes
from abm.spaces.base import Space


class OpenSpace(Space):
    """Holds every `abm.Particle`, at its `x`, `y` and `z`. `unit` labels the axes of pictures.

    A search for neighbours looks at every particle, as each step of their motion does.
    """

    def __init__(self, unit: str = "") -> None:
        self.unit = unit

    def position(self, agent: Any) -> Any:
        self._require_member(agent)
        return (agent.x, agent.y, agent.z) if isinstance(agent, Particle) else None

    def move(self, agent: Any, pos: Any) -> None:
        self._require_member(agent)
        if isinstance(agent, Particle) and pos is not None:
            agent.x, agent.y, agent.z = pos
        elif isinstance(agent, Particle) or pos is not None:
            raise SpaceError(f"cannot put {agent} at {pos}: an OpenSpace holds every abm.Particle, and nothing else")

    def place(self, agents: Any, positions: Any) -> None:
        rows = self._rows_of(agents).tolist()
        for row, pos in zip(rows, np.broadcast_to(positions, (len(rows), 3)).tolist(), strict=True):
            self.move(self.agents[row], pos)

    def neighbors(self, agent: Any, radius: float | None = None, cls: Classes | None = None) -> list[Any]:
        """The other particles within `radius`, or all of them."""
        if radius is not None and not radius >= 0:
            raise SpaceError(f"a radius must be 0 or more, not {radius}")
        found = []
        for row in range(1, self.population.rows):
            if row != agent._row and self.population.holds(row, Particle) and self._is_wanted(row, cls):
                other = self.agents[row]
                dx, dy, dz = other.x - agent.x, other.y - agent.y, other.z - agent.z
                if radius is None or dx * dx + dy * dy + dz * dz <= radius * radius:
                    found.append(other)
        return found

    def random_neighbor(self, agent: Any) -> Any:
        return self._any_neighbor(agent)

    def positions(self, cls: type = Particle) -> NDArray[np.float64]:
        """A row of x, y and z for each agent of a class, in the order of `model.column`; NaN if no particle."""
        population = self.population
        if issubclass(cls, Particle):
            return np.column_stack([population.model.column(cls, axis) for axis in "xyz"])
        points = np.full((population.rows, 3), np.nan)
        points[population.select(Particle)] = self.positions()
        return points[population.select(cls)]
