"""Bodies as particles, and the quantities that their motion should conserve."""

from __future__ import annotations

import math
import os
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist

import abm
from abm.models.celestial.reading import read_bodies
from abm.models.celestial.systems import COLUMNS, SYSTEMS, TEN_YEARS, G

_NEAR_ZERO = 1e-3  # a total below this share of its terms' sizes is mostly cancellation
_BODIES_AT_ONCE = 128  # bounds the memory for distances


class Body(abm.Particle):
    """A point mass. Override `acceleration` to add a force, or `pull` to change the law."""

    model: CelestialModel
    name: str = ""
    mass: float = 0.0

    def pull(self, other: Body, squared_distance: float) -> float:
        squared = squared_distance + self.model.softening * self.model.softening
        return other.mass * (G / (squared * math.sqrt(squared)))

    def __str__(self) -> str:
        return super().__str__() if self.is_removed or not self.name else self.name


class CelestialModel(abm.Model):
    """Every body pulls on every other by Newton's law. Time is in days."""

    bodies: Any = abm.param("solar", help="solar, circular, halley, figure-eight, or a file or DataFrame of bodies")
    integrator: Literal["adaptive", "euler", "rk4", "leapfrog"] = abm.param(
        "adaptive", help="adaptive is of eighth order, and shortens its steps as needed"
    )
    dt: float = abm.param(1.0, min=1e-9, max=1e9, help="Days in a step; for adaptive, the most")
    softening: float = abm.param(0.0, min=0, max=1e9, help="Length in AU that smooths the pull at short range")

    horizon = TEN_YEARS
    color_by = "name"
    body_class: ClassVar[type[Body]] = Body

    def setup(self) -> None:
        table = read_bodies(self.source_of_bodies())
        self.first_totals: dict[str, tuple[Any, float]] = {}
        self.space = abm.OpenSpace(unit="AU")
        self.body_class.create_agents(self, len(table), **{name: table[name] for name in COLUMNS})
        self.schedule = abm.Motion(Body, integrator=self.integrator, dt=self.dt)

    def source_of_bodies(self) -> Any:
        given = self.bodies
        if isinstance(given, str) and given in SYSTEMS:
            table, horizon = SYSTEMS[given]
            if self.horizon == TEN_YEARS:
                self.horizon = horizon
            return table()
        is_path = isinstance(given, os.PathLike) or (isinstance(given, str) and ("." in given or os.path.exists(given)))
        if not (is_path or isinstance(given, pd.DataFrame)):
            shown = repr(given) if isinstance(given, str) else f"a {type(given).__name__}"
            raise abm.ParameterError(f"bodies must be one of {', '.join(SYSTEMS)}, a file or a DataFrame; not {shown}")
        return given

    def body(self, name: str) -> Body:
        """The first body of this name."""
        for agent in self.agents:
            if isinstance(agent, Body) and agent.name == name:
                return agent
        raise abm.InputError(f"there is no body called {name!r}")

    def potential(self, squared_distances: NDArray[Any]) -> Any:
        """The potential energy of pairs of unit masses. Override it along with `Body.pull`."""
        return -G / np.sqrt(squared_distances + self.softening**2)

    def massive_bodies(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Masses, positions and velocities. The massless add nothing to any total."""
        table = np.column_stack([self.column(Body, name) for name in COLUMNS[1:]])
        table = table[table[:, 0] != 0]
        return table[:, 0], table[:, 1:4], table[:, 4:]

    def energy_terms(self) -> NDArray[Any]:
        """The kinetic and the potential energy."""
        masses, positions, velocities = self.massive_bodies()
        potential = 0.0
        for start in range(0, len(masses), _BODIES_AT_ONCE):
            some = slice(start, start + _BODIES_AT_ONCE)
            products = np.outer(masses[some], masses[some])
            potential += products[~np.tri(len(products), dtype=bool)] @ self.potential(
                pdist(positions[some], "sqeuclidean")
            )
            earlier = self.potential(cdist(positions[some], positions[:start], "sqeuclidean"))
            potential += masses[some] @ earlier @ masses[:start]
        return np.array([masses @ (velocities * velocities).sum(axis=1) / 2, potential])

    @abm.reporter
    def energy_error(self) -> float:
        """Change in total energy, relative to the start"""
        terms = self.energy_terms()
        return self.drift("energy", terms.sum(), abs(terms).sum())

    @abm.reporter
    def angular_momentum_error(self) -> float:
        """Change in total angular momentum, likewise"""
        masses, positions, velocities = self.massive_bodies()
        moments = (masses * positions.T) @ velocities
        sizes = masses @ (np.linalg.norm(positions, axis=1) * np.linalg.norm(velocities, axis=1))
        return self.drift("angular momentum", (moments - moments.T)[[1, 2, 0], [2, 0, 1]], sizes)

    def drift(self, name: str, total: Any, sizes: float) -> float:
        """How far a total is from its first report, by when a subclass has added any bodies of its own."""
        if self.time == 0 or name not in self.first_totals:
            self.first_totals[name] = total, sizes
        first, first_sizes = self.first_totals[name]
        scale = np.linalg.norm(first)
        if scale <= _NEAR_ZERO * first_sizes:
            scale = first_sizes or sizes  # bodies that start at rest have no terms until they move
        return float(np.linalg.norm(total - first) / scale) if scale else 0.0
