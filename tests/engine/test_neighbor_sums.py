"""A sum over neighbours is worked out in place where it can be, and must never show that."""

import pytest
from support import ENGINES, run_both

import abm


class Counter(abm.Agent):
    mark: int = 0
    tally: int = 0
    share: float = 0.0

    def step(self):
        floor = self.random.randrange(3)
        self.tally = sum(other.mark == self.mark for other in self.neighbors())
        self.tally += 10 * sum(other.mark - 7 for other in self.neighbors() if other.mark > floor)
        # The agent itself, who stands in for empty cells, would divide by zero.
        self.tally += sum(100 // (other.unique_id - self.unique_id) for other in self.neighbors())
        self.tally += sum(other.mark << 40 for other in self.neighbors())
        self.tally += sum(self.random.randrange(2) for _ in self.neighbors())
        self.tally += sum(other.guests for other in self.neighbors() if isinstance(other, Host))
        self.share = sum(other.mark / 3 for other in self.neighbors())
        self.mark = self.tally % 5
        if self.random.random() < 0.2:
            self.remove()


class Host(Counter):
    guests: int = 3


class Block(abm.Model):
    def setup(self):
        self.space = abm.Grid(7, 6, capacity=1, radius=2)
        self.space.scatter(Counter.create_agents(self, 25, mark=self.rng.integers(0, 5, 25)))
        self.space.scatter(Host.create_agents(self, 8))
        self.schedule = abm.RandomOrder()


def test_one_history_as_the_grid_empties():
    assert 0 < len(run_both(Block, 8).agents) < 42 / 4


class Divider(abm.Agent):
    mark: int = 1

    def step(self):
        self.mark = sum(6 // other.mark for other in self.neighbors())


class Row(abm.Model):
    def setup(self):
        self.space = abm.Grid(3, 1, capacity=1)
        self.space.fill(Divider.create_agents(self, 3, mark=[1, 2, 0]))
        self.schedule = abm.Sequential()


@pytest.mark.parametrize("engine", ENGINES)
def test_errors_are_pythons(engine):
    model = Row(engine=engine)
    with pytest.raises(ZeroDivisionError):
        model.step()
    assert model.agents.get("mark") == [3, 2, 0]
    model = Row(engine=engine)
    model.agents[0].pos = None
    with pytest.raises(abm.SpaceError, match="not on the space"):
        model.step()
