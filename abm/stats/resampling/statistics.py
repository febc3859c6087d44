"""From a statistic, named or a function, to its estimator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.stats.resampling.estimators import Difference, Estimator, Layout, PairedDifference
from abm.stats.resampling.functions import Function
from abm.stats.resampling.quantiles import Quantiles, quantile_weights
from abm.stats.resampling.samples import Floats, Sample, sample_parts
from abm.stats.resampling.schemes import Scheme
from abm.stats.resampling.sums import FORMULAS, Sums

Statistic: TypeAlias = str | Callable[..., Any]


def check_statistic(statistic: Any) -> None:
    if isinstance(statistic, str):
        if statistic not in FORMULAS and not quantile_weights(statistic):
            known = [*FORMULAS, "median", "iqr", "q90"]
            raise InputError(f"there is no statistic named {statistic!r}; {suggest(statistic, known)}")
    elif not callable(statistic):
        raise InputError(f"the statistic must be a name or a function, not {statistic!r:.60}")


def comes_in_pairs(statistic: Statistic, data: Any) -> bool:
    """Whether this is the correlation of two columns, which makes sense only if they are paired."""
    return statistic == "correlation" and np.ndim(sample_parts(data)[0]) == 1


def name_of(statistic: Statistic, samples: list[Sample]) -> str:
    if not isinstance(statistic, str):
        name = getattr(statistic, "__name__", "")
        return name if name.isidentifier() else "statistic"
    is_difference = len(samples) == 2 and not comes_in_pairs(statistic, (samples[0].rows,))
    return f"difference in {statistic}" if is_difference else statistic


def make_estimator(statistic: Statistic, samples: list[Sample], schemes: list[Scheme]) -> Estimator:
    """There is a scheme for each sample, or one for all if they are paired."""
    if not isinstance(statistic, str):
        return Function(statistic, samples, schemes)
    if len(samples) > 2:
        raise InputError(f"a named statistic takes one sample or two, not {len(samples)}; give a function")
    matrices, layout = [sample.numbers() for sample in samples], _layout(samples[0])
    if len(samples) == 1:
        return _named(statistic, matrices[0], schemes[0], layout)
    other = _layout(samples[1])
    if other.shape != layout.shape or not other.index("").equals(layout.index("")):
        raise InputError("the two samples must have the same columns, in the same order")
    if len(schemes) == 1 and comes_in_pairs(statistic, (samples[0].rows,)):
        return _named(statistic, np.hstack(matrices), schemes[0], layout)
    if len(schemes) == 1 and statistic in ("mean", "sum"):
        return _named(statistic, matrices[0] - matrices[1], schemes[0], layout)
    first, second = (
        _named(statistic, matrices[0], schemes[0], layout),
        _named(statistic, matrices[1], schemes[-1], layout),
    )
    return PairedDifference(first, second) if len(schemes) == 1 else Difference(first, second)


def _layout(sample: Sample) -> Layout:
    rows = sample.measured()
    if rows.size == 0:
        raise InputError("the data have no column beside their labels")
    if isinstance(rows, pd.DataFrame):
        return Layout() if rows.shape[1] == 1 else Layout(rows.shape[1:], rows.columns)
    return Layout(rows.shape[1:])


def _named(name: str, matrix: Floats, scheme: Scheme, layout: Layout) -> Estimator:
    if weights := quantile_weights(name):
        return Quantiles(weights, matrix, scheme, layout)
    if name != "correlation":
        return Sums(name, matrix, scheme, layout)
    if matrix.shape[1] != 2:
        raise InputError(f"a correlation needs two columns, not {matrix.shape[1]}")
    return Sums(name, matrix, scheme, Layout())
