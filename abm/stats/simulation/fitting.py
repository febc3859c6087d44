"""Choosing a distribution for a sample."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from abm.errors import InputError, suggest
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count, check_sample
from abm.stats.report import Report
from abm.stats.simulation.likelihood import Family, Unfit, parameter_names, whole_shapes
from abm.stats.simulation.measures import Floats
from abm.stats.simulation.monte_carlo import monte_carlo

MOST_VALUES, MOST_RESAMPLES = 10_000_000, 1_000_000
_COUNTS = "poisson", "nbinom", "geom"
_POSITIVE = "expon", "gamma", "lognorm", "weibull_min", "norm"
_ANY_SIGN = "norm", "logistic", "laplace", "t", "gumbel_r", "uniform"
_SMALL_SAMPLE = 30
_POOR_FIT = 1.63  # Kolmogorov's 1% point, which fitted parameters only make harder to pass


def fit_distributions(
    sample: Any,
    families: Any = None,
    *,
    fixed: Mapping[str, float | None] | None = None,
    resamples: int = 0,
    rng: Any = None,
    workers: int | None = None,
) -> DistributionFits:
    """Fit each of SciPy's `families`, given by name or as objects, by maximum likelihood, and rank them by AIC.

    `fixed` holds a parameter in every family that has it. A family of counts, or of positive values, has `loc`
    fixed at 0; `fixed={"loc": None}` frees the second kind. With `resamples`, each fit is also tested.
    """
    values = check_sample("the sample", sample, least=2)
    check_count("the size of the sample", len(values), MOST_VALUES)
    resamples = check_count("resamples", resamples, MOST_RESAMPLES, least=0)
    distinct = len(np.unique(values))
    if distinct == 1:
        raise InputError(f"every value is {values[0]:g}; use that number, since no distribution fits better")
    notes = []
    if families is None:
        families = _usual_families(values, distinct)
        if families is _COUNTS:
            notes.append("The values were taken for counts. If they are rounded amounts, name the families to fit.")
    fits, unfit = [], []
    for family in _families(families, dict(fixed or {}), values):
        try:
            if len(family.free) >= len(values):
                raise Unfit("it has as many parameters as there are values")
            fits.append(Fit(family, values, family.fit(values)))
        except Unfit as error:
            unfit.append(f"{family.scipy.name} was left out: {error}.")
    if not fits:
        raise InputError(f"no family fits. {' '.join(unfit)}")
    fits.sort(key=lambda fit: fit.aic)
    if len(values) < _SMALL_SAMPLE:
        notes.append(f"{len(values)} values can hardly tell families apart, and the standard errors are rough.")
    if fits[0].distance * math.sqrt(len(values)) > _POOR_FIT:
        notes.append("Even the best family differs clearly from the sample; see plot(), or use the sample itself.")
    seed = as_seed(rng)
    tests = {fit.name: fit.test(resamples, seed, workers) for fit in fits if resamples}
    label = str(getattr(sample, "name", None) or "value")
    return DistributionFits(values, label, {fit.name: fit for fit in fits}, tests, seed, [*unfit, *notes])


@dataclass(eq=False)
class Fit:
    family: Family
    sample: Floats
    parameters: dict[str, float]

    @property
    def name(self) -> str:
        return str(self.family.scipy.name)

    @cached_property
    def distribution(self) -> Any:
        return self.family.scipy(**self.parameters)

    @cached_property
    def log_likelihood(self) -> float:
        return self.family.log_likelihood(self.sample, self.parameters)

    @property
    def aic(self) -> float:
        return 2 * len(self.family.free) - 2 * self.log_likelihood

    @cached_property
    def distance(self) -> float:
        """Kolmogorov and Smirnov's: the widest gap between the sample's distribution function and the fit's."""
        values, counts = np.unique(self.sample, return_counts=True)
        reached = np.cumsum(counts) / len(self.sample)
        at = self.family.scipy.cdf(values, **self.parameters)
        before = self.family.scipy.cdf(values - 1, **self.parameters) if self.family.discrete else at
        return float(max((reached - at).max(), (before - reached + counts / len(self.sample)).max()))

    def test(self, resamples: int, seed: int, workers: int | None) -> tuple[float, float]:
        """A p-value and its Monte Carlo error. Each simulated sample is fitted afresh, as the real one was."""
        trial = partial(_fits_as_badly, self.family, self.parameters, len(self.sample), self.distance)
        result = monte_carlo(trial, max(resamples, 2), rng=seed, workers=workers)
        chance = (result.estimate * result.count + 1) / (result.count + 1)
        return chance, math.sqrt(chance * (1 - chance) / result.count)


