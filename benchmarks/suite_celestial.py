"""Leapfrog steps of the celestial model, beside REBOUND's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import rebound
from timing import Result, medians, speedup

from abm.models.celestial import CelestialModel, G
from abm.models.celestial.systems import solar


def disc(count: int) -> pd.DataFrame:
    """A sun, and small bodies on nearly circular orbits round it."""
    rng = np.random.default_rng(0)
    radius, angle = rng.uniform(1, 30, count), rng.uniform(0, 2 * np.pi, count)
    place = radius * np.exp(1j * angle)
    velocity = 1j * np.sqrt(G / radius) * np.exp(1j * angle)
    columns = {"mass": 1e-9, "x": place.real, "y": place.imag, "z": rng.normal(0, 0.1, count)}
    bodies = pd.DataFrame(columns | {"vx": velocity.real, "vy": velocity.imag, "vz": 0.0})
    bodies.loc[0] = [1, 0, 0, 0, 0, 0, 0]
    return bodies.assign(name=bodies.index)


def compare(bodies: pd.DataFrame, steps: int) -> Result:
    ends = {}

    def ours(seed: int) -> None:
        model = CelestialModel(bodies=bodies, integrator="leapfrog", dt=1, engine="compiled", collect_every=None)
        model.run_for(steps)
        ends["ours"] = model.space.positions()

    def peer(seed: int) -> None:
        simulation = rebound.Simulation()
        simulation.G, simulation.integrator, simulation.dt = G, "leapfrog", 1
        for b in bodies.itertuples():
            simulation.add(m=b.mass, x=b.x, y=b.y, z=b.z, vx=b.vx, vy=b.vy, vz=b.vz)
        simulation.steps(steps)
        ends["peer"] = [particle.xyz for particle in simulation.particles]

    our_time, peer_time = medians((ours, 1), (peer, 1))
    np.testing.assert_allclose(ends["ours"], ends["peer"], atol=1e-4)
    return speedup(f"leapfrog, {len(bodies):,} bodies: a step", our_time / steps, "REBOUND", peer_time / steps, 2)


def results() -> Iterator[Result]:
    yield compare(solar(), 2_000_000)
    yield compare(disc(1000), 400)
