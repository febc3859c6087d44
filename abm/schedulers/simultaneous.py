"""Rounds in which every agent sees the others as they were when the round began."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Component, Static, Vector, resized, unchecked, vector
from abm.errors import FieldError
from abm.list_store import ListColumn
from abm.population import Column, ObjectColumn, Population, Rows
from abm.schedulers.base import Action, agent_classes
from abm.schedulers.stepwise import AgentStage, Rounds

_MEDDLING = (
    "another agent changed the {} of {} in a Simultaneous step, where the result would depend on the order; "
    "change other agents in advance()"
)


class Buffer(Component):
    """Holds back the changes that agents make to one column."""

    def __init__(self, population: Population, key: str, column: Column) -> None:
        self.population = population
        self.name = key.partition(":")[0]
        self.column = column
        dtype = np.asarray(column.values).dtype
        self.before: Vector = vector(population.capacity, dtype)
        self.after: Vector = vector(population.capacity, dtype)

    @unchecked
    def begin(self, rows: int) -> None:
        for row in range(rows):
            self.before[row] = self.after[row] = self.column.values[row]

    @unchecked
    def require_untouched(self, row: int) -> None:
        now, then = self.column.values[row], self.before[row]
        if now != then and (now == now or then == then):  # NaN differs from itself
            raise FieldError(_MEDDLING.format(self.name, self.population.agents[row]))

    @unchecked
    def hold(self, row: int) -> None:
        self.after[row] = self.column.values[row]
        self.column.values[row] = self.before[row]

    @unchecked
    def commit(self, rows: int) -> None:
        for row in range(rows):
            self.require_untouched(row)
            self.column.values[row] = self.after[row]


class ListBuffer(Buffer):
    """Lists change in place, so what they were is kept in copies."""

    def __init__(self, population: Population, key: str, column: ListColumn) -> None:
        super().__init__(population, key, column)
        self.store = column.store
        self.store.holders += [(self, "before"), (self, "after")]

    @unchecked
    def begin(self, rows: int) -> None:
        for row in range(rows):
            self.after[row] = self.column.values[row]
            self.before[row] = self.store.copied(self.after[row])

    @unchecked
    def require_untouched(self, row: int) -> None:
        if not self.store.are_alike(self.column.values[row], self.before[row]):
            raise FieldError(_MEDDLING.format(self.name, self.population.agents[row]))

    @unchecked
    def hold(self, row: int) -> None:
        self.after[row] = self.column.values[row]
        self.column.values[row] = self.store.copied(self.before[row])


@dataclass(frozen=True)
class HeldStage(AgentStage):
    def line_up(self, rounds: Any) -> None:
        super().line_up(rounds)
        rounds.held_rows = rounds.population.rows
        for buffer in rounds.buffers:
            buffer.begin(rounds.held_rows)

    def activate(self, rounds: Any, row: int) -> None:
        for buffer in rounds.buffers:
            buffer.require_untouched(row)
        super().activate(rounds, row)
        for buffer in rounds.buffers:
            buffer.hold(row)


@dataclass(frozen=True)
class CommitStage(Static):
    def work(self, rounds: Simultaneous) -> bool:
        if not rounds.lined_up:
            rounds.lined_up = True
            for buffer in rounds.buffers:
                buffer.commit(rounds.held_rows)
        return True


class Simultaneous(Rounds):
    """Each round, every agent runs `step`, and what each wrote to its own fields takes effect at once for all.

    Then every agent runs `advance`, as in Mesa. Moves, births and removals are never held back.
    """

    def __init__(self, *classes: type) -> None:
        acting = agent_classes(classes)
        stages = HeldStage(Action(acting, "step")), CommitStage(), AgentStage(Action(acting, "advance"))
        super().__init__(stages, shuffle=False)
        self.buffers: tuple[Buffer, ...] = ()
        self.held_rows = 0

    def _add_column(self, key: str, column: Column) -> None:
        if isinstance(column, ListColumn):
            self.buffers += (ListBuffer(self.population, key, column),)
        elif not isinstance(column, ObjectColumn):
            self.buffers += (Buffer(self.population, key, column),)

    def _resize(self, keep: Rows, capacity: int) -> None:
        super()._resize(keep, capacity)
        for buffer in self.buffers:
            buffer.before = resized(buffer.before, keep, capacity)
            buffer.after = resized(buffer.after, keep, capacity)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        super()._renumber(new_rows)
        self.held_rows = int(new_rows[: self.held_rows].max(initial=0)) + 1
        for buffer in self.buffers:
            if buffer.column.refers:
                for held in map(np.asarray, (buffer.before, buffer.after)):
                    held[:] = new_rows.take(held, mode="clip")
