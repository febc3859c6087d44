"""A user's function as a simulator."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.approximate.runs import MismatchError, Notice, Simulator
from abm.stats.checks import check_sample
from abm.stats.priors import Floats


class Summariser:
    """Lays out any data as the observed data's summaries are laid out."""

    def __init__(self, observed: Any, summary: Callable[[Any], Any] | None) -> None:
        if not (summary is None or callable(summary)):
            raise InputError(f"summary must be a function of the data, not {summary!r:.60}")
        self._summary, self.has_function = summary, summary is not None
        given = observed if summary is None else summary(observed)
        self._keys = list(given.keys()) if isinstance(given, Mapping | pd.Series | pd.DataFrame) else None
        parts = {None: given} if self._keys is None else {key: given[key] for key in self._keys}
        what = "observed" if summary is None else "the summary of observed"
        try:
            flat = {key: np.ma.ravel(part) for key, part in parts.items()}
        except ValueError as error:
            raise InputError(f"{what} must hold numbers ({error})") from None
        labels = [
            ("value" if key is None or isinstance(key, int) else str(key))
            + (f" {key}" if isinstance(key, int) else "")
            + (f" {place}" if len(part) > 1 else "")
            for key, part in flat.items()
            for place in range(len(part))
        ]
        values = check_sample(what, np.ma.concatenate(list(flat.values())) if flat else [])
        self.observed = pd.Series(values, labels)

    def __call__(self, data: Any, count: int | None = None) -> Floats:
        """With a `count`, the data are those of that many runs, along their first axis."""
        if self._summary is not None:
            if count is not None:
                return np.stack([self(each) for each in data])
            data = self._summary(data)
        shape = (-1,) if count is None else (count, -1)
        try:
            if self._keys is not None and isinstance(data, Mapping | pd.Series | pd.DataFrame):
                values = np.hstack([np.asarray(data[key], float).reshape(shape) for key in self._keys])
            else:
                values = np.array(data, float).reshape(shape)
        except (KeyError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise MismatchError(f"the simulated data must be numbers, laid out as the observed are ({cause})") from None
        if values.shape[-1] != len(self.observed):
            sizes = f"a simulation gave {values.shape[-1]:,} values to compare, but there are {len(self.observed):,}"
            raise MismatchError(f"{sizes} observed; a summary can make data of any length comparable")
        return values


class FunctionSimulator(Simulator):
    def __init__(self, simulate: Callable[..., Any], summariser: Summariser, block: int | None) -> None:
        if not callable(simulate):
            raise InputError(f"simulate must be a function of a generator and the parameters, not {simulate!r:.60}")
        self._simulate, self._summarise, self.block = simulate, summariser, block
        self.name, self.observed = getattr(simulate, "__name__", "the simulator"), summariser.observed

    def summaries(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> Floats:
        data = self._simulate(np.random.default_rng(seed), **parameters)
        if self.block is None:
            return self._summarise(data)
        count = len(next(iter(parameters.values())))
        for part in data.values() if isinstance(data, Mapping) else [data]:
            if np.shape(part)[:1] != (count,):
                raise MismatchError(f"a vectorized simulator must give {count} rows, one a draw; not {np.shape(part)}")
        if isinstance(data, Mapping) and self._summarise.has_function:
            data = [{key: part[row] for key, part in data.items()} for row in range(count)]
        return self._summarise(data, count)
