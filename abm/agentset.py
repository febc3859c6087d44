"""Mesa's AgentSet over the population's rows: no Python object is made for an agent until one is needed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import mesa.agent
import numpy as np

from abm import kinds
from abm.population import Population, Rows, row_numbers
from abm.schedulers.base import Action
from abm.schedulers.sweep import Sweep

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.fields import Field

MesaAgentSet = mesa.agent.AgentSet
_PLAIN_KINDS = (kinds.Number, kinds.Text, kinds.Choice)
_ROW, _POPULATION = operator.attrgetter("_row"), operator.attrgetter("_population")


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
        self._counted: tuple[Any, int] = (None, 0)  # the population's state when a query was last counted
        self.random = random if random is not None or not self._listed else next(iter(self._listed)).random

    @classmethod
    def of(
        cls, population: Population, kind: Any, exact: bool = False, ids: tuple[int, int | None] = (0, None)
    ) -> AgentSet:
        query = cls((), population.model.random)
        query._listed, query._population = None, population
        query._class, query._exact, query._ids = kind, exact, ids
        return query

    def _queried_rows(self, first: int, end: int | None) -> Rows:
        population: Population = self._population
        assert self._class is not None
        if first == 0 and (end is None or end >= population.next_id):
            return population.select(self._class, self._exact)
        bounds = (first, population.next_id if end is None else end)
        start, stop = np.asarray(population.ids)[1 : population.rows].searchsorted(bounds).tolist()
        return population.select(self._class, self._exact, start + 1, stop + 1)

    def _agents_in(self, rows: Rows) -> list[Any]:
        numbers = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        return list(map(self._population.agents.__getitem__, numbers))

    def _entries(self) -> dict[Agent, None]:
        """The listed agents, some perhaps removed. A query becomes a list that still gains newborns."""
        first, end = self._ids
        if self._class is not None and (self._listed is None or first < (end or self._population.next_id)):
            listed = self._listed or {}
            listed.update(dict.fromkeys(self._agents_in(self._queried_rows(first, end))))
            self._become(listed)
        assert self._listed is not None
        return self._listed

    def _become(self, listed: dict[Agent, None]) -> None:
        self._listed = listed
        if self._ids[1] is None:
            self._population.reordered = True
            self._ids = (self._population.next_id, None)
        else:
            self._class, self._ids = None, (0, 0)

    def _members(self) -> dict[Agent, None]:
        """The listed agents that are alive."""
        listed, population = self._entries(), self._population
        if population is not None and self._removals_seen != population.next_id - population.living:
            self._removals_seen = population.next_id - population.living
            self._listed = listed = {agent: None for agent in listed if agent._population.tags[agent._row] > 0}
        return listed

    def rows(self) -> Rows:
        if self._listed is None:
            return self._queried_rows(*self._ids)
        members = self._members()
        return np.fromiter(map(_ROW, members), np.int32, len(members))

    @property
    def _agents(self) -> dict[Agent, None]:
        """What Mesa's inherited methods read."""
        return dict.fromkeys(self.to_list())

    def _update(self, agents: Iterable[Agent]) -> AgentSet:
        self._become(dict.fromkeys(agents))
        self._removals_seen = -1
        return self

    def __len__(self) -> int:
        if self._listed is not None:
            return len(self._members())
        if self._ids == (0, None):
            return self._population.count(self._class, self._exact)  # type: ignore[no-any-return]
        state = self._population.next_id, self._population.living
        if self._counted[0] != state:
            rows = self.rows()
            self._counted = state, rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        return self._counted[1]

    def __iter__(self) -> Iterator[Any]:
        """Those who are in the set now, less any that are removed before their turn."""
        stretches = [self.to_list()] if self._listed is not None else self._stretches(self._population.next_id)
        return (agent for stretch in stretches for agent in stretch if agent._population.tags[agent._row] > 0)

    def _stretches(self, newborn: int) -> Iterator[list[Any]]:
        # They grow, so that a search that ends early makes few objects.
        first, end = self._ids[0], self._ids[1] or newborn
        length = 256 if len(self._population.agents) > self._population.living else 4
        while first < end:
            yield self._agents_in(self._queried_rows(first, min(first + length, end)))
            first, length = first + length, 8 * length

    def to_list(self) -> list[Any]:
        if self._listed is not None:
            return list(self._members())
        return self._agents_in(self.rows())

    def __contains__(self, agent: Any) -> bool:
        if self._listed is not None:
            return agent in self._entries() and not agent.is_removed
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
            self._entries()[agent] = None
            self._population, self._removals_seen = agent._population, -1

    def discard(self, agent: Agent) -> None:
        if agent in self:
            del self._entries()[agent]

    def remove(self, agent: Agent) -> None:
        if agent not in self:
            raise KeyError(agent)
        self.discard(agent)

    def _shared_field(self, name: Any) -> tuple[Field, Rows] | None:
        """The field and the members' rows, if one column of plain values holds this attribute for them all."""
        population = self._population
        if not isinstance(name, str) or population is None:
            return None
        if self._listed is not None and {*map(_POPULATION, self._members())} != {population}:
            return None
        rows = self.rows()
        tags = np.bincount(np.asarray(population.tags)[rows]).nonzero()[0].tolist()
        fields = [population.classes[tag - 1]._fields.get(name) for tag in tags]
        if fields and all(f and isinstance(f.kind, _PLAIN_KINDS) and f.key == fields[0].key for f in fields):
            return fields[0], rows
        return None

    def _column(self, name: Any) -> list[Any] | None:
        """Each member's value, if they can be read without asking each."""
        if (shared := self._shared_field(name)) is None:
            return None
        field, rows = shared
        codes: list[Any] = np.asarray(self._population.columns[field.key].values)[rows].tolist()
        if not field.kind.coded:
            return codes
        values = {code: field.kind.decode(code, self._population) for code in dict.fromkeys(codes)}
        return list(map(values.__getitem__, codes))

    def _quick_key(self, key: Any) -> Any:
        values = self._column(key)
        return key if values is None else dict(zip(self.to_list(), values, strict=True)).__getitem__

    def get(self, attr_names: Any, handle_missing: str = "error", default_value: Any = None) -> Any:
        names = attr_names if isinstance(attr_names, list | tuple) else [attr_names]
        columns: list[Any] = list(map(self._column, names))
        if not columns or None in columns or handle_missing not in ("error", "default"):
            return super().get(attr_names, handle_missing, default_value)
        return list(map(list, zip(*columns, strict=True))) if names is attr_names else columns[0]

    def set(self, attr_name: str, value: Any) -> AgentSet:
        shared = self._shared_field(attr_name)
        if shared is None or any(map(_sets_its_own_way, self._population.classes)):
            super().set(attr_name, value)
        else:
            field, rows = shared
            code = field.kind.encode(field.kind.fit(value, field.where), self._population)
            np.asarray(self._population.columns[field.key].values)[rows] = code
        return self

    # Mesa's own methods, run in place on a copy, never make one of its sets, which hold slow weak references.

    def select(
        self,
        filter_func: Callable[[Any], bool] | None = None,
        at_most: float = math.inf,
        inplace: bool = False,
        agent_type: type | None = None,
    ) -> AgentSet:
        chosen = self if inplace else self.__copy__()
        is_fresh_query = chosen._listed is None and not (inplace or chosen._exact)
        if is_fresh_query and at_most == math.inf and self._class in getattr(agent_type, "__mro__", ()):
            chosen._class, agent_type = agent_type, None
        MesaAgentSet.select(chosen, filter_func, at_most, True, agent_type)
        return chosen

    def shuffle(self, inplace: bool = False) -> AgentSet:
        agents = self.to_list()
        self.random.shuffle(agents)
        return self._update(agents) if inplace else AgentSet(agents, self.random)

    def sort(self, key: Any, ascending: bool = False, inplace: bool = False) -> AgentSet:
        ordered = self if inplace else self.__copy__()
        MesaAgentSet.sort(ordered, self._quick_key(key), ascending, True)
        return ordered

    def groupby(self, by: Any, result_type: str = "agentset") -> Any:
        grouped = super().groupby(self._quick_key(by), "list")
        if result_type == "agentset":
            grouped.groups = {key: AgentSet(group, self.random) for key, group in grouped.groups.items()}
        return grouped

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
        """Those who are in the set now."""
        if self._listed is not None:
            return AgentSet(self._members(), self.random)
        ids = self._ids[0], self._ids[1] or self._population.next_id
        return AgentSet.of(self._population, self._class, self._exact, ids)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


def _sets_its_own_way(cls: type) -> bool:
    """Whether a class other than `abm.Agent` and `object` gives it a `__setattr__`."""
    return sum("__setattr__" in vars(base) for base in cls.__mro__) > 2


class AgentsByType(dict[type, AgentSet]):
    """The agents of each exact class. A class that has none gives an empty set."""

    population: Population

    def __missing__(self, cls: type) -> AgentSet:
        return AgentSet.of(self.population, cls, exact=True)
