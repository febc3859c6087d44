"""Positions for a network's nodes, in time that grows little faster than the network.

Each component starts from pivot MDS (Brandes and Pich), and relaxes under forces like ForceAtlas2's: springs
along edges, and a repulsion that large components work out on a mesh. The components are packed in rings.
"""

from __future__ import annotations

import functools
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from abm.spaces.network import Network

Points: TypeAlias = NDArray[np.complex128]  # x + iy
Graph: TypeAlias = "sparse.csr_array[np.float64]"

_PIVOTS = 20
_MESH = 128  # cells a side
_MOST_NODES_FOR_EXACT_REPULSION = 250
_MOST_NODES_TO_PART = 20_000  # beyond this, a node is about a pixel
_MOST_COMPONENTS_LAID_OUT = 100  # the rest are too small to see, and become circles
_layouts: WeakKeyDictionary[Network, NDArray[np.float64]] = WeakKeyDictionary()


def network_layout(network: Network) -> NDArray[np.float64]:
    """A read-only (x, y) for each node, within the unit circle. It depends on nothing but the edges."""
    if network not in _layouts:
        points = _lay_out(network.size, network.edges) if network.size else np.zeros(0, complex)
        _layouts[network] = np.column_stack([points.real, points.imag])
        _layouts[network].flags.writeable = False
    return _layouts[network]


def _lay_out(size: int, edges: NDArray[Any]) -> Points:
    graph = sparse.csr_array((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), shape=(size, size))
    graph = graph.maximum(graph.T).tocsr()
    _, labels = csgraph.connected_components(graph, directed=False)
    nodes = np.lexsort((labels, -np.bincount(labels)[labels]))  # by component, the largest first
    starts = np.flatnonzero(np.diff(labels[nodes], prepend=-1))
    sizes = np.diff(starts, append=size)

    own_size = np.repeat(sizes, sizes)
    points = np.exp(2j * np.pi * (np.arange(size) - np.repeat(starts, sizes)) / own_size) * (own_size > 1)
    for start, count in zip(starts[:_MOST_COMPONENTS_LAID_OUT], sizes, strict=False):
        if count > 3:
            members = nodes[start : start + count]
            points[start : start + count] = _lay_out_component(graph[members][:, members])
    # The same area for each node, and a margin round each component.
    radii = np.sqrt(sizes) - 0.7
    points = points * np.repeat(radii, sizes) + np.repeat(_packed_in_rings(radii + 0.7), sizes)
    placed = np.empty(size, complex)
    placed[nodes] = points / max(np.abs(points).max(), 1e-9)
    return placed


def _lay_out_component(graph: Graph) -> Points:
    rng = np.random.default_rng(0)
    size = graph.shape[0]
    points = _pivot_mds(graph)
    # Nodes with the same distances to the pivots coincide, and no force would part them.
    points += _noise(rng, size) * 0.3 * points.std() / np.sqrt(size)
    points = _relaxed(graph, points)
    if size > _MOST_NODES_FOR_EXACT_REPULSION:
        points = _with_core_enlarged(points)
    if size <= _MOST_NODES_TO_PART:
        points = _parted(_in_unit_circle(points))
    return _in_unit_circle(points)


def _in_unit_circle(points: Points) -> Points:
    points = points - complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    return np.asarray(points / np.abs(points).max(), np.complex128)


def _noise(rng: np.random.Generator, size: int) -> Points:
    return rng.standard_normal(2 * size).view(np.complex128)


def _pivot_mds(graph: Graph) -> Points:
    size = graph.shape[0]
    squares = np.empty((min(_PIVOTS, size), size))
    nearest = np.full(size, np.inf)
    pivot = int(np.diff(graph.indptr).argmax())
    for row in squares:
        hops = _hops_from(graph, pivot)
        row[:] = np.square(hops, dtype=float)
        nearest = np.minimum(nearest, hops)
        pivot = int(nearest.argmax())
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    _, axes = np.linalg.eigh(squares @ squares.T)
    return np.asarray((axes[:, -1] + 1j * axes[:, -2]) @ squares, np.complex128)


def _hops_from(graph: Graph, source: int) -> NDArray[Any]:
    """Depths in the breadth-first tree, by pointer doubling: several times faster than SciPy's distances."""
    _, ancestors = csgraph.breadth_first_order(graph, source, return_predecessors=True)
    ancestors[source] = source
    hops = np.ones(len(ancestors), np.int32)
    hops[source] = 0
    while (ancestors != source).any():
        hops += hops[ancestors]
        ancestors = ancestors[ancestors]
    return hops