def _fits_as_badly(family: Family, parameters: dict[str, float], size: int, gap: float, rng: Any) -> bool:
    sample = family.scipy.rvs(**parameters, size=size, random_state=rng).astype(float)
    try:
        return Fit(family, sample, family.fit(sample)).distance >= gap - 1e-7  # counts can tie
    except Unfit:
        return True  # which can only raise the p-value


@dataclass(repr=False, eq=False)
class DistributionFits(Report):
    """`best`, and `fits["gamma"]`, are frozen SciPy distributions, ready to be a model's parameter."""

    _figure = "simulation_fits:plot_fits"

    sample: Floats
    label: str
    fits: dict[str, Fit]  # best first
    _tests: dict[str, tuple[float, float]]
    seed: int
    notes: list[str]

    @property
    def best(self) -> Any:
        return self[next(iter(self))]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __getitem__(self, family: str) -> Any:
        if family not in self.fits:
            raise InputError(f"{family!r} was not fitted; {suggest(str(family), self.fits)}")
        return self.fits[family].distribution

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Each fitted parameter's estimate and standard error."""
        rows = [
            (family, name, fit.parameters[name], error)
            for family, fit in self.fits.items()
            for name, error in fit.family.standard_errors(self.sample, fit.parameters).items()
        ]
        return pd.DataFrame(rows, columns=["family", "parameter", "estimate", "se"]).set_index(["family", "parameter"])

    def summary(self) -> pd.DataFrame:
        """A row for each family, best first. `weight` is Akaike's: its share of the evidence among these."""
        fits = self.fits.values()
        aic = np.array([fit.aic for fit in fits])
        support = np.exp((aic[0] - aic) / 2)
        columns = {
            "parameters": [", ".join(f"{name}={x:.5g}" for name, x in fit.parameters.items()) for fit in fits],
            "log_likelihood": [fit.log_likelihood for fit in fits],
            "aic": aic,
            "delta_aic": aic - aic[0],
            "weight": support / support.sum(),
            "ks": [fit.distance for fit in fits],
        }
        table = pd.DataFrame(columns, pd.Index(list(self), name="family"))
        if self._tests:
            table[["p_value", "p_value_mcse"]] = list(self._tests.values())
        return table

    def _printed_table(self) -> pd.DataFrame:
        return self.summary().round({"weight": 3, "ks": 4})

    def _heading(self) -> str:
        tested = f", tested with seed {self.seed}" if self._tests else ""
        return f"Maximum-likelihood fits to {len(self.sample):,} values, best first{tested}"


def _usual_families(values: Floats, distinct: int) -> tuple[str, ...]:
    if values.min() >= 0 and distinct <= 0.75 * len(values) and not (values % 1).any():
        return _COUNTS
    return _POSITIVE if values.min() >= 0 else _ANY_SIGN


def _families(given: Any, fixed: dict[str, Any], values: Floats) -> list[Family]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    chosen = list({family.name: family for family in map(_scipy_family, listed)}.values())
    if not chosen:
        raise InputError("there are no families to fit")
    discrete = {isinstance(family, stats.rv_discrete) for family in chosen}
    if len(discrete) > 1:
        raise InputError("AIC cannot compare families of counts with continuous ones; fit each kind on its own")
    if True in discrete and (values % 1).any():
        raise InputError(f"{chosen[0].name} is for whole numbers, but the sample has {values[values % 1 > 0][0]:g}")
    names = list(dict.fromkeys(name for family in chosen for name in parameter_names(family)))
    for name, value in fixed.items():
        if name not in names:
            raise InputError(f"no family has the parameter {name!r}; {suggest(name, names)}")
        if not (value is None or (isinstance(value, numbers.Real) and math.isfinite(value))):
            raise InputError(f"{name} must be fixed at a finite number, not {value!r}")
    families = []
    for family in chosen:
        wanted: dict[str, Any] = {"loc": 0 if True in discrete or family.a >= 0 else None} | fixed
        if family.name == "uniform" and "loc" not in fixed:  # whose 0 is only a convention
            wanted["loc"] = None
        held = {name: wanted[name] for name in parameter_names(family) if wanted.get(name) is not None}
        for name in [*whole_shapes(family), "loc"] if True in discrete else []:
            if name not in held:
                raise InputError(f"{family.name} needs its whole number {name} fixed, as in fixed={{{name!r}: 10}}")
        families.append(Family(family, held))
    return families


def _scipy_family(given: Any) -> Any:
    kinds = stats.rv_continuous, stats.rv_discrete
    family = getattr(stats, given, None) if isinstance(given, str) else given
    if not isinstance(family, kinds):
        known = [name for name in stats.__all__ if isinstance(getattr(stats, name), kinds)]
        advice = suggest(given.lower(), known) if isinstance(given, str) else "give scipy.stats.gamma, say, uncalled"
        raise InputError(f"{given!r:.60} is no family of scipy.stats; {advice:.200}")
    return family
