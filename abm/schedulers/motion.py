"""Particles moving together under their forces, in continuous time.

The integrator keeps a state of its own, and its steps ignore the times at which a run is asked to stop. The
state at such a time comes from a side step, which is shown in the particles' fields and then forgotten, unless
something changes it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Vector, interpreted, rare, unchecked, vector
from abm.engine.slices import FINISHED, PAUSED, UNTIDY
from abm.errors import DefinitionError, InputError, suggest
from abm.particle import Particle
from abm.schedulers.base import Action, Scheduler
from abm.schedulers.forces import Forces
from abm.schedulers.integrators import INTEGRATORS, make_integrator
from abm.schedulers.trails import Trails

if TYPE_CHECKING:
    from abm.model import Model

# As shares of the time so far. An encounter briefer than the first magnifies the rounding of its orbit's energy
# more than ten million times; and the clock cannot tell apart steps much shorter than the second.
_BRIEFEST_ENCOUNTER, _SHORTEST_STEP = 2e-11, 2e-15
_LARGEST_ERROR_AT_A_JUMP = 1e-8
_MOST_TINY_STEPS = 10_000
_NEW_CLASS = -1  # ends a slice, so that the class's laws are noted before the next


class MotionError(InputError):
    """The motion cannot be followed accurately any further."""


class Motion(Scheduler):
    """Moves the particles of these classes (by default, all) together, and calls their `step` at whole times.

    The "adaptive" integrator takes steps of at most `dt`, each with an error below `tolerance` relative to the
    speeds. The others take steps of exactly `dt`.
    """

    _settled = ("adaptive", "stepping")

    def __init__(self, *classes: type, integrator: str = "adaptive", dt: float = 1.0, tolerance: float = 1e-14) -> None:
        for cls in classes:
            if not (isinstance(cls, type) and issubclass(cls, Particle)):
                raise DefinitionError(f"Motion moves subclasses of abm.Particle, not {cls!r}")
        if integrator not in INTEGRATORS:
            raise InputError(f"unknown integrator {integrator!r}; {suggest(integrator, INTEGRATORS)}")
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be above 0 and finite, not {dt}")
        if not 1e-15 <= tolerance <= 1e-3:
            raise InputError(f"tolerance must be from 1e-15 to 0.001, not {tolerance}")
        super().__init__(classes or (Particle,))
        self.action = Action(self.classes, "step")
        self.method = integrator
        self.dt, self.tolerance = float(dt), float(tolerance)
        self.adaptive, self.stepping = integrator == "adaptive", False
        self.origin = self.reached = 0.0  # when the integrator last started, and the time of its state
        self.next_step, self.round_due = self.dt, math.inf
        self.steps_taken = self.since_origin = self.tiny_steps = 0
        self.under_way = False  # so that the fields hold trial states
        self.interrupted = True

    def _attach(self, model: Model) -> None:
        super()._attach(model)
        self.forces = Forces(self.population, self.classes)
        self.integrator = make_integrator(self.method, self.forces)
        self.trails = Trails(self.forces)
        self._make_room()
        self._note_rules()

    def _note_rules(self) -> None:
        """Which of its rules any class overrides; the others are left out."""
        moving: list[Any] = [cls for cls in self.population.classes if issubclass(cls, self.classes)]
        for cls in moving:
            for name, field in Particle._fields.items():
                if cls._fields[name].key != field.key:
                    raise DefinitionError(f"{cls.__name__}.{name} must stay a float, as abm.Particle declares it")
        self.forces.paired, self.forces.pushed, self.stepping = (
            any(getattr(cls, rule) is not getattr(Particle, rule) for cls in moving)
            for rule in ("pull", "acceleration", "step")
        )
        self.classes_noted = len(self.population.classes)

    def trail(self, particle: Particle) -> NDArray[np.float64]:
        """Points along a particle's path, as rows of x, y and z, ending where it is."""
        return np.vstack([self.trails.of(particle.unique_id), (particle.x, particle.y, particle.z)])

    def _interrupt(self) -> None:
        self.interrupted = True

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        super()._renumber(new_rows)
        self._interrupt()

    def _advance(self, until: float, progress: Callable[[float], None] | None = None) -> None:
        def between_slices(time: float) -> None:
            self._note_rules()
            if progress is not None:
                progress(time)

        self._note_rules()
        try:
            super()._advance(until, between_slices)
        finally:
            if self.under_way:  # cut short by an error, so go back to the last true state
                self.under_way = False
                self.forces.show(self.reached, self.integrator.state)
                self.forces.read(self.integrator.trial)

    @unchecked
    def _run(self) -> int:
        model = self.model
        while True:
            if not self.under_way:
                if self.population.is_untidy():
                    return UNTIDY
                if len(self.population.classes) != self.classes_noted:
                    return _NEW_CLASS
                if model._time >= self.until or not model.running:
                    return FINISHED
                self.round_due = math.floor(model._time) + 1.0 if self.stepping else math.inf
                self._resume()
                if not self.enrolled:
                    self.under_way, self.interrupted = False, True
                    return FINISHED
            stop = min(self.until, self.round_due)
            if not self._integrate(stop):
                model._time = self.reached
                return PAUSED
            self._arrive(stop)
            if self.stepping and stop == self.round_due:
                for i in range(self.enrolled):
                    self.action.perform(self.population, self.roster[i])

    @unchecked
    def _resume(self) -> None:
        """Go on from the integrator's own state if all is as it was left, and otherwise start again from here."""
        before = self.enrolled
        self._strike_removed()
        kept = self.enrolled
        self._enrol_newborns()
        if self.interrupted or before != kept or kept != self.enrolled:
            self._make_room()
        integrator = self.integrator
        self.forces.read(self.found)
        if self.interrupted or self._is_disturbed():
            self.origin = self.reached = self.model._time
            self.next_step, self.since_origin, self.interrupted = self.dt, 0, False
            for i in range(integrator.size):
                integrator.state[i], integrator.carry[i] = self.found[i], 0.0
            self._require_finite(integrator.state)
            self.trails.extend(integrator.state, True)
        self.under_way = True

    @interpreted
    def _make_room(self) -> None:
        rows = np.array(self.roster[: self.enrolled])
        self.forces.cover(rows)
        self.integrator.resize()
        self.trails.follow(rows)
        self.found: Vector = vector(self.integrator.size, np.float64)
        self.felt: Vector = vector(3 * self.forces.span, np.float64)
        self.interrupted = True

    @unchecked
    def _is_disturbed(self) -> bool:
        for i in range(self.integrator.size):
            if self.found[i] != self.integrator.trial[i]:
                return True
        # A new mass or thrust must act from now, not from the integrator's earlier time.
        return self.reached < self.model._time and self._feel_forces()

    @unchecked
    def _feel_forces(self) -> bool:
        """Note the accelerations in the state that is shown. Returns whether they differ from the last noted."""
        self.integrator.feel()
        differ = False
        for i in range(len(self.felt)):
            differ |= self.felt[i] != self.forces.accelerations[i]
            self.felt[i] = self.forces.accelerations[i]
        return differ

    @unchecked
    def _integrate(self, stop: float) -> bool:
        """Take every step that ends by `stop`, and leave the state at `stop` in `trial`, unless out of budget."""
        integrator, cost = self.integrator, 1 + self.enrolled * self.enrolled // 256
        aside = False
        while self.reached < stop:
            if self.budget <= 0 and not aside:
                return False
            self.budget -= cost
            end = self.reached + self.next_step if self.adaptive else self.origin + (self.since_origin + 1) * self.dt
            # An adaptive step is tried in full first, since only that shows a part of it to be accurate.
            aside = aside or (end > stop and not self.adaptive)
            step = (stop if aside else end) - self.reached
            error = integrator.attempt(self.reached, step)
            if aside:
                return True
            if self.adaptive and not self._is_accurate(step, error):
                continue
            aside = end > stop
            if not aside:
                integrator.accept()
                self.reached = end
                self.since_origin += 1
                self.steps_taken += 1
                if self.adaptive:
                    self._plan_next_step(step, error)
                self.trails.extend(integrator.state, False)
        return True

    @unchecked
    def _is_accurate(self, step: float, error: float) -> bool:
        integrator: Any = self.integrator
        deflection, one, other, squared = self.forces.sharpest_pass(integrator.state, integrator.shift, step)
        if error <= self.tolerance and deflection <= self.tolerance:
            return True
        if self.next_step > _SHORTEST_STEP * self._time_scale():
            self._plan_next_step(step, max(error, deflection))
            return False
        # No step is short enough to straddle the moment when a force is switched on, but this one will do.
        if deflection > _LARGEST_ERROR_AT_A_JUMP:
            self._refuse_encounter(one, other, squared)
        if not error < _LARGEST_ERROR_AT_A_JUMP:
            self._refuse_abrupt_force()
        return True

    def _time_scale(self) -> float:
        return max(self.reached, self.dt)

    @unchecked
    def _plan_next_step(self, step: float, error: float) -> None:
        eighth_root = math.sqrt(math.sqrt(math.sqrt(error / self.tolerance)))
        wanted = step * max(0.1, 0.8 / max(eighth_root, 0.2))
        self.next_step = min(max(wanted, _SHORTEST_STEP * self._time_scale()), self.dt)
        if self.next_step < _BRIEFEST_ENCOUNTER * self._time_scale():
            self._examine_tiny_step()
        else:
            self.tiny_steps = 0

    @rare
    def _examine_tiny_step(self) -> None:
        self.forces.show(self.reached, self.integrator.state)
        strength, one, other, squared = self.forces.tightest_pair(self.integrator.state, self.integrator.carry)
        briefest = _BRIEFEST_ENCOUNTER * self._time_scale()
        if strength * briefest * briefest > 1:
            self._refuse_encounter(one, other, squared)
        self.tiny_steps += 1
        if self.tiny_steps > _MOST_TINY_STEPS:
            self._refuse_abrupt_force()

    @interpreted
    def _refuse_encounter(self, one: int, other: int, squared_distance: float) -> None:
        agents = self.population.agents
        raise MotionError(
            f"{agents[one]} and {agents[other]} come within {math.sqrt(squared_distance):.3g} of each other at time "
            f"{self.reached:.9g}, too close to follow accurately; soften their pull, or merge them"
        )

    @interpreted
    def _refuse_abrupt_force(self) -> None:
        raise MotionError(f"a force is not finite, or changes too abruptly to follow, at time {self.reached:.9g}")

    @unchecked
    def _arrive(self, time: float) -> None:
        self._require_finite(self.integrator.trial)
        self.forces.show(time, self.integrator.trial)
        if self.reached < time:
            self._feel_forces()
        self.under_way = False

    @unchecked
    def _require_finite(self, state: Vector) -> None:
        for i in range(len(state)):
            if not math.isfinite(state[i]):
                particle = self.population.agents[self.forces.first + i % self.forces.span]
                raise MotionError(f"the position or velocity of {particle} is not finite by time {self.reached}")
