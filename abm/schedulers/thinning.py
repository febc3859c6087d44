"""A rate for each agent, by thinning: every clock ticks at the largest rate, and an agent acts on a share of ticks.

That is exact however the rates change, and whoever changes them, since a rate is read only at a tick.
"""

from __future__ import annotations

import inspect
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from abm.engine.markers import Static
from abm.errors import DefinitionError, InputError
from abm.population import Population
from abm.schedulers.base import Action

if TYPE_CHECKING:
    from abm.model import Model


@dataclass(frozen=True)
class ThinnedAction(Static):
    action: Action
    rate: str  # the name of a field or property

    def __post_init__(self) -> None:
        for cls in self.action.classes:
            if inspect.isfunction(getattr(cls, self.rate, None)):
                raise DefinitionError(f"{cls.__name__}.{self.rate} is a method; mark it @property to use it as a rate")

    def perform(self, population: Population, row: int) -> None:
        if population.holds(row, self.action.classes):
            agent, clocks = population.agents[row], population.model.schedule
            rate = getattr(agent, self.rate)
            if not 0 <= rate <= clocks.rate:
                raise InputError(
                    f"the {self.rate} of {agent} is {rate}, and must be from 0 to the clocks' max_rate, {clocks.rate}"
                )
            if rate > 0 and clocks.random.random() * clocks.rate < rate:
                self.action.perform(population, row)

    def largest_rate(self, model: Model) -> float:
        acting: list[Any] = [cls for cls in model.agent_types if issubclass(cls, self.action.classes)]
        if acting and all(self.rate in cls._fields for cls in acting):
            largest = max(float(model.column(cls, self.rate).max()) for cls in acting)
            if 0 < largest < math.inf:
                return largest
        raise DefinitionError(
            f"PoissonClocks needs a max_rate, since {self.rate!r} is not a field that is finite and above 0 for "
            "agents that exist already"
        )
