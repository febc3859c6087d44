"""The six cases of JuliaDynamics' comparison of agent frameworks, beside plain Mesa.

Each required ratio restates the time of Ark.jl, the comparison's fastest entry, as a multiple of Mesa's: Ark's own in
the small cases, and twice as fast in the large.
"""

import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

from mesa_field import MesaFlockingModel, MesaSchellingModel, MesaWolfSheepModel
from scipy import stats
from timing import Job, Result, medians, speedup

import abm

PEERS = {"schelling": MesaSchellingModel, "flocking": MesaFlockingModel, "wolf-sheep": MesaWolfSheepModel}
LEAST_P_VALUE = 0.001


class Case(NamedTuple):
    model: str
    steps: int
    required: float
    parameters: dict[str, Any]


def animals(size: int, sheep: int, wolves: int, regrowth: int, fertility: float) -> dict[str, Any]:
    rates = {"regrowth": regrowth, "sheep_fertility": fertility, "wolf_fertility": fertility / 2}
    return {"size": size, "sheep": sheep, "wolves": wolves, **rates}


CASES = {
    "schelling-small": Case("schelling", 20, 66, {"size": 40, "population": 1000, "radius": 1, "min_same": 3}),
    "schelling-large": Case("schelling", 20, 135, {"size": 100, "population": 8000, "radius": 2, "min_same": 8}),
    "flocking-small": Case("flocking", 100, 147, {"size": 100, "population": 200, "sight": 5.0}),
    "flocking-large": Case("flocking", 100, 190, {"size": 150, "population": 400, "sight": 15.0}),
    "wolf-sheep-small": Case("wolf-sheep", 100, 54, animals(25, 60, 40, 20, 0.2)),
    "wolf-sheep-large": Case("wolf-sheep", 100, 157, animals(100, 1000, 500, 10, 0.4)),
}


def ours(case: Case, outcomes: dict[int, Any]) -> Job:
    cls = abm.load_model(case.model)

    def job(seed: int) -> None:
        model = cls(**case.parameters, rng=seed, engine="compiled", collect_every=None)
        model.run_for(case.steps)
        outcomes[seed] = [getattr(model, name)() for name in cls.reporters]

    return job


def in_mesa(case: Case, outcomes: dict[int, Any]) -> Job:
    reporters = abm.load_model(case.model).reporters

    def job(seed: int) -> None:
        model = PEERS[case.model](**case.parameters, rng=seed)
        for _ in range(case.steps):
            model.step()
        outcomes[seed] = [getattr(model, name)() for name in reporters]

    return job


def compared(name: str) -> Iterator[Result]:
    case, our_outcomes, their_outcomes = CASES[name], {}, {}
    peer_runs = 4 if name in ("schelling-small", "wolf-sheep-small") else 1
    peer, own = medians((in_mesa(case, their_outcomes), peer_runs), (ours(case, our_outcomes), 20))
    yield speedup(name, own, "Mesa", peer, case.required)
    for i, reporter in enumerate(abm.load_model(case.model).reporters):
        samples = [[outcome[i] for outcome in outcomes.values()] for outcomes in (our_outcomes, their_outcomes)]
        p = stats.ttest_ind(*samples).pvalue
        own, peer = (f"{statistics.mean(sample):.5g} (n={len(sample)})" for sample in samples)
        yield Result(
            f"  mean {reporter}", own, f"Mesa {peer}", f"p = {p:.2g}", f"p > {LEAST_P_VALUE}", p > LEAST_P_VALUE
        )


def results() -> Iterator[Result]:
    for name in CASES:
        yield from compared(name)
