"""Timers, and what goes with them in a discrete-event model: lines, logs and time-weighted values."""

import copy
import enum
import heapq
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from support import ENGINES, assert_same_history, run_both

import abm


class Mood(enum.Enum):
    CALM = "calm"
    CROSS = "cross"


class Sleeper(abm.Agent):
    alarm: int = 0
    fault: int = 0

    def wake(self):
        self.model.log.add(who=self.unique_id, when=self.model.time, what="wake", mood=Mood.CALM)

    def misbehave(self):
        if self.fault == 1:
            self.set_timer(-1, "wake")
        elif self.fault == 2:
            self.set_timer_at(0.5, "wake")
        elif self.fault == 3:
            self.set_timer(1, "wkae")
        elif self.fault == 4:
            self.model.log.add(who=1.5, when=0.0, what="", mood=Mood.CALM)
        elif self.fault == 5:
            self.model.log.add(who=1)
        elif self.fault == 6:
            self.set_timer(math.nan, "wake")
        else:
            self.remove()
            self.set_timer(1, "wake")


class Grump(Sleeper):
    def wake(self):
        self.model.log.add(who=self.unique_id, when=self.model.time, what="grumble", mood=Mood.CROSS)
        self.set_timer(0, "sulk")

    def sulk(self):
        self.model.log.add(who=self.unique_id, when=self.model.time, what="sulk", mood=Mood.CROSS)


