"""ABC-SMC beside pyABC: processor time on one core, with the same simulator, to the same error in the posterior.

Both problems have a likelihood, so the error is against the exact posterior: each parameter's Wasserstein distance in
posterior standard deviations, averaged over parameters and seeds. pyABC runs first, and is credited with its best
generation. Our budget is then raised until our error is no greater.
"""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyabc
from scipy import stats
from timing import Result, speedup

import abm

SEEDS = range(3)
PEER_RUNS, PEER_POPULATION = 4000, 200
BUDGETS = [250, 350, 500, 700, 1000, 1400, 2000, 2800, 4000, 5600, 8000, 11_000, 16_000]


class Problem(NamedTuple):
    name: str
    simulate: Callable[..., Any]
    ranges: dict[str, tuple[float, float]]
    observed: Any
    log_likelihood: Callable[..., Any]

    @property
    def prior(self) -> dict[str, Any]:
        return {name: stats.uniform(low, high - low) for name, (low, high) in self.ranges.items()}


def normal_sample() -> Problem:
    def simulate(rng: np.random.Generator, mean: float, sd: float) -> Any:
        sample = rng.normal(mean, sd, 50)
        return np.array([sample.mean(), sample.std()])

    observed = simulate(np.random.default_rng(0), 2, 3)

    def log_likelihood(mean: Any, sd: Any) -> Any:
        return -50 * (np.log(sd) + (observed[1] ** 2 + (observed[0] - mean) ** 2) / (2 * sd**2))

    return Problem("normal sample", simulate, {"mean": (-10, 10), "sd": (0.5, 10)}, observed, log_likelihood)


class Villager(abm.Agent):
    ill: bool = False
    immune: bool = False

    def step(self) -> None:
        if self.ill:
            if self.random.random() < self.model.recovery:
                self.ill, self.immune = False, True
        elif not self.immune and self.model.random_agent(Villager).ill:
            self.ill = self.random.random() < self.model.contagion


class Village(abm.Model):
    contagion: float = abm.param(0.6)
    recovery: float = abm.param(0.2)

    def setup(self) -> None:
        Villager.create_agents(self, 500, ill=np.arange(500) < 25)
        self.schedule = abm.Simultaneous(Villager)

    @abm.reporter
    def ill(self) -> int:
        return int(self.column(Villager, "ill").sum())

    @abm.reporter
    def immune(self) -> int:
        return int(self.column(Villager, "immune").sum())


def epidemic() -> Problem:
    def simulate(rng: np.random.Generator, contagion: float, recovery: float) -> Any:
        model = Village(contagion=contagion, recovery=recovery, rng=rng, engine="compiled")
        model.run_until(10)
        records = model.datacollector.model_vars
        return np.array(records["ill"][1:] + records["immune"][1:], float)

    observed = simulate(np.random.default_rng(0), 0.6, 0.2)
    ill, immune = np.append(25, observed[:10]), np.append(0, observed[10:])
    well = 500 - ill - immune

    def log_likelihood(contagion: Any, recovery: Any) -> Any:
        days = zip(well, ill, -np.diff(well), np.diff(immune), strict=False)
        return sum(
            stats.binom.logpmf(cases, exposed, contagion * sick / 500) + stats.binom.logpmf(cures, sick, recovery)
            for exposed, sick, cases, cures in days
        )

    return Problem("agent epidemic", simulate, {"contagion": (0, 1), "recovery": (0, 1)}, observed, log_likelihood)


def error(exact: Any, draws: pd.DataFrame, weights: Any) -> float:
    return float(
        np.mean(
            [
                stats.wasserstein_distance(draws[name], exact.grid[name], weights, exact.marginal(name)) / sd
                for name, sd in exact.sd.items()
            ]
        )
    )


def peer_generations(problem: Problem, exact: Any, seed: int) -> list[tuple[float, float, int]]:
    """The error, the seconds and the runs up to the end of each generation."""
    rng = np.random.default_rng(seed)
    np.random.seed(seed)
    ends = []

    class Timed(pyabc.ABCSMC):
        def run_generation(self, t: int) -> Any:
            outcome = super().run_generation(t)
            ends.append(time.process_time())
            return outcome

    start = time.process_time()
    prior = {name: pyabc.RV("uniform", low, high - low) for name, (low, high) in problem.ranges.items()}
    sampler = Timed(
        lambda parameters: {"y": problem.simulate(rng, **parameters)},
        pyabc.Distribution(**prior),
        pyabc.PNormDistance(p=2),
        population_size=PEER_POPULATION,
        eps=pyabc.QuantileEpsilon(alpha=0.3),
        sampler=pyabc.SingleCoreSampler(),
    )
    sampler.new("sqlite://", {"y": problem.observed}).stores_sum_stats = False
    history = sampler.run(max_total_nr_simulations=PEER_RUNS)
    runs = history.get_all_populations()["samples"].cumsum().tolist()[1:]
    return [(error(exact, *history.get_distribution(t=t)), end - start, runs[t]) for t, end in enumerate(ends)]


def ours(problem: Problem, exact: Any, budget: int, seed: int) -> tuple[float, float]:
    start = time.process_time()
    fit = abm.stats.smc_abc(problem.simulate, problem.prior, problem.observed, budget=budget, rng=seed, progress=False)
    seconds = time.process_time() - start
    return error(exact, fit.draws, fit.weights), seconds


def results() -> Iterator[Result]:
    logging.getLogger("ABC").setLevel(logging.ERROR)
    for problem in normal_sample(), epidemic():
        exact = abm.stats.grid_posterior(problem.log_likelihood, problem.prior, vectorized=True)
        by_generation = zip(*(peer_generations(problem, exact, seed) for seed in SEEDS), strict=False)
        peer_error, peer_seconds, peer_runs = min(np.mean(each, axis=0).tolist() for each in by_generation)
        for budget in BUDGETS:
            our_error, seconds = np.mean([ours(problem, exact, budget, seed) for seed in SEEDS], axis=0)
            if our_error <= peer_error:
                break
        case = f"{problem.name}: error {our_error:.2f} in {budget:,} runs"
        result = speedup(case, seconds, f"pyABC, {peer_error:.2f} in {peer_runs:,.0f} runs,", peer_seconds, 2)
        yield result._replace(met=bool(result.met and our_error <= peer_error))
