"""Means with their Monte Carlo errors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from abm.errors import InputError
from abm.replication.precision import mean_interval


def describe(
    values: NDArray[np.float64], groups: NDArray[np.intp], level: float, quantiles: Sequence[float], shares: bool
) -> pd.DataFrame:
    """A row for each group, from those of its values that are not NaN."""
    if not all(0 <= quantile <= 1 for quantile in quantiles):
        raise InputError(f"quantiles must be from 0 to 1, not {quantiles!r}")
    grouped = pd.Series(values).groupby(groups)
    count, mean, spread = (each.to_numpy() for each in (grouped.count(), grouped.mean(), grouped.std()))
    error = spread / np.sqrt(np.maximum(count, 1))
    low, high = mean_interval(mean, error, count, level, shares)
    columns = {"runs": count, "mean": mean, "mcse": error, "low": low, "high": high, "sd": spread}
    if len(quantiles):
        found = grouped.quantile(np.array(quantiles, float)).to_numpy().reshape(-1, len(quantiles))
        columns |= {f"{100 * quantile:g}%": found[:, i] for i, quantile in enumerate(quantiles)}
    return pd.DataFrame(columns)


def paired(pairs: pd.DataFrame, level: float) -> dict[str, Any]:
    """Student's paired comparison of the columns `baseline` and `other`."""
    sides = pairs.assign(difference=pairs["other"] - pairs["baseline"])
    count, means, errors = len(pairs), sides.mean(), sides.sem()
    mean, error = means["difference"], errors["difference"]
    low, high = mean_interval(mean, error, count, level)
    with np.errstate(invalid="ignore", divide="ignore"):
        chance = 1.0 if mean == error == 0 else 2 * special.stdtr(count - 1.0, -abs(mean / error))
    return {
        "pairs": count,
        "baseline": means["baseline"],
        "other": means["other"],
        "difference": mean,
        "mcse": error,
        "low": low,
        "high": high,
        "p_value": chance,
        "unpaired_mcse": np.hypot(errors["baseline"], errors["other"]),
    }


def equal_cells(cells: pd.Series[Any], value: Any) -> NDArray[np.bool_]:
    if value is None:
        return cells.isna().to_numpy()
    if isinstance(value, int | float) and cells.dtype.kind not in "biuf":  # numbers among text are stored as text
        return cells.isin([value, repr(float(value)).removesuffix(".0")]).to_numpy()
    if (cells == value).any() or not isinstance(value, float):
        return np.asarray(cells == value, bool)
    return np.isclose(cells.to_numpy(float), value, rtol=1e-12, atol=0)  # 0.3, where a range made 0.30000000000000004
