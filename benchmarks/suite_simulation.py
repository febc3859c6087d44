"""What monte_carlo and simulation_study cost beside the plain loops that they replace, for very cheap functions."""

from collections.abc import Iterator

import numpy as np
from timing import Result, medians, speedup

from abm.stats import monte_carlo, simulation_study

SIZE = 50


def in_disc(rng: np.random.Generator) -> bool:
    return rng.random() ** 2 + rng.random() ** 2 < 1


def many_in_disc(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.random(n) ** 2 + rng.random(n) ** 2 < 1


def sample(rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=SIZE)


def mean_and_error(y: np.ndarray) -> tuple[float, float]:
    return y.mean(), y.std(ddof=1) / SIZE**0.5


def singly(count: int) -> Result:
    def loop(seed: int) -> object:
        rng = np.random.default_rng(seed)
        draws = np.array([in_disc(rng) for _ in range(count)])
        return draws.mean(), draws.std()

    ours, plain = medians((lambda seed: monte_carlo(in_disc, count, rng=seed).mcse, 1), (loop, 1), rounds=3)
    return speedup(f"monte_carlo, {count:,} single draws", ours, "a loop", plain, None)


def vectorized(count: int) -> Result:
    def tool(seed: int) -> object:
        return monte_carlo(many_in_disc, count, vectorized=True, rng=seed).mcse

    def one_call(seed: int) -> object:
        draws = many_in_disc(np.random.default_rng(seed), count)
        return draws.mean(), draws.std()

    ours, plain = medians((tool, 1), (one_call, 1), rounds=3)
    return speedup(f"monte_carlo, {count:,} vectorized draws", ours, "one NumPy call", plain, None)


def study(count: int) -> Result:
    def tool(seed: int) -> object:
        return simulation_study(sample, mean_and_error, 0, replicates=count, rng=seed).summary()

    def loop(seed: int) -> object:
        rng = np.random.default_rng(seed)
        estimates, errors = np.array([mean_and_error(sample(rng)) for _ in range(count)]).T
        return estimates.mean(), estimates.std(), (abs(estimates) < 1.96 * errors).mean()

    ours, plain = medians((tool, 1), (loop, 1), rounds=3)
    return speedup(f"simulation_study, {count:,} replicates", ours, "a loop", plain, None)


def results() -> Iterator[Result]:
    yield from map(singly, (1000, 1_000_000))
    yield from map(vectorized, (10_000, 20_000_000))
    yield from map(study, (200, 30_000))
