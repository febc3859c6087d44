"""Copying the agents' state into tables."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias

import mesa
import numpy as np
import pandas as pd

from abm import kinds
from abm.field_list import FieldList
from abm.population import Population, Rows, row_numbers

# For each class that has agents, its columns by name.
AgentSnapshot: TypeAlias = list[dict[str, Any]]
_UNCHANGING = (int, float, str, np.generic)


def detached(value: Any) -> Any:
    """A copy that later steps cannot change. An agent is recorded as its `unique_id`."""
    if isinstance(value, _UNCHANGING):
        return value
    if isinstance(value, mesa.Agent):
        return value.unique_id
    if type(value) is FieldList:
        value = value.copy()
    if type(value) in (list, tuple, set):
        return type(value)(map(detached, value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return tuple.__new__(type(value), map(detached, value))
    if type(value) is dict:
        return {detached(key): detached(item) for key, item in value.items()}
    return copy.deepcopy(value)


def take_snapshot(population: Population, names_of: Callable[[Any], list[str]]) -> AgentSnapshot:
    """The values of the fields, methods and other attributes that `names_of` lists for each class."""
    snapshot = []
    for tag, cls in enumerate(population.classes, 1):
        if population.counts[tag] and (names := names_of(cls)):
            rows = population.select(cls, exact=True)
            part = {"unique_id": np.array(np.asarray(population.ids)[rows]), "agent_class": cls.__name__}
            snapshot.append(part | {name: _values(population, cls, rows, name) for name in names})
    return snapshot


def _values(population: Population, cls: Any, rows: Rows, name: str) -> Any:
    field = cls._fields.get(name)
    if field is None:
        agents = [population.agents[row] for row in row_numbers(rows).tolist()]
        if name in cls._reporters:
            return [detached(getattr(agent, name)()) for agent in agents]
        return [detached(getattr(agent, name, None)) for agent in agents]
    if isinstance(field.kind, kinds.Reference):
        targets = np.asarray(population.columns[field.key].values)[rows]
        return pd.Series(np.asarray(population.ids)[targets], dtype="Int64").mask(targets == 0).array
    if isinstance(field.kind, kinds.Group) and field.kind.optional:
        return [getattr(population.agents[row], name) for row in row_numbers(rows).tolist()]
    values = field.read(population, rows)
    if field.parts:
        return list(map(tuple, values.tolist()))
    return list(map(detached, values)) if field.kind is kinds.OBJECT or isinstance(field.kind, kinds.ListOf) else values


def agent_frame(parts: AgentSnapshot) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame({"unique_id": np.zeros(0, np.int64), "agent_class": np.zeros(0, object)})
    # Joining each class's arrays first is far faster than a frame for each of many small snapshots.
    alike: dict[tuple[str, ...], list[int]] = {}
    for i, part in enumerate(parts):
        alike.setdefault((part["agent_class"], *part), []).append(i)
    ends = np.cumsum([len(part["unique_id"]) for part in parts])
    frames = []
    for (cls, *names), members in alike.items():
        index = np.concatenate([np.arange(ends[i] - len(parts[i]["unique_id"]), ends[i]) for i in members])
        columns = {n: cls if n == "agent_class" else _joined([parts[i][n] for i in members]) for n in names}
        frames.append(pd.DataFrame(columns, index=index))
    return pd.concat(frames).sort_index().reset_index(drop=True)


def _joined(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)
    if isinstance(pieces[0], list):
        return [value for piece in pieces for value in piece]
    return pd.concat([pd.Series(piece) for piece in pieces]).array
