"""Voters on a lattice, a few of whom rarely listen."""

import abm


class Voter(abm.Agent):
    opinion: int = 0

    def step(self) -> None:
        self.opinion = self.random_neighbor().opinion


class Stubborn(Voter):
    resolve: float = 0.9

    def step(self) -> None:
        if self.random.random() >= self.resolve:
            super().step()


class Town(abm.Model):
    size: int = abm.param(100, min=8, help="Side of the lattice")
    stubborn: int = abm.param(50, min=0, help="Voters who rarely listen")

    def setup(self) -> None:
        self.space = abm.Grid(self.size, self.size, torus=True, capacity=1, neighborhood="von_neumann")
        n = self.size**2 - self.stubborn
        self.space.scatter(Voter.create_agents(self, n, opinion=self.rng.integers(0, 2, n)))
        self.space.scatter(Stubborn.create_agents(self, self.stubborn, opinion=1))
        self.schedule = abm.PoissonClocks(Voter)

    @abm.reporter
    def share(self) -> float:
        return self.column(Voter, "opinion").mean()


if __name__ == "__main__":
    model = Town(size=200, rng=1)
    model.run_for(500)
    print(model.datacollector.get_model_vars_dataframe())
