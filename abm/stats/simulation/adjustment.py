"""Which variables to adjust for, by the criterion of Shpitser, VanderWeele and Robins (2010)."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

import networkx as nx


class Adjustment:
    """For the total effect of `cause` on `outcome`, where only the `observed` variables can be adjusted for."""

    def __init__(self, graph: nx.DiGraph[Any], cause: str, outcome: str, observed: Collection[str]) -> None:
        self._cause, self._outcome = cause, outcome
        causal = nx.descendants(graph, cause) & (nx.ancestors(graph, outcome) | {outcome})
        forbidden = {cause, outcome}.union(*nx.bfs_layers(graph, list(causal)))
        self._allowed = set(observed) - forbidden
        self._back_doors = graph.copy()
        self._back_doors.remove_edges_from((cause, node) for node in causal)

    def suffices(self, variables: set[str]) -> bool:
        return variables <= self._allowed and nx.is_d_separator(self._back_doors, self._cause, self._outcome, variables)

    def minimal_sets(self) -> Iterator[set[str]]:
        """They are the minimal separators of a moral graph, listed by Kloks and Kratsch's method."""
        ends = {self._cause, self._outcome}
        relevant = ends.union(*(nx.ancestors(self._back_doors, end) for end in ends))
        graph = nx.moral_graph(self._back_doors.subgraph(relevant))
        for node in relevant - ends - self._allowed:  # it cannot be held still, so it links all its neighbours
            graph.add_edges_from(itertools.combinations(list(graph[node]), 2))
            graph.remove_node(node)

        def side(end: str, removed: Collection[str]) -> set[str]:
            return nx.node_connected_component(graph.subgraph(set(graph).difference(removed)), end)

        near_sides, seen = deque([{self._cause}]), set()
        while near_sides:
            around = nx.node_boundary(graph, near_sides.popleft())
            if self._outcome in around:
                continue
            separator = frozenset(nx.node_boundary(graph, side(self._outcome, around)))
            if separator not in seen:
                seen.add(separator)
                yield set(separator)
                near = side(self._cause, separator)
                near_sides.extend(near | {node} for node in sorted(separator))
