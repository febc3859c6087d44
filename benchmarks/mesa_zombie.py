"""The zombie model in plain Mesa, as the peer."""

import mesa
from mesa.discrete_space import FixedAgent, OrthogonalVonNeumannGrid

GLANCES = ((-1, 0), (1, 0), (0, 1), (0, -1), (0, 0))


class MesaPerson(FixedAgent):
    def __init__(self, model, cell, sheltered):
        super().__init__(model)
        self.cell = cell
        self.sheltered = sheltered
        self.zombie = False

    def step(self):
        if not (self.zombie or self.sheltered):
            there = self.cell.connections.get(self.random.choice(GLANCES))
            self.zombie = there is not None and there.agents[0].zombie


class MesaZombieModel(mesa.Model):
    def __init__(self, size, zombies, refuge, rng):
        super().__init__(rng=rng)
        grid = OrthogonalVonNeumannGrid((size, size), torus=False, random=self.random)
        people = [
            MesaPerson(self, cell, cell.coordinate[0] >= size - refuge or cell.coordinate[1] < refuge)
            for cell in grid.all_cells
        ]
        for person in self.random.sample(people, zombies):
            person.zombie = True

    def step(self):
        self.agents.shuffle_do("step")
