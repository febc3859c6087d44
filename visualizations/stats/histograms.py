"""Where the bars of a histogram begin and end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_BARS = 60


def bar_edges(values: Any, low: float, high: float, bars: float = MOST_BARS) -> NDArray[np.float64]:
    """About this many bars from `low` to `high`. Values on a lattice get as many of its points in every bar.

    Otherwise counts, or means of ratings, would show as a comb.
    """
    span = high - low
    if not span > 0:
        return np.asarray(low + np.array([-0.5, 0.5]) * (1 if low % 1 == 0 else 0.01 * abs(low)))
    inside = np.unique(values[(low <= values) & (values <= high)])
    gaps = np.diff(inside)
    gaps = gaps[gaps > 1e-9 * span]  # rounding can split one value into several
    if not (len(gaps) and np.allclose(steps := gaps / gaps.min(), np.round(steps), rtol=0, atol=1e-4)):
        return np.linspace(low, high, max(round(bars), 1) + 1)
    step = gaps.min()
    width, start = step * max(1, np.ceil(span / step / bars)), inside[0] - step / 2
    return np.asarray(start + width * np.arange((inside[-1] - start) // width + 2))
