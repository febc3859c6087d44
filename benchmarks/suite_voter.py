"""The voter model and the README's Town, beside plain Mesa."""

from collections.abc import Iterator
from pathlib import Path

from mesa_voter import MesaVoterModel
from timing import Job, Result, in_fresh_process, medians, shown, speedup

import abm

SIDE, SWEEPS = 100, 100

LARGE_LATTICE = """
import json, time, tracemalloc, statistics
from abm.models.voter import VoterModel
VoterModel(size=10, rng=0).step()
times = []
for seed in range(5):
    start = time.perf_counter()
    VoterModel(size=1000, rng=seed)
    times.append(time.perf_counter() - start)
tracemalloc.start()
VoterModel(size=1000, rng=0, engine="compiled").run_for(3)
print(json.dumps([statistics.median(times), tracemalloc.get_traced_memory()[1] / 1000**2]))
"""


def in_mesa(seed: int) -> None:
    model = MesaVoterModel(SIDE, seed)
    for _ in range(SWEEPS):
        model.step()


def ours(model_class: type[abm.Model], engine: str) -> Job:
    def job(seed: int) -> None:
        model = model_class(size=SIDE, rng=seed, engine=engine, collect_every=None)
        model.run_for(SWEEPS)
        assert model.time == SWEEPS

    return job


def results() -> Iterator[Result]:
    voter = abm.load_model("voter")
    town = abm.load_model(str(Path(__file__).parents[1] / "examples" / "town.py"))
    cases = [
        ("voter, 100x100, 100 sweeps", ours(voter, "compiled"), 20, 300),
        ("Town, likewise", ours(town, "compiled"), 20, 200),
        ("voter, interpreted", ours(voter, "python"), 1, 0.5),
        ("Town, interpreted", ours(town, "python"), 1, 0.5),
    ]
    peer, *times = medians((in_mesa, 1), *((job, repeats) for _, job, repeats, _ in cases))
    for (case, _, _, required), seconds in zip(cases, times, strict=True):
        yield speedup(case, seconds, "Mesa", peer, required)

    build, memory = in_fresh_process(LARGE_LATTICE)
    yield Result("voter, 1000x1000: build", shown(build), "", shown(build), "0.2 s", build <= 0.2)
    yield Result("  peak memory, running", f"{memory:.0f} MB", "", f"{memory:.0f} B an agent", "64 B", memory <= 64)
