"""Timers beside a schedule that is not an event queue, and stages of the model that do not compile."""

import copy
import math

import numpy as np
import pytest
from support import ENGINES, assert_same_history, run_both

import abm


class Patient(abm.Agent):
    acts: int = 0
    alarm: int = 0

    def step(self):
        self.acts += 1
        self.note("step", self.model.time)
        if self.random.random() < 0.3:
            self.cancel_timer(self.alarm)
            self.alarm = self.set_timer(self.random.choice([0.0, 1.0, self.random.expovariate(2)]), "wake")

    def wake(self):
        self.note("wake", self.model.time)
        if self.random.random() < 0.2:
            Patient(self.model)
        elif self.random.random() < 0.2:
            self.remove()

    def note(self, what, time):
        self.model.log.add(what=what, time=time)


class Ward(abm.Model):
    clocks: bool = abm.param(False)

    def setup(self):
        self.log = abm.EventLog(self, what=str, time=float)
        Patient.create_agents(self, 20)
        self.set_timer(3, "ring")
        self.schedule = abm.PoissonClocks() if self.clocks else abm.RandomOrder()

    def ring(self):
        self.log.add(what="ring", time=self.time)
        self.running = self.time < 9
        self.set_timer(3, "ring")


class MesaWard(Ward):
    def setup(self):
        super().setup()
        self.schedule = None

    def step(self):
        self.agents.shuffle_do("step")


class SteppedWard(Ward):
    def step(self):
        super().step()


@pytest.mark.parametrize(("cls", "clocks"), [(Ward, False), (Ward, True), (MesaWard, False)])
def test_timers_go_off_on_time_however_the_run_is_cut(cls, clocks):
    whole = run_both(cls, until=20, clocks=clocks)
    log = whole.log.table()
    assert whole.time == 9 and log["time"].is_monotonic_increasing
    assert log[log["what"] == "ring"]["time"].tolist() == [3, 6, 9]
    assert (log["what"] == "wake").sum() > 20
    if not clocks:  # a round comes before the timers of its own time
        assert set(log[log["time"] == 3]["what"][:15]) == {"step"}

    cut = cls(rng=1, clocks=clocks, collect_every=0.37)
    for end in 0.2, 2.999, 3, 5.5:
        cut.run_until(end)
    cut = copy.deepcopy(cut)
    cut.run_until(20)
    assert cut.log.table().equals(log) and cut.random.getstate() == whole.random.getstate()


@pytest.mark.parametrize("clocks", [False, True])
def test_an_own_step_that_runs_the_schedule_changes_nothing(clocks):
    plain, own = (cls(rng=2, clocks=clocks, engine="python") for cls in (Ward, SteppedWard))
    plain.run()
    own.run()
    assert_same_history(plain, own)


class Ticker(abm.Agent):
    ticks: int = 0
    woken_at: float = 0.0

    def step(self):
        self.ticks += 1

    def wake(self):
        self.woken_at = self.model.time


def test_a_timer_from_a_script_leaves_the_clocks_as_they_were():
    quiet, timed = abm.Model(rng=1, engine="python"), abm.Model(rng=1, engine="python")
    for model in quiet, timed:
        Ticker.create_agents(model, 50)
        model.schedule = abm.PoissonClocks()
        model.run_for(1)
    timed.agents[0].set_timer(0.25, "wake")
    quiet.run_for(2)
    timed.run_for(2)
    assert timed.agents[0].woken_at == 1.25
    assert timed.column(Ticker, "ticks").tolist() == quiet.column(Ticker, "ticks").tolist()


def test_timers_need_no_schedule_and_outlast_a_change_of_it():
    model = abm.Model(engine="python")
    for time, ticker in enumerate(Ticker.create_agents(model, 3)):
        ticker.set_timer(time + 0.5, "wake")
    for schedule in None, abm.EventQueue(), abm.Sequential():
        model.schedule = schedule
        model.run_for(1)
    assert model.column(Ticker, "woken_at").tolist() == [0.5, 1.5, 2.5]


def test_a_timer_that_nothing_gave_a_sign_of_is_refused_in_mid_run():
    class Secretive(Ticker):
        def step(self):
            getattr(self, "set_" + "timer")(0.1, "wake")

    model = abm.Model(engine="python")
    Secretive(model)
    model.schedule = abm.PoissonClocks()
    with pytest.raises(abm.DefinitionError, match="in setup first"):
        model.run_for(50)


class Rocket(abm.Particle):
    def step(self):
        if self.model.time == 1:
            self.set_timer(0.25, "burn")

    def burn(self):
        self.vx += 2


def test_a_timer_interrupts_motion():
    model = abm.Model(engine="python", collect_every=None)
    model.space = abm.OpenSpace()
    rocket = Rocket(model, vx=1)
    model.schedule = abm.Motion()
    model.run_for(3)
    assert (model.time, rocket.x) == (3, pytest.approx(1.25 + 3 * 1.75))


class Stove(abm.Agent):
    felt: float = 0.0

    def step(self):
        self.model.space.heat[self.pos] += self.random.random() + self.model.spread
        self.move_to_adjacent()

    def feel(self):
        self.felt = self.model.space.heat[self.pos] ** 2


class Kitchen(abm.Model):
    def setup(self):
        self.spread = 0  # which becomes a float
        self.space = abm.Grid(6, 5)
        self.space.add_layer("heat")
        self.space.scatter(Stove.create_agents(self, 4))
        self.schedule = abm.Staged(Stove, self.cool, (Stove, "feel"))

    def cool(self):
        self.space.heat = np.asfortranarray(0.9 * self.space.heat)
        self.space.diffuse("heat", 0.5)
        self.spread = self.space.heat.std()
        self.space.heat = self.space.heat + 1
        math.sqrt(7.5 - self.time)


def test_whole_array_work_in_a_stage_leaves_the_rest_compiled():
    model = run_both(Kitchen, until=7)
    assert model.column(Stove, "felt").min() > 1
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        model.run_for(1)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_layer_of_the_wrong_shape_is_refused(engine):
    model = Kitchen(engine=engine)
    model.space.heat = np.zeros((5, 6))
    with pytest.raises(abm.InputError, match=r"heat has shape \(5, 6\)"):
        model.step()
