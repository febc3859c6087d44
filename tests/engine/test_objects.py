"""Agents are real objects in compiled code."""

import abc
import enum
import math
import subprocess
import sys
from typing import ClassVar

import numpy as np
import pytest
from support import model_of, run_both

import abm


class Diet(enum.Enum):
    GRASS = 1
    MEAT = 2


def clamp(x, low=0.0, *, high=10.0):
    return max(low, min(high, x))


class Creature(abm.Agent, abc.ABC):
    energy: float = 5.0
    age: np.int16 = 0
    friend: "Creature | None" = None
    home: tuple[int, int] = (0, 0)
    title: str = "nobody"
    diet: Diet = Diet.GRASS
    gain: ClassVar[float] = 1.0

    @property
    def hunger(self):
        return 10 - self.energy

    @hunger.setter
    def hunger(self, value):
        self.energy = 10 - value

    @staticmethod
    def decay(x):
        return x * math.exp(-0.1)

    @classmethod
    def appetite(cls):
        return cls.gain * 2

    @abc.abstractmethod
    def feed(self, amount=1.0): ...

    def step(self):
        self.age += 1
        self.hunger = clamp(self.decay(self.hunger) + 1, high=9.0)
        self.feed()
        near = self.neighbors()
        self.friend = max((n for n in near if isinstance(n, Creature)), key=lambda n: n.energy, default=None)
        if self.friend and self.friend.friend is self and self.friend != self:
            self.title = "friend" if any(n.diet is Diet.MEAT for n in near) else self.friend.title
            self.home = self.friend.pos
        self.move_to_adjacent()


class Grazer(Creature):
    def feed(self, amount=0.25):
        self.energy += amount * self.appetite() + self.model.grass[self.pos]
        self.model.grass[self.pos] /= 2


class Hunter(Creature):
    gain = 3
    diet = Diet.MEAT
    kills: int = 0

    def feed(self, amount=2.0):
        prey = [other for other in self.neighbors(2) if type(other) is Grazer]
        if prey:
            self.energy += amount * self.gain / (1 + sum(p.energy for p in prey))
            self.kills += self.random.choice(prey).age > 2
            self.model.meals += 1


class Sly:
    tricks: int = 0

    def feed(self, amount=1.0):
        self.tricks += sum(other.kills for other in self.neighbors() if isinstance(other, Hunter))
        super().feed(amount=amount / 2)


class Fox(Sly, Hunter):
    @property
    def hunger(self):
        return super().hunger / 2

    @hunger.setter
    def hunger(self, value):
        self.energy = 10 - value * 2


class Meadow(abm.Model):
    meals: int = 0

    def setup(self):
        self.space = abm.Grid(8, 8)
        self.grass = self.rng.random((8, 8))
        for cls in Grazer, Hunter, Fox:
            self.space.scatter(cls.create_agents(self, 8))
        self.schedule = abm.Staged(Creature, self.regrow, shuffle=True)

    def regrow(self):
        for x in range(self.grass.shape[0]):
            for y in range(self.grass.shape[1]):
                self.grass[x, y] += 0.01 * len(self.agents_by_type[Grazer])

    @abm.reporter
    def totals(self):
        return self.grass.sum() + self.meals


def test_a_family_of_classes():
    model = run_both(Meadow, until=12)
    table = model.agent_table()
    assert model.meals > 0
    assert table["tricks"].sum() > 0
    assert "friend" in set(table["title"])


def test_births_run_custom_constructors():
    class Cell(abm.Agent):
        size: float = 1.0
        parent: "Cell | None" = None

        def __init__(self, model, size=1.0, parent=None):
            super().__init__(model, size=size)
            self.parent = parent

        def step(self):
            self.size *= 1.5
            if self.size > 2:
                self.size /= 2
                child = type(self)(self.model, self.size, parent=self)
                child.pos = self.pos
                Spore(self.model, weight=child.unique_id, pos=(1, 7)).spawn((0, 0))

    class Spore(abm.Agent):
        weight: int = -1

    model = run_both(model_of(Cell), until=8)
    assert model.count_agents(Cell) > 50
    assert model.count_agents(Spore) == 2 * (model.count_agents(Cell) - 4)


