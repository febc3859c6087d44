"""Wolves eat sheep, sheep eat grass, and grass grows back."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

import abm


class Animal(abm.Agent):
    model: WolfSheepModel
    energy: float = 0.0

    gain: ClassVar[int]  # from a meal
    starves_below: ClassVar[int]

    def step(self) -> None:
        self.move_to_adjacent()
        self.energy -= 1
        self.feed()
        if self.energy < self.starves_below:
            self.remove()
        elif self.random.random() < self.fertility():
            self.energy /= 2
            self.spawn()

    def feed(self) -> None:
        raise NotImplementedError

    def fertility(self) -> float:
        raise NotImplementedError


class Sheep(Animal):
    gain, starves_below = 5, 1

    def feed(self) -> None:
        if self.model.space.countdown[self.pos] == 0:
            self.model.space.countdown[self.pos] = self.model.regrowth
            self.energy += self.gain

    def fertility(self) -> float:
        return self.model.sheep_fertility


class Wolf(Animal):
    gain, starves_below = 13, 0

    def feed(self) -> None:
        if prey := self.cellmates(Sheep):
            self.random.choice(prey).remove()
            self.energy += self.gain

    def fertility(self) -> float:
        return self.model.wolf_fertility


class WolfSheepModel(abm.Model):
    """Animals wander, eat what they find, breed and starve: first the sheep, then the wolves."""

    size: int = abm.param(25, min=2, max=20_000, help="Side of the field")
    sheep: int = abm.param(60, min=0, help="Sheep at the start")
    wolves: int = abm.param(40, min=0, help="Wolves at the start")
    regrowth: int = abm.param(20, min=1, max=10**6, help="Steps until eaten grass can be eaten again")
    sheep_fertility: float = abm.param(0.2, min=0, max=1, help="Chance of a lamb in a step")
    wolf_fertility: float = abm.param(0.1, min=0, max=1, help="Chance of a cub in a step")

    def setup(self) -> None:
        abm.require_memory(self.size**2, "cells", bytes_each=26)
        abm.require_memory(self.sheep + self.wolves, "animals", bytes_each=88)
        self.space = abm.Grid(self.size, self.size)
        # The steps until each cell's grass is grown. Half of it is at the start.
        countdown = self.rng.integers(1 - self.regrowth, 1 + self.regrowth, self.space.shape, np.int32)
        self.space.add_layer("countdown", np.maximum(countdown, 0), colors=("#A9D8A0", "#F6F1E4"))
        for species, count in (Sheep, self.sheep), (Wolf, self.wolves):
            energy = self.rng.integers(1, 2 * species.gain + 1, count)
            self.space.scatter(species.create_agents(self, count, energy=energy))
        self.schedule = abm.Staged(Sheep, Wolf, self.grow, shuffle=True)

    def grow(self) -> None:
        countdown = self.space.countdown
        for x in range(countdown.shape[0]):
            for y in range(countdown.shape[1]):
                countdown[x, y] = max(countdown[x, y] - 1, 0)

    @abm.reporter
    def n_sheep(self) -> int:
        return self.count_agents(Sheep)

    @abm.reporter
    def n_wolves(self) -> int:
        return self.count_agents(Wolf)
