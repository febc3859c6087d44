"""Drawing a model's space, and keeping the drawing up to date."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from abm.agent import Agent
from abm.agentset import AgentSet
from abm.errors import InputError, suggest
from abm.model import Model
from abm.particle import Particle
from abm.schedulers.motion import Motion
from abm.spaces.continuous import Continuous
from abm.spaces.grid import Grid
from abm.spaces.network import Network
from abm.spaces.open_space import OpenSpace
from abm.visualizations.coloring import Coloring
from abm.visualizations.dots import topmost_dots
from abm.visualizations.layout import network_layout
from abm.visualizations.style import COLORMAP, INK, OTHER, literal

MOST_EDGES = 15_000  # more would only make an even grey
MOST_MARKERS = 20_000  # more nodes are painted as one image
_POINTS_ACROSS = 330  # the usual width of a layout, by which the image's dots are sized like markers
_REACH = 1.05  # of that image: the layout's unit circle, and room for a hub
_CLEAR = np.array([255, 255, 255, 0], np.uint8)
_MOST_LABELLED_NODES = 40
_LEGEND_WIDTH = 56  # characters
_MOST_ARROWS, _DIRECTIONS = 3000, 72
_ARROW = Path([(1.0, 0.0), (-0.8, 0.6), (-0.4, 0.0), (-0.8, -0.6), (1.0, 0.0)], closed=True)
# An arrow for each direction, and last a dot.
_MARKERS = [
    *(_ARROW.transformed(Affine2D().rotate(2 * np.pi * turn / _DIRECTIONS)) for turn in range(_DIRECTIONS)),
    Path.circle(radius=0.5),
]


def grid_image(model: Model, coloring: Coloring | None = None) -> NDArray[np.uint8]:
    """A grid as RGBA with a pixel for each cell, top row first, the way up that figures show it."""
    pixels = (coloring or Coloring(model)).cell_colors(model).view(np.uint32)
    return np.ascontiguousarray(pixels if model.space.matrix else pixels.transpose(1, 0, 2)[::-1]).view(np.uint8)


class SpaceView:
    """A space drawn on some axes, with its legend or colour bar. `update` shows the model's present state."""

    ZOOMS: ClassVar[tuple[str, ...]] = ()  # what `zoom` can be set to between updates

    def __init__(self, model: Model, ax: Axes, coloring: Coloring, zoom: str | None = None) -> None:
        self.model, self.ax, self.coloring = model, ax, coloring
        self.zoom = zoom or next(iter(self.ZOOMS), "")
        self._legend: dict[str, str] = {}
        self._scale: ScalarMappable | None = None
        self._caption = self._draw()
        self.update()

    def _draw(self) -> str:
        """Add what never changes, and return a few words on it."""
        raise NotImplementedError

    def _paint(self) -> None:
        raise NotImplementedError

    def update(self) -> None:
        if self.zoom and self.zoom not in self.ZOOMS:
            raise InputError(f"this view has no zoom {self.zoom!r}; {suggest(self.zoom, self.ZOOMS)}")
        self._paint()
        self.ax.set_title(f"Time {self.model.time:,.7g}\n{self._caption}", fontsize="medium", y=1)
        self._update_color_bar()
        if self.coloring.legend != self._legend:
            self._legend = self.coloring.legend
            self._draw_legend()

    def _update_color_bar(self) -> None:
        if self.coloring.limits is None:
            return
        if self._scale is None:
            self._scale = ScalarMappable(Normalize(*self.coloring.limits), COLORMAP)
            bar = self.ax.inset_axes((1.03, 0, 0.04, 1))
            self.ax.figure.colorbar(self._scale, cax=bar, label=literal(self.coloring.field))
        self._scale.set_clim(*self.coloring.limits)

    def _draw_legend(self) -> None:
        if not self._legend:
            self.ax.legend_ = None
            return
        labels = [literal(label, 24) for label in self._legend]
        titled = self.coloring.field is not None and self.coloring.limits is None
        self.ax.legend(
            [Patch(facecolor=color, edgecolor=INK, linewidth=0.4) for color in self._legend.values()],
            labels,
            title=literal(self.coloring.field) if titled else None,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=3.2 if self.ax.axison else 0.2,
            ncols=max(1, _LEGEND_WIDTH // (max(map(len, labels)) + 5)),
            handlelength=1.2,
            columnspacing=1.4,
            frameon=False,
        )


class GridView(SpaceView):
    def _draw(self) -> str:
        matrix = self.model.space.matrix
        width, height = self.model.space.shape[:: -1 if matrix else 1]
        self._image = self.ax.imshow(
            np.zeros((1, 1, 4), np.uint8),
            origin="upper",
            extent=(-0.5, width - 0.5, height - 0.5, -0.5) if matrix else (-0.5, width - 0.5, -0.5, height - 0.5),
            # Where cells are smaller than pixels they are blended, so that none is dropped.
            interpolation="nearest" if max(width, height) <= 500 else "antialiased",
            aspect="equal" if max(width, height) <= 10 * min(width, height) else "auto",
        )
        self.ax.set(xlabel="column" if matrix else "x", ylabel="row" if matrix else "y")
        for axis in (self.ax.xaxis, self.ax.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        return f"{width:,} by {height:,} {'torus' if self.model.space.torus else 'grid'}"

    def _paint(self) -> None:
        self._image.set_data(grid_image(self.model, self.coloring))


class NetworkView(SpaceView):
    def _draw(self) -> str:
        network: Network = self.model.space
        points, edges, degrees = network_layout(network), network.edges, network.degrees()
        sized = ", sized by degree," if len(np.unique(degrees)) > 1 else ""
        caption = f"{network.size:,} nodes{sized} and {len(edges):,} edges"
        if len(edges) > MOST_EDGES:
            edges = edges[np.random.default_rng(0).choice(len(edges), MOST_EDGES, replace=False)]
            caption += f" ({MOST_EDGES:,} drawn)"
        faintness = float(np.clip(20 / np.sqrt(len(edges) + 1), 0.15, 0.8))
        self.ax.add_collection(
            LineCollection(list(points[edges]), colors=OTHER, linewidths=0.25 + faintness, alpha=faintness)
        )
        # Hubs are larger, and on top.
        self._order = np.argsort(degrees, kind="stable")
        weights = np.sqrt((degrees + 1) / (degrees.sum() / max(network.size, 1) + 1))
        area = np.clip(9000 / max(network.size, 1) ** 0.8, 0.3, 300)
        centres, areas = points[self._order], area * np.minimum(weights, 8)[self._order]
        self._nodes: Any
        if network.size > MOST_MARKERS:
            self._topmost = topmost_dots(centres, np.sqrt(areas) / _POINTS_ACROSS, _REACH)
            blank, extent = np.zeros((1, 1, 4), np.uint8), (-_REACH, _REACH, -_REACH, _REACH)
            self._nodes = self.ax.imshow(blank, origin="upper", extent=extent, interpolation="hanning", zorder=2)
        else:
            x, y = centres.T
            self._nodes = self.ax.scatter(x, y, s=areas, edgecolors="white", linewidths=0.3, zorder=2, clip_on=False)
        if network.size <= _MOST_LABELLED_NODES:
            for label, point in zip(network.nodes, points, strict=True):
                self._label(label, point, area)
        self.ax.set_aspect("equal", adjustable="datalim")
        self.ax.margins(0.08 if network.size <= _MOST_LABELLED_NODES else 0.02)
        self.ax.set_axis_off()
        return caption

    def _label(self, label: Any, point: NDArray[Any], area: float) -> None:
        self.ax.annotate(
            literal(label, 14),
            (point[0], point[1]),
            xytext=(0, np.sqrt(area) * 0.7),
            textcoords="offset points",
            ha="center",
            fontsize="small",
        )

    def _paint(self) -> None:
        colors = self.coloring.cell_colors(self.model)[self._order]
        if len(colors) > MOST_MARKERS:
            self._nodes.set_data(np.vstack([colors, _CLEAR]).take(self._topmost, axis=0))
        else:
            self._nodes.set_facecolor(colors / 255)


class PointsView(SpaceView):
    """Agents as dots, seen from above. Those with a `name` are labelled, and moving particles leave trails."""

    def _draw(self) -> str:
        self._trails = self.ax.add_collection(LineCollection([], linewidths=0.9, alpha=0.8), autolim=False)
        self._dots = self.ax.scatter([], [], edgecolors="white", zorder=3)
        self._names: list[Annotation] = []
        self.ax.set_aspect("equal")
        return self._frame()

    def _frame(self) -> str:
        """Set up the axes, and return the caption."""
        raise NotImplementedError

    def _fit(self, points: NDArray[Any], trails: list[NDArray[Any]]) -> None:
        """Choose the limits of the axes, if they can change."""

    def _shape_dots(self, classes: list[type[Agent]]) -> None:
        """Give the dots, which are those of these classes in turn, their shapes."""

    def _paint(self) -> None:
        model = self.model
        painted = self.coloring.agent_colors(model)
        each = [model.space.positions(cls)[:, :2] for cls, _ in painted]
        pixels = [np.broadcast_to(colors, len(points)) for (_, colors), points in zip(painted, each, strict=True)]
        points = np.concatenate([np.zeros((0, 2)), *each])
        colors = np.concatenate([np.zeros(0, np.uint32), *pixels]).view(np.uint8).reshape(-1, 4) / 255
        self._dots.set(offsets=points, facecolor=colors, linewidth=0.4 if len(points) < 500 else 0)
        self._dots.set_sizes([np.clip(6000 / max(len(points), 1) ** 0.85, 0.3, 45)])
        self._shape_dots([cls for cls, _ in painted])

        # A subclass is painted over its base, so its entry is the one kept.
        agents = (agent for cls, _ in painted for agent in AgentSet.of(model._population, cls))
        few = len(model.agents) <= _MOST_LABELLED_NODES
        shown = {agent: i for i, agent in enumerate(agents) if np.isfinite(points[i, 0])} if few else {}
        moving = [agent for agent in shown if isinstance(model.schedule, Motion) and isinstance(agent, Particle)]
        trails = [model.schedule.trail(agent)[:, :2] for agent in moving]
        self._trails.set(segments=trails, color=colors[[shown[agent] for agent in moving]])
        self._fit(points[list(shown.values()) if few else np.isfinite(points[:, 0])], trails)
        self._write_names([(getattr(agent, "name", ""), points[i]) for agent, i in shown.items()])

    def _write_names(self, named: list[tuple[Any, NDArray[Any]]]) -> None:
        named = [(name, point) for name, point in named if name]
        # Labels are reused, since a live view redraws its background whenever an artist comes or goes.
        for _ in range(len(self._names), len(named)):
            label = self.ax.annotate("", (0, 0), xytext=(0, 0), textcoords="offset points", fontsize="small")
            label.set(in_layout=False, zorder=4)
            self._names.append(label)
        for label in self._names:
            label.set_text("")
        left, right = self.ax.get_xlim()
        room, taken = (right - left) * np.array([0.12, 0.035]), np.zeros((0, 2))
        for label, (name, point) in zip(self._names, named, strict=False):
            if (crowd := (abs(taken - point) < room).all(axis=1).sum()) < 2:  # the legend has the rest of a crowd
                inward = point[0] > right - 2 * room[0]
                label.xy, taken = (point[0], point[1]), np.vstack([taken, point])
                position = -4 if inward else 4, -11 if crowd else 4
                label.set(text=literal(name, 14), position=position, ha="right" if inward else "left")


class ContinuousView(PointsView):
    def _frame(self) -> str:
        space: Continuous = self.model.space
        self.ax.set(xlim=(0, space.width), ylim=(0, space.height), xlabel="x", ylabel="y")
        if max(space.width, space.height) > 10 * min(space.width, space.height):
            self.ax.set_aspect("auto")
        sides = " by ".join(f"{side:,g}" for side in space.shape)
        return f"{sides} {'torus' if space.torus else 'box'}{', from above' if space.solid else ''}"

    def _shape_dots(self, classes: list[type[Agent]]) -> None:
        """Agents whose `heading` is a vector point that way."""
        turns = np.concatenate([np.zeros(0, int), *map(self._turns, classes)])
        arrows = len(turns) <= _MOST_ARROWS and (turns >= 0).any()
        self._dots.set_paths([_MARKERS[turn] for turn in turns.tolist()] if arrows else _MARKERS[-1:])

    def _turns(self, cls: type[Agent]) -> NDArray[Any]:
        """Each agent's place in `_MARKERS`."""
        if "heading" not in cls._fields or len(cls._fields["heading"].parts) < 2:
            return np.full(self.model.count_agents(cls), -1)
        east, north = np.nan_to_num(self.model.column(cls, "heading")[:, :2].T.astype(float))
        turns = np.rint(np.arctan2(north, east) / (2 * np.pi) * _DIRECTIONS).astype(int) % _DIRECTIONS
        return np.where((east == 0) & (north == 0), -1, turns)


class OpenSpaceView(PointsView):
    """Set `zoom` to "outer" to take in everything, or to "inner" for the half of the agents nearest the middle."""

    ZOOMS = ("outer", "inner")

    def _frame(self) -> str:
        unit = f" ({literal(self.model.space.unit)})" if self.model.space.unit else ""
        self.ax.set(xlabel=f"x{unit}", ylabel=f"y{unit}")
        self._boxes: dict[str, NDArray[Any]] = {}
        return "from above"

    def _fit(self, points: NDArray[Any], trails: list[NDArray[Any]]) -> None:
        if not len(points):
            return
        paths = trails or [points]
        if self.zoom == "inner":
            half = min(max(2, len(points) // 2), len(points))
            # The middle is the agent, of a sample, that has half of all the others nearest.
            distances = cdist(points[:: 1 + len(points) // 50], points)
            nearest = np.argsort(distances[np.partition(distances, half - 1)[:, half - 1].argmin()])[:half]
            paths = [trails[i] for i in nearest] if len(trails) == len(points) else [points[nearest]]
        seen = np.concatenate(paths)
        # The frame stays until something leaves it, and never narrows, so that a film does not jitter.
        box = self._boxes.get(self.zoom)
        if box is None or (seen < box[0]).any() or (seen > box[1]).any():
            centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
            reach = 0.6 * np.ptp(seen, axis=0).max() or max(1.0, abs(centre).max())
            reach = reach if box is None else max(reach, np.ptp(box[:, 0]) / 2)
            box = self._boxes[self.zoom] = np.array([centre - reach, centre + reach])
        if (self.ax.get_xlim(), self.ax.get_ylim()) != (tuple(box[:, 0]), tuple(box[:, 1])):
            self.ax.set(xlim=box[:, 0], ylim=box[:, 1])
        self._caption = "from above" if self.zoom == "outer" else "the inner part, from above"


_VIEWS: dict[type, type[SpaceView]] = {
    Grid: GridView,
    Network: NetworkView,
    Continuous: ContinuousView,
    OpenSpace: OpenSpaceView,
}


def view_class(model: Any) -> type[SpaceView] | None:
    """What draws this model's space, if anything can."""
    space = model.space if isinstance(model, Model) else None
    return next((view for kind, view in _VIEWS.items() if isinstance(space, kind)), None)


def draw_space(model: Model, ax: Axes, color_by: str | None = None, *, zoom: str | None = None) -> SpaceView:
    """Draw the agents, coloured by a field or by "agent_class"; by default, as the model says.

    `zoom` is one of the view's `ZOOMS`: "outer" or "inner" for an OpenSpace.
    """
    view = view_class(model)
    if view is None:
        raise InputError(f"{type(model).__name__} has no space to draw, such as an abm.Grid")
    return view(model, ax, Coloring(model, color_by), zoom)
