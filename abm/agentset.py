"""Mesa's AgentSet over the population's rows: no Python object is made for an agent until one is needed."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import mesa.agent
import numpy as np

from abm.population import Population, Rows, row_numbers
from abm.schedulers.base import Action
from abm.schedulers.sweep import Sweep

if TYPE_CHECKING:
    from abm.agent import Agent

MesaAgentSet = mesa.agent.AgentSet


class AgentSet(MesaAgentSet):  # type: ignore[misc,valid-type]
    """A set of living agents, in order. Removed agents drop out of it.

    It is either a query, which follows the population, or a list that someone chose or ordered.
    """

    def __init__(self, agents: Iterable[Agent], random: Any = None) -> None:
        self._listed: dict[Agent, None] | None = dict.fromkeys(agents)
        self._population: Any = next((agent._population for agent in self._listed), None)
        self._class: type | None = None
        self._exact = False
        self._ids: tuple[int, int | None] = (0, 0)  # the range of unique_id that the query covers
        self._removals_seen = -1
        self.random = random if random is not None or not self._listed else next(iter(self._listed)).random

    @classmethod
    def of(
        cls, population: Population, kind: Any, exact: bool = False, ids: tuple[int, int | None] = (0, None)
    ) -> AgentSet:
        query = cls((), population.model.random)
        query._listed, query._population = None, population
        query._class, query._exact, query._ids = kind, exact, ids
        return query

    def _queried_rows(self) -> Rows:
        population: Population = self._population
        assert self._class is not None
        if self._ids == (0, None):
            return population.select(self._class, self._exact)
        bounds = (self._ids[0], population.next_id if self._ids[1] is None else self._ids[1])
        start, stop = (np.searchsorted(np.asarray(population.ids)[1 : population.rows], bounds) + 1).tolist()
        return population.select(self._class, self._exact, start, stop)

    def _members(self) -> dict[Agent, None]:
        """The listed agents, brought up to date. A query becomes a list that still gains newborns."""
        population = self._population
        if self._listed is None:
            self._listed = {}
            population.reordered |= self._ids[1] is None
        if population is None:
            return self._listed
        if self._class is not None and self._ids[0] < (self._ids[1] or population.next_id):
            rows = row_numbers(self._queried_rows()).tolist()
            self._listed.update(dict.fromkeys(map(population.agents.__getitem__, rows)))
            self._ids = (population.next_id, None) if self._ids[1] is None else (0, 0)
            self._class = self._class if self._ids[1] is None else None
        if self._removals_seen != population.next_id - population.living:
            self._removals_seen = population.next_id - population.living
            self._listed = {agent: None for agent in self._listed if not agent.is_removed}
        return self._listed

    def rows(self) -> Rows:
        if self._listed is None:
            return self._queried_rows()
        return np.array([agent._row for agent in self._members()], np.int32)

    @property
    def _agents(self) -> weakref.WeakKeyDictionary[Agent, None]:
        """What Mesa's inherited methods read."""
        return weakref.WeakKeyDictionary(dict.fromkeys(self))

    def _update(self, agents: Iterable[Agent]) -> AgentSet:
        chosen = dict.fromkeys(agents)
        self._members()
        self._listed, self._removals_seen = chosen, -1
        return self

    def __len__(self) -> int:
        if self._listed is not None:
            return len(self._members())
        if self._ids == (0, None):
            return self._population.count(self._class, self._exact)  # type: ignore[no-any-return]
        rows = self.rows()
        return rows.stop - rows.start if isinstance(rows, slice) else len(rows)

    def __iter__(self) -> Iterator[Any]:
        """Those who are in the set now, less any that are removed before their turn."""
        if self._listed is not None:
            return (agent for agent in self.to_list() if not agent.is_removed)
        return self._walk(self._ids[0], self._ids[1] or self._population.next_id)

    def _walk(self, first: int, end: int) -> Iterator[Any]:
        # In growing stretches of ids, so that a search that ends early makes few objects.
        stretch = 4
        while first < end:
            part = AgentSet.of(self._population, self._class, self._exact, (first, min(first + stretch, end)))
            for agent in part.to_list():
                if agent._population.tags[agent._row] > 0:
                    yield agent
            first, stretch = first + stretch, 8 * stretch

    def to_list(self) -> list[Any]:
        if self._listed is not None:
            return list(self._members())
        return list(map(self._population.agents.__getitem__, row_numbers(self.rows()).tolist()))

    def __contains__(self, agent: Any) -> bool:
        if self._listed is not None:
            return agent in self._members()
        population: Any = getattr(agent, "_population", None)
        return bool(
            population is self._population
            and population.holds(agent._row, self._class, self._exact)
            and self._ids[0] <= agent.unique_id < (self._ids[1] or population.next_id)
        )

    def __getitem__(self, item: Any) -> Any:
        if self._listed is not None or isinstance(item, slice):
            return self.to_list()[item]
        rows = self.rows()
        row = range(rows.start, rows.stop)[item] if isinstance(rows, slice) else rows.item(item)
        return self._population.agents[row]

    def add(self, agent: Agent) -> None:
        if agent not in self:
            self._members()[agent] = None
            self._population, self._removals_seen = agent._population, -1

    def discard(self, agent: Agent) -> None:
        if agent in self:
            del self._members()[agent]

    def remove(self, agent: Agent) -> None:
        del self._members()[agent]

    def _derived(self, agents: Iterable[Agent], inplace: bool) -> AgentSet:
        return self._update(agents) if inplace else AgentSet(agents, self.random)

    def _as_mesa(self) -> Any:
        return MesaAgentSet(self.to_list(), self.random)

    def select(
        self,
        filter_func: Callable[[Any], bool] | None = None,
        at_most: float = float("inf"),
        inplace: bool = False,
        agent_type: type | None = None,
    ) -> AgentSet:
        return self._derived(self._as_mesa().select(filter_func, at_most, agent_type=agent_type), inplace)

    def shuffle(self, inplace: bool = False) -> AgentSet:
        return self._derived(self._as_mesa().shuffle(), inplace)

    def sort(self, key: Any, ascending: bool = False, inplace: bool = False) -> AgentSet:
        return self._derived(self._as_mesa().sort(key, ascending), inplace)

    def groupby(self, by: Any, result_type: str = "agentset") -> Any:
        grouped = self._as_mesa().groupby(by, "list")
        if result_type == "agentset":
            grouped.groups = {key: AgentSet(group, self.random) for key, group in grouped.groups.items()}
        return grouped

    def get(self, attr_names: Any, handle_missing: str = "error", default_value: Any = None) -> Any:
        return self._as_mesa().get(attr_names, handle_missing, default_value)

    def do(self, method: str | Callable[..., Any], *args: Any, **kwargs: Any) -> AgentSet:
        """Call a method on each agent. A method given by name, with no keyword arguments, runs compiled."""
        return self._activate(method, args, kwargs, shuffle=False)

    def shuffle_do(self, method: str | Callable[..., Any], *args: Any, **kwargs: Any) -> AgentSet:
        """As `do`, in a fresh random order."""
        return self._activate(method, args, kwargs, shuffle=True)

    def _activate(self, method: Any, args: Any, kwargs: Any, shuffle: bool) -> AgentSet:
        if isinstance(method, str) and not kwargs and self._population is not None:
            action = Action((self._class if self._class and self._listed is None else mesa.Agent,), method)
            Sweep(self._population, row_numbers(self.rows()), action, args, shuffle).run()
        else:
            (self.shuffle() if shuffle else self).map(method, *args, **kwargs)
        return self

    def map(self, method: str | Callable[..., Any], *args: Any, **kwargs: Any) -> list[Any]:
        if isinstance(method, str):
            return [getattr(agent, method)(*args, **kwargs) for agent in self]
        return [method(agent, *args, **kwargs) for agent in self]

    def __copy__(self) -> AgentSet:
        return AgentSet(self, self.random)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


class AgentsByType(dict[type, AgentSet]):
    """The agents of each exact class. A class that has none gives an empty set."""

    population: Population

    def __missing__(self, cls: type) -> AgentSet:
        return AgentSet.of(self.population, cls, exact=True)
