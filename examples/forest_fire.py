"""Trees as agents, and heat as a layer that spreads between their rounds."""

import abm

KINDLES_AT = {"pine": 0.3, "birch": 0.45, "oak": 0.7}


class Tree(abm.Agent):
    state: str = "alive"
    species: str = "pine"
    lit_at: float | None = None

    def step(self) -> None:
        heat = self.model.space.heat
        if self.state == "burning":
            heat[self.pos] += 3
        elif self.lit_at is None and heat[self.pos] > KINDLES_AT[self.species]:
            self.light()

    def light(self) -> None:
        self.state, self.lit_at = "burning", self.model.time
        self.set_timer(self.random.uniform(1, 4), "burn_out")

    def burn_out(self) -> None:
        self.state = "burnt"


class Forest(abm.Model):
    """A fire that spreads by heat."""

    size: int = abm.param(60, min=10)
    density: float = abm.param(0.6, min=0.1, max=1, help="Share of cells with a tree")
    cooling: float = abm.param(0.15, min=0, max=1, help="Share of the heat that is lost in a step")
    palette = {"alive": "seagreen", "burning": "orange", "burnt": "dimgrey"}  # noqa: RUF012

    def setup(self) -> None:
        self.space = abm.Grid(self.size, self.size, capacity=1)
        self.space.add_layer("heat", colors=("white", "red"))
        n = round(self.density * self.size**2)
        trees = Tree.create_agents(self, n, species=self.rng.choice(list(KINDLES_AT), n))
        self.space.scatter(trees)
        self.schedule = abm.Staged(Tree, self.spread_heat)
        for tree in self.random.sample(trees, 3):
            tree.light()

    def spread_heat(self) -> None:
        self.space.diffuse("heat", 0.8)
        self.space.heat *= 1 - self.cooling

    @abm.reporter
    def burning(self) -> float:
        return (self.column(Tree, "state") == "burning").mean()

    @abm.reporter
    def burnt(self) -> float:
        return (self.column(Tree, "state") == "burnt").mean()
