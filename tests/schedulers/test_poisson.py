"""Poisson clocks against the theory of Poisson and branching processes."""

import math

import numpy as np
import pytest
from scipy import stats

import abm


class Ticker(abm.Agent):
    ticks: int = 0
    first: float = math.inf

    def step(self):
        self.ticks += 1
        self.first = min(self.first, self.model.time)


class Rock(abm.Agent):
    pass


class Splitter(abm.Agent):
    def step(self):
        if self.random.random() < self.model.birth:
            self.spawn()
        else:
            self.remove()


class Colony(abm.Model):
    birth: float = abm.param(1.0)
    founders: int = abm.param(1)
    rocks: int = abm.param(0)

    def setup(self):
        Rock.create_agents(self, self.rocks)
        Splitter.create_agents(self, self.founders)
        self.schedule = abm.PoissonClocks(Splitter)


def sizes(until, runs, **parameters):
    models = (Colony(rng=seed, collect_every=None, **parameters) for seed in range(runs))
    return np.array([model.run_until(until) or model.count_agents(Splitter) for model in models])


@pytest.mark.parametrize("rocks", [0, 30_000])
def test_each_clock_is_a_poisson_process(rocks):
    model = abm.Model(rng=1, engine="compiled")
    Rock.create_agents(model, rocks)
    Ticker.create_agents(model, 20_000)
    model.schedule = abm.PoissonClocks(Ticker, rate=2.5)
    model.run_until(1.3)
    ticks = np.bincount(model.column(Ticker, "ticks").clip(max=9))
    law = stats.poisson(2.5 * 1.3)
    assert stats.chisquare(ticks, 20_000 * np.append(law.pmf(range(9)), law.sf(8))).pvalue > 0.001
    model.run_until(10)
    assert stats.kstest(model.column(Ticker, "first"), stats.expon(scale=0.4).cdf).pvalue > 0.001


def test_the_gaps_of_one_clock_are_independent_exponentials():
    class Logger(abm.Agent):
        n: int = 0

        def step(self):
            self.model.times[self.n] = self.model.time
            self.n += 1
            self.model.running = self.n < len(self.model.times)

    model = abm.Model(rng=2, engine="compiled", collect_every=None)
    model.times = np.zeros(200_000)
    Logger(model)
    model.schedule = abm.PoissonClocks()
    model.run_model()
    gaps = np.diff(model.times, prepend=0)
    assert model.time == model.times[-1]
    assert stats.kstest(gaps, stats.expon.cdf).pvalue > 0.001
    for lag in 1, 2, 7:
        assert stats.pearsonr(gaps[lag:], gaps[:-lag]).pvalue > 0.001


@pytest.mark.parametrize("rocks", [0, 50])
def test_newborns_clocks_start_at_once(rocks):
    # From one founder, the size of a Yule process at time t is geometric with mean e^t.
    counts = np.bincount(sizes(1.5, 3000, rocks=rocks).clip(max=12))[1:]
    law = stats.geom(math.exp(-1.5))
    assert stats.chisquare(counts, 3000 * np.append(law.pmf(range(1, 12)), law.sf(11))).pvalue > 0.001


def test_deaths_leave_the_others_clocks_alone():
    survivors = sizes(3, 1, birth=0, founders=400_000)[0]
    assert stats.binomtest(survivors, 400_000, math.exp(-3)).pvalue > 0.001


def test_a_critical_branching_process_dies_out_on_time():
    # Kendall (1948): with birth and death each at rate b, P(extinct by t) = bt / (1 + bt).
    extinct = np.count_nonzero(sizes(6, 3000, birth=0.5) == 0)
    assert stats.binomtest(extinct, 3000, 0.75).pvalue > 0.001


def test_time_passes_with_nobody_and_a_late_arrival_acts():
    model = abm.Model(rng=1, engine="python")
    model.schedule = abm.PoissonClocks()
    model.run_for(100)
    late = Ticker(model)
    model.run_for(50)
    assert 100 < late.first < 150
    assert 25 < late.ticks < 75