def test_a_class_that_setup_cannot_foresee_is_born():
    class Late(abm.Agent):
        born: float = 0.0

    class Kinds:
        late = Late

    class Parent(abm.Agent):
        def step(self):
            Kinds.late(self.model, born=self.model.time)

    model_class = model_of(Parent)
    for _ in range(2):
        assert run_both(model_class, until=2).column(Late, "born").tolist() == [1] * 4 + [2] * 4
    assert len(model_class._kernels) == 1


def test_rules_reach_the_whole_population_and_the_models_own_objects():
    class Market:
        def __init__(self):
            self.price, self.trades = 1.0, 0

        def buy(self):
            self.trades += 1
            self.price *= 1.01
            return self.price

    class Trader(abm.Agent):
        cash: float = 10.0

        def step(self):
            model = self.model
            richest = max(model.agents, key=lambda other: other.cash)
            for other in (model.random_agent(Trader), self.random.choice(model.agents), richest):
                other.cash -= model.market.buy() / model.count_agents(Trader) * model.fees[1]
            if model.mode == "harsh" and self.cash < 7.5 and self.unique_id % 2:
                self.remove()

    def setup(self):
        self.market, self.fees, self.mode = Market(), (1, 2.5), "harsh"
        Trader.create_agents(self, 12)
        self.schedule = abm.Sequential()

    model = run_both(model_of(setup=setup), until=3)
    assert 0 < model.count_agents() < 12
    assert model.market.trades > 50


def test_recursion_between_agents():
    class Tree(abm.Agent):
        burning: bool = False

        def ignite(self):
            self.burning = True
            return 1 + sum(n.ignite() for n in self.neighbors() if not n.burning)

        def step(self):
            if not self.burning:
                self.model.largest = max(self.model.largest, self.ignite())

    model = run_both(model_of(Tree, count=12, __annotations__={"largest": int}), until=1)
    assert model.largest > 1


def test_classes_without_a_source_file_compile():
    program = """
from __future__ import annotations
import abm
class A(abm.Agent):
    n: int = 0
    other: A | None = None
    def step(self): self.n += sum(1 for _ in range(2)); self.other = self
class B(A):
    def step(self): super().step(); self.n += 1
class M(abm.Model):
    def setup(self): B.create_agents(self, 2); self.schedule = abm.Sequential()
m = M(engine="compiled"); m.run_for(2); print(m.column(A, "n").tolist())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "[6, 6]\n"


@pytest.mark.parametrize(
    "draw",
    [
        "r.random()",
        "r.uniform(2, 3)",
        "r.randrange(7) + r.randrange(3, 90, 4) + r.randrange(9, 0, -2) + r.randint(-5, 2**40) % 1000",
        "r.expovariate(2.0) + r.gauss(1, 2) + r.normalvariate() + r.lognormvariate(0, 1)",
        "r.gammavariate(0.5, 1) + r.gammavariate(3, 2) + r.betavariate(2, 3) + r.triangular(0, 3, 1)",
        "r.paretovariate(3) + r.weibullvariate(1, 2) + r.vonmisesvariate(0, 2) + r.getrandbits(20)",
        "r.choice((1, 2, 3)) + sum(r.choices([1, 2, 3], [0.1, 0, 2], k=3)) + r.choices(range(9))[0]",
        "r.sample(range(99), 3)[2] + r.sample([1, 2, 3], 2)[1]",
        *(["r.binomialvariate(20, 0.1) + r.binomialvariate(500, 0.6)"] if sys.version_info >= (3, 12) else []),
    ],
)
def test_random_draws(draw):
    value = eval(f"lambda r: {draw}")

    class Drawer(abm.Agent):
        total: float = 0.0

        def step(self):
            self.total += value(self.random)

    assert len(set(run_both(model_of(Drawer), until=100).column(Drawer, "total"))) == 4
