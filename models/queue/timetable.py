"""A level that changes in steps through the day: the arrival rate, or the number of servers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import abm


class Timetable:
    """It is read forwards only. With a period it repeats; without one its last level holds for ever."""

    def __init__(self, name: str, given: Any, period: float | None) -> None:
        starts, levels = _steps(name, given, period)
        repeats = period is not None and len(levels) > 1
        self.period = float(period) if period and repeats else 0.0
        self.levels = abm.model_array(levels)
        self.ends = abm.model_array([*starts[1:], self.period or math.inf])
        self.daily = float(np.diff(self.ends, prepend=0.0) @ levels) if repeats else 0.0
        self.slot = 0
        self.day = self.clock = 0.0

    def ends_at_zero(self) -> bool:
        return not (self.daily if self.period else self.levels[-1])

    def level(self) -> float:
        return self.levels[self.slot]  # type: ignore[no-any-return]

    def next_change(self) -> float:
        return self.day * self.period + self.ends[self.slot]  # type: ignore[no-any-return]

    def advance(self) -> None:
        self.clock = self.next_change()
        self.slot += 1
        if self.slot == len(self.levels):
            self.slot = 0
            self.day += 1.0

    def time_after(self, area: float) -> float:
        """Move on until this much more area lies under the level. Exponential areas give a Poisson process."""
        if self.period and not self.daily:
            return math.inf
        if self.period and area > self.daily:
            days = area // self.daily
            self.day += days
            self.clock += days * self.period
            area %= self.daily
        while True:
            level, end = self.level(), self.next_change()
            if level and self.clock + area / level < end:
                self.clock += area / level
                return self.clock
            if end == math.inf:
                return end
            area = max(0.0, area - level * (end - self.clock))
            self.advance()


def _steps(name: str, given: Any, period: float | None) -> tuple[list[float], list[float]]:
    """When each level starts, and the levels."""
    if period is not None and not 0 < period < math.inf:
        raise abm.ParameterError(f"period must be above 0 and finite, not {period:g}")
    keyed = isinstance(given, Mapping | pd.Series)
    try:
        pairs: Any = given.items() if keyed else enumerate([given] if np.isscalar(given) else given)
        steps = sorted((float(start), float(level)) for start, level in pairs)
    except (TypeError, ValueError):
        steps = []
    if not steps:
        raise abm.ParameterError(f"{name} must be like {{0: 2, 60: 3}} (from each time on), or a list of numbers")
    starts, levels = map(list, zip(*steps, strict=True))
    if not keyed and len(steps) > 1:
        if period is None:
            raise abm.ParameterError(f"{name} is a list of equal slots, so it needs the period that they fill")
        starts = [start * period / len(steps) for start in starts]
    if starts[0] != 0 or not all(0 <= start < (period or math.inf) for start in starts):
        raise abm.ParameterError(f"{name} must start at time 0{', and change within the period' * bool(period)}")
    if not all(0 <= level < math.inf for level in levels):
        raise abm.ParameterError(f"{name} cannot hold a negative, missing or infinite value")
    return starts, levels
