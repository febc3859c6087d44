"""The acceleration of every particle: the pulls between all pairs, and each one's own.

A state is one vector: every x, then y, z, vx, vy and vz, each `span` long. Place `i` is row `first + i`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from abm.engine.markers import Component, Vector, rare, unchecked, vector
from abm.engine.speculation import LANES, attempt, presumed, short_loops
from abm.particle import Particle
from abm.population import Population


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
        self.accelerations: Vector = vector(3 * span, np.float64)
        # Apart, so that the compiler knows that they do not overlap.
        self.ax, self.ay, self.az = (vector(span, np.float64) for _ in range(3))
        # From the older particles. Kept out of the above, where writing one number would hold up reading four.
        self.back_x, self.back_y, self.back_z = (vector(span, np.float64) for _ in range(3))
        self.sum_x, self.sum_y, self.sum_z = (vector(span + LANES, np.float64) for _ in range(3))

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
        for i in range(self.places):
            if self.present[i]:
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
        for i in range(n):
            self.ax[i] = self.ay[i] = self.az[i] = 0.0
        if self.paired:
            self._add_pulls(base, shift)
        if self.pushed:
            self._add_own()
        for i in range(n):
            self.accelerations[i] = self.ax[i] + self.back_x[i]
            self.accelerations[n + i] = self.ay[i] + self.back_y[i]
            self.accelerations[2 * n + i] = self.az[i] + self.back_z[i]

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
    def _add_pulls(self, base: Vector, shift: Any) -> None:
        population, ax, ay, az = self.population, self.ax, self.ay, self.az
        sum_x, sum_y, sum_z = self.sum_x, self.sum_y, self.sum_z
        for j in range(1, self.places):
            if not self.present[j]:
                continue
            other, end, failures = presumed(population, self.first + j, self.classes), (j + LANES - 1) & -LANES, 0
            for i in range(end):
                dx, dy, dz = self._offset(base, shift, i, j)
                one, wanted = presumed(population, self.first + i, self.classes), (i < j) & (self.present[i] != 0)
                failed, pull, back = attempt(wanted, _mutual, one, other, dx * dx + dy * dy + dz * dz)
                failures |= failed
                ax[i] += pull * dx
                ay[i] += pull * dy
                az[i] += pull * dz
                # A running sum for each lane: the order of additions is fixed here, not left to the compiler.
                sum_x[i + LANES] = sum_x[i] - back * dx
                sum_y[i + LANES] = sum_y[i] - back * dy
                sum_z[i + LANES] = sum_z[i] - back * dz
            if failures:
                self.tightest_pair(base, shift)  # which meets the same failure, and raises it
            self.back_x[j], self.back_y[j] = _across_lanes(sum_x, end), _across_lanes(sum_y, end)
            self.back_z[j] = _across_lanes(sum_z, end)

    @unchecked
    def _add_own(self) -> None:
        for i in range(self.places):
            if self.present[i]:
                self._add_own_of(presumed(self.population, self.first + i, self.classes), i)

    def _add_own_of(self, particle: Particle, i: int) -> None:
        ax, ay, az = particle.acceleration()
        self.ax[i] += ax
        self.ay[i] += ay
        self.az[i] += az

    @rare
    @unchecked
    def tightest_pair(self, base: Vector, shift: Any) -> tuple[float, int, int, float]:
        """The largest sum of two particles' pulls, which is 1 / (their time scale)², their rows and distance²."""
        tightest = 0.0, 0, 0, 0.0
        for j in range(self.places):
            for i in range(j if self.present[j] else 0):
                if self.present[i]:
                    dx, dy, dz = self._offset(base, shift, i, j)
                    squared, a, b = dx * dx + dy * dy + dz * dz, self.first + i, self.first + j
                    one, other = presumed(self.population, a, self.classes), presumed(self.population, b, self.classes)
                    pull, back = _mutual(one, other, squared)
                    if abs(pull) + abs(back) > tightest[0]:
                        tightest = abs(pull) + abs(back), a, b, squared
        return tightest


@unchecked
def _across_lanes(sums: Vector, end: int) -> float:
    return (sums[end] + sums[end + 1]) + (sums[end + 2] + sums[end + 3])  # type: ignore[no-any-return]
