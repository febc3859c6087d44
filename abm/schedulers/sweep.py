"""One pass over a set of agents: what `AgentSet.do` and `shuffle_do` run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Component, Vector, unchecked
from abm.engine.slices import FINISHED, PAUSED
from abm.population import Population
from abm.schedulers.base import Action


class Sweep(Component):
    def __init__(
        self, population: Population, rows: NDArray[np.int32], action: Action, arguments: tuple[Any, ...], shuffle: bool
    ) -> None:
        self.population = population
        self.random = population.model.random
        self.action, self.arguments = action, arguments
        self.order: Vector = rows.data
        self.shuffle = shuffle
        self.cursor = 0
        self.budget = 0

    def run(self) -> None:
        while len(self.order) and self.population.model._runner.run(self) != FINISHED:
            pass

    @unchecked
    def _run(self) -> int:
        population, count = self.population, len(self.order)
        population.prepare_spaces()
        if self.shuffle:
            self.shuffle = False
            self.random._shuffle(self.order, count)
        stop = min(count, self.cursor + self.budget)
        for i in range(self.cursor, stop):
            if not self.arguments:
                self.action.perform(population, self.order[i])
            elif population.tags[self.order[i]] > 0:
                getattr(population.agents[self.order[i]], self.action.method)(*self.arguments)
        self.cursor = stop
        return FINISHED if stop == count else PAUSED
