"""The bootstrap."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.replication.seeds import as_seed, nth_seed
from abm.stats.checks import check_count, check_level
from abm.stats.resampling.drawing import Resampler, Source, draw_in_chunks, generator
from abm.stats.resampling.estimators import Estimator, Layout
from abm.stats.resampling.functions import Function
from abm.stats.resampling.influence import influence
from abm.stats.resampling.intervals import METHODS, Interval, Recipe, interval
from abm.stats.resampling.parametric import Simulator
from abm.stats.resampling.results import Bootstrap, labelled_notes
from abm.stats.resampling.samples import Floats, Missing, Sample, check_choice, read_samples
from abm.stats.resampling.schemes import make_schemes, size_fault, size_notes
from abm.stats.resampling.statistics import Statistic, check_statistic, comes_in_pairs, make_estimator, name_of

MOST_VALUES = 100_000_000  # resamples times components, which are all kept
_FEWEST_GROUPS = 200
_WORTH_COMPILING = 5_000_000  # draws; NumPy makes fewer in a few hundredths of a second


def bootstrap(
    data: Any,
    statistic: Statistic = "mean",
    *,
    resamples: int = 9999,
    method: str | None = None,
    level: float = 0.95,
    paired: bool = False,
    strata: Any = None,
    clusters: Any = None,
    block: int | None = None,
    parametric: Any = None,
    by: Any = None,
    se: Callable[..., Any] | None = None,
    missing: Missing = "raise",
    rng: Any = None,
    workers: int | None = 1,
    compiled: bool | None = None,
) -> Bootstrap:
    """The standard error, bias and confidence interval of a statistic, by resampling the rows of the data.

    `data` is an array, Series or DataFrame, or a tuple of samples, which are independent unless `paired`.
    `statistic` is a function of the samples that returns a number or several; or "mean", "sum", "var", "std",
    "median", "iqr", a percentile such as "q90", or "correlation". Of two samples, a name gives the difference.
    `method` is "bca" (the default), "percentile" (the default if `parametric`), "basic", "normal" or "studentised",
    for which `se` may give the statistic's standard error as a function of the samples.

    `strata`, `clusters` and `by` each take a column's name or a label for each row: rows are drawn within strata,
    clusters are drawn whole, and each group of `by` is bootstrapped apart. `block` is a number of consecutive
    rows to draw together. `parametric` is a fitted distribution, or a function of a generator that gives new data.
    Missing values are an error unless `missing` is "drop" or "keep". `compiled` says whether named means, sums,
    variances and correlations use the compiled loop, which draws the same resamples; by default large jobs do.
    """
    check_statistic(statistic)
    resamples = check_count("resamples", resamples, MOST_VALUES, least=20)
    check_level(level)
    method = str(method or ("bca" if parametric is None else "percentile")).lower().replace("ized", "ised")
    check_choice("method", method, METHODS)
    if se is not None and not (callable(se) and method == "studentised"):
        raise InputError("se must be a function of the samples, and goes with method='studentised'")
    if parametric is not None and any(each is not None for each in (strata, clusters, block, by)):
        raise InputError("parametric makes whole samples, so it cannot go with strata, clusters, block or by")
    paired = paired or comes_in_pairs(statistic, data)
    samples, notes = read_samples(data, paired, missing, strata=strata, clusters=clusters, by=by)
    plan = _Plan(statistic, resamples, method, level, paired, block, parametric, se, workers, compiled)
    seed, name = as_seed(rng), name_of(statistic, samples)
    with np.errstate(all="ignore"):
        fit = plan.fit(samples, seed, name) if by is None else _fit_groups(plan, samples, seed, name)
    if all(each.method == "none" for each in fit.intervals):
        raise InputError(" ".join(fit.notes[:3]))
    return Bootstrap.of(name, fit.layout, fit.intervals, fit.draws, fit.sizes, level, seed, notes + fit.notes)


class _Fit(NamedTuple):
    layout: Layout
    intervals: list[Interval]
    draws: Floats
    sizes: list[int]  # the rows behind each component
    notes: list[str]


@dataclass(frozen=True)
class _Plan:
    statistic: Statistic
    resamples: int
    method: str
    level: float
    paired: bool
    block: int | None
    parametric: Any
    se: Callable[..., Any] | None
    workers: int | None
    compiled: bool | None

    def bind(self, samples: list[Sample]) -> Resampler:
        schemes = make_schemes(samples, self.paired, self.block)
        estimator = make_estimator(self.statistic, samples, schemes)
        se = None if self.se is None else Function(self.se, samples, schemes)
        if se and len(se.estimate) != len(estimator.estimate):
            raise InputError(f"se gives {len(se.estimate)} values, but the statistic {len(estimator.estimate)}")
        draws = self.resamples * sum(scheme.units for scheme in schemes)
        compiled = draws >= _WORTH_COMPILING if self.compiled is None else self.compiled
        return Resampler(estimator, self.method == "studentised", se, compiled)

    def fit(self, samples: list[Sample], seed: int, name: str) -> _Fit:
        resampler = self.bind(samples)
        estimator = resampler.estimator
        estimate, schemes, width = estimator.estimate, estimator.schemes, len(estimator.estimate)
        _check_room(self.resamples, width)
        sizes = [sum(scheme.rows for scheme in schemes)] * width
        fault = size_fault(schemes) if self.parametric is None else None
        if fault or not np.isfinite(estimate).any():
            why = f"There is no interval: {fault or f'the {name} of the data is not a finite number'}."
            blank = [Interval(value, "none") for value in estimate]
            return _Fit(estimator.layout, blank, np.full((self.resamples, width), np.nan), sizes, [why])

        source: Source = resampler
        step = resampler.chunk(self.resamples)
        if self.parametric is not None:
            source, step = Simulator(self.parametric, samples, resampler, self.bind), estimator.chunk(self.resamples)
        values, first_error = draw_in_chunks(source, self.resamples, step, seed, self.workers)

        notes = size_notes(schemes) if self.parametric is None else []
        accelerations = self._accelerations(estimator, seed, notes)
        errors = resampler.own_errors(generator(seed, "errors"))
        intervals = []
        for place, value in enumerate(estimate.tolist()):
            recipe = Recipe(self.method, self.level, value, accelerations[place], errors[place])
            within = values[:, width + place] if resampler.studentised else None
            intervals.append(interval(recipe, values[:, place], within))
            if self.parametric is not None and abs(intervals[-1].bias) > intervals[-1].se:
                intervals[-1].notes.append("The model's samples do not centre on the estimate; check that it fits.")
        if any(each.notes for each in intervals):
            labels = estimator.layout.index(name)
            notes += labelled_notes(labels, [each.notes for each in intervals])
        if first_error:
            notes.append(f"The first failure was {first_error}")
        return _Fit(estimator.layout, intervals, values[:, :width], sizes, notes)

    def _accelerations(self, estimator: Estimator, seed: int, notes: list[str]) -> list[float]:
        none = [0.0] * len(estimator.estimate)
        if self.method != "bca" or size_fault(estimator.schemes):
            return none
        most = max(_FEWEST_GROUPS, -(-self.resamples // 10))
        if not estimator.leaves_out_quickly and any(scheme.strata > most for scheme in estimator.schemes):
            notes.append("With so many strata, BCa corrects for bias but not for skewness.")
            return none
        found = influence(estimator, generator(seed, "jackknife"), most)
        if (~np.isfinite(found.values) & np.isfinite(estimator.estimate)).any():
            notes.append("Where leaving out part of the data makes the statistic fail, BCa corrects for bias alone.")
        return list(np.nan_to_num(found.acceleration))  # it is 0/0 if no one unit moves the statistic


def _fit_groups(plan: _Plan, samples: list[Sample], seed: int, name: str) -> _Fit:
    _check_room(plan.resamples, samples[0].labels["by"].nunique())
    members = [sample.groups() for sample in samples]
    if any(each.keys() != members[0].keys() for each in members):
        raise InputError("the samples must have the same groups")
    fits = {}
    for label in members[0]:
        group = [own[label] for own in members]
        # A group's seed follows its label, so its interval does not depend on which others there are.
        fits[label] = plan.fit(group, nth_seed(seed, f"group {label}", 0), name)
        _check_room(plan.resamples, len(members[0]) * len(fits[label].intervals))
    names: pd.Index[Any] = pd.Index(list(fits), name=samples[0].labels["by"].name or "group")
    notes = labelled_notes(names, [fit.notes for fit in fits.values()], always=True)
    if any(fit.layout.shape for fit in fits.values()):
        pairs = [(label, part) for label, fit in fits.items() for part in fit.layout.index(name)]
        names = pd.MultiIndex.from_tuples(pairs, names=[names.name, None])
    intervals = [each for fit in fits.values() for each in fit.intervals]
    sizes = [size for fit in fits.values() for size in fit.sizes]
    return _Fit(Layout((len(names),), names), intervals, np.hstack([fit.draws for fit in fits.values()]), sizes, notes)


def _check_room(resamples: int, width: int) -> None:
    if resamples * width > MOST_VALUES:
        wanted = f"{resamples:,} resamples of {width:,} values each"
        raise InputError(f"{wanted} are more than the limit of {MOST_VALUES:,} values; use fewer resamples")
