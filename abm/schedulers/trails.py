"""The paths of moving particles, for pictures. A point is kept wherever a path has turned a little."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Component, Vector, resized, unchecked, vector
from abm.schedulers.forces import Forces

MOST_TRAILS = 40
TRAIL_POINTS = 1024  # a power of two
_STEPS_BETWEEN_LOOKS = 3  # looking costs a third as much as a step of ten particles
_SLIGHT_TURN, _SHARP_TURN = (math.cos(math.radians(degrees)) ** 2 for degrees in (3, 20))


class Trails(Component):
    """The latest points of each of the oldest particles."""

    def __init__(self, forces: Forces) -> None:
        self.forces = forces
        self.slots: dict[int, int] = {}  # by unique_id
        self.count = self.wait = 0
        self.places: Vector = vector(MOST_TRAILS, np.int64)  # in a state; -1 once the particle has gone
        self.written: Vector = vector(MOST_TRAILS, np.int64)
        self.headings: Vector = vector(3 * MOST_TRAILS, np.float64)  # the velocity at the last point
        self.points: Vector = vector(0, np.float64)

    def follow(self, rows: NDArray[Any]) -> None:
        np.asarray(self.places)[:] = -1
        for row in rows[:MOST_TRAILS].tolist():
            name = self.forces.population.ids[row]
            if name in self.slots or len(self.slots) < MOST_TRAILS:
                self.places[self.slots.setdefault(name, len(self.slots))] = row - self.forces.first
        if len(self.slots) > self.count:
            self.count = len(self.slots)
            self.points = resized(self.points, slice(None), 3 * self.count * TRAIL_POINTS)

    @unchecked
    def extend(self, state: Vector, everyone: bool) -> None:
        self.wait -= 1
        if everyone or self.wait <= 0:
            self.wait = _STEPS_BETWEEN_LOOKS
            for slot in range(self.count):
                if self.places[slot] >= 0:
                    self._add_point_if_turned(slot, state, everyone)

    @unchecked
    def _add_point_if_turned(self, slot: int, state: Vector, regardless: bool) -> None:
        i, n, headings = self.places[slot], self.forces.span, self.headings
        vx, vy, vz = state[3 * n + i], state[4 * n + i], state[5 * n + i]
        ux, uy, uz = headings[3 * slot], headings[3 * slot + 1], headings[3 * slot + 2]
        along, speeds = ux * vx + uy * vy + uz * vz, (ux * ux + uy * uy + uz * uz) * (vx * vx + vy * vy + vz * vz)
        if regardless or along * abs(along) <= _SLIGHT_TURN * speeds:
            headings[3 * slot], headings[3 * slot + 1], headings[3 * slot + 2] = vx, vy, vz
            at = 3 * (slot * TRAIL_POINTS + (self.written[slot] & TRAIL_POINTS - 1))
            self.points[at], self.points[at + 1], self.points[at + 2] = state[i], state[n + i], state[2 * n + i]
            self.written[slot] += 1
            if along * abs(along) < _SHARP_TURN * speeds:
                self.wait = 1

    def of(self, unique_id: int) -> NDArray[np.float64]:
        if (slot := self.slots.get(unique_id)) is None:
            return np.zeros((0, 3))
        written = self.written[slot]
        ring = np.asarray(self.points).reshape(-1, TRAIL_POINTS, 3)[slot]
        return np.array(ring[np.arange(max(written - TRAIL_POINTS, 0), written) % TRAIL_POINTS])
