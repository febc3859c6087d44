"""The standard figure: a model's space beside its curves."""

from __future__ import annotations

import io
import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from abm.visualizations.curves import draw_curves, group_by_scale, numeric_reporters
from abm.visualizations.scenes import draw_scene, has_scene, own_figures
from abm.visualizations.style import INK, literal

_SPACE_INCHES, _CURVES_INCHES, _PANEL_INCHES = 6.2, 6.8, 2.0
_GRID_INCHES = 5.4, 3.6
_DOTS_PER_INCH = 130


class NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain figure does only once pyplot has been set up."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot(
    model: Any, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    """The model's figure: its own, if it derives from a shipped model that has one, or else the standard one."""
    own = own_figures(type(model))
    return (own.plot if own and not hasattr(model, "draw_scene") else standard_plot)(
        model, color_by=color_by, table=table, title=title
    )


def blank_figure(model: Any, title: str | None) -> Figure:
    figure = NotebookFigure(dpi=_DOTS_PER_INCH, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.1))
    figure.suptitle(literal(type(model).__name__ if title is None else title), fontweight="bold")
    return figure


def panel_grid(title: str, count: int = 1, across: int = 2) -> tuple[Figure, list[Axes]]:
    figure = blank_figure(None, title)
    across = max(1, min(across, count))
    down = math.ceil(count / across)
    width = _GRID_INCHES[0] * (1.35 if across == 1 else min(across, 1 + 0.6 * across))
    figure.set_size_inches(width, 0.8 + _GRID_INCHES[1] * down)
    axes = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25)
        ax.set_axisbelow(True)
    return figure, axes


def standard_plot(
    model: Any, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    """The space as it is now, beside the reporters over time. `table` stands in for the model's records."""
    table = numeric_reporters(model, table)
    has_space, has_curves = has_scene(model), not table.empty
    figure = blank_figure(model, title)
    if not (has_space or has_curves):
        figure.set_size_inches(_CURVES_INCHES, _PANEL_INCHES)
        note = "Nothing to draw: this model has no abm space and no numeric reporters."
        figure.text(0.5, 0.45, note, ha="center", color=INK)
        return figure

    widths = [_SPACE_INCHES] * has_space + [_CURVES_INCHES] * has_curves
    halves = figure.subfigures(1, len(widths), width_ratios=widths, squeeze=False)[0]
    scene = draw_scene(model, halves[0].subplots(), color_by) if has_space else None
    coloring = getattr(scene, "coloring", None)
    panels = group_by_scale(table, coloring) if has_curves else []
    if panels:
        shares = [1.5 if len(names) > 1 else 1 for names in panels]
        axes = halves[-1].subplots(len(panels), sharex=True, squeeze=False, height_ratios=shares)[:, 0]
        for ax, names in zip(axes, panels, strict=True):
            draw_curves(model, ax, names, table=table, coloring=coloring)
            ax.label_outer()
    legends = 0.22 * len(table.columns)
    height = max(_SPACE_INCHES + 0.4 if has_space else 4.2, _PANEL_INCHES * len(panels) + legends)
    figure.set_size_inches(sum(widths), height)
    return figure
