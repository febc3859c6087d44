"""Everyday work around a run, beside plain Mesa or a library: starting, collecting, agent sets, files and figures.

All inputs are simulated. No figure here is a target.
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mesa
import networkx as nx
import numpy as np
import pandas as pd
from timing import Job, Result, medians, shown, speedup

import abm
from abm import visualizations
from abm.models.voter import VoterModel

NODES, EDGES, ROWS = 200_000, 1_000_000, 1_000_000


class Trader(abm.Agent):
    wealth: int = 1

    def step(self) -> None:
        if self.wealth > 0:
            self.wealth -= 1
            self.model.random_agent(Trader).wealth += 1


class FieldTrader(Trader):
    wealth: int = abm.reported(1)


class MethodTrader(Trader):
    @abm.reporter
    def is_broke(self) -> bool:
        return self.wealth == 0


class Market(abm.Model):
    traders: int = abm.param(100)
    trader_class: Any = abm.param(Trader)

    def setup(self) -> None:
        self.trader_class.create_agents(self, self.traders)

    def step(self) -> None:
        self.agents.shuffle_do("step")

    @abm.reporter
    def richest(self) -> Any:
        return self.agents.agg("wealth", max)


class MesaTrader(mesa.Agent):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.wealth = 1

    def step(self) -> None:
        if self.wealth > 0:
            self.wealth -= 1
            self.random.choice(self.model.traders).wealth += 1

    def is_broke(self) -> bool:
        return self.wealth == 0


class MesaMarket(mesa.Model):
    def __init__(self, traders: int, rng: int, agent_reporters: Any = None) -> None:
        super().__init__(rng=rng)
        self.traders = [MesaTrader(self) for _ in range(traders)]
        richest = {"richest": lambda model: model.agents.agg("wealth", max)}
        self.datacollector = mesa.DataCollector(richest, agent_reporters)
        self.datacollector.collect(self)

    def step(self) -> None:
        self.agents.shuffle_do("step")
        self.datacollector.collect(self)


def beside(case: str, ours: Job, peer_name: str, peer: Job, rounds: int = 3, repeats: int = 1) -> Result:
    own, theirs = medians((ours, repeats), (peer, repeats), rounds=rounds)
    return speedup(case, own, peer_name, theirs, None)


def alone(case: str, job: Job, rounds: int = 3) -> Result:
    return Result(case, shown(*medians((job, 1), rounds=rounds)), "", "", "", True)


def python(*arguments: str) -> Job:
    return lambda _: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def starting() -> Iterator[Result]:
    yield beside("import abm.Model", python("-c", "from abm import Model"), "Mesa", python("-c", "import mesa"))
    for command in "--help", "list":
        yield alone(f"abm {command}", python("-m", "abm", command))
    for command in "run voter", "experiment voter --replicates 4 --workers 2":
        yield alone(f"abm {command}", python("-m", "abm", *command.split(), "--seed", "1"), rounds=1)


def market(case: str, traders: int, steps: int, trader_class: type = Trader, agent_reporters: Any = None) -> Result:
    def run(model: Any) -> None:
        for _ in range(steps):
            model.step()
        collector = model.datacollector
        (collector.get_agent_vars_dataframe if agent_reporters else collector.get_model_vars_dataframe)()

    return beside(
        f"{traders:,} traders, {steps:,} steps, {case}",
        lambda seed: run(Market(traders=traders, trader_class=trader_class, rng=seed, engine="compiled")),
        "Mesa",
        lambda seed: run(MesaMarket(traders, seed, agent_reporters)),
    )


def collecting() -> Iterator[Result]:
    for traders, steps in (10, 2000), (10_000, 20):
        yield market("shuffle_do and a reporter", traders, steps)
    yield market("a field of each recorded", 10_000, 20, FieldTrader, {"wealth": "wealth"})
    yield market("a method of each recorded", 10_000, 20, MethodTrader, {"is_broke": MesaTrader.is_broke})
    for name in "voter", "celestial":
        yield every_step(name)


def every_step(name: str) -> Result:
    cls: Any = abm.load_model(name)
    return beside(
        f"{name}, recorded at each unit of time",
        lambda seed: cls(rng=seed).run(),
        "first and last",
        lambda seed: cls(rng=seed, collect_every=None).run(),
    )


SET_OPERATIONS: dict[str, Callable[[Any], object]] = {
    "get": lambda agents: agents.get("wealth"),
    "select": lambda agents: agents.select(lambda agent: agent.wealth > 1),
    "groupby": lambda agents: agents.groupby("wealth").count(),
    "sort": lambda agents: agents.sort("wealth"),
    "a Python loop": lambda agents: sum(agent.wealth for agent in agents),
    "set": lambda agents: agents.set("wealth", 1),
}


def agent_sets(traders: int = 100_000) -> Iterator[Result]:
    ours, theirs = Market(traders=traders, rng=1), MesaMarket(traders, 1)
    for model in ours, theirs:
        for _ in range(3):
            model.step()

    def timed(name: str) -> Result:
        operate = SET_OPERATIONS[name]
        case = f"{traders:,} agents: {name}"
        return beside(case, lambda _: operate(ours.agents), "Mesa", lambda _: operate(theirs.agents), rounds=5)

    yield from map(timed, SET_OPERATIONS)


def networks(folder: Path) -> Iterator[Result]:
    path, ends = folder / "edges.txt", np.random.default_rng(0).integers(0, NODES, (EDGES, 2))
    pd.DataFrame(ends).to_csv(path, sep=" ", header=False, index=False)
    reading = (lambda _: abm.read_network(path)), "networkx", (lambda _: nx.read_edgelist(path, nodetype=int))
    yield beside("a million edges: reading", *reading, rounds=1)
    graph = nx.Graph(ends.tolist())
    yield alone("a million edges: a Network from networkx", lambda _: abm.Network(graph), rounds=1)
    graph.clear()
    model = VoterModel(network=path, rng=1)
    yield alone("a million edges: 10 sweeps of voters, each recorded", lambda _: model.run_for(10))

    def plot(seed: int) -> None:
        # Seed 0 is the untimed run. A network keeps its layout, so that one is of another.
        visualizations.plot(model if seed else VoterModel(size=8)).savefig(io.BytesIO(), format="png")

    yield alone("a million edges: layout and PNG", plot, rounds=1)


def files(folder: Path) -> Iterator[Result]:
    path, rng = folder / "table.csv", np.random.default_rng(0)
    columns = {"x": rng.normal(size=ROWS), "n": rng.integers(0, 99, ROWS), "side": rng.choice(["east", "west"], ROWS)}
    pd.DataFrame(columns).to_csv(path, index=False)
    yield beside("a million rows of CSV", lambda _: abm.read_table(path), "pandas", lambda _: pd.read_csv(path))
    film = folder / "voter.gif"
    yield alone("voter as a GIF of 101 frames", lambda seed: visualizations.save_video(VoterModel(rng=seed), film), 1)


def studies() -> Iterator[Result]:
    def study(seed: int, **options: Any) -> Any:
        return abm.experiment("voter", rng=seed, workers=1, progress=False, **options)

    graph = nx.barabasi_albert_graph(5000, 4, seed=1)
    yield alone(
        "20 short runs on a graph of 20,000 edges",
        lambda seed: study(seed, fixed={"network": graph}, until=20, replicates=20),
    )
    done = study(1, vary={"prophets": [0, 1]}, fixed={"size": 30}, replicates=100)
    yield alone("200 runs, 500 times, 4 reporters: summary", lambda _: done.summary())
    yield alone("200 runs, 500 times, 4 reporters: bands", lambda _: done.bands())


def results() -> Iterator[Result]:
    yield from starting()
    yield from collecting()
    yield from agent_sets()
    with tempfile.TemporaryDirectory() as folder:
        yield from networks(Path(folder))
        yield from files(Path(folder))
    yield from studies()
