"""A quantity that changes at events, with its exact statistics over time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from abm.engine.markers import Component

if TYPE_CHECKING:
    from abm.model import Model


class TimeWeighted(Component):
    """Rules change `value`; each value counts for as long as it lasted. Reading the statistics changes nothing."""

    def __init__(self, model: Model, value: float = 0.0) -> None:
        self._model = model
        self._value = float(value)
        self.reset()

    def reset(self) -> None:
        """Forget the past and keep the value, as at the end of a warm-up."""
        self._started = self._changed = self._model.time
        self._origin = self._peak = self._value  # squares are taken about the origin, so that they do not cancel
        self._area = self._squares = 0.0

    @property
    def value(self) -> float:
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        new = float(value)
        self._area, self._squares = self.area(), self._squared_area()
        self._changed, self._value = self._model.time, new
        self._peak = new if new > self._peak else self._peak

    def area(self) -> float:
        """The integral of the value over time."""
        return self._area + self._value * (self._model.time - self._changed)

    def _squared_area(self) -> float:
        offset = self._value - self._origin
        return self._squares + offset * offset * (self._model.time - self._changed)

    def mean(self) -> float:
        """The average over time; the present value, if no time has passed."""
        span = self._model.time - self._started
        return self.area() / span if span else self._value

    def sd(self) -> float:
        """The standard deviation over time."""
        span, offset = self._model.time - self._started, self.mean() - self._origin
        return math.sqrt(max(0.0, self._squared_area() / span - offset * offset)) if span else 0.0

    def peak(self) -> float:
        """The highest value so far."""
        return self._peak