def _relaxed(graph: Graph, points: Points) -> Points:
    size = graph.shape[0]
    degrees = np.diff(graph.indptr)
    masses = degrees + 1.0
    exact = size <= _MOST_NODES_FOR_EXACT_REPULSION
    repulsion = _exact_repulsion if exact else _mesh_repulsion
    rounds = 50 if size < 20 else int(np.clip(4e7 / (graph.nnz + 10 * size), 20, 120))
    velocity = np.zeros_like(points)
    for done in range(rounds):
        sums = np.asarray(graph @ points.view(np.float64).reshape(-1, 2))
        pull = sums.view(np.complex128).ravel() - degrees * points
        push = repulsion(points, masses) * masses
        # Scaled so that the whole neither grows nor shrinks, whatever the graph.
        push *= -(points.conj() * pull).real.sum() / (points.conj() * push).real.sum()
        velocity = 0.8 * velocity + 0.7 * (pull + push) / masses
        fastest = 0.3 * points.std() * (1 - done / rounds)
        velocity *= fastest / np.maximum(np.abs(velocity), fastest)
        points = points + velocity
        points -= np.average(points, weights=masses)
    return points


def _exact_repulsion(points: Points, masses: NDArray[Any]) -> Points:
    apart = points[:, None] - points
    # Not a matrix product, for which starting threads would take longer than the sum.
    return (apart * (masses / (np.abs(apart) ** 2 + 1e-4 * points.var()))).sum(axis=1)  # type: ignore[no-any-return]


@functools.cache
def _mesh_kernel() -> NDArray[Any]:
    steps = fft.fftfreq(2 * _MESH, 1 / (2 * _MESH))
    apart = steps[:, None] + 1j * steps
    return fft.fft2((apart / (np.abs(apart) ** 2 + 0.25)).astype(np.complex64))


def _mesh_repulsion(points: Points, masses: NDArray[Any]) -> Points:
    """Masses are shared among the four nearest points of a mesh, on which the sum is a convolution."""
    x, y = points.real - points.real.min(), points.imag - points.imag.min()
    scale = (_MESH - 1.001) / max(x.max(), y.max())
    (dx, i), (dy, j) = np.modf(x * scale), np.modf(y * scale)
    corners = (i * _MESH + j).astype(np.intp) + np.array([[0], [1], [_MESH], [_MESH + 1]])
    shares = np.stack([(1 - dx) * (1 - dy), (1 - dx) * dy, dx * (1 - dy), dx * dy])
    density = np.bincount(corners.ravel(), (shares * masses).ravel(), _MESH**2).reshape(_MESH, _MESH)
    # Padded to twice the size, so that nothing wraps round.
    field = fft.ifft2(fft.fft2(density.astype(np.float32), (2 * _MESH, 2 * _MESH)) * _mesh_kernel())
    return (field[:_MESH, :_MESH].ravel()[corners] * shares).sum(axis=0)  # type: ignore[no-any-return]


def _with_core_enlarged(points: Points) -> Points:
    """Draw in the farthest nodes, so that a few long tendrils do not leave the rest a speck."""
    radii = np.abs(points)
    edge = np.quantile(radii, 0.9)
    beyond = np.maximum(radii - edge, 0)
    drawn_in = radii - beyond + 0.25 * edge * np.tanh(beyond / (0.25 * edge))
    return points * drawn_in / np.maximum(radii, 1e-12)  # type: ignore[no-any-return]


def _parted(points: Points) -> Points:
    """Push apart nodes that would hide one another, such as the leaves of one hub."""
    size = len(points)
    gap = 0.9 / np.sqrt(size)
    for _ in range(int(np.clip(100_000 / size, 5, 10 + 2 * np.sqrt(size)))):
        pairs = points.view(np.float64).reshape(-1, 2)
        _, nearest = KDTree(pairs).query(pairs, k=min(size, 6))
        apart = points[:, None] - points[nearest]
        distances = np.maximum(np.abs(apart), 1e-12)
        points = points + 0.5 * (apart / distances * np.maximum(gap - distances, 0)).sum(axis=1)
    return points


def _packed_in_rings(radii: NDArray[Any]) -> Points:
    """Centres for discs of falling radii: the first in the middle, and the rest in rings round it."""
    centres = np.zeros(len(radii), complex)
    inner, done = radii[0], 1
    while done < len(radii):
        distances = inner + radii[done:]
        angles = 2 * np.arcsin(radii[done:] / distances)
        ends = np.cumsum(angles)
        count = int(np.searchsorted(ends, 2 * np.pi, side="right"))
        turns = (ends - angles / 2 - angles[0] / 2)[:count] / ends[count - 1]
        centres[done : done + count] = distances[:count] * np.exp(2j * np.pi * turns)
        inner, done = inner + 2 * radii[done], done + count
    return centres
