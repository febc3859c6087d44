"""Replicates of the queue beside a SimPy loop, a second core, and the memory of a large study."""

import os
from collections.abc import Iterator

from simpy_queue import run_queue
from timing import Job, Result, in_fresh_process, medians, shown, speedup

import abm

REPLICATES, LONG_RUNS = 10_000, 16

LARGE_STUDY = """
import json, tempfile, time
import abm
from timing import peak_bytes

class Walk(abm.Model):
    x: float = 0.0

    def step(self):
        self.x += 1 if self.seed >> self.steps & 1 else -1

    @abm.reporter
    def position(self):
        return self.x

def peak_after(replicates):
    with tempfile.TemporaryDirectory() as folder:
        results = abm.experiment(Walk, until=10, replicates=replicates, rng=1, workers=1, out=folder)
        assert results.bands()["runs"].tolist() == [replicates] * 11
    return peak_bytes() / 1e6

small, start = peak_after(10_000), time.perf_counter()
print(json.dumps([small, peak_after(100_000), time.perf_counter() - start]))
"""


def count(seed: int) -> int:
    return REPLICATES if seed else 10  # seed 0 is the untimed run, which has only to compile


def in_simpy(seed: int) -> None:
    for replicate in range(count(seed)):
        run_queue(100, 1.0, 1, seed * REPLICATES + replicate)


def short_runs(seed: int) -> None:
    results = abm.experiment("queue", replicates=count(seed), every=None, rng=seed, workers=1, engine="compiled")
    assert results.summary("mean_wait")["runs"].tolist() == [count(seed)]


def long_runs(workers: int) -> Job:
    fixed = {"customers": 1_000_000, "arrival_rate": 0.9, "keep_records": False}

    def job(seed: int) -> None:
        options = {"replicates": LONG_RUNS, "every": None, "rng": seed, "engine": "compiled"}
        assert abm.experiment("queue", fixed=fixed, workers=workers, **options).failures.empty

    return job


def results() -> Iterator[Result]:
    peer, ours = medians((in_simpy, 1), (short_runs, 1), rounds=1)
    yield speedup(f"{REPLICATES:,} replicates of the queue", ours, "SimPy", peer, 5)
    if (os.cpu_count() or 1) > 1:
        one, two = medians((long_runs(1), 1), (long_runs(2), 1), rounds=2)
        yield speedup(f"{LONG_RUNS} long runs on two cores", two, "one core", one, 1.7)
    small, large, seconds = in_fresh_process(LARGE_STUDY)
    peaks = f"{large:.0f} MB", f"10,000 runs {small:.0f} MB", f"+{large - small:.0f} MB"
    yield Result(f"100,000 runs with series ({shown(seconds)}): peak memory", *peaks, "+150 MB", large - small < 150)
