import copy
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from support import assert_same_history, run_both

import abm
from abm.models.celestial import Body, CelestialModel, G, read_bodies

INTEGRATORS = ["adaptive", "euler", "rk4", "leapfrog"]
XYZ, VELOCITY = ["x", "y", "z"], ["vx", "vy", "vz"]


def system(bodies="solar", **options):
    return CelestialModel(**{"bodies": bodies, "engine": "compiled", "collect_every": None} | options)


def table(*rows):
    return pd.DataFrame(rows, columns=["name", "mass", "x", "y", "vx", "vy"])


def kepler(a, e, mean_anomaly):
    """The position on an ellipse whose pericentre is on the x axis."""
    anomaly = brentq(lambda E: E - e * math.sin(E) - mean_anomaly, mean_anomaly - 1, mean_anomaly + 1, xtol=1e-15)
    return a * np.array([math.cos(anomaly) - e, math.sqrt((1 - e) * (1 + e)) * math.sin(anomaly), 0])


def test_the_solar_system_matches_the_reference(public_data):
    start = read_bodies(public_data("de421_j2000.csv"))
    reference = pd.read_csv(public_data("solar_newtonian.csv"))
    model = system()
    pd.testing.assert_frame_equal(model.agent_table()[start.columns].reset_index(drop=True), start, check_dtype=False)
    for years in 1, 10:
        model.run_until(365.25 * years)
        expected = reference.loc[reference.years == years, XYZ]
        assert np.linalg.norm(model.space.positions() - expected, axis=1).max() < 1e-6


def test_the_solar_system_matches_an_independent_integration():
    model = system()
    start = model.agent_table()

    def slopes(time, state):
        offsets = state[:30].reshape(1, 10, 3) - state[:30].reshape(10, 1, 3)
        cubes = (np.linalg.norm(offsets, axis=2) + np.eye(10)) ** 3
        return np.r_[state[30:], G * np.einsum("ijk,ij->ik", offsets, start.mass.to_numpy() / cubes).ravel()]

    first = np.r_[start[XYZ].to_numpy().ravel(), start[VELOCITY].to_numpy().ravel()]
    expected = solve_ivp(slopes, (0, 3652.5), first, "DOP853", rtol=1e-12, atol=1e-14).y[:30, -1]
    model.run()
    assert model.time == 3652.5
    assert abs(model.space.positions().ravel() - expected).max() < 1e-6
    assert model.energy_error() < 1e-13 and model.angular_momentum_error() < 1e-13


def test_halley_follows_kepler():
    model, a = system("halley"), 0.587 / (1 - 0.967)
    period = math.tau * math.sqrt(a**3 / G)
    for share in 0.001, 0.37, 1:
        model.run_until(share * period)
        assert math.dist(model.body("halley").pos, kepler(a, 0.967, math.tau * share)) < 1e-8
    assert model.horizon == pytest.approx(period)


def test_the_figure_eight_closes():
    model = system("figure-eight")
    start = model.space.positions()
    model.run_until(6.32591398 / math.sqrt(G))
    assert abs(model.space.positions() - start).max() < 1e-6
    assert model.angular_momentum_error() < 1e-13  # its total is zero, so this is relative to the terms


@pytest.mark.parametrize(("integrator", "order", "dt"), [("euler", 1, 0.02), ("rk4", 4, 0.5), ("leapfrog", 2, 0.5)])
def test_observed_order(integrator, order, dt):
    a, e, time = 1.0, 0.3, 100.13
    bodies = table(("sun", 1, 0, 0, 0, 0), ("rock", 0, a * (1 - e), 0, 0, math.sqrt(G * (1 + e) / (1 - e))))
    errors = []
    for step in dt, dt / 2:
        model = system(bodies, integrator=integrator, dt=step)
        model.run_until(time)
        errors.append(math.dist(model.body("rock").pos, kepler(a, e, math.sqrt(G) * time)))
    assert math.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.1)


