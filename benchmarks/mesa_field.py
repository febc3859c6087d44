"""Schelling, flocking and wolf-sheep in plain Mesa, as the peers. Parameters and reporters are named as ours."""

import mesa
import numpy as np
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent


class MesaHousehold(CellAgent):
    def __init__(self, model, cell, group):
        super().__init__(model)
        self.cell = cell
        self.group = group
        self.happy = False

    def step(self):
        neighbors = self.cell.get_neighborhood(radius=self.model.radius).agents
        alike = sum(neighbor.group == self.group for neighbor in neighbors)
        self.happy = alike >= self.model.min_same
        if not self.happy:
            self.move_to(self.model.grid.select_random_empty_cell())


class MesaSchellingModel(mesa.Model):
    def __init__(self, size, population, radius, min_same, rng):
        super().__init__(rng=rng)
        self.radius = radius
        self.min_same = min_same
        self.grid = OrthogonalMooreGrid((size, size), capacity=1, random=self.random)
        homes = self.random.sample(self.grid.all_cells.cells, population)
        for number, home in enumerate(homes):
            MesaHousehold(self, home, group=number % 2)

    def step(self):
        self.agents.shuffle_do("step")

    def happy(self):
        return np.mean(self.agents.get("happy"))


class MesaBird(ContinuousSpaceAgent):
    def __init__(self, space, model, position, heading):
        super().__init__(space, model)
        self.position = position
        self.heading = heading

    def step(self):
        heading = self.heading
        flock, distances = self.get_neighbors_in_radius(self.model.sight)
        if flock:
            toward = self.space.calculate_difference_vector(self.position, agents=flock)
            cohesion = 0.03 * toward.sum(axis=0)
            separation = 0.015 * toward[distances < 1].sum(axis=0)
            matching = 0.05 * sum(bird.heading for bird in flock)
            heading = heading + (cohesion - separation + matching) / len(flock)
        self.heading = heading / np.linalg.norm(heading)
        self.position = self.position + self.heading


class MesaFlockingModel(mesa.Model):
    def __init__(self, size, population, sight, rng):
        super().__init__(rng=rng)
        self.sight = sight
        space = ContinuousSpace([(0, size)] * 2, torus=True, random=self.random, n_agents=population)
        for _ in range(population):
            MesaBird(space, self, size * self.rng.random(2), self.rng.uniform(-1, 1, 2))

    def step(self):
        self.agents.shuffle_do("step")

    def alignment(self):
        return np.linalg.norm(np.mean(self.agents.get("heading"), axis=0))


class MesaAnimal(CellAgent):
    def __init__(self, model, cell, fertility, energy):
        super().__init__(model)
        self.cell = cell
        self.fertility = fertility
        self.energy = energy

    def step(self):
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy += self.meal() - 1
        if self.energy < self.least_energy:
            self.remove()
        elif self.random.random() < self.fertility:
            self.energy /= 2
            self.__class__(self.model, self.cell, self.fertility, self.energy)


class MesaSheep(MesaAnimal):
    gain = 5
    least_energy = 1

    def meal(self):
        waits, here = self.model.waits, self.cell.coordinate
        if waits[here]:
            return 0
        waits[here] = self.model.regrowth
        return self.gain


class MesaWolf(MesaAnimal):
    gain = 13
    least_energy = 0

    def meal(self):
        sheep = [animal for animal in self.cell.agents if isinstance(animal, MesaSheep)]
        if not sheep:
            return 0
        self.random.choice(sheep).remove()
        return self.gain


class MesaWolfSheepModel(mesa.Model):
    def __init__(self, size, sheep, wolves, regrowth, sheep_fertility, wolf_fertility, rng):
        super().__init__(rng=rng)
        self.regrowth = regrowth
        grid = OrthogonalMooreGrid((size, size), random=self.random)
        # The steps until each cell's grass can be eaten; half of it can at once.
        grown = self.rng.random((size, size)) < 0.5
        self.waits = np.where(grown, 0, self.rng.integers(regrowth, size=(size, size)) + 1)
        for _ in range(sheep):
            self.release(MesaSheep, grid, sheep_fertility)
        for _ in range(wolves):
            self.release(MesaWolf, grid, wolf_fertility)

    def release(self, species, grid, fertility):
        species(self, grid.all_cells.select_random_cell(), fertility, self.random.randint(1, 2 * species.gain))

    def step(self):
        for species in MesaSheep, MesaWolf:
            self.agents_by_type[species].shuffle_do("step")
        self.waits -= self.waits > 0

    def n_sheep(self):
        return len(self.agents_by_type[MesaSheep])

    def n_wolves(self):
        return len(self.agents_by_type[MesaWolf])
