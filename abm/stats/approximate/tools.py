"""Approximate Bayesian computation: a posterior from a simulator, with no likelihood."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from abm.stats.approximate.functions import FunctionSimulator, Summariser
from abm.stats.approximate.matching import Distance
from abm.stats.approximate.result import ApproximatePosterior
from abm.stats.approximate.sampler import Options, sample
from abm.stats.priors import Prior

_BLOCK = 1000


def smc_abc(
    simulate: Callable[..., Any],
    prior: Mapping[str, Any],
    observed: Any,
    *,
    budget: int = 10_000,
    summary: Callable[[Any], Any] | None = None,
    distance: Distance = None,
    tolerance: float | None = None,
    draws: int | None = None,
    vectorized: bool = False,
    level: float = 0.9,
    rng: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[int, int], None] = True,
) -> ApproximatePosterior:
    """Fit `simulate(rng, **parameters)` to `observed`, in generations of runs that close in on the posterior.

    `budget` is the number of runs. `tolerance=0` accepts only exact matches; by default the nearest runs are accepted
    that are worth `draws` independent ones. `distance` is "learned", "scaled", "euclidean", or a function of the
    simulated and the observed summaries. Runs are done in this process, unless `workers` or `executor` is given.
    """
    options = Options(True, budget, distance, tolerance, draws, level, rng, workers, executor, progress)
    return _fit(simulate, prior, Summariser(observed, summary), vectorized, options)


def rejection_abc(
    simulate: Callable[..., Any],
    prior: Mapping[str, Any],
    observed: Any,
    *,
    budget: int = 10_000,
    summary: Callable[[Any], Any] | None = None,
    distance: Distance = None,
    tolerance: float | None = None,
    draws: int | None = None,
    vectorized: bool = False,
    level: float = 0.9,
    rng: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[int, int], None] = True,
) -> ApproximatePosterior:
    """As `smc_abc`, but every run is drawn from the prior, so those that are accepted have equal weights."""
    options = Options(False, budget, distance, tolerance, draws, level, rng, workers, executor, progress)
    return _fit(simulate, prior, Summariser(observed, summary), vectorized, options)


def _fit(
    simulate: Callable[..., Any], prior: Mapping[str, Any], summariser: Summariser, vectorized: bool, options: Options
) -> ApproximatePosterior:
    if options.workers is None and options.executor is None:
        options = dataclasses.replace(options, workers=1)
    fit = sample(FunctionSimulator(simulate, summariser, _BLOCK if vectorized else None), Prior(prior), options)
    fit.predictions.columns = fit.observed.index
    return fit
