import mesa
import mesa.examples
import networkx as nx
import numpy as np
import pytest

import abm
from abm.experiments.fingerprints import fingerprint
from abm.models.voter import VoterModel
from abm.running import Run, parameters_of, parse_parameters, private_copy


class Walk(mesa.Model):
    def __init__(self, stride=1, limit: int = 1000, label="walk", rng=None):
        super().__init__(rng=rng)
        self.place, self.stride, self.limit = 0.0, stride, limit
        self.records = mesa.DataCollector({"place": "place"})
        self.records.collect(self)

    def step(self):
        self.place += self.stride * self.random.random()
        self.running = self.steps < self.limit
        self.records.collect(self)


class Custom(abm.Model):
    size: int = abm.param(3, min=1)

    def __init__(self, extra=2, seed=None):
        super().__init__(rng=seed)
        self.total = self.size + extra + self.random.random()

    @abm.reporter
    def sum(self):
        return self.total


def test_a_run_matches_the_model_used_directly():
    run = Run(VoterModel, {"size": 6}, seed=3, engine="python", every=0.5)
    run.run(2)
    model = VoterModel(size=6, rng=3, engine="python", collect_every=0.5)
    model.run_until(2)
    assert run.table().equals(model.datacollector.get_model_vars_dataframe())
    assert (run.time, run.seed, run.engine, run.stopped) == (2, 3, "python", False)


@pytest.mark.parametrize("cls", [Walk, Custom])
def test_an_unseeded_run_gives_the_seed_that_replays_it(cls):
    first = Run(cls)
    again, other = Run(cls, seed=first.seed), Run(cls, seed=first.seed + 1)
    for run in (first, again, other):
        run.run(3)
    assert first.table().equals(again.table()) and not first.table().equals(other.table())


@pytest.mark.parametrize("cls", [Walk, Custom])
@pytest.mark.parametrize(("every", "times"), [(1, [0, 1, 2, 3, 4, 5]), (2, [0, 2, 4, 5]), (None, [0, 5])])
def test_records_follow_the_interval_and_hold_both_ends(cls, every, times):
    run = Run(cls, seed=1, every=every)
    run.run(5)
    assert list(run.table().index) == times


def test_a_custom_constructor_takes_its_own_keywords_and_the_declared_parameters():
    assert list(parameters_of(Custom)) == ["size", "extra"]
    assert int(Run(Custom, {"size": 10, "extra": 20}, seed=1, engine="python").model.total) == 30


def test_keywords_are_followed_through_kwargs():
    class Longer(Walk):
        def __init__(self, factor, **others):
            super().__init__(**others)

    assert list(parameters_of(Longer)) == ["factor", "stride", "limit", "label"]
    assert Run(Longer, {"factor": 1, "stride": 4}, seed=1).model.stride == 4
    with pytest.raises(abm.ParameterError, match="needs a value for 'factor'"):
        Run(Longer, seed=1)


def test_keywords_are_parsed_by_their_annotation_or_default():
    assert parse_parameters(Walk, {"stride": "1.5", "label": "12"}) == {"stride": 1.5, "label": "12"}


@pytest.mark.parametrize(
    ("texts", "message"),
    [({"limit": "1.5"}, "whole number"), ({"stride": "far"}, "a number"), ({"strid": "1"}, "'stride'")],
)
def test_wrong_keywords_are_refused(texts, message):
    with pytest.raises(abm.ParameterError, match=message):
        parse_parameters(Walk, texts)


def test_a_plain_model_stops_itself_or_at_the_default_horizon():
    short, long = Run(Walk, {"limit": 4}, seed=1), Run(Walk, seed=1)
    seen = []
    short.run(progress=seen.append)
    long.run()
    assert seen == [1, 2, 3, 4] and short.stopped
    assert (long.time, long.stopped) == (100, False)


@pytest.mark.parametrize("base", [mesa.Model, abm.Model])
def test_a_seed_that_would_be_ignored_is_refused(base):
    class Closed(base):
        def __init__(self):
            super().__init__()

    class Swallowing(base):
        def __init__(self, **ignored):
            super().__init__()

    for cls in (Closed, Swallowing):
        assert Run(cls).seed is None
        with pytest.raises(abm.ParameterError, match="cannot be seeded"):
            Run(cls, seed=1)


def test_a_plain_model_cannot_be_compiled():
    with pytest.raises(abm.InputError, match="plain Mesa"):
        Run(Walk, seed=1, engine="compiled")


@pytest.mark.parametrize(("every", "times"), [(2, [0, 2, 4, 5]), (None, [0, 5])])
def test_a_mesa_collector_on_an_abm_model_gets_its_times(every, times):
    class Stock(abm.Model):
        def setup(self):
            self.datacollector = mesa.DataCollector({"clock": lambda model: model.time})

    run = Run(Stock, seed=1, every=every)
    run.run(5)
    assert list(run.table().index) == list(run.table()["clock"]) == times


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", mesa.examples.__all__)
def test_mesa_s_examples_run(name):
    run = Run(getattr(mesa.examples, name), seed=1)
    run.run(1)
    assert run.seed == 1 and run.table().index[-1] == 1


def test_an_example_takes_parameters_and_replays_on_any_mesa():
    runs = [Run(mesa.examples.WolfSheep, {"initial_sheep": 7}, seed=1) for _ in range(2)]
    for run in runs:
        run.run(3)
    assert runs[0].table()["Sheep"].iloc[0] == 7 and runs[0].table().equals(runs[1].table())


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("extra", [1.5, [1, (2, "three")], {"a set"}, np.zeros(2), lambda: 0])
def test_a_runs_graph_is_its_own_and_alike_in_every_way(kind, extra):
    graph = kind([(3, 1), (2, "x"), (1, 2), ((0, 0), 1)])
    graph.add_edge(2, 3, extra=extra, visits=[])
    edges, digest = repr(graph.edges(data=True)), fingerprint(graph)
    copies = private_copy({"one": graph, "again": graph, "view": graph.subgraph([2, 3])})
    own = copies["one"]
    assert (own is copies["again"], repr(own.edges(data=True)), fingerprint(own)) == (True, edges, digest)
    assert [list(own[node]) for node in own] == [list(graph[node]) for node in graph]

    data = own[2][3][0] if own.is_multigraph() else own[2][3]
    data["visits"].append(1)
    assert "'visits': [1]" in repr(own.pred[3][2] if own.is_directed() else own[3][2])
    assert fingerprint(own) != digest
    own.remove_node(1)
    assert (repr(graph.edges(data=True)), fingerprint(graph)) == (edges, digest)
