"""The paths of moving particles, for pictures. A point is kept wherever a path has turned a little."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Component, Vector, unchecked, vector
from abm.schedulers.forces import Forces

MOST_TRAILS = 40
_SQUARED_COSINE = math.cos(math.radians(3)) ** 2


class Trails(Component):
    """The last `length` points of each of the oldest particles."""

    def __init__(self, forces: Forces, length: int) -> None:
        self.forces, self.length = forces, length
        self.slots: dict[int, int] = {}  # by unique_id
        self.count = 0
        self.places: Vector = vector(MOST_TRAILS, np.int64)  # in a state; -1 once the particle has gone
        self.written: Vector = vector(MOST_TRAILS, np.int64)
        self.headings: Vector = vector(3 * MOST_TRAILS, np.float64)  # the velocity at the last point
        self.points: Vector = vector(3 * MOST_TRAILS * length, np.float64)

    def follow(self, rows: NDArray[Any]) -> None:
        np.asarray(self.places)[:] = -1
        for row in rows[: MOST_TRAILS if self.length else 0].tolist():
            name = self.forces.population.ids[row]
            if name in self.slots or len(self.slots) < MOST_TRAILS:
                self.places[self.slots.setdefault(name, len(self.slots))] = row - self.forces.first
        self.count = len(self.slots)

    @unchecked
    def extend(self, state: Vector, everyone: bool) -> None:
        n, headings = self.forces.span, self.headings
        for slot in range(self.count):
            i = self.places[slot]
            if i < 0:
                continue
            vx, vy, vz = state[3 * n + i], state[4 * n + i], state[5 * n + i]
            ux, uy, uz = headings[3 * slot], headings[3 * slot + 1], headings[3 * slot + 2]
            along, speeds = ux * vx + uy * vy + uz * vz, (ux * ux + uy * uy + uz * uz) * (vx * vx + vy * vy + vz * vz)
            if everyone or along * abs(along) <= _SQUARED_COSINE * speeds:
                headings[3 * slot], headings[3 * slot + 1], headings[3 * slot + 2] = vx, vy, vz
                at = 3 * (slot * self.length + self.written[slot] % self.length)
                self.points[at], self.points[at + 1], self.points[at + 2] = state[i], state[n + i], state[2 * n + i]
                self.written[slot] += 1

    def of(self, unique_id: int) -> NDArray[np.float64]:
        if (slot := self.slots.get(unique_id)) is None:
            return np.zeros((0, 3))
        written = self.written[slot]
        ring = np.asarray(self.points).reshape(MOST_TRAILS, self.length, 3)[slot]
        return ring[np.arange(max(written - self.length, 0), written) % self.length]
