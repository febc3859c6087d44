"""Reading what an estimator returns."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError

FIELDS = "estimate", "se", "low", "high", "p_value"
UNNAMED = ""  # the target of an estimator that has only one
Reading = tuple[Any, ...]  # of FIELDS, with None for what the estimator does not give

_FORMS = (
    "a number, (estimate, se), (estimate, low, high), a statsmodels fit, a result with `estimate` or `p_value`, "
    "or a dict of these"
)


class NoEstimate(Exception):
    """An estimator returned, but what it returned says that it failed."""


def read(result: Any, level: float) -> dict[Hashable, Reading]:
    """A reading for each target that the result estimates."""
    if result is None or (isinstance(result, float) and math.isnan(result)):
        raise NoEstimate(f"it returned {result}")
    if isinstance(result, float) or type(result) is tuple or isinstance(result, numbers.Real):
        return {UNNAMED: _read_one(result)}
    if hasattr(result, "params") and hasattr(result, "conf_int"):
        if not getattr(result, "converged", getattr(result, "mle_retvals", {}).get("converged", True)):
            raise NoEstimate("the fit did not converge")
        low, high = np.asarray(result.conf_int(alpha=1 - level)).T
        return _by_target((result.params, result.bse, low, high, None))
    if isinstance(result, list) or (isinstance(result, np.ndarray) and result.ndim):
        result = dict(enumerate(result))
    if isinstance(result, Mapping | pd.Series) and not ("estimate" in result or "p_value" in result):
        return {target: _read_one(each) for target, each in result.items()}
    reading = _fields(result)
    return _by_target(reading) if np.ndim(reading[0]) else {UNNAMED: reading}


def _read_one(result: Any) -> Reading:
    if isinstance(result, float):
        return result, None, None, None, None
    if type(result) is tuple:  # not a named one: SciPy's (statistic, pvalue) is no estimate and error
        match result:
            case estimate, se:
                return estimate, se, None, None, None
            case estimate, low, high:
                return estimate, None, low, high, None
            case estimate, se, low, high:
                return estimate, se, low, high, None
    return _fields(result)


def _fields(result: Any) -> Reading:
    if result is None:
        return np.nan, None, None, None, None
    if isinstance(result, numbers.Real | np.bool_) or (isinstance(result, np.ndarray) and not result.ndim):
        return float(result), None, None, None, None
    if isinstance(result, Mapping | pd.Series):
        reading = tuple(result.get(name) for name in FIELDS)
    else:
        reading = tuple(getattr(result, name, None) for name in FIELDS)
    if reading[-1] is None:
        reading = (*reading[:-1], getattr(result, "pvalue", None))
    if reading[0] is None and reading[-1] is None:
        raise InputError(f"an estimator must return {_FORMS}; not this {type(result).__name__}")
    return reading


def _by_target(columns: Reading) -> dict[Hashable, Reading]:
    count = len(columns[0])
    targets = columns[0].index if isinstance(columns[0], pd.Series) else range(count)
    lists = [[None] * count if column is None else np.asarray(column).tolist() for column in columns]
    return dict(zip(targets, zip(*lists, strict=True), strict=True))
