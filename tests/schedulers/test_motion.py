import math
import traceback

import numpy as np
import pytest
from support import ENGINES, run_both

import abm


class Bob(abm.Particle):
    """On a damped spring."""

    def acceleration(self):
        return -self.x - 0.2 * self.vx, 0.0, 0.0


class Spring(abm.Model):
    integrator: str = abm.param("adaptive")
    dt: float = abm.param(0.5)

    def setup(self):
        self.bob = Bob(self, x=1)
        self.schedule = abm.Motion(integrator=self.integrator, dt=self.dt)


def spring_error(**options):
    model = Spring(engine="compiled", **options)
    model.run_until(7.7)
    turn = math.sqrt(0.99)
    return abs(model.bob.x - math.exp(-0.77) * (math.cos(turn * 7.7) + 0.1 / turn * math.sin(turn * 7.7)))


def test_a_force_of_ones_own_with_drag():
    assert spring_error() < 1e-13
    errors = [spring_error(integrator="leapfrog", dt=dt) for dt in (0.02, 0.01)]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)


class Ion(abm.Particle):
    charge: float = 1.0
    reach: float = 100.0

    def pull(self, other, squared_distance):
        return -self.charge * other.charge * math.sqrt(self.reach - squared_distance) / squared_distance

    def step(self):
        if self.model.time == 2 and self.unique_id == 3:
            self.remove()
        elif self.model.time == 3 and len(self.neighbors(2.0)) > 2:
            self.spawn((self.x, self.y, 1.0))


class Follower(Ion):
    def pull(self, other, squared_distance):
        return 0.01 if squared_distance > 1 else 0.0


class Bystander(abm.Agent):
    x: float = 7.0


class Plasma(abm.Model):
    def setup(self):
        self.space = abm.OpenSpace()
        for cls in [Ion, Bystander, Ion, Follower] * 4:
            if cls is Bystander:
                cls(self)
            else:
                cls(self, charge=0.02, pos=(*self.rng.uniform(0, 3, 2).tolist(), 0))
        self.schedule = abm.Motion(Ion, integrator="leapfrog", dt=0.3)


def test_mixed_laws_births_and_removals_have_one_history_and_leave_other_agents_alone():
    model = run_both(Plasma, 4.5)
    assert model.count_agents(Ion) > 12
    assert 3 not in model.agent_table().index
    assert model.column(Bystander, "x").tolist() == [7] * 4


def test_each_pair_pulls_by_the_law_of_each_of_the_two():
    model = Plasma(rng=2, engine="compiled")
    ions = [agent for agent in model.agents if isinstance(agent, Ion)]
    points = model.space.positions(Ion)
    expected = [
        sum(a.pull(b, (q - p) @ (q - p)) * (q - p) for b, q in zip(ions, points, strict=True) if b is not a)
        for a, p in zip(ions, points, strict=True)
    ]
    model.run_for(0.25)  # from rest, leapfrog's first kick is at the starting places
    np.testing.assert_allclose([(ion.vx, ion.vy, ion.vz) for ion in ions], 0.25 * np.array(expected), rtol=1e-12)


class Grain(abm.Particle):
    reach: float = 100.0

    def pull(self, other, squared_distance):
        # A comparison swallows NaN and infinity, so only the checks themselves can notice.
        return 0.001 if math.sqrt(other.reach - squared_distance) / squared_distance > 0 else 0.0


class Sand(abm.Model):
    def setup(self):
        self.grains = Grain.create_agents(self, 7, x=np.arange(7))
        self.schedule = abm.Motion(integrator="leapfrog")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("field", "value", "error"), [("x", 2.0, ZeroDivisionError), ("reach", 1.0, ValueError)])
def test_a_check_in_a_pair_law_raises_from_its_line_and_leaves_a_true_state(engine, field, value, error):
    model = Sand(engine=engine)
    setattr(model.grains[5], field, value)
    before = model.agent_table()
    with pytest.raises(error) as raised:
        model.step()
    assert traceback.extract_tb(raised.tb)[-1].name == "pull"
    assert model.time == 0 and model.agent_table().equals(before)


def test_a_law_with_effects_is_called_just_once_each_way_for_each_pair():
    class Counting(abm.Particle):
        def pull(self, other, squared_distance):
            self.model.calls += 1
            return 0

    class Counted(abm.Model):
        calls: int = 0

        def setup(self):
            Counting.create_agents(self, 6, x=np.arange(6))
            self.schedule = abm.Motion(integrator="leapfrog")

    model = Counted(engine="compiled")
    model.run_for(2)
    assert model.calls == 2 * 6 * 5


@pytest.mark.parametrize(
    ("force", "message"),
    [(lambda self: math.nan, "not finite"), (lambda self: -math.copysign(1, self.vx), "too abruptly")],
)
def test_a_force_that_cannot_be_followed_is_refused(force, message):
    class Slider(abm.Particle):
        def acceleration(self):
            return force(self), 0.0, 0.0

    model = abm.Model(engine="python")
    Slider(model, vx=0.5)
    model.schedule = abm.Motion()
    with pytest.raises(abm.MotionError, match=message):
        model.run_for(2)


@pytest.mark.parametrize("options", [{"integrator": "rk5"}, {"dt": 0}, {"dt": math.nan}, {"tolerance": 0}])
def test_bad_options(options):
    with pytest.raises(abm.InputError, match=next(iter(options))):
        abm.Motion(**options)
