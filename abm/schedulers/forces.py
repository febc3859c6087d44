"""The acceleration of every particle: the pulls between all pairs, and each one's own.

A state is one vector: every x, then y, z, vx, vy and vz, each `span` long. Place `i` is row `first + i`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from abm.engine.markers import Component, Vector, rare, unchecked, vector
from abm.engine.speculation import LANES, attempt, lane_vector, presumed, short_loops
from abm.particle import Particle
from abm.population import Population

_TILE = 3 * LANES  # particles whose pairs are worked on together


def _mutual(one: Particle, other: Particle, squared_distance: float) -> tuple[float, float]:
    # In one function, so that compiled code works out only once whatever the two pulls share.
    return one.pull(other, squared_distance) * 1.0, other.pull(one, squared_distance) * 1.0


class Forces(Component):
    _settled = ("paired", "pushed")

    def __init__(self, population: Population, classes: tuple[type, ...]) -> None:
        self.population, self.classes = population, classes
        if any(field.key not in population.columns for field in Particle._fields.values()):
            population.enrol(Particle)
        self.x, self.y, self.z, self.vx, self.vy, self.vz = (
            population.columns[field.key] for field in Particle._fields.values()
        )
        self.paired = self.pushed = False  # whether any class has a `pull`, and an `acceleration`
        self.cover(np.zeros(0, np.int32))

    def cover(self, rows: Any) -> None:
        """Make room for the particles in these rows, which are in order."""
        self.first = int(rows[0]) if len(rows) else 1
        self.places = int(rows[-1]) + 1 - self.first if len(rows) else 0
        self.span = span = -(-self.places // LANES) * LANES
        self.population.reserve(LANES)  # so that the last lanes have rows to read
        self.present: Vector = vector(span, np.int64)
        np.asarray(self.present)[rows - self.first] = 1
        self.ranks: Vector = np.where(self.present, np.arange(span), span).data  # an empty place precedes nobody
        self.gapless = self.places == len(rows)
        self.accelerations: Vector = lane_vector(3 * span)
        # Apart, so that the compiler knows that they do not overlap.
        self.ax, self.ay, self.az = (lane_vector(span) for _ in range(3))
        # For each particle and lane: distance², the pulls between the two, and the sum of the lane's pulls so far.
        self.squares, self.pulls, self.backs = (lane_vector(_TILE * span) for _ in range(3))
        self.sum_x, self.sum_y, self.sum_z = (lane_vector(LANES * span) for _ in range(3))

    @unchecked
    def read(self, state: Vector) -> None:
        """Copy the particles' fields into a state."""
        n = self.span
        for i in range(self.places):
            if self.present[i]:
                row = self.first + i
                state[i], state[n + i], state[2 * n + i] = self.x.values[row], self.y.values[row], self.z.values[row]
                state[3 * n + i], state[4 * n + i] = self.vx.values[row], self.vy.values[row]
                state[5 * n + i] = self.vz.values[row]

    @short_loops
    @unchecked
    def show(self, time: float, state: Vector) -> None:
        """Put a state in the particles' fields, and its time on the model's clock."""
        n = self.span
        self.population.model._time = time
        # If the spare lanes are rows that nobody has yet, their zeros can be written too, and nothing branches.
        whole = self.gapless and self.first + self.places == self.population.rows
        for i in range(n):
            if whole or self.present[i]:
                row = self.first + i
                self.x.values[row], self.y.values[row], self.z.values[row] = state[i], state[n + i], state[2 * n + i]
                self.vx.values[row], self.vy.values[row] = state[3 * n + i], state[4 * n + i]
                self.vz.values[row] = state[5 * n + i]

    @short_loops
    @unchecked
    def evaluate(self, base: Vector, shift: Any) -> None:
        """Fill `accelerations` for the state that is shown, which is `base`, plus `shift` unless that is None.

        Subtracting the two parts apart keeps the full precision of a small distance far from the origin.
        """
        n = self.span
        if self.paired:
            # In separate passes, so that the processor never waits on a square root or a division.
            for start in range(0, self.places - 1, _TILE):
                firsts = range(start, min(start + _TILE, self.places - 1), LANES)
                for first in firsts:
                    self._find_distances(base, shift, first, (first - start) * n)
                for first in firsts:
                    self._find_pulls(first, (first - start) * n)
                for first in firsts:
                    self._add_pulls(base, shift, first, (first - start) * n)
            failures = 0
            for i in range(n):
                failures |= math.isnan(self.ax[i])
                self.accelerations[i] = self.ax[i] - _across_lanes(self.sum_x, i)
                self.accelerations[n + i] = self.ay[i] - _across_lanes(self.sum_y, i)
                self.accelerations[2 * n + i] = self.az[i] - _across_lanes(self.sum_z, i)
            if failures:
                self.tightest_pair(base, shift)  # which meets the first failure again, and raises it
        if self.pushed:
            self._add_own()

    @unchecked
    def _offset(self, base: Vector, shift: Any, i: int, j: int) -> tuple[float, float, float]:
        n = self.span
        dx, dy, dz = base[j] - base[i], base[n + j] - base[n + i], base[2 * n + j] - base[2 * n + i]
        if shift is None:
            return dx, dy, dz
        return (
            dx + (shift[j] - shift[i]),
            dy + (shift[n + j] - shift[n + i]),
            dz + (shift[2 * n + j] - shift[2 * n + i]),
        )

    @short_loops
    @unchecked
    def _find_distances(self, base: Vector, shift: Any, first: int, shelf: int) -> None:
        """Between the particles in the lanes from `first`, and every later one. They are stored from `shelf` on."""
        for j in range(first + 1, self.places):
            for lane in range(LANES):
                dx, dy, dz = self._offset(base, shift, first + lane, j)
                self.squares[shelf + LANES * j + lane] = dx * dx + dy * dy + dz * dz

    @short_loops
    @unchecked
    def _find_pulls(self, first: int, shelf: int) -> None:
        population = self.population
        for j in range(first + 1, self.places):
            if self.present[j] and population.tags[self.first + j] > 0:  # the second spares a check in each lane
                other = presumed(population, self.first + j, self.classes)
                for lane in range(LANES):
                    i, at = first + lane, shelf + LANES * j + lane
                    one = presumed(population, self.first + i, self.classes)
                    self.pulls[at], self.backs[at] = attempt(self.ranks[i] < j, _mutual, one, other, self.squares[at])

    @short_loops
    @unchecked
    def _add_pulls(self, base: Vector, shift: Any, first: int, shelf: int) -> None:
        """Each lane has its own sums, so the order of additions is fixed here, and not left to the compiler."""
        for lane in range(LANES):
            self.ax[first + lane] = self.ay[first + lane] = self.az[first + lane] = 0.0
        for j in range(first + 1, self.places):
            for lane in range(LANES):
                i, at = first + lane, LANES * j + lane
                dx, dy, dz = self._offset(base, shift, i, j)
                pull, back = self.pulls[shelf + at], self.backs[shelf + at]
                self.ax[i] += pull * dx
                self.ay[i] += pull * dy
                self.az[i] += pull * dz
                self.sum_x[at] = (self.sum_x[at] if first else 0.0) + back * dx
                self.sum_y[at] = (self.sum_y[at] if first else 0.0) + back * dy
                self.sum_z[at] = (self.sum_z[at] if first else 0.0) + back * dz

    @unchecked
    def _add_own(self) -> None:
        for i in range(self.places):
            if self.present[i]:
                self._add_own_of(presumed(self.population, self.first + i, self.classes), i)

    def _add_own_of(self, particle: Particle, i: int) -> None:
        x, y, z = particle.acceleration()
        for at, own in (i, x), (self.span + i, y), (2 * self.span + i, z):
            self.accelerations[at] = own + (self.accelerations[at] if self.paired else 0.0)

    @rare
    @unchecked
    def tightest_pair(self, base: Vector, shift: Any) -> tuple[float, int, int, float]:
        """The largest sum of two particles' pulls, which is 1 / (their time scale)², their rows and distance²."""
        tightest = 0.0, 0, 0, 0.0
        for j in range(self.places):
            for i in range(j if self.present[j] else 0):
                if self.present[i]:
                    dx, dy, dz = self._offset(base, shift, i, j)
                    squared = dx * dx + dy * dy + dz * dz
                    if (strength := self._strength(i, j, squared)) > tightest[0]:
                        tightest = strength, self.first + i, self.first + j, squared
        return tightest

    @unchecked
    def sharpest_pass(self, base: Vector, shift: Vector, step: float) -> tuple[float, int, int, float]:
        """Of the pairs that flash past each other in a step, the largest deflection, its rows and least distance².

        An estimate of the step's error can miss these, since the forces are sampled on either side.
        """
        sharpest = 0.0, 0, 0, 0.0
        for j in range(self.places if self.paired else 0):
            for i in range(j):
                x, y, z = self._offset(base, None, i, j)
                dx, dy, dz = self._offset(shift, None, i, j)
                moved = dx * dx + dy * dy + dz * dz
                if x * x + y * y + z * z < 2 * moved and self.present[i] and self.present[j]:
                    share = min(max(-(x * dx + y * dy + z * dz) / moved, 0.0), 1.0)
                    x, y, z = x + share * dx, y + share * dy, z + share * dz
                    squared = max(x * x + y * y + z * z, 1e-30 * moved)  # no nearer than rounding can tell
                    if 16 * squared < moved:
                        angle = 2 * self._strength(i, j, squared) * squared * step * step / moved
                        if angle > sharpest[0]:
                            sharpest = angle, self.first + i, self.first + j, squared
        return sharpest

    @rare
    @unchecked
    def _strength(self, i: int, j: int, squared_distance: float) -> float:
        one = presumed(self.population, self.first + i, self.classes)
        pull, back = _mutual(one, presumed(self.population, self.first + j, self.classes), squared_distance)
        return abs(pull) + abs(back)


@unchecked
def _across_lanes(sums: Vector, i: int) -> float:
    at = LANES * i
    return (sums[at] + sums[at + 1]) + (sums[at + 2] + sums[at + 3])  # type: ignore[no-any-return]