def test_circular_orbits_stay_so_except_under_euler():
    radii = {}
    for integrator in "adaptive", "euler":
        model = system("circular", integrator=integrator)
        model.run_for(730)
        radii[integrator] = np.linalg.norm(model.space.positions()[1:] - model.body("sun").pos, axis=1)
    assert radii["adaptive"] == pytest.approx([0.4, 0.72, 1, 1.5, 5.2, 9.5, 19, 30, 39], rel=2e-3)
    assert radii["euler"][2] > 1.2
    assert model.body("uranus").mass == pytest.approx(4.366e-5, rel=1e-3)


@pytest.mark.parametrize(("centre", "drift"), [(0, 0), (40, 0.003)])
@pytest.mark.parametrize("closest", [1e-2, 1e-4, 1e-6, 1e-7, 3e-8, 1e-8, 1e-10, 1e-14, 0])
def test_a_near_collision_is_resolved_or_refused(closest, centre, drift):
    """Two suns fall from 1 AU apart, and should be back there after one period."""
    a = (1 + closest) / 2
    speed = math.sqrt(2 * G * closest / a) / 2
    period = math.tau * math.sqrt(a**3 / (2 * G))
    model = system(table(("castor", 1, centre + 0.5, 0, drift, speed), ("pollux", 1, centre - 0.5, 0, drift, -speed)))
    try:
        model.run_until(1.25 * period)
    except abm.MotionError as refusal:
        assert closest < 1e-6
        assert "castor and pollux come within" in str(refusal)
        assert model.time == pytest.approx(period / 2)
    else:
        apart = np.subtract(*model.space.positions())
        assert math.dist(apart, -kepler(a, 1 - closest / a, 1.5 * math.pi)) < 1e-6


@pytest.mark.parametrize(("mass", "miss", "precision"), [(1e-9, 1e-7, 1e-6), (1e-16, 1e-11, 1e-3)])
def test_a_fast_flyby_is_not_stepped_over(mass, miss, precision):
    speed = 0.5
    model = system(table(("rock", mass, 0, 0, 0, 0), ("probe", 0, -10.123, miss, speed, 0)))
    model.run_for(40)
    probe = model.body("probe")
    assert math.atan2(-probe.vy, probe.vx) == pytest.approx(2 * math.atan(G * mass / (miss * speed**2)), rel=precision)


def test_softening_lets_bodies_pass_through_each_other():
    model = system(table(("a", 1, 0.5, 0, 0, 0), ("b", 1, -0.5, 0, 0, 0)), softening=0.01)
    model.run_for(60)
    assert model.body("a").x < 0 and model.energy_error() < 1e-10


def test_a_body_at_rest_between_balanced_pulls():
    places = np.exp(1j * (0.1 + math.tau * np.arange(3) / 3))
    model = system(
        table(("hub", 1, 0, 0, 0, 0), *(("m", 0.01, p.real, p.imag, -p.imag / 58, p.real / 58) for p in places))
    )
    model.run_for(100)
    assert model.schedule.steps_taken < 200 and math.hypot(*model.body("hub").pos) < 1e-12


def test_the_energy_of_many_bodies():
    rng = np.random.default_rng(0)
    bodies = table(*((i, *row) for i, row in enumerate(rng.random((150, 5)))))
    rows = list(bodies.itertuples())
    pairs = sum(a.mass * b.mass / math.hypot(a.x - b.x, a.y - b.y) for i, a in enumerate(rows) for b in rows[:i])
    kinetic = sum(a.mass * (a.vx**2 + a.vy**2) / 2 for a in rows)
    assert system(bodies).energy_terms() == pytest.approx([kinetic, -G * pairs], rel=1e-12)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_one_history(integrator):
    options = {"integrator": integrator, "dt": 1.7, "rng": 1}
    whole = run_both(CelestialModel, 7.3, collect_every=None, **options)
    cut = CelestialModel(engine="compiled", collect_every=0.3, **options)
    for time, duplicate in (1.7, copy.deepcopy), (2.05, lambda model: pickle.loads(pickle.dumps(model))):
        cut.run_until(time)
        cut = duplicate(cut)
    cut.run_until(7.3)
    pd.testing.assert_frame_equal(cut.agent_table(), whole.agent_table(), check_exact=True)
    assert cut.schedule.steps_taken == whole.schedule.steps_taken


