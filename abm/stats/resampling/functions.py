"""A user's own function as an estimator."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.resampling.estimators import Estimator, Layout
from abm.stats.resampling.samples import Floats, Positions, Sample
from abm.stats.resampling.schemes import Scheme


class Function(Estimator):
    """The function gets each sample in the type that it came in, unless a quicker way gives the same values."""

    def __init__(self, function: Callable[..., Any], samples: list[Sample], schemes: list[Scheme]) -> None:
        self.function, self.samples, self.schemes = function, samples, schemes
        self.data = [sample.rows for sample in samples]
        self.batched = False
        # An error on the data themselves is the user's to see, with its traceback.
        self.layout, self.estimate = read_value(function(*self._arguments([each[0] for each in self.whole()])))
        if all(rows.ndim == 1 for rows in self.data) and not any(scheme.clustered for scheme in schemes):
            self._try_quicker_ways()

    def _try_quicker_ways(self) -> None:
        """Arrays in place of Series, and many resamples in one call if the function has an `axis`."""
        given, takes_axis = self.data, _takes_axis(self.function)
        if not takes_axis and all(isinstance(rows, np.ndarray) for rows in given):
            return
        count = next(count for count in range(2, 99) if count not in self.layout.shape)
        drawn = self.draw(np.random.default_rng(0), count - 1)
        picks = [np.vstack(both) for both in zip(self.whole(), drawn, strict=True)]
        expected = self.at(picks)
        self.data = [np.asarray(rows) for rows in given]
        for self.batched in [True] * takes_axis + [False]:
            if np.allclose(self.at(picks), expected, rtol=1e-12, atol=0, equal_nan=True):
                break
        else:
            self.data = given
        self.first_error = None

    def _arguments(self, units: list[Positions]) -> list[Any]:
        arguments = []
        for place, (rows, sample) in enumerate(zip(self.data, self.samples, strict=True)):
            scheme, own = self.schemes[place % len(units)], units[place % len(units)]  # pairs share a scheme
            taken = rows.take(scheme.rows_of(own), axis=0)
            if "clusters" in sample.label_columns:
                # Otherwise a `groupby` would merge the copies of a cluster that was drawn twice.
                taken[sample.label_columns["clusters"]] = np.arange(len(own)).repeat(scheme.sizes_of(own))
            if not (scheme.keeps_index or isinstance(taken, np.ndarray)):
                taken = taken.reset_index(drop=True)
            arguments.append(taken)
        return arguments

    def at(self, picks: list[Positions]) -> Floats:
        count = len(picks[0])
        if self.batched:
            # If one resample spoils the batch, they are tried singly.
            with contextlib.suppress(Exception):
                batch = np.asarray(self.function(*self._arguments(picks), axis=-1), float)
                if batch.shape == (*self.layout.shape, count):
                    return batch.reshape(-1, count).T
        return np.array([self.of(self._arguments(list(units))) for units in zip(*picks, strict=True)])

    def of(self, arguments: list[Any]) -> Any:
        try:
            value = self.function(*arguments)
            if isinstance(value, float) and not self.layout.shape:
                return (value,)
            return _conformed(value, self.layout)
        except Exception as error:
            self.first_error = self.first_error or f"{type(error).__name__}: {error}"
            return np.full(len(self.estimate), np.nan)


def read_value(value: Any) -> tuple[Layout, Floats]:
    """The form of what a statistic returned, and its components."""
    if isinstance(value, Mapping):
        value = pd.Series(value)
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        value = pd.Series(value, value._fields)
    elif isinstance(value, pd.DataFrame):
        value = value.stack(list(range(value.columns.nlevels)), future_stack=True)
    try:
        numbers = np.asarray(value)
        if value is None or numbers.dtype.kind not in "biufO" or not numbers.size:
            raise TypeError
        numbers = numbers.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"the function must return a number or several, not {value!r:.60}") from None
    return Layout(numbers.shape, value.index if isinstance(value, pd.Series) else None), numbers.ravel()


def _conformed(value: Any, layout: Layout) -> Floats:
    own, flat = read_value(value)
    if layout.names is not None and own.names is not None and not own.names.equals(layout.names):
        # Components go by name: a resample may lack a category, or order them differently.
        return np.asarray(pd.Series(flat, own.names).reindex(layout.names), np.float64)
    if own.shape != layout.shape:
        raise InputError(f"its value has the shape {own.shape}, but {layout.shape} on the data")
    return flat


def _takes_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except (TypeError, ValueError):  # some built-in functions have no signature
        return False
