"""BCa intervals from 9,999 resamples, beside scipy.stats.bootstrap.

At n = 100,000 SciPy is timed once, in batches, and takes minutes; most of that is its quadratic jackknife.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.stats
from timing import Result, in_fresh_process, medians, shown, speedup

import abm

RESAMPLES = 9999
SCIPY_BATCH = 100
MOST_MIB = 100

# The time and peak memory that a bootstrap adds to the imports and the data.
FRESH = """
import json, time
import numpy as np
from abm.stats import bootstrap
from timing import peak_bytes
peak = lambda: peak_bytes() / 2**20
sample = np.random.default_rng(0).lognormal(size={n})
if {warm}:
    bootstrap(sample[:10], "mean", compiled=True)
before, start = peak(), time.perf_counter()
bootstrap(sample, {statistic!r}, rng=1)
print(json.dumps([time.perf_counter() - start, peak() - before]))
"""


def sample_of(n: int) -> Any:
    return np.random.default_rng(0).lognormal(size=n)


def spread(values: Any) -> Any:
    """A user's statistic that takes one sample at a time."""
    return np.abs(values - values.mean()).mean()


def spread_along(values: Any, axis: int = -1) -> Any:
    return np.abs(values - values.mean(axis=axis, keepdims=True)).mean(axis=axis)


def small(case: str, ours: Any, theirs: Callable[..., Any], required: float, n: int = 1000) -> Result:
    sample = sample_of(n)
    peer, own = medians(
        (lambda seed: scipy.stats.bootstrap((sample,), theirs, n_resamples=RESAMPLES, random_state=seed_of(seed)), 1),
        (lambda seed: abm.stats.bootstrap(sample, ours, resamples=RESAMPLES, rng=seed), 3),
    )
    return speedup(f"bootstrap, {case}, n = {n:,}", own, "SciPy", peer, required)


def seed_of(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed)  # SciPy turns a bare number into its slower, older generator


def large(name: str, n: int = 100_000) -> Result:
    sample = sample_of(n)
    (own,) = medians((lambda seed: abm.stats.bootstrap(sample, name, resamples=RESAMPLES, rng=seed), 1), rounds=3)
    start = time.perf_counter()
    scipy.stats.bootstrap(
        (sample,), getattr(np, name), n_resamples=RESAMPLES, batch=SCIPY_BATCH, random_state=seed_of(1)
    )
    return speedup(f"bootstrap, {name}, n = {n:,}", own, "SciPy", time.perf_counter() - start, 10)


def memory(name: str, n: int = 100_000) -> Result:
    _, mib = in_fresh_process(FRESH.format(n=n, statistic=name, warm=True))
    return Result(
        f"bootstrap, {name}, n = {n:,}: memory", f"{mib:.0f} MiB more", "", "", f"{MOST_MIB} MiB", mib < MOST_MIB
    )


def first_call(n: int) -> Result:
    seconds, mib = in_fresh_process(FRESH.format(n=n, statistic="mean", warm=False))
    return Result(f"bootstrap, mean, n = {n:,}: first call", shown(seconds), "", f"{mib:.0f} MiB more", "", True)


def results() -> Iterator[Result]:
    yield small("mean", "mean", np.mean, 4)
    yield small("median", "median", np.median, 10)
    for n in 30, 1000:
        yield small("np.mean", np.mean, np.mean, 1, n)
        yield small("own function with axis", spread_along, spread_along, 1, n)
        yield small("own function", spread, spread, 1, n)
    yield first_call(100)
    yield first_call(1000)
    for name in "mean", "median":
        yield memory(name)
        yield large(name)
