"""An agent's declared attributes, each a window on a column of the population."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm import kinds
from abm.declarations import MISSING, resolve_hint
from abm.errors import FieldError, RemovedAgentError
from abm.field_list import FieldList
from abm.list_store import ListColumn, store_for
from abm.population import Column, ObjectColumn

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.population import Population, Rows


is_per_agent = kinds.is_sequence


class Field:
    __slots__ = ("__dict__", "_coded", "_key", "_members", "_ready")

    def __init__(self, name: str, owner: type, default: Any, recorded: bool = False) -> None:
        self.name = name
        self.owner = owner  # the class that annotates it
        self.declared_default = default
        self.recorded = recorded
        self.where = f"{owner.__name__}.{name}"
        self._key: Any = None
        self._ready: type | None = None
        self._coded = False
        self._members: dict[Any, Any] | None = None

    @cached_property
    def kind(self) -> kinds.Kind:
        hint = resolve_hint(self.owner, self.name, self.declared_default)
        return kinds.field_kind(hint, self.owner, self.name, optional=self.declared_default is None)

    @cached_property
    def default(self) -> Any:
        if self.declared_default is MISSING:
            return self.kind.zero
        return self.kind.fit(self.declared_default, self.where)

    @cached_property
    def key(self) -> str:
        return f"{self.name}: {self.kind.key}"

    @cached_property
    def parts(self) -> list[Field]:
        """For a tuple, a field for each of its values; otherwise empty."""
        if not isinstance(self.kind, kinds.Group):
            return []
        defaults = self.default or [None] * len(self.kind.parts)
        parts = [Field(f"{self.name}[{i}]", self.owner, value) for i, value in enumerate(defaults)]
        for part, kind in zip(parts, self.kind.parts, strict=True):
            part.kind = kind
        return parts

    def prepare(self) -> list[Field]:
        """Get ready for use, once annotations can be resolved. Returns the fields that need columns."""
        # Plain attributes, because reading a field is the interpreter's most frequent job.
        self._key = None if self.parts else self.key
        self._ready, self._coded = self.kind.ready, self.kind.coded
        self._members = self.kind.members if isinstance(self.kind, kinds.Choice) else None
        return [stored for part in self.parts for stored in part.prepare()] or [self]

    def new_column(self, population: Population) -> Column:
        if isinstance(self.kind, kinds.ListOf):
            return ListColumn(store_for(self.kind, population))
        return (ObjectColumn if self.kind is kinds.OBJECT else Column)(self.kind, population.capacity)

    def __get__(self, agent: Agent | None, owner: type | None = None) -> Any:
        if agent is None:
            return self.default
        population, row = agent._population, agent._row
        if population.tags[row] <= 0:
            raise RemovedAgentError(f"{agent} has been removed, so it has no {self.name}")
        if self._key is None:
            items = tuple([part.__get__(agent) for part in self.parts])
            return None if items[0] is None else items
        code = population.columns[self._key].values[row]
        if not self._coded:
            return code
        return self._members[code] if self._members else self.kind.decode(code, population)

    def __set__(self, agent: Agent, value: Any) -> None:
        population, row = agent._population, agent._row
        if population.tags[row] <= 0:
            raise RemovedAgentError(f"{agent} has been removed, so it has no {self.name}")
        if type(value) is FieldList and value is self.__get__(agent):  # as after `+=`
            return
        value = self.kind.fit(value, self.where)
        if self._key is None:
            for part, item in zip(self.parts, value or [None] * len(self.parts), strict=True):
                part.__set__(agent, item)
        else:
            population.columns[self._key].values[row] = self.kind.encode(value, population)

    def fresh_default(self) -> Any:
        return copy.deepcopy(self.default) if self.kind is kinds.OBJECT else self.default

    def encode_for(self, count: int, value: Any, population: Population) -> dict[str, Any]:
        """Checked contents, by column, for `count` agents, from one value for all or one for each."""
        if self.parts and isinstance(self.kind, kinds.Group) and self.kind.optional:
            several = is_per_agent(value) and all(one is None or is_per_agent(one) for one in value)
            rows = [self.kind.fit(one, self.where) for one in (value if several else [value])]
            table = np.array([row or [None] * len(self.parts) for row in rows], object).reshape(-1, len(self.parts))
            return {
                part.key: part.encode_for(count, column if several else column[0], population)[part.key]
                for part, column in zip(self.parts, table.T, strict=True)
            }
        if self.parts:
            columns = list(np.asarray(value).T) if np.ndim(value) == 2 else self.kind.fit(value, self.where)
            if len(columns) != len(self.parts):
                raise self.kind.misfit(value[0], self.where)
            pairs = zip(self.parts, columns, strict=True)
            return {part.key: part.encode_for(count, item, population)[part.key] for part, item in pairs}
        if isinstance(kind := self.kind, kinds.ListOf):
            if not (is_per_agent(value) and kind.is_list_of_lists(value)):
                lists = [kind.fit(value, self.where)] * count
            elif len(value) == count:
                lists = [kind.fit(each, self.where) for each in value]
            else:
                raise FieldError(f"{self.where} was given {len(value)} lists for {count} agents")
            return {self.key: store_for(kind, population).add_many(lists)}
        if is_per_agent(value) and len(value) == count:
            values = value.to_numpy() if isinstance(value, pd.Series | pd.Index) else value
            return {self.key: self.kind.encode_many(values, population, self.where)}
        if is_per_agent(value) and self.kind is not kinds.OBJECT:
            raise FieldError(f"{self.where} was given {len(value)} values for {count} agents")
        return {self.key: self.kind.encode_many([value], population, self.where)}

    def defaults_for(self, count: int, population: Population) -> dict[str, Any]:
        if self.kind is kinds.OBJECT:
            return self.encode_for(count, [self.fresh_default() for _ in range(count)], population)
        return self.encode_for(count, self.default, population)

    def read(self, population: Population, rows: Rows) -> NDArray[Any]:
        """A copy of this field's values in the given rows."""
        if self.parts:
            return np.stack([part.read(population, rows) for part in self.parts], axis=1)
        codes = np.asarray(population.columns[self.key].values)[rows]
        return self.kind.decode_many(codes.copy() if isinstance(rows, slice) else codes, population)
