"""How well an estimator did, after Morris, White and Crowther (2019). Each measure has its Monte Carlo error."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Loss = Callable[[Floats, Floats], Any]

MEASURES = "mean", "bias", "empirical_se", "model_se", "rmse", "coverage", "width", "power", "risk"


def squared_error(estimate: Floats, truth: Floats) -> Floats:
    return (estimate - truth) ** 2


def performance(rows: Mapping[str, Floats], level: float, null: float, loss: Loss | None) -> dict[str, float]:
    """The measures that these replicates allow. A column is NaN where nothing was given."""
    estimate, se, low, high, truth = (rows[name] for name in ("estimate", "se", "low", "high", "truth"))
    has = {name: len(column) > 0 and not np.isnan(column).any() for name, column in rows.items()}
    found: dict[str, tuple[float, float]] = {}
    if has["estimate"] and has["truth"]:
        error = estimate - truth
        found |= {"bias": _mean(error), "empirical_se": _spread(error), "rmse": _root_mean_square(error)}
        if loss is not None:
            found["risk"] = _mean(np.asarray(loss(estimate, truth), float))
    elif has["estimate"]:
        found |= {"mean": _mean(estimate), "empirical_se": _spread(estimate)}
    if has["se"]:
        found["model_se"] = _root_mean_square(se)
    if has["low"] and has["high"]:
        found |= {"width": _mean(high - low), "power": _share((null < low) | (high < null))}
        if has["truth"]:
            found["coverage"] = _share((low <= truth) & (truth <= high))
    if has["p_value"]:
        found["power"] = _share(rows["p_value"] <= round(1 - level, 12))
    return {name + end: x for name, pair in found.items() for end, x in zip(("", "_mcse"), pair, strict=True)}


def _mean(values: Floats) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):  # an interval may be infinitely wide
        return values.mean(), values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def _share(hits: NDArray[np.bool_]) -> tuple[float, float]:
    share = float(hits.mean())
    return share, math.sqrt(share * (1 - share) / len(hits))


def _root_mean_square(values: Floats) -> tuple[float, float]:
    square, error = _mean(values**2)
    return math.sqrt(square), error / (2 * math.sqrt(square)) if square else 0.0


def _spread(values: Floats) -> tuple[float, float]:
    count = len(values)
    if count < 2:
        return math.nan, math.nan
    if not (sd := float(values.std(ddof=1))):
        return 0.0, 0.0
    # Morris's sd / sqrt(2 (n - 1)) is this at a normal's kurtosis, and too small for heavy tails.
    kurtosis = np.mean(((values - values.mean()) / values.std()) ** 4)
    return sd, sd / 2 * math.sqrt((kurtosis - (count - 3) / (count - 1)) / count)
