"""The voter model in plain Mesa, as the peer."""

import mesa
from mesa.discrete_space import CellAgent, OrthogonalVonNeumannGrid


class MesaVoter(CellAgent):
    def __init__(self, model, cell):
        super().__init__(model)
        self.cell = cell
        self.opinion = model.random.randrange(2)

    def step(self):
        adjacent = self.cell.neighborhood.select_random_cell()
        self.opinion = adjacent.agents[0].opinion


class MesaVoterModel(mesa.Model):
    def __init__(self, size, rng):
        super().__init__(rng=rng)
        torus = OrthogonalVonNeumannGrid((size, size), torus=True, random=self.random)
        self.voters = [MesaVoter(self, cell) for cell in torus.all_cells]

    def step(self):
        """As many updates as there are voters, each of a voter chosen at random."""
        for _ in range(len(self.voters)):
            self.random.choice(self.voters).step()
