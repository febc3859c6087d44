"""Schelling's segregation: households move until enough of their neighbours are like them."""

from __future__ import annotations

import numpy as np

import abm


class Household(abm.Agent):
    model: SchellingModel
    group: int = 0
    happy: bool = False

    def step(self) -> None:
        self.happy = sum(other.group == self.group for other in self.neighbors()) >= self.model.min_same
        if not self.happy:
            self.move_to_empty()


class SchellingModel(abm.Model):
    """A household with too few neighbours of its own group moves to a random empty cell."""

    size: int = abm.param(40, min=1, max=20_000, help="Side of the grid")
    population: int = abm.param(1000, min=1, help="Households, in two equal groups; at most one a cell")
    radius: int = abm.param(1, min=1, max=20, help="How many cells away a neighbour can be")
    min_same: int = abm.param(3, min=0, help="Neighbours of its own group that a household wants")

    horizon = 20.0
    color_by = "group"

    def setup(self) -> None:
        if self.population > self.size**2:
            raise abm.ParameterError(f"population must be at most the {self.size**2} cells, not {self.population}")
        abm.require_memory(self.population, "households", bytes_each=50)
        self.space = abm.Grid(self.size, self.size, capacity=1, radius=self.radius)
        self.space.scatter(Household.create_agents(self, self.population, group=np.arange(self.population) & 1))
        self.schedule = abm.RandomOrder(Household)

    @abm.reporter
    def happy(self) -> float:
        """Share content at their last turn"""
        return int(np.count_nonzero(self.column(Household, "happy"))) / self.count_agents(Household)
