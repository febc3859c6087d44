"""The figure of a Monte Carlo estimate."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError, suggest
from abm.stats.simulation.estimate import MonteCarlo
from abm.stats.simulation.outputs import ONLY
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.histograms import MOST_BARS, bar_edges
from abm.visualizations.style import INK, PALETTE, literal

_MOST_OUTPUTS = 6


def plot_estimate(
    result: MonteCarlo,
    outputs: Sequence[Hashable] | None = None,
    truth: float | Mapping[Hashable, float] | None = None,
    title: str | None = None,
) -> Figure:
    """The running estimate of each output in its interval, beside a histogram of draws that are not events."""
    names = result.names[:_MOST_OUTPUTS] if outputs is None else [outputs] if isinstance(outputs, str) else outputs
    for name in names:
        if name not in result.names:
            raise InputError(f"there is no output {name!r}; {suggest(str(name), map(str, result.names))}")
    draws = pd.DataFrame({ONLY: result.draws} if isinstance(result.draws, np.ndarray) else result.draws)
    amounts = [name for name in names if name in draws and draws[name].dtype != bool]
    some = f" (the first {len(names)} outputs)" if outputs is None and len(names) < len(result.names) else ""
    figure, axes = panel_grid(title or result.title + some, len(names) + len(amounts))
    panels = iter(axes)
    for name in sorted(names, key=lambda name: name not in amounts):  # so that each pair of panels shares a row
        true = truth.get(name) if isinstance(truth, Mapping) else truth
        _draw_running(next(panels), result, name, true)
        if name in amounts:
            ax = next(panels)
            ax.set(xlabel=literal(name), ylabel="density")
            draw_histogram(ax, draws[name].to_numpy())
    return figure


def _draw_running(ax: Axes, result: MonteCarlo, name: Hashable, truth: float | None) -> None:
    rows = result.running[result.running["output"] == name]
    label = f"{100 * result.level:g}% interval"
    ax.fill_between(rows["draws"], rows["low"], rows["high"], color=PALETTE[0], alpha=0.2, linewidth=0, label=label)
    ax.plot(rows["draws"], rows["estimate"], color=PALETTE[0], label="estimate")
    # The first few intervals are so wide that they would flatten the rest.
    settled = rows[rows["draws"] >= min(20, result.count)]
    ends = [settled["low"].min(), settled["high"].max(), *([] if truth is None else [truth])]
    margin = 0.1 * np.ptp(ends) if _varies(ends) else 0.05 * abs(ends[0]) or 1
    ax.set_ylim(min(ends) - margin, max(ends) + margin)
    if truth is not None:
        ax.axhline(truth, color=INK, linewidth=1, linestyle="--", label="truth")
    last = rows.iloc[-1]
    ax.set_title(f"{last['estimate']:.5g}, with Monte Carlo error {last['mcse']:.2g}", fontsize="medium")
    ax.set(xscale="log", xlabel="draws", ylabel=literal("estimate" if name == ONLY else name))
    ax.legend(frameon=False, fontsize="small")


def _varies(values: Any) -> bool:
    return bool(np.ptp(values) > 1e-9 * np.abs(values).max())


def draw_histogram(ax: Axes, values: Any) -> Any:
    """Of the density, leaving out far tails that would squeeze the rest into one bar. Gives the bars' edges."""
    lower, upper = np.quantile(values, [0.025, 0.975])
    low, high = values.min(), values.max()
    if _varies([lower, upper]):
        low, high = max(low, lower - (upper - lower)), min(high, upper + (upper - lower))
    if not _varies(values):
        edges = low + np.array([-0.5, 0.5]) * (0.01 * abs(low) or 1)
        ax.set_xlim(low - 10 * np.ptp(edges), low + 10 * np.ptp(edges))
    else:
        edges = bar_edges(values, low, high, min(MOST_BARS, max(5, 2 * len(values) ** 0.5)))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=not (values % 1).any(), steps=[1, 2, 5, 10]))
    counts = np.histogram(values, edges)[0]
    heights = counts / len(values) / np.diff(edges)
    ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color="#C9DCEA", edgecolor="white", linewidth=0.5)
    if outside := len(values) - counts.sum():
        ax.set_title(f"{outside:,} of {len(values):,} lie beyond the axis", fontsize="small", loc="right")
    return edges
