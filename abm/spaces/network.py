"""The nodes of a graph as cells."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.engine.markers import Vector, unchecked, vector
from abm.errors import InputError, SpaceError
from abm.memory import require_memory
from abm.spaces.discrete import DiscreteSpace

if TYPE_CHECKING:
    import networkx as nx

_BYTES_FOR_A_NODE, _BYTES_FOR_AN_EDGE = 100, 100  # while they are numbered and sorted


class Network(DiscreteSpace):
    """A fixed copy of a networkx graph. Repeated edges count once, and self-loops not at all.

    A position is a node's number: `nodes[pos]` is its label and `index(label)` its number. Nodes labelled
    0 to n - 1 keep their labels as numbers. In a directed graph, a node's neighbours are its successors.
    """

    def __init__(self, graph: nx.Graph[Any], *, capacity: int | None = None) -> None:
        if not hasattr(graph, "is_directed"):
            raise InputError(f"Network takes a networkx graph, not {type(graph).__name__}")
        nodes, directed = list(graph), graph.is_directed()
        adjacent = list(map(dict(graph.adjacency()).__getitem__, nodes))
        neighbors = itertools.chain.from_iterable(adjacent)
        if _are_whole_below(nodes, 2**63):  # in a large graph, a dict of the labels is most of the work
            targets = pd.Index(np.array(nodes, np.int64)).get_indexer(pd.Index(np.fromiter(neighbors, np.int64)))
        else:
            targets = np.fromiter(map(dict(zip(nodes, itertools.count())).__getitem__, neighbors), np.intp)
        sources = np.arange(len(nodes)).repeat(np.fromiter(map(len, adjacent), np.intp))
        ends = np.column_stack([sources, targets])
        self._connect(nodes, ends if directed else ends[sources < targets], directed, capacity)

    @classmethod
    def from_edges(
        cls, nodes: Sequence[Hashable], ends: Any, *, directed: bool = False, capacity: int | None = None
    ) -> Network:
        """A network from its nodes' labels and an (edges, 2) array of indices into them, without networkx."""
        pairs = np.asarray(ends, np.int64).reshape(-1, 2)
        if len(pairs) and not 0 <= pairs.min() <= pairs.max() < len(nodes):
            raise InputError(f"the ends of edges must be from 0 to {len(nodes) - 1}")
        require_memory(len(nodes), "nodes", _BYTES_FOR_A_NODE)
        network = cls.__new__(cls)
        network._connect(list(nodes), pairs, directed, capacity)
        return network

    def _connect(self, nodes: list[Any], ends: NDArray[Any], directed: bool, capacity: int | None) -> None:
        size = len(nodes)
        require_memory(len(ends), "edges", _BYTES_FOR_AN_EDGE)
        super().__init__((size,), capacity, radius=1)
        if _are_whole_below(nodes, size):
            ends, nodes = np.array(nodes, np.int64)[ends], list(range(size))
        self.nodes = nodes
        self.directed = directed
        ends = ends[ends[:, 0] != ends[:, 1]]
        if not directed:
            ends = np.concatenate([ends, ends[:, ::-1]])
        links = np.sort(ends[:, 0] * size + ends[:, 1])
        sources, targets = np.divmod(links[np.diff(links, prepend=-1) != 0], max(size, 1))
        starts = np.searchsorted(sources, np.arange(size + 1))
        self._set_adjacency(np.arange(size, dtype=np.int32), starts, (targets - sources).astype(np.int32))
        self.visited: Vector = vector(size, np.bool_)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    def index(self, node: Hashable) -> int:
        """The position of the node with this label."""
        if node not in self._numbers:
            raise InputError(f"the network has no node {node!r}")
        return self._numbers[node]

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """Each edge once, as a row of two positions."""
        sources = np.repeat(np.arange(self.size), self.degrees())
        pairs = np.stack([sources, sources + np.asarray(self.offsets)])
        return np.ascontiguousarray(pairs if self.directed else pairs[:, pairs[0] < pairs[1]]).T

    def edge_ends(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.take(values, self.edges[:, 0]), np.take(values, self.edges[:, 1])

    @unchecked
    def _cells_within(self, cell: int, radius: int) -> list[int]:
        found = [cell]
        self.visited[cell] = True
        done = 0
        for _ in range(min(radius, self.size)):
            ring_end = len(found)
            for i in range(done, ring_end):
                source = found[i]
                for k in range(self.starts[source], self.starts[source + 1]):
                    target = source + self.offsets[k]
                    if not self.visited[target]:
                        self.visited[target] = True
                        found.append(target)
            done = ring_end
        for node in found:
            self.visited[node] = False
        return found[1:]

    def _cell_at(self, pos: Any) -> int:
        cell = operator.index(pos)
        if not 0 <= cell < self.size:
            raise SpaceError(f"there is no node number {cell} in a network of {self.size}")
        return cell

    def _cells_at(self, positions: Any) -> NDArray[Any]:
        cells = np.asarray(positions)
        if cells.dtype.kind not in "iu" or cells.ndim > 1:
            raise SpaceError("positions on a network are node numbers; index(label) gives a label's number")
        for extreme in cells.min(), cells.max():
            self._cell_at(extreme)
        return cells

    def _position_of(self, cell: int) -> int:
        return cell


def _are_whole_below(nodes: list[Any], limit: int) -> bool:
    are_whole = all(issubclass(kind, int | np.integer) for kind in set(map(type, nodes)))
    return bool(are_whole and nodes and 0 <= min(nodes) <= max(nodes) < limit)
