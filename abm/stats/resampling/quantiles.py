"""The median, other quantiles and the interquartile range."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.stats.resampling.estimators import Estimator, Layout
from abm.stats.resampling.samples import Floats, Positions
from abm.stats.resampling.schemes import Groups, Scheme

_AT_ONCE = 2**16


def quantile_weights(name: str) -> dict[float, int] | None:
    """The statistic of this name as a weighted sum of quantiles, if it is one."""
    if re.fullmatch(r"q\d\d?(\.\d+)?", name) and float(name[1:]) > 0:
        return {float(name[1:]) / 100: 1}
    return {"median": {0.5: 1}, "iqr": {0.75: 1, 0.25: -1}}.get(name)


class Quantiles(Estimator):
    """Quantiles interpolate as NumPy's do by default."""

    def __init__(self, weights: dict[float, int], matrix: Floats, scheme: Scheme, layout: Layout) -> None:
        self.weights, self.scheme, self.schemes, self.layout = weights, scheme, [scheme], layout
        self.columns = np.ascontiguousarray(matrix.T)
        self.leaves_out_quickly = scheme.is_plain

    def _neighbours(self, rows: int) -> list[tuple[int, int, float, int]]:
        """For each quantile: the ranks on either side, how far it lies between them, and its weight."""
        places = [(share * (rows - 1), weight) for share, weight in self.weights.items()]
        return [(int(place), min(int(place) + 1, rows - 1), place % 1, weight) for place, weight in places]

    def _value(self, rows: int, ranked: Callable[[int], Any]) -> Floats:
        value: Any = 0
        for below, above, part, weight in self._neighbours(rows):
            low = ranked(below)
            value = value + weight * (low + part * (ranked(above) - low))
        return np.asarray(value).T

    def _of_rows(self, rows: Positions) -> Floats:
        taken = self.columns.take(rows, axis=1)
        taken.sort()
        return self._value(rows.shape[1], lambda rank: taken[..., rank])

    def at(self, picks: list[Positions]) -> Floats:
        if self.scheme.clustered:
            return np.vstack([self._of_rows(self.scheme.rows_of(units)[None]) for units in picks[0]])
        return self._of_rows(self.scheme.arranged(picks[0]))

    def shortcut_at_once(self) -> int | None:
        return _AT_ONCE if self.scheme.is_plain and len(self.columns) == 1 else None

    def shortcut(self, rng: np.random.Generator, count: int, compiled: bool) -> Floats:
        """Draws only the ranks that matter, from their exact distribution.

        A resample is the sorted data at n uniform positions, and the kth least of n uniforms is a sum of k
        exponentials over a sum of n + 1.
        """
        if not self.shortcut_at_once():
            return super().shortcut(rng, count, compiled)
        rows, ordered = self.scheme.rows, np.sort(self.columns)
        ranks = sorted({rank for each in self._neighbours(rows) for rank in each[:2]})
        sums = np.cumsum([rng.standard_gamma(gap, count) for gap in np.diff([-1, *ranks, rows])], axis=0)
        places = (sums[:-1] / sums[-1] * rows).astype(np.intp)
        return self._value(rows, lambda rank: ordered.take(places[ranks.index(rank)], axis=1, mode="clip"))

    def without(self, place: int, groups: Groups) -> Floats:
        if not self.scheme.is_plain or len(groups.edges) <= self.scheme.rows:
            return super().without(place, groups)
        ordered = np.sort(self.columns)

        def ranked(rank: int) -> Any:
            return np.where(self.columns <= ordered[:, [rank]], ordered[:, [rank + 1]], ordered[:, [rank]])

        return self._value(self.scheme.rows - 1, ranked)
