"""What every scheduler shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Static, Vector, unchecked, vector
from abm.engine.slices import FINISHED, HANDED_OVER, UNTIDY
from abm.errors import DefinitionError
from abm.population import Population, RowKeeper, Rows, compacted, renumber

if TYPE_CHECKING:
    from abm.model import Model


@dataclass(frozen=True)
class Action(Static):
    """A method, by name, of the agents of some classes."""

    classes: tuple[type, ...]
    method: str

    def perform(self, population: Population, row: int) -> None:
        """Call it on this row, if that is a living agent of the classes. Compiled, this is the dispatch."""
        if population.tags[row] > 0 and isinstance(agent := population.agents[row], self.classes):
            getattr(agent, self.method)()


def agent_classes(given: tuple[Any, ...]) -> tuple[type, ...]:
    """The classes that a scheduler was given; all agents if none."""
    for cls in given:
        if not (isinstance(cls, type) and issubclass(cls, mesa.Agent)):
            raise DefinitionError(f"a scheduler takes agent classes, not {cls!r}")
    return given or (mesa.Agent,)


class Scheduler(RowKeeper):
    """Assigned to `model.schedule`. It keeps a roster of the rows that may act, in order of creation.

    Past the end of the roster there is no row that may act.
    """

    model: Model

    def __init__(self, classes: tuple[type, ...]) -> None:
        self.classes = classes
        self.until = 0.0
        self.budget = 0  # activations left before control returns to Python
        self.roster: Vector = vector(0, np.int32)
        self.enrolled = 0
        self.rows_seen = 1

    def _attach(self, model: Model) -> None:
        if getattr(self, "model", model) is not model:
            raise DefinitionError("this scheduler belongs to another model; make one for each model")
        self.model, self.population, self.random = model, model._population, model.random
        if self not in self.population.keepers:
            self.population.add_keeper(self)
        self._interrupt()

    def _resize(self, keep: Rows, capacity: int) -> None:
        self.roster = compacted(self.roster, slice(0, self.enrolled), max(capacity, self.enrolled))

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        renumber(self.roster, self.enrolled, new_rows)
        kept = np.flatnonzero(np.asarray(self.roster)[: self.enrolled] > 0)
        self.roster = compacted(self.roster, kept, len(self.roster))
        self.enrolled = len(kept)
        self.rows_seen = int(new_rows[: self.rows_seen].max()) + 1

    @unchecked
    def _enrol_newborns(self) -> None:
        population = self.population
        for row in range(self.rows_seen, population.rows):
            self.roster[self.enrolled] = row
            self.enrolled += population.holds(row, self.classes)
        self.rows_seen = population.rows

    @unchecked
    def _strike_removed(self) -> None:
        if self.population.living + 1 == self.population.rows:
            return
        kept = 0
        for i in range(self.enrolled):
            row = self.roster[i]
            self.roster[kept] = row
            kept += self.population.tags[row] > 0
        for i in range(kept, min(self.enrolled + 1, len(self.roster))):
            self.roster[i] = 0
        self.enrolled = kept

    def _run(self) -> int:
        """Work towards `until`, within `budget`. This is what the engine runs."""
        raise NotImplementedError

    def _now(self) -> float:
        return self.model._time

    def _interrupt(self) -> None:
        """The model's clock was moved without this scheduler."""

    def _advance(self, until: float, progress: Callable[[float], None] | None = None) -> None:
        self.until = until
        while (outcome := self.model._runner.run(self)) != FINISHED:
            if outcome == UNTIDY:
                self.population.tidy()
            elif outcome == HANDED_OVER:
                self.model.schedule._take_over()
            if progress is not None:
                progress(self._now())

    def step(self) -> None:
        """Run one unit of time. For a model's own `step`, where `super().step()` does the same."""
        self.model._advance_schedule(self._now() + 1)
