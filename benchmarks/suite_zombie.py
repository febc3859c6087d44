"""The zombie grid, small and large, beside plain Mesa at the small size."""

from collections.abc import Iterator

from mesa_zombie import MesaZombieModel
from timing import Job, Result, medians, shown, speedup

from abm.models.zombie import ZombieModel

SMALL, LARGE, STEPS = 100, 2000, 30


def in_mesa(seed: int) -> None:
    model = MesaZombieModel(SMALL, 200, 10, seed)
    for _ in range(STEPS):
        model.step()
    assert 1800 < sum(not person.zombie for person in model.agents) < 2000


def ours(size: int, order: str = "random") -> Job:
    def job(seed: int) -> None:
        shares = {"initial_zombies": size**2 // 50, "refuge": size // 10}
        model = ZombieModel(size=size, order=order, **shares, rng=seed, engine="compiled", collect_every=None)
        model.run_for(STEPS)
        assert 0.18 < model.humans() / size**2 < 0.2

    return job


def results() -> Iterator[Result]:
    peer, small = medians((in_mesa, 1), (ours(SMALL), 20))
    yield speedup(f"zombie, {SMALL}x{SMALL}, {STEPS} steps", small, "Mesa", peer, None)
    for order in "random", "raster":
        [large] = medians((ours(LARGE, order), 1), rounds=3)
        each = f"{shown(large / LARGE**2 / STEPS)} a turn"
        yield Result(f"zombie, {LARGE}x{LARGE}, {order} order", shown(large), "", each, "", True)
