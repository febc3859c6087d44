"""Orbits, near and far, beside the energy error of each integrator."""

from __future__ import annotations

import contextlib

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.models.celestial import CelestialModel
from abm.schedulers.integrators import INTEGRATORS
from abm.schedulers.motion import MotionError
from abm.visualizations.curves import numeric_reporters
from abm.visualizations.figures import blank_figure
from abm.visualizations.reruns import rerun
from abm.visualizations.spaces import draw_space
from abm.visualizations.style import PALETTE

_FEWEST_FOR_AN_INNER_VIEW = 5
_RECORDS = 100
_MOST_PULLS = 2e7  # bodies² times steps in a rerun, which keeps the figure to a few seconds
_MOST_INTERPRETED_PULLS = 1e4


def plot(
    model: CelestialModel, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    zooms = ["outer", "inner"] if len(model.agents) >= _FEWEST_FOR_AN_INNER_VIEW else ["outer"]
    figure = blank_figure(model, title)
    figure.set_size_inches(5.2 * len(zooms) + 5.2, 7)
    *maps, errors = figure.subfigures(1, len(zooms) + 1, squeeze=False)[0]
    for part, zoom in zip(maps, zooms, strict=True):
        draw_space(model, part.add_subplot(anchor="N"), color_by, zoom=zoom)
    _draw_errors(model, errors.subplots(), numeric_reporters(model, table))
    return figure


def _draw_errors(model: CelestialModel, ax: Axes, table: pd.DataFrame) -> None:
    pulls = _MOST_PULLS if model.engine == "compiled" else _MOST_INTERPRETED_PULLS
    steps = min(model.time / model.dt, pulls / max(len(model.agents), 8) ** 2)
    drawn = False
    for name, color in zip(INTEGRATORS, PALETTE, strict=False):
        own = name == model.integrator
        errors = table.get("energy_error") if own else None
        if not own and steps >= 1:
            with contextlib.suppress(MotionError, ZeroDivisionError):  # a collision; the legend says so
                records = min(_RECORDS, int(steps))
                errors = rerun(model, steps * model.dt, records, model.seed, integrator=name)["energy_error"]
        if errors is not None:
            drawn |= bool((errors > 0).any())
            marker = "o" if len(errors) < 10 else ""
            label = f"{name} (this run)" if own else name
            ax.plot(errors[errors > 0], color=color, linewidth=1.5, marker=marker, label=label)
        elif steps >= 1:
            ax.plot([], color=color, label=f"{name} (stopped by a collision)")
    if drawn:
        ax.set_yscale("log")
    else:
        ax.text(0.5, 0.5, "The energy has not changed.", ha="center", transform=ax.transAxes)
    ax.set_title(f"Energy error by integrator\ndt = {model.dt:g}", fontsize="medium")
    ax.set(xlabel="days", ylabel="relative error")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.2, ncols=2, frameon=False)
