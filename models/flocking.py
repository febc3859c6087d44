"""Reynolds's boids: flocks form as each bird steers by those that it can see."""

from __future__ import annotations

import math

import abm


class Bird(abm.Agent):
    model: FlockingModel
    heading: tuple[float, float] = (1.0, 0.0)

    cohesion, matching, separation = 0.03, 0.05, 0.015

    def step(self) -> None:
        (x, y), (east, north) = self.pos, self.heading
        steer_x = steer_y = 0.0
        if others := self.neighbors():
            for other in others:
                dx, dy = self.model.space.toward(self, other)
                pull = self.cohesion - self.separation if dx * dx + dy * dy < 1 else self.cohesion
                steer_x += pull * dx + self.matching * other.heading[0]
                steer_y += pull * dy + self.matching * other.heading[1]
            east, north = east + steer_x / len(others), north + steer_y / len(others)
        length = math.sqrt(east * east + north * north)
        east, north = self.heading = east / length, north / length
        self.pos = x + east, y + north


class FlockingModel(abm.Model):
    """Each bird turns toward those in sight, matches their heading, and shies from any that are too near."""

    size: float = abm.param(100.0, min=1, max=1e6, help="Side of the sky, whose edges join up")
    population: int = abm.param(200, min=1, help="Birds")
    sight: float = abm.param(5.0, min=0.01, max=1e6, help="How far a bird sees; it flies 1 in a step")

    def setup(self) -> None:
        abm.require_memory(self.population, "birds", bytes_each=150)
        self.space = abm.Continuous(self.size, self.size, torus=True, radius=self.sight)
        headings = self.rng.uniform(-1, 1, (self.population, 2))
        self.space.scatter(Bird.create_agents(self, self.population, heading=headings))
        self.schedule = abm.RandomOrder(Bird)

    @abm.reporter
    def alignment(self) -> float:
        """Length of the mean heading"""
        return math.hypot(*self.column(Bird, "heading").mean(axis=0))
