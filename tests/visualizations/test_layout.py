import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import abm
from abm.visualizations import network_layout

GRAPHS = {
    "one node": nx.empty_graph(1),
    "no edges": nx.empty_graph(30),
    "path": nx.path_graph(300),
    "star": nx.star_graph(300),
    "complete": nx.complete_graph(8),
    "directed": nx.gn_graph(40, seed=1),
    "many components": nx.disjoint_union_all([nx.path_graph(1 + i % 5) for i in range(300)]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_node_has_a_place_of_its_own_within_the_circle(name):
    points = network_layout(abm.Network(GRAPHS[name]))
    assert points.shape == (len(GRAPHS[name]), 2) and np.hypot(*points.T).max() <= 1 + 1e-9
    assert (pdist(points) > 1e-5).all()


def test_a_network_of_no_nodes_has_an_empty_layout():
    assert network_layout(abm.Network(nx.Graph())).shape == (0, 2)


def test_the_layout_is_cached_and_depends_only_on_the_graph():
    first, second = (abm.Network(nx.karate_club_graph()) for _ in range(2))
    assert network_layout(first) is network_layout(first)
    assert np.array_equal(network_layout(first), network_layout(second))


@pytest.mark.parametrize("size", [30, 150])
def test_communities_lie_apart(size):
    points = network_layout(abm.Network(nx.planted_partition_graph(4, size, 10 / size, 0.1 / size, seed=1)))
    nearest = cdist(points, points.reshape(4, size, 2).mean(axis=1)).argmin(axis=1)
    assert (nearest == np.arange(4).repeat(size)).mean() > 0.97


def test_components_do_not_overlap():
    points = network_layout(abm.Network(nx.disjoint_union_all([nx.cycle_graph(12)] * 9))).reshape(9, 12, 2)
    centres = points.mean(axis=1)
    assert pdist(centres).min() > 2 * np.linalg.norm(points - centres[:, None], axis=2).max()


@pytest.mark.parametrize("name", ["twitch_ENGB_edges.csv", "CA-GrQc.txt"])
def test_neighbours_lie_close_on_real_networks(public_data, name):
    network = abm.read_network(public_data(name))
    points = network_layout(network)
    shuffled = np.random.default_rng(1).permutation(points)
    near, far = (np.linalg.norm(np.subtract(*p[network.edges.T]), axis=1).mean() for p in (points, shuffled))
    assert near < 0.5 * far
