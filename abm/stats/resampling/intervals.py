"""From the draws of one component to its interval, and the Monte Carlo error of each figure."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from abm.stats.resampling.samples import Floats

METHODS = ("bca", "percentile", "basic", "normal", "studentised")
_FEWEST_BEYOND = 5  # draws past an end of the interval, for it to be more than an extreme of the draws
_SECTION, _FEWEST_SECTIONS, _MOST_SECTIONS = 250, 5, 40


@dataclass
class Interval:
    estimate: float
    method: str
    se: float = math.nan
    bias: float = math.nan
    low: float = math.nan
    high: float = math.nan
    mcse: tuple[float, ...] = (math.nan,) * 4  # of se, bias, low and high
    failures: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Recipe:
    method: str
    level: float
    estimate: float
    acceleration: float = 0.0
    se: float | None = None  # for studentising; by default that of the draws


def rounding(estimate: float, draws: Floats) -> float:
    """How far apart two values may be and still be one, summed in different orders."""
    distances = np.sort(np.abs(draws[:101] - estimate))  # their middle one, which a wild draw cannot move
    return float(16 * sys.float_info.epsilon * abs(estimate) + 1e-10 * distances[len(distances) // 2])


def interval(recipe: Recipe, draws: Floats, errors: Floats | None) -> Interval:
    """`errors` are the standard errors within the resamples, for a studentised interval."""
    result = Interval(recipe.estimate, recipe.method)
    usable = np.isfinite(draws) if errors is None else np.isfinite(draws) & np.isfinite(errors)
    count = int(np.count_nonzero(usable))
    result.failures = len(draws) - count
    if not math.isfinite(recipe.estimate) or count < 2 * _FEWEST_SECTIONS:
        where = "nearly every resample" if math.isfinite(recipe.estimate) else "the data"
        result.method, result.notes = "none", [f"The statistic fails on {where}, so there is no interval."]
        return result
    if result.failures:
        failed = f"{result.failures:,} of {len(draws):,} resamples ({result.failures / len(draws):.2%})"
        result.notes.append(f"The statistic failed on {failed}. The figures rest on the others, and may be biased.")

    draws = draws[usable]
    shifts = draws - recipe.estimate
    distances = np.abs(shifts)
    is_tie = distances <= rounding(recipe.estimate, draws)
    shifts[is_tie], tied = 0, np.count_nonzero(is_tie) / count
    if tied == 1:
        result.method, result.low, result.high = "percentile", recipe.estimate, recipe.estimate
        result.se, result.bias, result.mcse = 0.0, 0.0, (0.0,) * 4
        result.notes.append(
            "Every resample gave the same value, so the interval is that one point. "
            "It cannot allow for values that the sample happens to lack."
        )
        return result

    pivots = draws if errors is None else np.where(is_tie, 0, shifts / errors[usable])
    scale = float(distances.max())
    shifts /= scale  # so that their squares neither overflow nor vanish
    bias = float(shifts.mean())
    squares = (shifts - bias) ** 2
    se = math.sqrt(squares.sum() / (count - 1))
    result.bias, result.se = bias * scale, se * scale
    ends = _Ends(recipe, result.se if recipe.se is None else recipe.se, scale)
    if reason := ends.obstacle(pivots, shifts, tied):
        result.notes.append(f"{reason}, so this is the percentile interval instead.")
        result.method, pivots = "percentile", draws
    result.low, result.high = ends(result.method, pivots[None], shifts[None])[0].tolist()
    if result.low == result.high:
        result.notes.append("Nearly every resample gave the same value, so the interval is that one point.")
    tails = ends.tails(result.method, shifts[None])[0]
    if result.method != "normal" and count * min(tails[0], 1 - tails[1]) < _FEWEST_BEYOND:
        result.notes.append("An end of the interval rests on a few extreme draws; use more resamples.")

    # The ends vary between sections of the draws as they would between seeds, the bias correction included.
    sections = min(max(count // _SECTION, _FEWEST_SECTIONS), _MOST_SECTIONS)
    parts = (each[: count - count % sections].reshape(sections, -1) for each in (pivots, shifts))
    found = ends(result.method, *parts)
    of_ends = ((found - found[0]) / scale).std(axis=0, ddof=1) * scale / math.sqrt(sections)
    of_se = squares.std() / (2 * se * math.sqrt(count)) * scale if se else 0.0
    result.mcse = (float(of_se), result.se / math.sqrt(count), *of_ends.tolist())
    return result


class _Ends:
    """Each method's interval, for each row of draws. Shifts are the draws less the estimate, over `scale`."""

    def __init__(self, recipe: Recipe, se: float, scale: float) -> None:
        self.recipe, self.se, self.scale = recipe, se, scale
        self.shares = np.array([[1 - recipe.level, 1 + recipe.level]]) / 2
        self.z = special.ndtri(self.shares)

    def __call__(self, method: str, pivots: Floats, shifts: Floats) -> Any:
        estimate = self.recipe.estimate
        if method == "normal":
            return estimate + self.z * self.scale * shifts.std(axis=1, ddof=1, keepdims=True)
        quantiles = _quantiles(pivots, self.tails(method, shifts))
        if method == "basic":
            return 2 * estimate - quantiles[:, ::-1]
        return estimate - self.se * quantiles[:, ::-1] if method == "studentised" else quantiles

    def tails(self, method: str, shifts: Floats) -> Any:
        if method != "bca":
            return self.shares
        least = 0.5 / shifts.shape[1]
        below = (1 - np.sign(shifts).mean(axis=1, keepdims=True)) / 2  # ties count half
        bias = special.ndtri(np.clip(below, least, 1 - least))
        return special.ndtr(bias + (bias + self.z) / np.maximum(1 - self.recipe.acceleration * (bias + self.z), 1e-9))

    def obstacle(self, pivots: Floats, shifts: Floats, tied: float) -> str | None:
        """Why the method that was asked for would give nonsense, if it would."""
        method = self.recipe.method
        if method in ("bca", "studentised") and tied > 0.5:
            return "Most resamples tie with the estimate"
        if method == "bca" and (shifts.min() > 0 or shifts.max() < 0):
            return "Every resample falls on one side of the estimate"
        if method == "studentised" and not (
            self.se > 0 and np.isfinite(self(method, pivots[None], shifts[None])).all()
        ):
            return "The standard error is zero in the data or in many resamples"
        return None


def _quantiles(rows: Floats, shares: Floats) -> Any:
    """Like `np.quantile`, but with shares of its own for each row."""
    ordered, places, each = np.sort(rows), shares * (rows.shape[1] - 1), np.arange(len(rows))[:, None]
    low, high = ordered[each, places.astype(int)], ordered[each, np.ceil(places).astype(int)]
    return low + places % 1 * (high - low)
