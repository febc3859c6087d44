"""Permutation tests."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count
from abm.stats.report import Report
from abm.stats.resampling.drawing import draw_in_chunks
from abm.stats.resampling.intervals import rounding
from abm.stats.resampling.samples import Floats, Missing, check_choice, read_samples
from abm.stats.resampling.shufflers import KINDS
from abm.stats.resampling.statistics import Statistic, check_statistic, comes_in_pairs, name_of

_MOST_RESAMPLES = 100_000_000


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Report):
    """`draws` is the statistic of each permutation. If `exact`, they are all there, and `mcse` is zero."""

    _figure = "resampling:plot_permutation_test"

    statistic: str
    estimate: float
    p_value: float
    mcse: float
    draws: Floats
    kind: str
    alternative: str
    exact: bool
    failures: int
    seed: int
    notes: Sequence[str]

    def summary(self) -> pd.DataFrame:
        names = ("estimate", "p_value", "mcse", "alternative")
        return pd.DataFrame({name: getattr(self, name) for name in names}, [self.statistic])

    def _heading(self) -> str:
        count = f"{len(self.draws):,} permutations"
        done = f"all {count}" if self.exact else f"{count}, seed {self.seed}"
        return f"Permutation test ({self.kind}) of the {self.statistic}: {done}"


def permutation_test(
    data: tuple[Any, ...],
    statistic: Statistic = "mean",
    *,
    kind: str | None = None,
    alternative: str = "two-sided",
    resamples: int = 9999,
    missing: Missing = "raise",
    rng: Any = None,
    workers: int | None = 1,
) -> PermutationTest:
    """How often chance alone gives a statistic as extreme as that of a tuple of samples.

    `kind` is "independent" (rows are dealt among the samples anew), "paired" (they swap within pairs) or
    "association" (the first sample is shuffled against the others; the default for "correlation").
    `statistic` is as for `bootstrap`, but gives one number. `alternative` may be "less" or "greater".
    """
    check_statistic(statistic)
    resamples = check_count("resamples", resamples, _MOST_RESAMPLES)
    kind = kind or ("association" if comes_in_pairs(statistic, data) else "independent")
    check_choice("kind", kind, tuple(KINDS))
    check_choice("alternative", alternative, ("two-sided", "less", "greater"))
    samples, notes = read_samples(data, kind != "independent", missing)
    if len(samples) < 2 or min(map(len, samples)) < 2:
        raise InputError("a permutation test needs a tuple of samples, as in (treated, controls), of two rows or more")
    seed, name = as_seed(rng), name_of(statistic, samples)
    with np.errstate(all="ignore"):
        shuffler = KINDS[kind](statistic, samples)
        estimator = shuffler.estimator
        if len(estimator.estimate) != 1 or not np.isfinite(estimator.estimate[0]):
            raise InputError(f"a permutation test needs a {name} that is one finite number")
        if exact := shuffler.log_count() <= math.log(resamples) + 1e-9:
            values, first_error = shuffler.every(), estimator.first_error
        else:
            values, first_error = draw_in_chunks(shuffler, resamples, estimator.chunk(resamples), seed, workers)

    estimate, draws = float(estimator.estimate[0]), values[:, 0]
    usable = draws[np.isfinite(draws)]
    if failures := len(draws) - len(usable):
        cause = f" The first failure was {first_error}" if first_error else ""
        notes.append(
            f"The statistic failed on {failures:,} of {len(draws):,} permutations, which were left out.{cause}"
        )
    if not len(usable):
        raise InputError(notes[-1])
    slack = rounding(estimate, usable)
    counts = {"less": np.sum(usable <= estimate + slack), "greater": np.sum(usable >= estimate - slack)}
    sides, count = (2, min(counts.values())) if alternative == "two-sided" else (1, counts[alternative])
    # Among random permutations the data count as one more, so that p is never zero (Phipson and Smyth 2010).
    share = float((count + (not exact)) / (len(usable) + (not exact)))
    mcse = 0.0 if exact else sides * math.sqrt(share * (1 - share) / len(usable))
    if not count:
        notes.append("No permutation was as extreme as the data, so the true p-value may be far smaller.")
    if exact and sides / len(usable) > 0.05:
        notes.append(f"Samples this small cannot give a p-value below {sides / len(usable):.2g}.")
    p_value = min(1.0, sides * share)
    return PermutationTest(name, estimate, p_value, mcse, draws, kind, alternative, exact, failures, seed, notes)
