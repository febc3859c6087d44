"""Ways to take one step of Newton's equations. Each tries a step from `state` into `trial`, and may accept it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from abm.engine.markers import Component, Vector, unchecked
from abm.engine.speculation import lane_vector, short_loops
from abm.schedulers.forces import Forces

INTEGRATORS = ("adaptive", "euler", "rk4", "leapfrog")


class Integrator(Component):
    def __init__(self, forces: Forces) -> None:
        self.forces = forces
        self.resize()

    def resize(self) -> None:
        self.size = 6 * self.forces.span
        self.state: Vector = lane_vector(self.size)
        self.trial: Vector = lane_vector(self.size)
        self.carry: Vector = lane_vector(self.size)  # what rounding has left out of the state

    def attempt(self, time: float, step: float) -> float:
        """Fill `trial`. Returns its estimated error, relative to the speeds; 0 if there is no estimate."""
        raise NotImplementedError

    def feel(self) -> None:
        """Work out the accelerations in the state that is shown, which is `trial`."""
        self.forces.evaluate(self.trial, None)

    @short_loops
    @unchecked
    def accept(self) -> None:
        speeds = self.size >> 1
        for i in range(speeds):
            self.state[i], self.state[speeds + i] = self.trial[i], self.trial[speeds + i]


class Leapfrog(Integrator):
    """Drift, kick, drift."""

    @short_loops
    @unchecked
    def attempt(self, time: float, step: float) -> float:
        forces, state, trial, half, speeds = self.forces, self.state, self.trial, step / 2, self.size >> 1
        for i in range(speeds):
            trial[i] = state[i] + half * state[speeds + i]
            trial[speeds + i] = state[speeds + i]
        if forces.pushed:  # drag needs the velocity in the middle of the step, or the method falls to first order
            forces.show(time + half, trial)
            forces.evaluate(trial, None)
            for i in range(speeds):
                trial[speeds + i] += half * forces.accelerations[i]
        forces.show(time + half, trial)
        forces.evaluate(trial, None)
        for i in range(speeds):
            speed = trial[speeds + i] = state[speeds + i] + step * forces.accelerations[i]
            trial[i] += half * speed
        return 0.0


class RungeKutta(Integrator):
    """An explicit method. Row `s` of `weights` gives stage `s`, and the last row the step."""

    def __init__(self, forces: Forces, weights: Any, estimators: Any = ()) -> None:
        self.stages = len(weights) - 1
        self.weights: Vector = np.array(weights, float).ravel().data
        self.nodes: Vector = np.array([math.fsum(row) for row in weights]).data
        self.estimators: Vector = np.array(estimators, float).ravel().data  # of fifth order, then third
        super().__init__(forces)

    def resize(self) -> None:
        super().resize()
        self.shift: Vector = lane_vector(self.size)
        self.slopes: Vector = lane_vector(self.stages * self.size)

    @short_loops
    @unchecked
    def attempt(self, time: float, step: float) -> float:
        forces, size, speeds = self.forces, self.size, self.size >> 1
        state, shift, trial, slopes = self.state, self.shift, self.trial, self.slopes
        for stage in range(self.stages + 1):
            for i in range(size):
                shift[i] = self.carry[i]
            for earlier in range(stage):
                weight = step * self.weights[stage * self.stages + earlier]
                for i in range(size if weight else 0):
                    shift[i] += weight * slopes[earlier * size + i]
            for i in range(size):
                trial[i] = state[i] + shift[i]
            if stage < self.stages:
                forces.show(time + step * self.nodes[stage], trial)
                forces.evaluate(state, shift)
                for i in range(speeds):
                    slopes[stage * size + i] = trial[speeds + i]
                    slopes[stage * size + speeds + i] = forces.accelerations[i]
        return step * self._error() if len(self.estimators) else 0.0

    def feel(self) -> None:
        self.forces.evaluate(self.state, self.shift)

    @unchecked
    def _error(self) -> float:
        """The worst particle's error in velocity, for each unit of time, by Hairer's formula for DOP853."""
        size, span = self.size, self.forces.span
        # A particle at rest between balanced forces has only rounding to be measured against, but for this.
        stir = 1e-300
        for i in range(size >> 1, size):
            stir = max(stir, abs(self.shift[i]))
        worst = 0.0
        for place in range(self.forces.places):
            fifth = third = speed = 0.0
            for i in range(3 * span + place, size, span):
                high = low = 0.0
                for stage in range(self.stages):
                    high += self.estimators[stage] * self.slopes[stage * size + i]
                    low += self.estimators[self.stages + stage] * self.slopes[stage * size + i]
                fifth, third, speed = fifth + high * high, third + low * low, speed + abs(self.state[i])
            if not fifth + third < math.inf:
                return math.inf
            if fifth > 0:
                worst = max(worst, fifth / math.sqrt(fifth + 0.01 * third) / (speed + stir))
        return worst

    @short_loops
    @unchecked
    def accept(self) -> None:
        for i in range(self.size):
            self.carry[i] = self.shift[i] - (self.trial[i] - self.state[i])
        super().accept()


def make_integrator(name: str, forces: Forces) -> Integrator:
    if name == "leapfrog":
        return Leapfrog(forces)
    if name == "euler":
        return RungeKutta(forces, [[0], [1]])
    if name == "rk4":
        return RungeKutta(forces, [[0] * 4, *np.diag([0.5, 0.5, 1, 0])[:3], [1 / 6, 1 / 3, 1 / 3, 1 / 6]])
    from scipy import integrate

    method: Any = integrate.DOP853  # Dormand and Prince's eighth-order method
    return RungeKutta(forces, [*method.A, method.B], [method.E5[:-1], method.E3[:-1]])
