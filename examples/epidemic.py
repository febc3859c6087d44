from enum import IntEnum

import networkx as nx

import abm


class Health(IntEnum):
    SUSCEPTIBLE = 1
    INFECTED = 2
    RECOVERED = 3


class Person(abm.Agent):
    health: Health = Health.SUSCEPTIBLE

    def step(self) -> None:
        if self.health is Health.INFECTED:
            for other in self.neighbors():
                if other.health is Health.SUSCEPTIBLE and self.random.random() < self.model.spread:
                    other.infect()

    def infect(self) -> None:
        self.health = Health.INFECTED
        self.set_timer(self.random.gammavariate(4, self.model.days / 4), "recover")

    def recover(self) -> None:
        self.health = Health.RECOVERED


class Epidemic(abm.Model):
    """An infection on a small-world network."""

    people: int = abm.param(500, min=10)
    spread: float = abm.param(0.08, min=0, max=1, help="Daily chance of infecting each contact")
    days: float = abm.param(6.0, min=1, help="Mean length of the illness")
    horizon = 60

    def setup(self) -> None:
        self.space = abm.Network(nx.watts_strogatz_graph(self.people, 6, 0.1, seed=self.seed))
        everyone = Person.create_agents(self, self.people)
        self.space.fill(everyone)
        self.schedule = abm.RandomOrder(Person)
        for person in self.random.sample(everyone, 5):
            person.infect()

    @abm.reporter
    def infected(self) -> int:
        return (self.column(Person, "health") == Health.INFECTED).sum()

    @abm.reporter
    def recovered(self) -> int:
        return (self.column(Person, "health") == Health.RECOVERED).sum()
