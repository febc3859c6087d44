"""How well a mean is known, and how many replicates would know it well enough."""

import math
from typing import Any

import numpy as np
from scipy import special

from abm.errors import InputError

_LEAST_GROWTH, _MOST_GROWTH = 1.1, 4.0


def mean_interval(mean: Any, error: Any, count: Any, level: float = 0.95, shares: bool = False) -> tuple[Any, Any]:
    """Student's interval; for shares, Wilson's, which keeps a width when every outcome is the same."""
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, as in 0.95; not {level!r}")
    with np.errstate(invalid="ignore", divide="ignore"):
        if not shares:
            reach = special.stdtrit(count - 1.0, (1 + level) / 2) * error
            return mean - reach, mean + reach
        weight = special.ndtri((1 + level) / 2) ** 2 / count
        centre = (mean + weight / 2) / (1 + weight)
        reach = np.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
        return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def next_count(count: int, half_width: float, wanted: float) -> int:
    """The number of replicates to look at next. It is `count` if that is enough, or if nothing can be told."""
    if not half_width > wanted:
        return count
    # Growth is capped, because an early estimate of the spread may be far too high.
    return math.ceil(count * max(_LEAST_GROWTH, min(half_width / wanted, math.sqrt(_MOST_GROWTH)) ** 2))
