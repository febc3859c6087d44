"""What agents ask of a space."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.agentset import AgentSet
from abm.engine.markers import unchecked
from abm.errors import SpaceError
from abm.population import Classes, RowKeeper, row_numbers

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.model import Model

_NO_SPACE = "this model has no space; give it one in setup(), as in `self.space = abm.Grid(10, 10)`"
_NO_CELLS = "this model has no space with cells; give it one in setup(), as in `self.space = abm.Grid(10, 10)`"


class Space(RowKeeper):
    """The base of all spaces. By itself, it stands in for the space of a model that has none."""

    layer_colors: Mapping[str, tuple[Any, Any] | None] = {}  # by the name of each layer

    def _adopt_layers(self) -> None:
        """Make a layer of whatever has been assigned to a layer's name."""

    def _attach(self, model: Model) -> None:
        population = model._population
        if getattr(self, "population", population) is not population:
            raise SpaceError("this space belongs to another model; make one for each model")
        if self not in population.spaces:
            self.population, self.agents, self.random = population, population.agents, model.random
            population.spaces += (self,)
            population.add_keeper(self)

    def _rows_of(self, agents: Agent | Iterable[Agent]) -> NDArray[np.int32]:
        if not isinstance(agents, AgentSet):
            agents = AgentSet([agents] if isinstance(agents, mesa.Agent) else agents)
        if agents._population is not None:
            self._attach(agents._population.model)
        return row_numbers(agents.rows())

    def _require_member(self, agent: Agent) -> None:
        agent._require_present()
        if agent._population is not self.population:
            raise SpaceError(f"{agent} belongs to another model")

    def _refuse_unplaced(self, agent: Agent) -> None:
        agent._require_present()
        raise SpaceError(f"{agent} is not on the space; place it first, with scatter() or its pos")

    @unchecked
    def _is_wanted(self, row: int, cls: Classes | None) -> bool:
        """Whether a row from this space, or 0, is an agent of the class that a query names, if any."""
        return row != 0 if cls is None else self.population.holds(row, cls)

    @unchecked
    def _any_neighbor(self, agent: Agent) -> Any:
        found = self.neighbors(agent)
        return found[self.random._below(len(found))] if found else None

    def _prepare(self) -> None:
        """Called between rounds, for upkeep that changes no result."""

    def _prefetch(self, far: int, near: int) -> None:
        """These rows act soon: fetch what is held for the later, and what that leads to for the sooner."""

    def _vacate(self, row: int) -> None:
        """Take this row off the space, if it is on it."""

    def _place_beside(self, child: Agent, parent: Agent) -> None:
        """Put a newborn where its parent is, if that is anywhere."""

    def position(self, agent: Agent) -> Any:
        agent._require_present()
        return None

    def move(self, agent: Agent, pos: Any) -> None:
        if pos is not None:
            raise SpaceError(_NO_SPACE)

    def place(self, agents: Any, positions: Any) -> None:
        raise SpaceError(_NO_SPACE)

    def neighbors(self, agent: Agent, radius: Any = None, cls: Classes | None = None) -> list[Any]:
        raise SpaceError(_NO_SPACE)

    def random_neighbor(self, agent: Agent) -> Any:
        raise SpaceError(_NO_SPACE)

    def cellmates(self, agent: Agent, cls: Classes | None = None) -> list[Any]:
        raise SpaceError(_NO_CELLS)

    def move_to_adjacent(self, agent: Agent) -> bool:
        raise SpaceError(_NO_CELLS)

    def move_to_empty(self, agent: Agent) -> bool:
        raise SpaceError(_NO_CELLS)
