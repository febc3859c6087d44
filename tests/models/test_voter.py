"""The voter model's right answers. Each tolerance is four standard errors, or p > 0.001."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from scipy import stats
from support import run_both

import abm
from abm.models.voter import Opinion, Prophet, Voter, VoterModel


def finished(runs, until=math.inf, **parameters):
    for seed in range(runs):
        model = VoterModel(rng=seed, engine="compiled", collect_every=None, **parameters)
        model.run_until(until)
        yield model


def opinions(model):
    return tuple(model.space.to_array(Voter, "opinion").ravel().tolist())


def test_a_wins_with_its_degree_weighted_share():
    graph = nx.star_graph(5)
    graph.add_edge(4, 5)
    start = "ABBBAB"
    share = sum(degree for node, degree in graph.degree if start[node] == "A") / (2 * graph.number_of_edges())
    wins = sum(model.a() == 6 for model in finished(3000, network=graph, opinions=start))
    assert stats.binomtest(wins, 3000, share).pvalue > 0.001
    assert stats.binomtest(wins, 3000, 2 / 6).pvalue < 1e-9


def test_time_to_consensus_on_a_complete_graph():
    network = nx.complete_graph(100)
    times = [model.time for model in finished(1200, network=network, opinions="AB" * 50)]
    assert abs(np.mean(times) - 68.13) < 4 * stats.sem(times)


def test_the_run_stops_at_the_very_event_that_settles_it():
    # Two voters agree as soon as either clock rings.
    times = [model.time for model in finished(2000, network=nx.path_graph(2), opinions="AB")]
    assert stats.kstest(times, stats.expon(scale=0.5).cdf).pvalue > 0.001


def generator_matrix(graph, prophet, conversion, spread):
    states = list(itertools.product(range(2 if prophet is None else 3), repeat=len(graph)))
    index = {state: i for i, state in enumerate(states)}
    rates = np.zeros((len(states), len(states)))
    for state, node in itertools.product(states, set(graph) - {prophet}):
        for other in graph[node]:
            chance = conversion if other == prophet else spread if state[other] == 2 else 1
            after = (*state[:node], state[other], *state[node + 1 :])
            rates[index[state], index[after]] += chance / graph.degree[node]
    return index, rates - np.diag(rates.sum(axis=1))


@pytest.mark.parametrize(
    ("edges", "start", "prophet"),
    [
        ([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 6), (6, 3), (7, 7)], "ABABBAAB", None),
        ([(0, 1), (0, 2), (0, 3), (1, 2), (3, 4)], "AABAB", 0),
    ],
)
def test_the_law_at_a_time_is_the_generators_exponential(edges, start, prophet):
    runs, time = 5000, 1.3
    graph = nx.Graph(edges)
    models = finished(
        runs,
        time,
        network=graph.copy(),
        opinions=start,
        prophets=prophet is not None,
        placement="hubs",
        spread=0.7,
    )
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    index, rates = generator_matrix(graph, prophet, conversion=0.5, spread=0.7)
    first = tuple(2 if node == prophet else "AB".index(letter) for node, letter in enumerate(start))
    expected = runs * scipy.linalg.expm(rates * time)[index[first]]
    seen = np.bincount([index[opinions(model)] for model in models], minlength=len(index))
    common = expected > max(5, expected[expected > 1e-9].min())  # the rest are pooled
    assert not seen[expected < 1e-9].any()
    pooled = [np.append(counts[common], counts[~common].sum()) for counts in (seen, expected)]
    assert stats.chisquare(*pooled).pvalue > 0.001


def test_a_prophet_takes_all():
    network = nx.barabasi_albert_graph(60, 2, seed=1)
    for model in finished(20, network=network, prophets=1, conversion=0.1):
        assert (model.prophet(), model.disagreement(), model.running) == (60, 0, False)


def can_change(model):
    return any(voter.can_be_swayed_by(other) for voter in model.agents for other in voter.neighbors())


@pytest.mark.parametrize(
    "parameters", [{}, {"prophets": 2, "conversion": 0}, {"prophets": 1, "spread": 0}, {"share": 1}]
)
def test_it_stops_when_and_only_when_nothing_can_change(parameters):
    network = nx.disjoint_union_all([nx.path_graph(4), nx.cycle_graph(5), nx.empty_graph(2)])
    for until in 2, 400:
        for model in finished(40, until, network=network, **parameters):
            assert model.running == can_change(model)


def test_the_lattice_is_a_true_torus_of_leaning_blocks():
    model = VoterModel(rng=1, size=200)
    assert sorted(model.space.adjacent((0, 199))) == [(0, 0), (0, 198), (1, 199), (199, 199)]
    shares = (model.space.to_array(Voter, "opinion") == Opinion.A).reshape(4, 50, 4, 50).mean(axis=(1, 3))
    leans_a = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]])
    np.testing.assert_allclose(shares, np.where(leans_a, 0.8317, 0.1683), atol=4 * math.sqrt(0.14 / 2500))


def test_reporters_count_what_networkx_does():
    graph = nx.karate_club_graph()
    model = run_both(VoterModel, until=2, network=graph, prophets=2, placement="hubs")
    held = opinions(model)
    assert {agent.pos for agent in model.agents_by_type[Prophet]} == {0, 33}
    assert [model.a(), model.b(), model.prophet()] == [held.count(code) for code in range(3)]
    assert model.disagreement() == np.mean([held[u] != held[v] for u, v in graph.edges])


def test_both_engines_agree_on_the_lattice():
    assert run_both(VoterModel, until=20, size=12, prophets=3, spread=0.8).prophet() > 3


def test_opinions_by_node_label():
    model = VoterModel(network=nx.Graph([("x", "y"), ("y", "z")]), opinions={"z": "B", "y": 0, "x": Opinion.B})
    assert opinions(model) == (1, 0, 1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"size": 2, "prophets": 5}, "at most the 4 nodes"),
        ({"size": 2, "opinions": "AB"}, "2 entries for 4 nodes"),
        ({"size": 2, "opinions": "ABCA"}, "not 'C'"),
        ({"size": 1, "opinions": {}}, r"no entry for node \(0, 0\)"),
        ({"network": 5}, "networkx graph"),
    ],
)
def test_impossible_set_ups(parameters, message):
    with pytest.raises(abm.InputError, match=message):
        VoterModel(**parameters)


def test_a_subclass_with_its_own_rule_compiles_and_is_not_stopped_at_consensus():
    class Fickle(Voter):
        def step(self):
            super().step()
            if self.random.random() < 0.01:
                self.opinion = 1 - self.opinion

    class Noisy(VoterModel):
        voter_class = Fickle

    model = run_both(Noisy, until=50, size=5, layout="random", share=1)
    assert (model.time, model.running) == (50, True)
    assert model.datacollector.get_model_vars_dataframe()["b"].max() > 0


def test_on_a_real_network_with_many_components(public_data):
    [model] = finished(1, network=public_data("CA-GrQc.txt"))
    assert (len(model.agents), model.disagreement()) == (5242, 0)
    assert 0 < model.a() < 5242


def test_removing_voters_between_runs():
    model = VoterModel(size=6, rng=1)
    model.waverer.remove()
    model.run_model()
    assert not can_change(model)
