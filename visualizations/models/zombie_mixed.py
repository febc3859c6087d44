"""Runs of the well-mixed outbreak, over the curves of its equations."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from abm.models.zombie_mixed import MixedZombieModel
from abm.visualizations.curves import numeric_reporters
from abm.visualizations.figures import blank_figure
from abm.visualizations.reruns import rerun
from abm.visualizations.style import INK, PALETTE

_MOST_RUNS, _MOST_AGENTS, _RECORDS = 30, 2_000_000, 120


def plot(
    model: MixedZombieModel, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    end = model.time or model.horizon
    count = min(_MOST_RUNS, _MOST_AGENTS // max(len(model.agents), 1))
    others = [rerun(model, end, _RECORDS, seed=model.seed + 1 + i) for i in range(count)]
    own, exact = numeric_reporters(model, table), model.equations(np.linspace(0, end, 400))

    figure = blank_figure(model, title)
    figure.set_size_inches(9, 5.5)
    ax = figure.subplots()
    key = {}
    for name, color in zip(("humans", "zombies"), PALETTE, strict=False):
        for other in others:
            ax.plot([*other.index, end], [*other[name], other[name].iloc[-1]], color=color, alpha=0.2, linewidth=0.8)
        ax.plot(exact[name], color=color, linewidth=3)
        ax.plot(own[name], color=color, linestyle="", marker="o", markeredgecolor=INK)
        key[name] = Line2D([], [], color=color, linewidth=8)
    key["the equations"] = Line2D([], [], color=INK, linewidth=3)
    key["this run"] = Line2D([], [], color=INK, linestyle="", marker="o", markerfacecolor="white")
    if others:
        key[f"{len(others)} other runs"] = Line2D([], [], color=INK, alpha=0.4, linewidth=0.8)
    ax.legend(key.values(), key.keys(), loc="lower left", bbox_to_anchor=(0, 1), ncols=len(key), frameon=False)
    ax.set(xlabel="time", ylabel="number", xlim=(0, end))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    return figure
