"""Agents that move under forces."""

from __future__ import annotations

from typing import Any

from abm.agent import Agent


class Particle(Agent):
    """A point that `abm.Motion` moves. Its laws are asked about trial states too, so they must change nothing."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    vz: float = 0.0

    def pull(self, other: Any, squared_distance: float) -> float:
        """This particle's acceleration towards another, divided by their distance. Negative repels."""
        return 0.0

    def acceleration(self) -> tuple[float, float, float]:
        """What it has besides the pulls of others: thrust, drag, an outer field."""
        return 0.0, 0.0, 0.0

    def step(self) -> None:
        """Called at each whole time. It may change fields, give birth and remove."""