def test_engines_agree_on_many_bodies():
    rng = np.random.default_rng(0)
    bodies = table(*((i, *row) for i, row in enumerate(rng.random((31, 5)))))
    assert run_both(CelestialModel, 3, bodies=bodies, integrator="leapfrog").time == 3


@pytest.mark.parametrize("change", ["mass", "velocity", "removal", "birth"])
def test_a_change_between_runs_acts_from_that_moment(change):
    model = system("figure-eight")
    model.run_until(10.5)
    if change == "mass":
        model.body("a").mass = 3
    elif change == "velocity":
        model.body("a").vz = 0.01
    elif change == "removal":
        model.body("b").remove()
    else:
        Body(model, name="d", mass=1, z=2)
    fresh = system(model.agent_table())
    model.run_for(5)
    fresh.run_for(5)
    assert abs(model.space.positions() - fresh.space.positions()).max() < 1e-13


def test_the_spacecraft_example_stays_compiled_and_gains_the_work_of_its_thrust():
    voyage = abm.load_model(Path(__file__).parents[2] / "examples" / "spacecraft.py")
    alone = table(("sun", 1, 0, 0, 0, 0))
    assert run_both(voyage, 3, bodies=alone, burn=1.4).distance() > 0
    model = voyage(bodies=alone, thrust=2e-7, burn=3000.3, engine="compiled", collect_every=None)
    model.run_until(4000)
    craft = model.craft
    speed_at_mean_distance = math.sqrt(2 * G / model.distance() - craft.vx**2 - craft.vy**2)
    assert math.sqrt(G) - speed_at_mean_distance == pytest.approx(2e-7 * 3000.3, rel=1e-4)  # Edelbaum's spiral


HEADER = "name,mass,x,y,z,vx,vy,vz\nsun,1,0,0,0,0,0,0\n"


def test_bodies_in_a_plane_from_a_file(tmp_path):
    (tmp_path / "two.csv").write_text("Name;Mass;x;y;vx;vy\nsun;1;0;0;0;0\nNA;0;1,5;0;0;0,014\n")
    model = system(str(tmp_path / "two.csv"))
    assert_same_history(model, copy.deepcopy(model))
    assert (model.body("NA").pos, model.body("NA").vy, model.body("NA").vz) == ((1.5, 0, 0), 0.014, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "twin,1,0,-0.0,0,1,0,0", r"line 3: 'twin' is in the same place as 'sun' \(line 2\)"),
        (HEADER + "odd,-1,1,0,0,0,0,0", r"line 3: mass is negative \(-1.0\)"),
        (HEADER + "odd,1,far,0,0,0,0,0", "line 3: x .*far"),
        (HEADER + "odd,1,1,0,0,inf,0,0", "line 3: vx must be a number"),
        (HEADER + "odd,1,1,0,0,0,,0", "line 3: vy has no value"),
        (HEADER + ",1,1,0,0,0,0,0", "line 3: name has no value"),
        ("name,x,y,vx,vy\nsun,0,0,0,0", "no column 'mass'"),
        ("name,mass,x,y,z,vx,vy\nsun,1,0,0,0,0,0", "no column 'vz'"),
        ("name,mass,x,y,vx\nsun,1,0,0,0", "vy"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "bodies.csv").write_text(text)
    with pytest.raises(abm.InputError, match=f"bodies.csv: .*{message}"):
        system(tmp_path / "bodies.csv")


@pytest.mark.parametrize(
    ("bodies", "message"),
    [
        (table(("a", 1, 0, 0, 0, 0), ("b", "heavy", 1, 0, 0, 0)), "row 1: mass must be a number.*'heavy'"),
        (table(), "1 to 50,000 bodies, not 0"),
        ("solra", "one of solar, circular"),
    ],
)
def test_other_faulty_bodies_are_refused(bodies, message):
    with pytest.raises(abm.InputError, match=message):
        system(bodies)
