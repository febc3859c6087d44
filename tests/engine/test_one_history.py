"""One seed gives one history, whatever the engine, the collection interval or the way a run is cut."""

import copy
import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import ENGINES, assert_same_history

import abm
from abm import population


class Critter(abm.Agent):
    """Does whatever the model's `habits` say, so that one compilation can try many rules."""

    energy: float = 1.0
    level: np.int8 = 0
    friend: "Critter | None" = None
    acted: float = 0.0

    def step(self):
        self.acted = self.model.time
        self.act(self.model.habits[self.random.randrange(len(self.model.habits))])

    def advance(self):
        self.act(self.model.habits[0])

    def act(self, move):
        model = self.model
        if move == 0:
            self.move_to_adjacent()
        elif move == 1:
            self.move_to_empty()
        elif move == 2:
            self.friend = self.random_neighbor()
        elif move == 3:
            self.energy += sum(n.energy for n in self.neighbors(2)) / 9 - len(self.cellmates())
        elif move == 4 and len(model.agents) < 150:
            child = type(self)(model, energy=self.energy / 2, friend=self)
            if not child.move_to_empty():
                child.remove()
        elif move == 5 and model.space.has_room(self.pos) and len(model.agents) < 150:
            self.spawn().level = 1
        elif move == 6 and len(model.agents) > 5:
            self.remove()
        elif move == 7:
            for other in self.neighbors():
                if other.is_removed:
                    continue
                for far in other.neighbors():
                    if far is not self and self.random.random() < 0.05 and len(model.agents) > 5:
                        far.remove()
                other.move_to_adjacent()
        elif move == 8 and self.friend is not None and not self.friend.is_removed:
            self.level = (self.level + self.friend.level + 1) % 100
        elif move == 9:
            self.energy = self.friend.energy  # may be None, or removed
        elif move == 10:
            self.level += 40  # soon too much
        elif move == 11:
            self.energy /= len(self.neighbors())
        elif move == 12:
            model.champion = model.random_agent(Elder)


class Elder(Critter):
    wisdom: int = 0

    def act(self, move):
        self.wisdom += any(isinstance(n, Elder) and n.wisdom > self.wisdom for n in self.neighbors()) + 1
        super().act(move)


class Sage(Elder):
    def step(self):
        if self.random.gauss(0, 1) > -1:
            super().step()


SPACES = {
    "torus": lambda: abm.Grid(7, 6, torus=True, capacity=1, neighborhood="von_neumann"),
    "walls": lambda: abm.Grid(5, 8, capacity=3, radius=2),
    "open": lambda: abm.Grid(2, 9, torus=True),
    "network": lambda: abm.Network(nx.gnm_random_graph(40, 70, seed=1), capacity=1),
}
SCHEDULERS = {
    "sequential": abm.Sequential,
    "random": lambda: abm.RandomOrder(Critter),
    "simultaneous": abm.Simultaneous,
    "staged": lambda: abm.Staged(Elder, "advance", (Critter, "step"), shuffle=True),
    "poisson": abm.PoissonClocks,
    "few clocks": lambda: abm.PoissonClocks(Elder, rate=2.5),
}


class World(abm.Model):
    where: str = abm.param("torus")
    order: str = abm.param("random")
    moves: tuple = abm.param((0, 2, 3, 4, 4, 5, 6, 7, 8, 12))
    counts: tuple = abm.param((10, 6, 4))
    champion: Critter | None = None

    def setup(self):
        self.habits = np.array(self.moves)
        self.space = SPACES[self.where]()
        for cls, count in zip((Critter, Elder, Sage), self.counts, strict=True):
            self.space.scatter(cls.create_agents(self, count, energy=self.rng.random(count)))
        self.schedule = SCHEDULERS[self.order]()

    @abm.reporter
    def energy(self):
        return self.column(Critter, "energy").sum()

    @abm.reporter
    def nosy(self):
        return self.random.random() + self.rng.random()

    @abm.reporter
    def leader(self):
        return self.champion.unique_id if self.champion else 0


@pytest.fixture(autouse=True)
def tidy_often(monkeypatch):
    monkeypatch.setattr(population, "_FEWEST_TO_TIDY", 8)


def attempt(model, until):
    try:
        model.run_until(until)
    except (AttributeError, ZeroDivisionError, abm.FieldError, abm.RemovedAgentError) as error:
        return type(error), str(error)


COMBINATIONS = [*zip(itertools.cycle(SPACES), [*SCHEDULERS, *reversed(SCHEDULERS)])]


@pytest.mark.parametrize(("where", "order"), COMBINATIONS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 2**32),
    safe=st.lists(st.sampled_from([0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 12]), min_size=3, max_size=12),
    risky=st.lists(st.sampled_from([9, 10, 11]), max_size=1),
    counts=st.tuples(st.integers(0, 20), st.integers(0, 10), st.integers(0, 10)),
)
def test_engines_agree(where, order, seed, safe, risky, counts):
    options = {"where": where, "order": order, "moves": (*safe, *risky), "counts": counts, "rng": seed}
    slow, fast = (World(engine=engine, **options) for engine in ENGINES)
    assert attempt(slow, 12.5) == attempt(fast, 12.5)
    assert_same_history(slow, fast)


@pytest.mark.parametrize("order", SCHEDULERS)
def test_cuts_intervals_copies_and_engine_changes_leave_the_history_alone(order):
    whole = World(order=order, rng=3)
    whole.run_until(30)
    assert whole.agent_table().index.max() > 100  # births and deaths have turned the population over

    cut = World(order=order, rng=3)
    for i, time in enumerate([0, 0.25, 0.26, 3, 7.5, 7.5, 11.125, 19, 22.9, 30]):
        cut.engine = ENGINES[i % 2]
        cut.run_until(time)
        cut.agents.get("energy")
        cut = copy.deepcopy(cut) if i % 3 else pickle.loads(pickle.dumps(cut))
    assert_same_history(whole, cut)

    for every in 0.1, 7, None:
        other = World(order=order, rng=3, collect_every=every)
        other.run_until(30)
        pd.testing.assert_frame_equal(other.agent_table(), whole.agent_table(), check_exact=True)
        tables = [model.datacollector.get_model_vars_dataframe() for model in (whole, other)]
        shared = tables[0].index.intersection(tables[1].index)
        assert {0, 30} <= set(shared)
        pd.testing.assert_frame_equal(*(table.loc[shared] for table in tables), check_exact=True)


def test_an_unseeded_run_records_the_seed_that_replays_it():
    for rng in None, np.random.default_rng(1), np.random.SeedSequence(1), np.int64(5):
        first = World(rng=rng)
        again = World(rng=first.seed)
        first.run_for(5)
        again.run_for(5)
        assert_same_history(first, again)
    assert World().seed != World().seed
