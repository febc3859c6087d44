import math
import pickle

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import ENGINES, assert_same_history, run_both

import abm


def box(count, *sides, **options):
    model = abm.Model(rng=1, engine="python")
    model.space = abm.Continuous(*sides, **options)
    model.space.scatter(abm.Agent.create_agents(model, count))
    return model


@pytest.mark.parametrize("torus", [False, True])
@pytest.mark.parametrize("sides", [(10, 7), (300, 0.5), (4, 5, 6)])
@pytest.mark.parametrize("default", [None, 0.01, 1.5])
def test_neighbours_are_those_of_a_kd_tree(torus, sides, default):
    model = box(60, *sides, torus=torus, radius=default)
    for agent in model.agents[::2]:
        agent.pos = tuple((model.rng.random(len(sides)) * sides).tolist())
    model.agents[7].remove()
    agents, points = list(model.agents), model.space.positions()
    tree = KDTree(points, boxsize=sides if torus else None)
    for radius in 0.4, 1.5, 4.9, math.inf:
        for i in range(0, len(agents), 5):
            found = sorted(agents.index(other) for other in agents[i].neighbors(radius))
            assert found == sorted(set(tree.query_ball_point(points[i], radius)) - {i})


def test_the_radius_is_inclusive_even_across_the_seam():
    model = box(3, 10, 10, torus=True, radius=2)
    a, b, c = model.agents
    model.space.place(model.agents, [(9, 5), (11, 5), (9, 7.000000001)])
    assert b.pos == (1, 5) and a.neighbors() == [b] and a.random_neighbor() is b
    assert model.space.offset(a.pos, b.pos) == (2, 0) and model.space.distance(b.pos, a.pos) == 2
    assert model.space.toward(b, a) == (-2, 0)
    assert model.space.agents_near((9, 7), 0.1) == [c]
    a.pos = -1e-20, 10
    assert a.pos == (0, 0)


def test_a_search_by_class():
    model = box(30, 5, 5, radius=2)
    model.space.scatter(Faller.create_agents(model, 30))
    agent = model.agents[-1]
    fallers = [other for other in agent.neighbors() if isinstance(other, Faller)]
    assert 0 < len(fallers) < len(agent.neighbors()) and agent.neighbors(cls=Faller) == fallers
    assert set(model.space.agents_near(agent.pos, cls=Faller)) == {agent, *fallers}


def test_a_crowd_in_a_corner_of_a_vast_box_is_spread_over_the_bins():
    model = box(10_000, 1e9, 1e9, radius=1)
    model.space.place(model.agents, model.rng.uniform(0, 100, (10_000, 2)))
    assert np.bincount(np.asarray(model.space.bins)[1:10_001]).max() < 12


class Bird(abm.Agent):
    company: int = 0

    def step(self):
        x, y = self.pos
        for other in self.neighbors():
            dx, dy = self.model.space.offset(self.pos, other.pos)
            x, y = x + 0.01 * dx, y + 0.01 * dy
            self.company = 3 * self.company % 1009 + other.unique_id  # which depends on their order
        self.pos = x + self.random.uniform(-2, 2), y + 1
        if self.random.random() < 0.3:
            self.spawn()
        elif self.random.random() < 0.1:
            self.remove()


class Sky(abm.Model):
    def setup(self):
        self.space = abm.Continuous(30, 20, torus=True, radius=2)
        self.space.scatter(Bird.create_agents(self, 50))
        self.schedule = abm.RandomOrder()


def test_one_history_with_births_and_removals():
    whole, cut = run_both(Sky, 10), Sky(rng=1, engine="compiled")
    cut.run_for(3)
    cut.agents[0].neighbors(15)
    cut = pickle.loads(pickle.dumps(cut))
    cut.run_for(7)
    assert_same_history(whole, cut)
    assert len(whole.agents) > 256


class Faller(abm.Agent):
    def step(self):
        x, y, z = self.pos
        self.pos = x, y, z - 1 - len(self.neighbors(1))


class Shaft(abm.Model):
    def setup(self):
        self.space = abm.Continuous(1, 1, 3)
        Faller(self, pos=(0.5, 1, 3))
        self.schedule = abm.Sequential()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_wall_stops_a_move(engine):
    with pytest.raises(abm.SpaceError, match=r"\(0.5, 1.0, -1.0\) is outside"):
        Shaft(engine=engine).run_for(5)


def test_refusals():
    model = box(1, 5, 5, torus=True)
    [agent] = model.agents
    for pos in (math.nan, 1), (1, math.inf), (1, 2, 3):
        with pytest.raises(abm.SpaceError):
            agent.pos = pos
        with pytest.raises(abm.SpaceError):
            model.space.place(agent, pos)
    for radius in None, -1, math.nan:
        with pytest.raises(abm.SpaceError, match="radius"):
            agent.neighbors(radius)
    agent.pos = None
    with pytest.raises(abm.SpaceError, match="not on the space"):
        agent.neighbors(1)
    with pytest.raises(abm.InputError, match="sides"):
        abm.Continuous(0, 1)
