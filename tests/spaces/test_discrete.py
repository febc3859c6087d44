"""Grids and networks against brute force and networkx."""

import collections
import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import abm
from abm.spaces.grid import reciprocal_of


class Dot(abm.Agent):
    mark: int = 0


def populated(space, count=None):
    model = abm.Model(rng=1, engine="python")
    model.space = space
    agents = Dot.create_agents(model, space.size if count is None else count)
    (space.fill if count is None else space.scatter)(agents)
    return model


def near(a, b, shape, torus, neighborhood, radius):
    gaps = [min(abs(p - q), side - abs(p - q)) if torus else abs(p - q) for p, q, side in zip(a, b, shape, strict=True)]
    return a != b and (max if neighborhood == "moore" else sum)(gaps) <= radius


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 2), (3, 4), (4, 6), (7, 8)])
@pytest.mark.parametrize("torus", [False, True])
@pytest.mark.parametrize("neighborhood", ["moore", "von_neumann"])
def test_grid_neighbourhoods_and_edges(shape, torus, neighborhood):
    cells = list(np.ndindex(shape))
    for radius in 1, 2, 3:
        space = abm.Grid(*shape, torus=torus, capacity=1, neighborhood=neighborhood, radius=radius)
        for agent in populated(space).agents:
            for reach in None, 0, 5:
                limit = radius if reach is None else reach
                expected = [cell for cell in cells if near(agent.pos, cell, shape, torus, neighborhood, limit)]
                assert sorted(other.pos for other in agent.neighbors(reach)) == expected
                assert sorted(space.adjacent(agent.pos, reach)) == expected
        pairs = itertools.combinations(range(len(cells)), 2)
        edges = [(i, j) for i, j in pairs if near(cells[i], cells[j], shape, torus, neighborhood, radius)]
        assert sorted(map(tuple, np.sort(space.edge_ends(np.arange(len(cells))), axis=0).T.tolist())) == edges
        assert space.degrees().sum() == 2 * len(edges)


@pytest.mark.parametrize("directed", [False, True])
def test_network_neighbourhoods(directed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 45, seed=1, directed=directed), lambda n: f"n{n}")
    untidy = (nx.MultiDiGraph if directed else nx.MultiGraph)(graph)
    untidy.add_edges_from([("n1", "n1"), *graph.edges])
    space = abm.Network(untidy)
    assert len(space.edges) == 45
    for agent in populated(space).agents:
        node = space.nodes[agent.pos]
        assert space.index(node) == agent.pos
        for radius in 1, 3:
            expected = set(nx.single_source_shortest_path_length(graph, node, radius)) - {node}
            assert sorted(space.nodes[other.pos] for other in agent.neighbors(radius)) == sorted(expected)


def test_nodes_numbered_from_zero_keep_their_numbers():
    space = abm.Network(nx.Graph([(2, 0), (0, 1)]))
    assert (space.nodes, space.adjacent(0)) == ([0, 1, 2], [1, 2])


@pytest.mark.parametrize("capacity", [1, 3, None])
def test_occupancy_stays_consistent_through_random_changes(capacity):
    space = abm.Grid(4, 3, capacity=capacity)
    model = populated(space, 11)
    for _ in range(1500):
        agent = model.random_agent()
        move = model.random.randrange(6)
        if move == 0 and agent.pos:
            agent.move_to_adjacent()
        elif move == 1:
            had_empty = (space.counts() == 0).any()
            assert agent.move_to_empty() == had_empty
        elif move == 2:
            agent.remove()
            space.scatter(Dot(model))
        elif move == 3:
            space.scatter(model.random.sample(model.agents.to_list(), 4))
        elif move == 4:
            agent.pos = None
        where = collections.defaultdict(set)
        for other in model.agents:
            where[other.pos].add(other)
        for cell in np.ndindex(space.shape):
            assert set(space.agents_at(cell)) == where[cell]
            assert space.counts()[cell] == len(where[cell]) <= (capacity or 11)


@pytest.mark.parametrize(("capacity", "count"), [(1, 6), (None, 12)])
def test_random_neighbour_is_uniform_over_agents(capacity, count):
    model = populated(abm.Grid(3, 3, capacity=capacity), count)
    agent = max(model.agents, key=lambda agent: len(agent.neighbors()))
    picks = collections.Counter(agent.random_neighbor() for _ in range(6000))
    assert set(picks) == set(agent.neighbors())
    assert stats.chisquare(list(picks.values())).pvalue > 0.001


