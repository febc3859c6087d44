"""The parametric bootstrap: new samples come from a fitted model, not from the data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.resampling.drawing import Resampler
from abm.stats.resampling.functions import Function
from abm.stats.resampling.samples import Floats, Sample, as_rows, sample_parts


@dataclass(frozen=True)
class Simulator:
    """A source like `Resampler`, which `bind` makes for each simulated sample."""

    model: Any
    samples: list[Sample]
    original: Resampler
    bind: Callable[[list[Sample]], Resampler]

    def __post_init__(self) -> None:
        if hasattr(self.model, "rvs"):
            if len(self.samples) > 1 or self.samples[0].rows.ndim > 1:
                raise InputError(
                    "a distribution gives one column; for more, parametric must be a function of a generator"
                )
            if hasattr(self.model, "freeze"):
                raise InputError(
                    "parametric needs a fitted distribution, as in scipy.stats.norm(*scipy.stats.norm.fit(x))"
                )
        elif not callable(self.model):
            raise InputError("parametric must be a SciPy distribution, or a function of a generator that gives data")

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[Floats, str | None]:
        estimator = self.original.estimator
        if hasattr(self.model, "rvs"):
            given = self.samples[0].rows
            drawn = self.model.rvs(size=(count, len(given)), random_state=rng)
            if not (self.original.studentised or isinstance(estimator, Function)):
                # A named statistic takes each column apart, so these can be the simulated samples.
                return self.bind([Sample(drawn.T, {}, {})]).estimator.estimate[:, None], None
            simulated = ([pd.Series(rows, given.index) if isinstance(given, pd.Series) else rows] for rows in drawn)
        else:
            simulated = ([as_rows(part) for part in sample_parts(self.model(rng))] for _ in range(count))
        if isinstance(estimator, Function) and not self.original.studentised:
            return np.array([estimator.of(parts) for parts in simulated]), estimator.first_error
        values, errors = zip(*(self._bound(parts, rng) for parts in simulated), strict=True)
        return np.array(values), next(filter(None, errors), None)

    def _bound(self, parts: list[Any], rng: np.random.Generator) -> tuple[Floats, str | None]:
        width = len(self.original.estimator.estimate) * (1 + self.original.studentised)
        try:
            resampler = self.bind([Sample(rows, {}, {}) for rows in parts])
            return resampler.at(resampler.estimator.whole(), rng).reshape(width), None
        except Exception as error:
            return np.full(width, np.nan), f"{type(error).__name__}: {error}"
