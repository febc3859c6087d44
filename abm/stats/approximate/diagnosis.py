"""What a reader must be told about a fit. Each function gives a list of notes, which is mostly empty."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from abm.stats.approximate.matching import Matcher, Rows
from abm.stats.approximate.runs import Runs
from abm.stats.priors import Floats, Prior

_FEW_DRAWS = 50
UNLIKE = "In their fine detail the data are unlike the model's runs"


def lost_runs(runs: Runs) -> list[str]:
    notes = []
    if runs.failed:
        notes.append(
            f"{runs.failed:,} of {runs.done:,} runs failed, so the fit is only of settings that run. "
            f"The first failed at {runs.first_failure()}"
        )
    if runs.undefined:
        notes.append(
            f"{runs.undefined:,} of {runs.done:,} runs gave a missing or infinite value, and so did not match."
        )
    return notes


def out_of_reach(observed: pd.Series[float], summaries: Floats, closest: Rows, distances: Floats) -> list[str]:
    """Whether a value lies well outside what the closest runs gave. For a normal, that is about 6 deviations out."""
    if not len(closest):
        return []
    data = observed.to_numpy(float)
    low, high = summaries[closest].min(axis=0), summaries[closest].max(axis=0)
    gaps = np.maximum(low - data, data - high)
    allowed = np.maximum((high - low) * max(0.5, 20 / len(closest)), 1e-9 * np.abs(data))
    beyond = []
    for place in np.flatnonzero(gaps > allowed).tolist():
        values = np.unique(summaries[np.isfinite(distances), place])
        # Counts that are all alike have no range, yet may now and then be one more or less.
        counts = len(values) > 2 or (len(values) == 2 and data[place] in values)
        if not counts or gaps[place] > 1.5 * np.diff(values).min():
            beyond.append(place)
    if not beyond:
        return []
    worst = max(beyond, key=lambda place: gaps[place] / max(high[place] - low[place], gaps[place] / 1e6))
    others = f" So it is with {len(beyond) - 1:,} more of the {len(data):,} values." if len(beyond) > 1 else ""
    return [
        f"The model cannot come near the data: {observed.index[worst]} is {data[worst]:.6g}, but the closest runs gave "
        f"{low[worst]:.6g} to {high[worst]:.6g}.{others} The prior may be too narrow, or the model may lack something, "
        "such as errors of measurement. Do not trust the intervals."
    ]


def few_draws(weights: Floats, matcher: Matcher) -> list[str]:
    if not len(weights):
        nearest = matcher.distances.min()
        if np.isinf(nearest):
            return ["No draw was accepted: no run gave finite values to compare with the data."]
        return [
            f"No draw was accepted: the nearest run was at distance {nearest:.4g}, and the tolerance is "
            f"{matcher.tolerance:g}. Raise the tolerance or the budget, or give no tolerance."
        ]
    if (worth := 1 / np.sum(weights**2)) < _FEW_DRAWS:
        return [f"The draws are worth only {worth:.0f} independent ones, too few for intervals. Raise the budget."]
    return []


def unlearned(prior: Prior, scores: Floats, weights: Floats) -> list[str]:
    """By the greatest gap between the distribution functions of prior and posterior."""
    if not len(weights) or (worth := 1 / np.sum(weights**2)) < _FEW_DRAWS:
        return []
    notes = []
    for name, column in zip(prior, scores.T, strict=True):
        order = np.argsort(column)
        if np.abs(np.cumsum(weights[order]) - ndtr(column[order])).max() < min(0.05 + 1.5 / worth**0.5, 0.2):
            notes.append(f"The data leave {name} much as the prior had it.")
    return notes


def unconverged(prior: Prior, scores: Floats, weights: Floats) -> list[str]:
    """Whether the nearest quarter of the draws, which come first, is clearly narrower than the whole."""
    quarter = len(weights) // 4
    if quarter < _FEW_DRAWS / 2:
        return []

    def variance(count: int) -> Floats:
        return np.diag(np.atleast_2d(np.cov(scores[:count], rowvar=False, aweights=weights[:count])))

    narrower = variance(quarter) < (0.8 - 2 / quarter**0.5) ** 2 * variance(len(weights))
    if names := [name for name, narrows in zip(prior, narrower, strict=True) if narrows]:
        return [f"Closer runs would give a narrower interval for {', '.join(names)}. A larger budget finds more."]
    return []
