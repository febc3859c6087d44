"""Drawing a model's space, and keeping the drawing up to date."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from abm.errors import InputError
from abm.model import Model
from abm.spaces.grid import Grid
from abm.spaces.network import Network
from abm.visualizations.coloring import Coloring
from abm.visualizations.layout import network_layout
from abm.visualizations.style import COLORMAP, INK, OTHER, literal

MOST_EDGES = 15_000  # more would only make an even grey
_MOST_LABELLED_NODES = 40
_LEGEND_WIDTH = 56  # characters


def grid_image(model: Model, coloring: Coloring | None = None) -> NDArray[np.uint8]:
    """A grid as RGBA with a pixel for each cell, top row first: x runs right and y up. It needs no figure."""
    pixels = (coloring or Coloring(model)).cell_colors(model).view(np.uint32)
    return np.ascontiguousarray(pixels.transpose(1, 0, 2)[::-1]).view(np.uint8)


class SpaceView:
    """A space drawn on some axes, with its legend or colour bar. `update` shows the model's present state."""

    def __init__(self, model: Model, ax: Axes, coloring: Coloring) -> None:
        self.model, self.ax, self.coloring = model, ax, coloring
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
        self._paint()
        self.ax.set_title(f"Time {self.model.time:,.7g}\n{self._caption}", fontsize="medium")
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
        width, height = self.model.space.shape
        self._image = self.ax.imshow(
            np.zeros((1, 1, 4), np.uint8),
            origin="upper",
            extent=(-0.5, width - 0.5, -0.5, height - 0.5),
            # Where cells are smaller than pixels they are blended, so that none is dropped.
            interpolation="nearest" if max(width, height) <= 500 else "antialiased",
            aspect="equal" if max(width, height) <= 10 * min(width, height) else "auto",
        )
        self.ax.set(xlabel="x", ylabel="y")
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
        self._nodes = self.ax.scatter(
            points[self._order, 0],
            points[self._order, 1],
            s=area * np.minimum(weights, 8)[self._order],
            edgecolors="white",
            linewidths=0.3 if network.size <= 20_000 else 0,
            zorder=2,
            clip_on=False,
            rasterized=network.size > 20_000,
        )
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
        self._nodes.set_facecolor(self.coloring.cell_colors(self.model)[self._order] / 255)  # type: ignore[arg-type]


_VIEWS: dict[type, type[SpaceView]] = {Grid: GridView, Network: NetworkView}


def view_class(model: Any) -> type[SpaceView] | None:
    """What draws this model's space, if anything can."""
    space = model.space if isinstance(model, Model) else None
    return next((view for kind, view in _VIEWS.items() if isinstance(space, kind)), None)


def draw_space(model: Model, ax: Axes, color_by: str | None = None) -> SpaceView:
    """Draw the agents, coloured by a field or by "agent_class"; by default, as the model says."""
    view = view_class(model)
    if view is None:
        raise InputError(f"{type(model).__name__} has no space to draw: an abm.Grid or abm.Network")
    return view(model, ax, Coloring(model, color_by))