class Dormitory(abm.Model):
    def setup(self):
        self.schedule = abm.EventQueue()
        self.log = abm.EventLog(self, who=int, when=float, what=str, mood=Mood)
        self.sleepers = [Sleeper(self), Grump(self), Sleeper(self)]
        self.set_timer(1000, "ring")
        self.sleepers[0].set_timer(1000, "misbehave")
        self.sleepers[0].set_timer(1000, "wake")
        self.sleepers[1].set_timer(1000, "wake")

    def ring(self):
        self.log.add(who=0, when=self.time, what="ring", mood=Mood.CALM)

    def events(self):
        return list(self.log.table()[["who", "when", "what"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("engine", ENGINES)
def test_timers_go_off_in_order_of_time_and_then_of_setting(engine):
    model = Dormitory(engine=engine)
    first, grump, last = model.sleepers
    for owner, method in (last, "wake"), (grump, "wake"), (model, "ring"), (first, "wake"):
        owner.set_timer(2, method)
    first.set_timer_at(0.5, "wake")
    model.run_until(1.9)
    assert model.events() == [(1, 0.5, "wake")]
    model.run_until(2)
    assert model.events()[1:] == [(3, 2, "wake"), (2, 2, "grumble"), (0, 2, "ring"), (1, 2, "wake"), (2, 2, "sulk")]
    assert model.log.table()["mood"].tolist()[1:3] == [Mood.CALM, Mood.CROSS]
    assert (len(model.log), model.schedule.next_time()) == (6, 1000)


@pytest.mark.parametrize("engine", ENGINES)
def test_cancelled_timers_and_those_of_removed_agents_never_go_off(engine):
    model = Dormitory(engine=engine)
    first, _, last = model.sleepers
    cancelled, orphan, kept = first.set_timer(1, "wake"), last.set_timer(1, "wake"), first.set_timer(2, "wake")
    last.remove()
    assert [model.cancel_timer(t) for t in (cancelled, cancelled, orphan, 0, -5, 2**62 - 1)] == [True] + [False] * 5
    model.run_until(3)
    reused = first.set_timer(1, "wake")
    assert not first.cancel_timer(kept)
    assert first.cancel_timer(reused)
    assert model.events() == [(1, 2, "wake")]


@pytest.mark.parametrize("engine", ENGINES)
def test_many_timers_against_heapq(engine):
    model, rng = Dormitory(engine=engine, collect_every=None), np.random.default_rng(1)
    expected = []
    for order, agent in enumerate(Sleeper.create_agents(model, 9000)):
        timer = agent.set_timer(time := int(rng.integers(1, 50)), "wake")
        if rng.random() < 0.3:
            agent.cancel_timer(timer)
        else:
            heapq.heappush(expected, (time, order, agent.unique_id))
    model.run_until(50)
    assert model.log.table()["who"].tolist() == [who for *_, who in heapq.nsmallest(9000, expected)]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (1, ValueError, "delay must be 0 or more, not -1"),
        (2, ValueError, "the time is already 1.0"),
        (3, AttributeError, "Sleeper has no method 'wkae'"),
        (4, abm.FieldError, "who must be a whole number"),
        (5, abm.FieldError, "has who, when, what, mood; not who"),
        (6, ValueError, "not nan"),
        (7, abm.RemovedAgentError, "Sleeper 1 has been removed"),
    ],
)
@pytest.mark.parametrize("engine", ENGINES)
def test_mistakes_raise_alike_in_both_engines(engine, fault, error, message):
    model = Dormitory(engine=engine)
    model.sleepers[0].fault = fault
    model.sleepers[0].set_timer(1, "misbehave")
    with pytest.raises(error, match=message):
        model.run_until(2)
    assert len(model.log) == 0


def test_timers_need_a_name():
    model = Dormitory()
    with pytest.raises(TypeError, match="method's name"):
        model.set_timer(1, model.ring)
    with pytest.raises(abm.DefinitionError, match="'who' must hold"):
        abm.EventLog(model, who=Sleeper)


class Bell(abm.Agent):
    rung: int = 0
    tune: str = "ding"

    def ding(self):
        self.rung += 1

    def dong(self):
        self.rung += 10

    def wind(self):
        self.set_timer(1, "dong")

    def play(self):
        self.set_timer(1, self.tune)


class Tower(abm.Model):
    def setup(self):
        self.schedule = abm.EventQueue()
        self.bell = Bell(self)
        self.bell.set_timer(1, "ding")


def test_a_method_first_named_after_compiling_still_runs():
    model = Tower(engine="compiled")
    model.run_until(1)
    model.agents.do("wind")  # compiled apart from the schedule
    model.run_until(2)
    assert model.bell.rung == 11
    model.bell.set_timer(1, "play")
    with pytest.raises(abm.CompileError, match="spell out"):
        model.run_until(3)


def test_a_run_without_end_stops_at_the_last_timer():
    model = Tower(engine="python", collect_every=None)
    model.bell.set_timer(math.inf, "dong")
    model.run_model()
    assert (model.time, model.running, model.bell.rung) == (1, False, 1)


class Mayfly(abm.Agent):
    def live(self):
        model = self.model
        model.alive.value -= 1
        for _ in range(2 if model.alive.value < 20 else self.random.randrange(2)):
            child = Mayfly(model)
            child.set_timer(self.random.random(), "live")
            child.cancel_timer(child.set_timer(1e6, "live"))
            child.set_timer(1e6, "live")  # left to a removed agent
            model.alive.value += 1
        self.remove()


class Pond(abm.Model):
    def setup(self):
        self.schedule = abm.EventQueue()
        self.alive = abm.TimeWeighted(self, 1)
        Mayfly(self).set_timer(0, "live")

    @abm.reporter
    def mean_alive(self):
        return self.alive.mean()


def test_one_history_through_tidying_copying_and_cuts():
    whole = run_both(Pond, until=900, collect_every=None)
    assert whole._population.next_id > 2**15 > whole._population.rows  # it has been tidied
    assert len(whole.schedule._timers.ranks) <= 8192
    assert whole.alive.value == whole.count_agents(Mayfly)
    model = Pond(rng=1, engine="compiled", collect_every=None)
    model.run_until(0.3)
    model = pickle.loads(pickle.dumps(model))
    model.run_until(850.1)
    model = copy.deepcopy(model)
    model.run_until(900)
    assert_same_history(whole, model)
    assert len(Pond._kernels) == 1


def test_time_weighted_statistics_are_those_of_the_step_function():
    model = abm.Model(collect_every=None)
    level = abm.TimeWeighted(model, 1e9)
    assert (level.mean(), level.sd()) == (1e9, 0)
    values, spans = 1e9 + np.array([0, 3, -2, 1]), np.array([0.5, 2, 0.25, 4])
    for value, span in zip(values, spans, strict=True):
        level.value = value
        model.run_for(span)
    mean = np.average(values, weights=spans)
    assert (level.mean(), level.area(), level.peak()) == pytest.approx((mean, values @ spans, 1e9 + 3), rel=1e-15)
    assert level.sd() == pytest.approx(np.average((values - mean) ** 2, weights=spans) ** 0.5, rel=1e-6)
    level.reset()
    model.run_for(1)
    assert (level.mean(), level.sd(), level.peak()) == (1e9 + 1, 0, 1e9 + 1)


def test_a_waiting_line_goes_by_priority_and_then_by_arrival():
    model = abm.Model()
    line, agents = abm.WaitingLine(model), list(Sleeper.create_agents(model, 6))
    tickets = [line.join(agent, priority) for agent, priority in zip(agents, [1, 0, 1, 0, 0, 0], strict=True)]
    assert line.leave(tickets[3])
    assert not line.leave(tickets[3])
    agents[4].remove()
    expected = [agents[i] for i in (1, 5, 0, 2)]
    assert list(line) == expected
    assert [line.pop() for _ in range(5)] == [*expected, None]


class Counter(abm.Agent):
    def step(self):
        self.model.level.value += 1
        self.model.log.add(level=self.model.level.value, drawn=self.model.draws.next())


class Tally(abm.Model):
    def setup(self):
        self.schedule = abm.PoissonClocks()
        self.level, self.log = abm.TimeWeighted(self), abm.EventLog(self, level=int, drawn=float)
        self.draws = abm.Draws([1, 2, 4], rng=self.seed)
        Counter.create_agents(self, 100)

    @abm.reporter
    def results(self):
        return self.level.mean(), self.log.table()["drawn"].sum()


def test_logs_levels_and_draws_serve_other_schedulers():
    model = run_both(Tally, until=10)
    assert model.log.table()["level"].tolist() == list(range(1, len(model.log) + 1))
    assert model.level.mean() == pytest.approx(500, abs=4 * math.sqrt(1000 / 3))
    assert pd.unique(model.log.table()["drawn"].sort_values()).tolist() == [1, 2, 4]
