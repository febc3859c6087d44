import numpy as np
import pytest
from support import ENGINES, run_both

import abm


class Ticker(abm.Agent):
    pace: float = 1.0
    ticks: int = 0
    target: "Ticker | None" = None

    def step(self):
        self.ticks += 1
        if self.target is not None:
            self.target.pace = 3.0


class Clocks(abm.Model):
    def setup(self):
        Ticker.create_agents(self, 4, pace=[0, 0.5, 2, 4])
        self.schedule = abm.PoissonClocks(Ticker, rate="pace")


def test_each_agent_acts_at_its_own_rate():
    run_both(Clocks, 20)
    model = Clocks(rng=1, engine="compiled", collect_every=None)
    model.run_for(20_000)
    expected = 20_000 * model.column(Ticker, "pace")
    assert (abs(model.column(Ticker, "ticks") - expected) <= 4 * np.sqrt(expected)).all()


def test_a_rate_that_another_agent_sets_takes_effect():
    model = Clocks(rng=1, engine="compiled", collect_every=None)
    model.agents[3].target = model.agents[0]
    model.run_for(10_000)
    assert model.agents[0].ticks == pytest.approx(30_000, abs=4 * np.sqrt(30_000))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("pace", [5.0, -1.0, np.nan])
def test_a_rate_out_of_bounds_is_refused(engine, pace):
    model = Clocks(rng=1, engine=engine)
    model.agents[1].pace = pace
    with pytest.raises(abm.InputError, match=rf"pace of Ticker 2 is {pace}.*max_rate, 4"):
        model.run_for(50)


def test_a_bound_is_needed_where_none_can_be_read():
    with pytest.raises(abm.DefinitionError, match="needs a max_rate"):
        abm.Model().schedule = abm.PoissonClocks(Ticker, rate="pace")
    with pytest.raises(abm.DefinitionError, match="is a method"):
        abm.PoissonClocks(Ticker, rate="step", max_rate=1)
