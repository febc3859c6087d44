"""The jackknife."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from abm.errors import InputError
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count, check_level
from abm.stats.report import Report
from abm.stats.resampling.drawing import generator
from abm.stats.resampling.estimators import Layout
from abm.stats.resampling.influence import influence
from abm.stats.resampling.samples import Floats, Missing, read_samples
from abm.stats.resampling.schemes import make_schemes, size_fault, size_notes
from abm.stats.resampling.statistics import Statistic, check_statistic, comes_in_pairs, make_estimator, name_of

_MOST_GROUPS = 100_000_000
_FEW_VALUES = 4


@dataclass(frozen=True, repr=False, eq=False)
class Jackknife(Report):
    """`values` has the statistic without each row, cluster or block; `left_out` the position of its first row.

    `mcse` is that of `se`. It is zero unless the rows were left out in random groups.
    """

    _figure = "resampling:plot_jackknife"

    statistic: str
    estimate: Any
    se: Any
    bias: Any
    low: Any
    high: Any
    mcse: Any
    values: Floats
    left_out: Any
    unit: str
    level: float
    seed: int
    notes: Sequence[str]
    _layout: Layout

    @property
    def corrected(self) -> Any:
        """The estimate less its bias."""
        return self.estimate - self.bias

    def summary(self) -> pd.DataFrame:
        names = ("estimate", "se", "bias", "corrected", "low", "high", "mcse")
        return self._layout.table(self.statistic, {name: getattr(self, name) for name in names})

    def _heading(self) -> str:
        done = f"leaving out each of {len(self.values):,} {self.unit}s"
        seed = f", seed {self.seed}" if self.unit == "group" else ""
        return f"Jackknife of the {self.statistic}: {100 * self.level:g}% interval, {done}{seed}"


def jackknife(
    data: Any,
    statistic: Statistic = "mean",
    *,
    level: float = 0.95,
    paired: bool = False,
    clusters: Any = None,
    block: int | None = None,
    groups: int = 5000,
    missing: Missing = "raise",
    rng: Any = None,
) -> Jackknife:
    """The standard error and bias of a statistic, from leaving out each row, cluster or block in turn.

    The arguments are as for `bootstrap`. Where that would need more than `groups` calls of a function,
    about so many random groups are left out instead. The interval is Student's, about the estimate.
    """
    check_statistic(statistic)
    check_level(level)
    groups = check_count("groups", groups, _MOST_GROUPS, least=2)
    paired = paired or comes_in_pairs(statistic, data)
    samples, notes = read_samples(data, paired, missing, clusters=clusters)
    schemes, seed, name = make_schemes(samples, paired, block), as_seed(rng), name_of(statistic, samples)
    if fault := size_fault(schemes):
        raise InputError(fault)
    with np.errstate(all="ignore"):
        estimator = make_estimator(statistic, samples, schemes)
        if not np.isfinite(estimator.estimate).all():
            raise InputError(f"the {name} of the data is not a finite number")
        found = influence(estimator, generator(seed, "jackknife"), groups)
    count, unit = len(found.values), "group" if found.grouped else schemes[0].unit
    if not np.isfinite(found.se).all():
        failures = np.count_nonzero(~np.isfinite(found.values).all(axis=1))
        cause = f" ({estimator.first_error})" if estimator.first_error else ""
        raise InputError(f"the {name} fails for {failures:,} of the {count:,} {unit}s left out{cause}; try bootstrap")
    notes += size_notes(schemes)
    is_smooth = estimator.has_error_formula
    if not is_smooth and count > 2 * _FEW_VALUES and any(len(np.unique(each)) < _FEW_VALUES for each in found.values.T):
        notes.append(
            "The statistic takes few values as parts are left out. If that is because it is not smooth, "
            "as with a median, the jackknife's error is unreliable; use bootstrap."
        )
    freedom = count - len(schemes)
    reach = special.stdtrit(freedom, (1 + level) / 2) * found.se
    estimate, layout = estimator.estimate, estimator.layout
    mcse = found.se / np.sqrt(2 * freedom) * found.grouped
    figures = (estimate, found.se, found.bias, estimate - reach, estimate + reach, mcse)
    order = np.argsort(found.first_rows)
    values = found.values[order].reshape(count, *layout.shape)
    shaped = dict(zip(("estimate", "se", "bias", "low", "high", "mcse"), map(layout.shaped, figures), strict=True))
    rest: dict[str, Any] = {"unit": unit, "level": level, "seed": seed, "notes": tuple(notes), "_layout": layout}
    return Jackknife(name, values=values, left_out=found.first_rows[order], **shaped, **rest)
