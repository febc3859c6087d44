"""Diffusing a layer."""

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage

import abm


def diffused(space, values, rate, times=1):
    layer = space.add_layer("heat", values)
    for _ in range(times):
        space.diffuse("heat", rate)
    return layer


def test_on_a_torus_it_is_a_convolution():
    values = np.random.default_rng(1).random((7, 5))
    weights = np.full((3, 3), 0.4 / 8)
    weights[1, 1] = 0.6
    expected = ndimage.convolve(values, weights, mode="wrap")
    assert diffused(abm.Grid(7, 5, torus=True), values, 0.4) == pytest.approx(expected)


def test_walls_keep_the_total_and_the_layer_evens_out():
    values = np.zeros((4, 3))
    values[0, 0] = 24
    assert diffused(abm.Grid(4, 3), values, 1)[:2, :2].tolist() == [[15, 3], [3, 3]]
    assert diffused(abm.Grid(4, 3, neighborhood="von_neumann"), values, 0.5, 500) == pytest.approx(np.full((4, 3), 2))


def test_on_a_network_it_follows_the_laplacian_and_the_arrows():
    graph, values = nx.barabasi_albert_graph(30, 2, seed=1), np.arange(30.0)
    expected = values - 0.5 / max(dict(graph.degree).values()) * nx.laplacian_matrix(graph) @ values
    assert diffused(abm.Network(graph), values, 0.5) == pytest.approx(expected)
    assert diffused(abm.Network(nx.DiGraph([(0, 1), (1, 2)])), [4.0, 0, 1], 0.5).tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("name", "rate", "cause"), [("heta", 0.5, "heat"), ("heat", 1.5, "from 0 to 1"), ("count", 0.5, "must hold floats")]
)
def test_bad_input_is_refused(name, rate, cause):
    space = abm.Grid(2, 2)
    space.add_layer("heat")
    space.add_layer("count", 0)
    with pytest.raises(abm.InputError, match=cause):
        space.diffuse(name, rate)
