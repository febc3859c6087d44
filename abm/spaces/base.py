"""What agents ask of a space."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from abm.errors import SpaceError
from abm.population import RowKeeper

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.model import Model

_NO_SPACE = "this model has no space; give it one in setup(), as in `self.space = abm.Grid(10, 10)`"


class Space(RowKeeper):
    """The base of all spaces. By itself, it stands in for the space of a model that has none."""

    def _attach(self, model: Model) -> None:
        population = model._population
        if getattr(self, "population", population) is not population:
            raise SpaceError("this space belongs to another model; make one for each model")
        if self not in population.spaces:
            self.population, self.agents, self.random = population, population.agents, model.random
            population.spaces += (self,)
            population.add_keeper(self)

    def _prepare(self) -> None:
        """Called between rounds, for upkeep that changes no result."""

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

    def neighbors(self, agent: Agent, radius: Any = None) -> list[Any]:
        raise SpaceError(_NO_SPACE)

    def random_neighbor(self, agent: Agent) -> Any:
        raise SpaceError(_NO_SPACE)

    def cellmates(self, agent: Agent) -> list[Any]:
        raise SpaceError(_NO_SPACE)

    def move_to_adjacent(self, agent: Agent) -> bool:
        raise SpaceError(_NO_SPACE)

    def move_to_empty(self, agent: Agent) -> bool:
        raise SpaceError(_NO_SPACE)