@pytest.mark.parametrize("space", [lambda: abm.Grid(5, 4, capacity=1), lambda: abm.Grid(5, 4, capacity=1, torus=True)])
def test_the_neighbour_cache_changes_no_draw(space):
    picks = []
    for cached in False, True:
        model = populated(space(), 13)
        for _ in range(2):
            [agent.random_neighbor() for agent in model.agents for _ in range(2)]
            if cached:
                model.space._prepare()
                assert model.space.table.rows
            picks.append([str(agent.random_neighbor()) for agent in model.agents for _ in range(9)])
            model.agents[0].move_to_empty()
    assert picks[:2] == picks[2:]


def test_the_last_empty_cells_are_found_uniformly():
    model = populated(abm.Grid(40, 40, capacity=1), 1597)
    agent, visits = model.agents[0], collections.Counter()
    for _ in range(3000):
        agent.move_to_empty()
        visits[agent.pos] += 1
    assert len(visits) == 4
    assert stats.chisquare(list(visits.values())).pvalue > 0.001


def test_to_array_lays_out_a_field():
    model = abm.Model()
    model.space = abm.Grid(2, 3, torus=True)
    Dot.create_agents(model, 3, mark=[1, 2, 3], pos=[(0, 0), (-1, 2), (0, 3)])
    Dot(model, mark=9)
    assert model.space.to_array(Dot, "mark", empty=-1).tolist() == [[3, -1, -1], [-1, -1, 2]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda m: m.space.scatter(Dot.create_agents(m, 4)), "room for 3 more agents, not 4"),
        (lambda m: Dot.create_agents(m, 2, pos=(1, 1)), "no room"),
        (lambda m: Dot.create_agents(m, 2, pos=[(1, 1), (2, 0)]), r"\(2, 0\) is outside the 2 by 2 grid"),
        (lambda m: Dot(m, pos=(0, 0)), "no room"),
        (lambda m: Dot(m).neighbors(), "not on the space"),
        (lambda m: Dot(abm.Model()).neighbors(), "has no space"),
        (lambda m: m.space.scatter(Dot(abm.Model())), "another model"),
    ],
)
def test_impossible_placements_are_refused_whole(action, message):
    model = abm.Model(rng=1)
    model.space = abm.Grid(2, 2, capacity=1)
    Dot(model, pos=(0, 0))
    with pytest.raises(abm.SpaceError, match=message):
        action(model)
    assert model.space.counts().tolist() == [[1, 0], [0, 0]]


def test_an_absurd_grid_is_refused_at_once():
    with pytest.raises(abm.InputError, match="2,147,483,647 cells"):
        abm.Grid(10**6, 10**6)


def test_a_model_can_have_a_second_space():
    class Gossip(abm.Agent):
        heard: int = 0

        def step(self):
            self.heard = len(self.neighbors()) * 10 + len(self.model.friends.neighbors(self))
            if self.unique_id == 1:
                self.remove()

    model = abm.Model(engine="compiled")
    model.space, model.friends = abm.Grid(3, 1), abm.Network(nx.complete_graph(3))
    agents = Gossip.create_agents(model, 3)
    model.space.fill(agents)
    model.friends.fill(agents)
    agents.do("step")
    assert agents.get("heard") == [11, 11]


class Spot(Dot):
    pass


@pytest.mark.parametrize(("capacity", "count"), [(1, 9), (3, 30), (None, 30), (None, 1500)])
def test_queries_by_class_in_sparse_and_crowded_cells(capacity, count):
    model = populated(abm.Grid(4, 4, capacity=capacity), count)
    model.space.scatter(Spot.create_agents(model, count // 2))
    where = {agent: agent.pos for agent in model.agents}
    for agent in model.agents[:: 1 + count // 10]:
        for cls in None, Dot, Spot:
            wanted = [other for other in where if other is not agent and isinstance(other, cls or Dot)]
            here = {other for other in wanted if where[other] == agent.pos}
            around = {other for other in wanted if near(agent.pos, where[other], (4, 4), False, "moore", 1)}
            for found, expected in (agent.cellmates(cls), here), (agent.neighbors(cls=cls), around):
                assert (len(found), set(found)) == (len(expected), expected)
            assert set(model.space.agents_at(agent.pos, cls)) - {agent} == here


@pytest.mark.parametrize("height", [1, 3, 7, 2**16, 46_341, 2**30 + 1, 2**31 - 1])
def test_positions_are_exact_up_to_the_last_possible_cell(height):
    reciprocal, shift = reciprocal_of(height)
    last = (2**31 - 1) // height * height
    for cell in 0, height - 1, height, last - 1, last, 2**31 - 1:
        assert cell * reciprocal < 2**63 and cell * reciprocal >> shift == cell // height
