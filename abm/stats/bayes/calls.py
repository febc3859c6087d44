"""Calling a user's function with parameters by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.priors import Floats, Prior

_NUMBERS_IN_A_BATCH = 100_000  # small enough to stay in the processor's cache


class LogLikelihood:
    """A user's log-likelihood, as a function of an array with a row for each point."""

    def __init__(self, function: Callable[..., Any], prior: Prior, vectorized: bool) -> None:
        check_signature("log_likelihood", function, prior)
        self._function, self._vectorized = function, vectorized
        self._types = {name: np.int64 if marginal.whole else np.float64 for name, marginal in prior.items()}
        self._batch = 2  # until the number of terms is known
        self.calls = 0

    def __call__(self, points: Floats) -> Floats:
        columns = {name: points[:, i].astype(kind) for i, (name, kind) in enumerate(self._types.items())}
        totals = np.empty(len(points))
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):  # the results are checked instead
            if self._vectorized:
                self._fill_in_batches(totals, columns)
            else:
                for i, parameters in enumerate(each_row(columns)):
                    totals[i] = self._terms(parameters).sum()
        self.calls += len(points)
        if not (totals < np.inf).all():
            first = int(np.argmin(totals < np.inf))
            where = describe(dict(zip(columns, points[first], strict=True)))
            raise InputError(
                f"log_likelihood is {totals[first]} at {where}; look for missing values in the data, a prior "
                "that allows impossible values such as a negative scale, or 0 * log(0), which SciPy's logpmf avoids"
            )
        return totals

    def _fill_in_batches(self, totals: Floats, columns: Mapping[str, Any]) -> None:
        start = 0
        while start < len(totals):
            end = min(start + self._batch, len(totals))
            terms = self._terms({name: column[start:end, None] for name, column in columns.items()})
            if terms.shape[:1] != (end - start,):
                raise InputError(
                    "with vectorized=True, log_likelihood must return a row for each point; "
                    f"for {end - start} points its shape was {terms.shape}"
                )
            totals[start:end] = terms.reshape(end - start, -1).sum(axis=1)
            # A function that sums its own terms hides how many there are, so a batch is never large.
            self._batch = int(np.clip(_NUMBERS_IN_A_BATCH // terms[0].size, 1, 256))
            start = end

    def _terms(self, parameters: Mapping[str, Any]) -> Any:
        returned = self._function(**parameters)
        terms = np.asarray(returned)
        if terms.dtype.kind not in "fiu" or not terms.size:
            raise InputError(f"log_likelihood must return a number, or one for each observation; not {returned!r:.60}")
        return terms


def check_signature(role: str, function: Any, names: Iterable[str], *leading: str) -> None:
    """`leading` names the arguments that are passed by position, before the parameters."""
    wanted = f"{role} must be a function of ({', '.join([*leading, *names])})"
    if not callable(function):
        raise InputError(f"{wanted}, not {function!r:.60}")
    try:
        inspect.signature(function).bind(*leading, **dict.fromkeys(names))
    except TypeError as error:
        raise InputError(f"{wanted}: {error}") from None


def each_row(columns: Mapping[str, Any] | pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The values are NumPy's numbers, which overflow to infinity where Python's would raise."""
    names = [str(name) for name in columns]
    for values in zip(*(np.asarray(columns[name]) for name in names), strict=True):
        yield dict(zip(names, values, strict=True))


def describe(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value:.6g}" for name, value in parameters.items())
