"""What a Monte Carlo function returns, as a column of numbers for each output."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.errors import InputError

Columns = dict[Hashable, NDArray[Any]]  # of floats, or of booleans for an event

ONLY = "value"  # the name of a lone output
MOST_OUTPUTS = 1000


def from_draws(draws: list[Any]) -> Columns:
    """From a result for each draw: a number, a sequence, a dict or a Series."""
    first = draws[0]
    if isinstance(first, Mapping | pd.Series | tuple):
        keys = range(len(first)) if isinstance(first, tuple) else list(first.keys())
        try:
            if {len(draw) for draw in draws} != {len(first)}:
                raise LookupError
            columns = [[draw[key] for draw in draws] for key in keys]
        except (LookupError, TypeError):
            raise InputError("the function must return the same outputs at every draw") from None
        return from_batch(dict(zip(getattr(first, "_fields", keys), columns, strict=True)), len(draws))
    return from_batch(draws, len(draws))


def from_batch(batch: Any, count: int) -> Columns:
    """From `count` draws at once: an array with a row for each, or a tuple, dict or DataFrame of columns."""
    if isinstance(batch, Mapping | pd.DataFrame):
        named = dict(batch.items())
    elif isinstance(batch, tuple):
        named = dict(zip(getattr(batch, "_fields", range(len(batch))), batch, strict=True))
    else:
        array = _numbers(batch)
        named = dict(enumerate(array.T)) if array.ndim == 2 and len(array) == count else {ONLY: array}
    if not 1 <= len(named) <= MOST_OUTPUTS:
        raise InputError(f"the function may have from 1 to {MOST_OUTPUTS:,} outputs, not {len(named):,}")
    columns: Columns = {name: _numbers(values) for name, values in named.items()}
    for name, column in columns.items():
        if column.shape != (count,):
            raise InputError(f"{count:,} draws need a row each, but the function's {name} has the shape {column.shape}")
    return columns


def _numbers(values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("the function must return as many numbers at every draw") from None
    if array.dtype.kind not in "biuf":
        for each in array.flat:
            if not isinstance(each, numbers.Real):
                raise InputError(f"the function must return real numbers, not {each!r:.60}")
    return array if array.dtype == bool else array.astype(float, copy=False)
