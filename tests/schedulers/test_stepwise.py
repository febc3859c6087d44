import collections

import numpy as np
import pytest
import scipy.signal
from scipy import stats
from support import ENGINES

import abm

pytestmark = pytest.mark.parametrize("engine", ENGINES)


class Signer(abm.Agent):
    """Appends its id to a number on the model, a digit at a time."""

    def step(self):
        self.model.log = self.model.log * 10 + self.unique_id

    def rest(self):
        self.model.log *= 10


class Second(Signer):
    pass


class Bystander(abm.Agent):
    def step(self):
        self.model.log = {}  # would not compile, and must not run


class Book(abm.Model):
    log: int = 0

    def nine(self):
        self.log = self.log * 10 + 9


def book(engine, *classes):
    model = Book(rng=1, engine=engine, collect_every=None)
    for cls in classes:
        cls(model)
    return model


def test_sequential_goes_in_order_of_creation(engine):
    model = book(engine, Second, Bystander, Signer, Second)
    model.schedule = abm.Sequential(Signer)
    model.run_for(2)
    assert model.log == 134134


def test_random_order_gives_every_order_equally(engine):
    model = book(engine, Signer, Second, Signer)
    model.schedule = abm.RandomOrder(Signer)
    orders = collections.Counter()
    for _ in range(1200):
        model.log = 0
        model.step()
        orders[model.log] += 1
    assert set(orders) == {123, 132, 213, 231, 312, 321}
    assert stats.chisquare(list(orders.values())).pvalue > 0.001


def test_stages_run_in_turn(engine):
    model = book(engine, Signer, Second)
    model.schedule = abm.Staged(Second, model.nine, (Signer, "step"), (Second, "rest"))
    model.run_for(2)
    assert model.log == 2912029120


def test_the_removed_never_act_and_the_newborn_wait(engine):
    class Meddler(Signer):
        def step(self):
            super().step()
            if self.model.time == 1:
                self.model.agents[1].remove()
                Second(self.model)

    model = book(engine, Meddler, Signer, Signer)
    model.schedule = abm.Staged(Signer, Second)
    model.run_for(2)
    assert model.log == 13_1344


class Cell(abm.Agent):
    alive: bool = False

    def step(self):
        around = sum(other.alive for other in self.neighbors())
        self.alive = around == 3 or (around == 2 and self.alive)


class MesaCell(Cell):
    next_alive: bool = False

    def step(self):
        around = sum(other.alive for other in self.neighbors())
        self.next_alive = around == 3 or (around == 2 and self.alive)

    def advance(self):
        self.alive = self.next_alive


@pytest.mark.parametrize("cls", [Cell, MesaCell])
def test_simultaneous_plays_the_game_of_life(engine, cls):
    board = np.random.default_rng(1).random((12, 9)) < 0.4
    model = abm.Model(engine=engine)
    model.schedule = abm.Simultaneous()
    model.space = abm.Grid(12, 9, torus=True, capacity=1)
    model.space.fill(cls.create_agents(model, board.size, alive=board.ravel()))
    model.run_for(6)
    for _ in range(6):
        around = scipy.signal.convolve2d(board, np.ones((3, 3)), "same", "wrap") - board
        board = (around == 3) | (board & (around == 2))
    assert board.any()
    np.testing.assert_array_equal(model.space.to_array(Cell, "alive"), board)


@pytest.mark.parametrize("victim", [0, -1])
def test_simultaneous_refuses_a_result_that_would_depend_on_the_order(engine, victim):
    class Biter(Cell):
        def step(self):
            if self.unique_id == 2:
                self.model.agents[victim].alive = True

    model = abm.Model(engine=engine)
    Biter.create_agents(model, 3)
    model.schedule = abm.Simultaneous()
    with pytest.raises(abm.FieldError, match="advance"):
        model.step()


class Stone(abm.Agent):
    pass


class Splitter(abm.Agent):
    turns: int = 0

    def step(self):
        self.turns += 1
        self.spawn().turns = 0

    def check(self):
        self.turns += 10


class Quarry(abm.Model):
    stones: int = abm.param(0)

    def setup(self):
        Splitter(self)
        Stone.create_agents(self, self.stones)
        self.schedule = abm.Staged(Splitter, (Splitter, "check"))


@pytest.mark.parametrize("stones", [0, 13, 100, 5000])
def test_newborns_wait_whether_their_class_is_common_or_rare(stones, engine):
    model = Quarry(stones=stones, engine=engine)
    model.run_for(5)
    turns = model.column(Splitter, "turns")
    assert turns.tolist() == [55, 44, *[33] * 2, *[22] * 4, *[11] * 8, *[0] * 16]
