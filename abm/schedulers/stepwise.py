"""Schedulers that work in rounds, one at each whole time. An agent born in a round waits for the next."""

from __future__ import annotations

import inspect
import math
from dataclasses import dataclass
from typing import Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.engine.hints import if_compiled, prefetch, prefetch_fields, usually
from abm.engine.markers import Static, Vector, resized, unchecked, vector
from abm.engine.slices import FINISHED, HANDED_OVER, PAUSED, UNTIDY
from abm.errors import DefinitionError
from abm.population import Rows, renumber
from abm.schedulers.base import Action, Scheduler, agent_classes

_BETWEEN_ROUNDS = -1
_MOST_IN_CACHE = 16_384  # agents
_ROWS_WORTH_SCANNING = 32  # for each agent that acts; where those are rarer, the roster is quicker
_NEAR, _FAR = 4, 10  # turns ahead


@dataclass(frozen=True)
class AgentStage(Static):
    action: Action

    @unchecked
    def work(self, rounds: Rounds) -> bool:
        """Go on with this stage, within the budget. Returns whether it is complete."""
        if not rounds.lined_up:
            rounds.lined_up = True
            self.line_up(rounds)
        stop = min(rounds.waiting, rounds.cursor + rounds.budget)
        rounds.budget -= stop - rounds.cursor
        foreseen = rounds.waiting - _FAR if rounds.shuffle and rounds.waiting > _MOST_IN_CACHE else 0
        turn = rounds.cursor
        while turn < stop:
            if not usually(turn >= foreseen):
                if_compiled(self.look_ahead, rounds, turn)
            row = rounds.order[turn]
            rounds.cursor = turn = turn + 1
            self.activate(rounds, row)
        return stop == rounds.waiting

    @unchecked
    def look_ahead(self, rounds: Rounds, turn: int) -> None:
        far = rounds.order[turn + _FAR]
        prefetch(rounds.population.tags, far)
        prefetch_fields(far)
        rounds.population.space._prefetch(far, rounds.order[turn + _NEAR])

    @unchecked
    def line_up(self, rounds: Rounds) -> None:
        population, classes = rounds.population, self.action.classes
        if population.count(classes) * _ROWS_WORTH_SCANNING >= rounds.eligible:
            count = population.list_rows(classes, rounds.eligible, rounds.order)
        else:
            rounds._strike_removed()
            rounds._enrol_newborns()
            count = 0
            for i in range(rounds.enrolled):
                row = rounds.order[count] = rounds.roster[i]
                count += population.holds(row, classes) & (row < rounds.eligible)
        if rounds.shuffle:
            rounds.random._shuffle(rounds.order, count)
        rounds.cursor, rounds.waiting = 0, count

    def activate(self, rounds: Any, row: int) -> None:
        self.action.perform(rounds.population, row)


@dataclass(frozen=True)
class ModelStage(Static):
    """If it does not compile, as whole-array work does not, it alone is handed over to the interpreter."""

    method: str

    def work(self, rounds: Rounds) -> bool:
        if not rounds.lined_up:
            rounds.lined_up = True
            if not call_if_possible(rounds.model, self.method):
                rounds.handed_over, rounds.budget = True, 0
                return False
            rounds.budget -= 1 + rounds.population.living
        return True


def call_if_possible(owner: Any, method: str) -> bool:
    """Call it, and return True. Compiled code returns False instead, for a method that does not compile."""
    getattr(owner, method)()
    return True


class Rounds(Scheduler):
    """Runs its stages in turn, each round. It can pause between any two activations."""

    def __init__(self, stages: tuple[Any, ...], shuffle: bool) -> None:
        acting = (cls for stage in stages if isinstance(stage, AgentStage) for cls in stage.action.classes)
        super().__init__(tuple(dict.fromkeys(acting)))
        self.stages = stages
        self.shuffle = bool(shuffle)
        self.stage = _BETWEEN_ROUNDS
        self.lined_up = self.handed_over = False
        self.order: Vector = vector(0, np.int32)
        self.eligible = 1  # the rows that there were as the round began
        self.waiting = 0
        self.cursor = 0

    def _resize(self, keep: Rows, capacity: int) -> None:
        super()._resize(keep, capacity)
        if len(self.order) != (length := max(capacity, self.waiting)):
            self.order = resized(self.order, slice(0, self.waiting), length)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        super()._renumber(new_rows)
        if self.stage == _BETWEEN_ROUNDS:
            self.waiting = 0
        else:
            renumber(self.order, self.waiting, new_rows)
            self.eligible = int(new_rows[: self.eligible].max()) + 1

    @unchecked
    def _run(self) -> int:
        model = self.model
        while self.budget > 0:
            if self.stage == _BETWEEN_ROUNDS:
                if self.population.is_untidy():
                    return UNTIDY
                due = math.floor(model._time) + 1.0
                if due > self.until or not model.running:
                    return FINISHED
                model._time = due
                self.population.prepare_spaces()
                self.eligible = self.population.rows
                self.stage = 0
                self.budget -= 1
            if self.stages[self.stage].work(self):
                self.lined_up = False
                self.stage = self.stage + 1 if self.stage + 1 < len(self.stages) else _BETWEEN_ROUNDS
        return HANDED_OVER if self.handed_over else PAUSED

    def _take_over(self) -> None:
        self.handed_over = False
        getattr(self.model, self.stages[self.stage].method)()


class Sequential(Rounds):
    """Each round, the agents of these classes (by default, all) act in order of creation."""

    def __init__(self, *classes: type, method: str = "step") -> None:
        super().__init__((AgentStage(Action(agent_classes(classes), method)),), shuffle=False)


class RandomOrder(Rounds):
    """Each round, the agents of these classes (by default, all) act in a fresh random order."""

    def __init__(self, *classes: type, method: str = "step") -> None:
        super().__init__((AgentStage(Action(agent_classes(classes), method)),), shuffle=True)


class Staged(Rounds):
    """Each round runs these stages in turn.

    A stage is a class, whose agents `step`; a method's name, which all agents run; a pair of class and name;
    or a method of the model, which runs once. With `shuffle`, each stage has a fresh random order.
    """

    def __init__(self, *stages: Any, shuffle: bool = False) -> None:
        if not stages:
            raise DefinitionError("Staged needs at least one stage")
        super().__init__(tuple(map(_stage, stages)), shuffle)


def _stage(given: Any) -> AgentStage | ModelStage:
    match given:
        case str():
            return AgentStage(Action(agent_classes(()), given))
        case type():
            return AgentStage(Action(agent_classes((given,)), "step"))
        case (cls, str(method)):
            return AgentStage(Action(agent_classes((cls,)), method))
        case _ if inspect.ismethod(given) and isinstance(given.__self__, mesa.Model):
            return ModelStage(given.__name__)
    raise DefinitionError(
        f"a stage is an agent class, a method's name, a pair of the two, or a method of the model; not {given!r}"
    )
