"""Fitting a model's parameters to data."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import mesa
import pandas as pd

from abm.calibration.limits import held_to_limits
from abm.calibration.observations import Observations, as_observations
from abm.calibration.simulator import ModelSimulator
from abm.declarations import MISSING
from abm.errors import InputError, ParameterError, suggest
from abm.loading import load_model
from abm.model import Engine
from abm.running import Constructor, check_running
from abm.stats.approximate.matching import Distance
from abm.stats.approximate.result import ApproximatePosterior
from abm.stats.approximate.sampler import Options, sample

METHODS = ("smc", "rejection")


@dataclass(repr=False, eq=False, kw_only=True)
class Calibration(ApproximatePosterior):
    """`observed` and the columns of `predictions` are indexed by reporter and, for a series, by time."""

    _figure = "calibration:plot_calibration"


def calibrate(
    model: type[mesa.Model] | str | os.PathLike[str],
    prior: Mapping[str, Any],
    observed: Any,
    fixed: Mapping[str, Any] | None = None,
    *,
    budget: int = 10_000,
    until: float | None = None,
    summary: Callable[[Any], Any] | None = None,
    distance: Distance = None,
    tolerance: float | None = None,
    draws: int | None = None,
    method: str = "smc",
    level: float = 0.9,
    rng: Any = None,
    engine: Engine | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[int, int], None] = True,
) -> Calibration:
    """The posterior of the parameters in `prior`, from `budget` runs of the model.

    `observed` is a DataFrame indexed by time with a column for each reporter to match, a dict of the reporters' values
    at the end of a run (at `until`, if given), or a file of either. The other options are those of `smc_abc` and of
    `experiment`.
    """
    cls = load_model(model) if isinstance(model, str | os.PathLike) else model
    if not (isinstance(cls, type) and issubclass(cls, mesa.Model)):
        raise InputError(f"calibrate takes a model's class or name, not {model!r}")
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; {suggest(str(method), METHODS)}")
    check_running(cls, until, None, engine)
    constructor = Constructor(cls)
    held, cuts = held_to_limits(constructor, prior)
    values = {name: constructor.parameter(name).check(value) for name, value in (fixed or {}).items()}
    for name, parameter in constructor.parameters.items():
        if name in values and name in held:
            raise InputError(f"{name} has both a prior and a fixed value")
        if parameter.default is MISSING and name not in (*values, *held):
            raise ParameterError(f"{cls.__name__} needs a value or a prior for {name!r}")
    observations = as_observations(observed)
    if until is not None and observations.times is not None:
        raise InputError("until is for final values; a series runs to its last time")

    simulator = ModelSimulator(constructor, values, observations, summary, until, engine)
    options = Options(method == "smc", budget, distance, tolerance, draws, level, rng, workers, executor, progress)
    fit = sample(simulator, held, options)
    ends = fit.predictions.pop(fit.predictions.columns[-1])
    fit.predictions.columns = observations.index
    fit.observed = pd.Series(observations.values.ravel(), observations.index)
    fit.notes = [*fit.notes, *cuts, *observations.notes(), *_early_ends(ends, observations)]
    return Calibration(**vars(fit))


def _early_ends(ends: pd.Series[float], observations: Observations) -> list[str]:
    if observations.times is None or not (share := (ends < observations.times[-1]).mean()) > 0.5:
        return []
    last = observations.times[-1]
    return [f"{share:.0%} of the fitted model's runs stop before time {last:g}; their last values stand from then on."]
