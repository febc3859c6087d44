"""Code written the Mesa way works."""

import mesa
import pytest
from support import ENGINES, assert_same_history, run_both

import abm


class Holder(abm.Agent):
    wealth: int = 1

    def step(self):
        if self.wealth:
            self.wealth -= 1
            self.random.choice(self.model.agents).wealth += 1

    def tax(self, amount=1):
        self.wealth -= amount

    def leave_with_next(self):
        self.model.acted += 1
        for other in self.model.agents:
            if other is not self:
                other.remove()


class Heir(Holder):
    pass


class Economy(abm.Model):
    acted: int = 0

    def __init__(self, n=20, rng=None, engine="auto"):
        super().__init__(rng=rng, engine=engine)
        Holder.create_agents(self, n)
        Heir(self, wealth=10)
        self.datacollector = mesa.DataCollector(
            {"richest": lambda m: m.agents.agg("wealth", max)}, agent_reporters={"wealth": "wealth"}
        )

    def step(self):
        self.agents.shuffle_do("step")
        self.datacollector.collect(self)


def test_a_models_own_step_and_a_stock_collector():
    model = run_both(Economy, until=6)
    assert isinstance(model, mesa.Model)
    assert (model.steps, sum(model.agents.get("wealth"))) == (6, 30)
    assert len(model.datacollector.get_model_vars_dataframe()) == 6
    assert model.datacollector.get_agent_vars_dataframe().index.levels[0].tolist() == [1, 2, 3, 4, 5, 6]


def test_stepping_and_running_agree():
    stepped, run = Economy(rng=2), Economy(rng=2)
    for _ in range(4):
        stepped.step()
    for time in 0.5, 2.2, 4:
        run.run_until(time)
    assert_same_history(stepped, run)


def test_shuffle_do_orders_alike_by_name_and_by_function():
    by_name, by_function = Economy(rng=3), Economy(rng=3)
    by_name.agents.shuffle_do("step")
    by_function.agents.shuffle_do(Holder.step)
    assert by_name.agents.get("wealth") == by_function.agents.get("wealth")


@pytest.mark.parametrize("engine", ENGINES)
def test_agent_sets(engine):
    model = Economy(n=3, engine=engine, rng=1)
    assert isinstance(model.agents, mesa.agent.AgentSet)
    assert {cls: len(agents) for cls, agents in model.agents_by_type.items()} == {Holder: 3, Heir: 1}
    assert model.agent_types == [Holder, Heir]
    poor = model.agents.select(lambda agent: agent.wealth == 1)
    assert model.agents.groupby("wealth").count() == {1: 3, 10: 1}
    assert model.agents.sort("wealth").get("unique_id")[0] == 4
    poor.do("tax").do("tax", amount=3).shuffle_do("tax", -1)
    model.agents_by_type[Heir].set("wealth", 7)
    assert model.agents.map(lambda agent: agent.wealth) == [-2, -2, -2, 7]

    first = model.agents[0]
    first.remove()
    assert (len(poor), first in poor, first in model.agents) == (2, False, False)
    poor.shuffle_do("leave_with_next")
    assert (model.acted, len(model.agents), len(model.agents_by_type[Heir])) == (1, 1, 0)
    model.remove_all_agents()
    assert not model.agents


def test_an_order_given_in_place_lasts_and_gains_newborns():
    model = Economy(n=2, engine="python")
    model.agents.sort("unique_id", inplace=True)
    Holder(model)
    assert model.agents.get("unique_id") == [3, 2, 1, 4]


@pytest.mark.parametrize("scheduler", [abm.RandomOrder, abm.PoissonClocks])
def test_an_own_step_runs_the_schedule_through_super(scheduler):
    class Plain(abm.Model):
        def setup(self):
            self.log = []
            Holder.create_agents(self, 30)
            self.schedule = scheduler()

    class Logged(Plain):
        def step(self):
            super().step()
            self.log.append(self.time)

    plain, logged = Plain(rng=1), Logged(rng=1)
    plain.run_for(3)
    logged.run_for(1.5)
    logged.run_for(1.5)
    assert logged.log == [1, 2, 3]
    assert_same_history(plain, logged)


def test_a_stock_collector_is_called_when_the_model_has_no_step():
    model = abm.Model(seed=1, collect_every=2)
    Holder.create_agents(model, 3)
    model.schedule = abm.RandomOrder()
    model.datacollector = mesa.DataCollector({"time": "time"})
    model.run_for(3)
    model.run_for(1)
    assert model.datacollector.model_vars["time"] == [0, 2, 4]
