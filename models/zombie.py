"""A zombie outbreak on a grid, with a refuge."""

from __future__ import annotations

import enum
import os
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

import abm

# North, south, east, west and nothing, in rows and columns.
GLANCES = ((-1, 0), (1, 0), (0, 1), (0, -1), (0, 0))


class State(enum.IntEnum):
    HUMAN = 0
    ZOMBIE = 1
    DEAD = 2


class Mortal(abm.Agent):
    """Someone whom an outbreak can turn or kill."""

    state: State = State.HUMAN


class Person(Mortal):
    """Stays in one cell. A human may be bitten by a neighbour, and a zombie may be put down."""

    model: ZombieModel

    def step(self) -> None:
        model = self.model
        if self.state == State.ZOMBIE:
            if model.removal > 0 and self.random.random() < model.removal:
                self.state = State.DEAD
        elif self.state == State.HUMAN and not self.is_sheltered():
            other = self.encounter()
            if other is not None and other.state == State.ZOMBIE and self.random.random() < model.bite:
                self.state = State.ZOMBIE

    def is_sheltered(self) -> bool:
        return self.model.space.refuge[self.pos]  # type: ignore[no-any-return]

    def encounter(self) -> Any:
        """Whoever is in one of the five directions: this person for none, and None at a wall."""
        (row, column), (down, right) = self.pos, self.random.choice(GLANCES)
        there = row + down, column + right
        return self.model.space.agent_at(there) if self.model.space.contains(there) else None


class Outbreak(abm.Model):
    """What the outbreaks report."""

    color_by = "state"

    def count(self, state: State) -> int:
        return int(np.count_nonzero(self.column(Mortal, "state") == state.value))

    @abm.reporter
    def humans(self) -> int:
        """Not yet bitten"""
        return self.count(State.HUMAN)

    @abm.reporter
    def zombies(self) -> int:
        """Bitten, and still at large"""
        return self.count(State.ZOMBIE)


class ZombieModel(Outbreak):
    """Each step, a human outside the refuge looks one way, and turns if a zombie is there."""

    size: int = abm.param(100, min=1, max=20_000, help="Side of the grid, with a person in each cell")
    initial_zombies: int = abm.param(200, min=0, help="Zombies at the start, anywhere")
    refuge: int = abm.param(10, min=0, help="Width of the L-shaped refuge: the last rows and first columns")
    safe: Any = abm.param(None, help="In place of the L, a mask by row and column, or a file of 0 and 1")
    order: Literal["random", "raster", "simultaneous"] = abm.param("random", help="Who acts when, within a step")
    torus: bool = abm.param(False, help="Whether the edges join up")
    bite: float = abm.param(1.0, min=0, max=1, help="Chance that meeting a zombie turns a human")
    removal: float = abm.param(0.0, min=0, max=1, help="Chance that a zombie is put down in a step")

    horizon = 30.0
    person_class: ClassVar[type[Person]] = Person

    def setup(self) -> None:
        cells = self.size**2
        if self.initial_zombies > cells:
            raise abm.ParameterError(f"initial_zombies must be at most the {cells} cells, not {self.initial_zombies}")
        abm.require_memory(cells, "people", bytes_each=43)
        self.space = abm.Grid(
            self.size, self.size, torus=self.torus, capacity=1, neighborhood="von_neumann", matrix=True
        )
        self.space.add_layer("refuge", self.l_shape() if self.safe is None else self.given_mask())
        states = np.zeros(cells, np.int8)
        states[self.rng.choice(cells, self.initial_zombies, replace=False)] = State.ZOMBIE
        self.space.fill(self.person_class.create_agents(self, cells, state=states))
        orders = {"random": abm.RandomOrder, "raster": abm.Sequential, "simultaneous": abm.Simultaneous}
        self.schedule = orders[self.order](Person)

    def l_shape(self) -> NDArray[Any]:
        places = np.arange(self.size)
        return np.logical_or.outer(places[::-1] < self.refuge, places < self.refuge)

    def given_mask(self) -> NDArray[Any]:
        given = self.safe
        if isinstance(given, str | os.PathLike):
            words = {"0": 0, "1": 1, "false": 0, "true": 1, "0.0": 0, "1.0": 1}
            given = abm.read_table(given, header=False).map(lambda cell: words.get(str(cell).lower(), cell))
        mask = np.asarray(given, None if isinstance(given, np.ndarray) else object)
        if mask.shape != self.space.shape:
            raise abm.ParameterError(f"safe must be {self.size} by {self.size}, as size says; not {mask.shape}")
        if len(wrong := np.argwhere((mask != 0) & (mask != 1))):
            row, column = wrong[0]
            raise abm.ParameterError(f"safe[{row}, {column}] must be 0 or 1, not {mask.item(row, column)!r}")
        return mask.astype(bool)
