"""Simulated quantities: a histogram of each, their intervals side by side, or bands along a variable."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.errors import InputError, suggest
from abm.stats.bayes.simulated import Simulated
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.histograms import bar_edges
from abm.visualizations.style import INK, PALETTE, literal

_MOST_INTERVALS = 40
_LEAST_FOR_A_BAND = 5


def plot_simulated(
    result: Simulated,
    *,
    x: Any = None,
    by: Any = None,
    observed: Any = None,
    outer: Simulated | None = None,
    title: str | None = None,
) -> Figure:
    """`x` and `by` each name a variable of the cases, or give a value for each quantity, as `observed` does.

    `outer` is a second result for the same cases, such as single outcomes around their mean. Its bands are dashed.
    """
    table, labels = result.summary(), result.draws.columns
    centre = "mean" if result.estimate is None else "estimate"
    table["observed"] = np.nan if observed is None else _for_each(labels, observed, "observed").to_numpy(float)
    if outer is not None:
        if not outer.draws.columns.equals(labels):
            raise InputError("outer must be a result for the same cases")
        table["outer_low"], table["outer_high"] = outer.low.to_numpy(), outer.high.to_numpy()
    figure, (ax,) = panel_grid(result.what if title is None else title)
    interval = f"{result.level * 100:g}% interval"
    if x is None:
        x, by = _natural_axis(labels, by)
    if x is not None:
        _draw_bands(ax, table, centre, _for_each(labels, x, "x"), None if by is None else _for_each(labels, by, "by"))
        ax.set_ylabel(f"{centre} and {interval}")
    elif outer is not None:
        raise InputError("outer is drawn as bands, so give x")
    elif len(labels) == 1:
        _draw_histogram(ax, result.draws.iloc[:, 0], table.iloc[0], interval)
        ax.set(xlabel=_names(labels)[0], ylabel="density")
    else:
        figure.set_figheight(max(figure.get_figheight(), 1.2 + 0.25 * len(labels)))
        _draw_intervals(ax, table, centre)
        ax.set_xlabel(f"{centre} and {interval}")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small")
    return figure


def _natural_axis(labels: pd.Index[Any], by: Any) -> tuple[Any, Any]:
    """The variable with the most numbers, if the cases run along one, and groups for whatever else varies."""
    levels = labels.to_frame(index=False)
    counts = levels.select_dtypes("number").nunique()
    if len(counts) and counts.max() >= _LEAST_FOR_A_BAND:
        others = levels.drop(columns=counts.idxmax())
        others = others.loc[:, others.nunique() > 1]
        if by is None and len(others.columns):
            by = others.astype(str).agg(", ".join, axis=1).rename(", ".join(map(str, others)))
        if by is None or _for_each(labels, by, "by").nunique() <= len(PALETTE):
            return labels.get_level_values(levels.columns.get_loc(counts.idxmax())), by  # type: ignore[arg-type]
    if len(labels) > _MOST_INTERVALS:
        return pd.RangeIndex(len(labels), name="case"), None
    return None, None


def _for_each(labels: pd.Index[Any], given: Any, role: str) -> pd.Series[Any]:
    if isinstance(given, str):
        if given not in labels.names:
            named = [str(name) for name in labels.names if name is not None]
            raise InputError(f"the cases have no variable {given!r}; {suggest(given, named)}")
        given = labels.get_level_values(given)
    values: pd.Series[Any] = pd.Series(given).reset_index(drop=True)
    if len(values) != len(labels):
        raise InputError(f"{role} needs a value for each of the {len(labels):,} quantities, but has {len(values):,}")
    return values


def _draw_bands(ax: Axes, table: pd.DataFrame, centre: str, x: pd.Series[Any], by: pd.Series[Any] | None) -> None:
    table = table.reset_index(drop=True).assign(x=x, group=0 if by is None else by).sort_values("x")
    for number, (group, rows) in enumerate(table.groupby("group", observed=True)):
        color = PALETTE[number % len(PALETTE)]
        label = None if by is None else literal(group if by.name is None else f"{by.name} = {group}")
        ax.fill_between(rows["x"], rows["low"], rows["high"], color=color, alpha=0.25, linewidth=0)
        ax.plot(rows["x"], rows[centre], color=color, label=label)
        if "outer_low" in rows:
            ax.plot(rows["x"], rows[["outer_low", "outer_high"]], color=color, linestyle="--", linewidth=1)
        if rows["observed"].notna().any():
            dots = {"color": INK, "label": "observed"} if by is None else {"color": color}
            ax.plot(rows["x"], rows["observed"], ".", **dots)  # type: ignore[arg-type]
    ax.set_xlabel("" if x.name is None else literal(x.name))


def _draw_histogram(ax: Axes, draws: pd.Series[float], row: pd.Series[float], interval: str) -> None:
    values = draws[np.isfinite(draws)].to_numpy()
    if len(values):
        low, high = np.quantile(values, [0.001, 0.999], method="nearest")
        edges = bar_edges(values, low, high)
        heights = np.histogram(values, edges)[0] / np.diff(edges) / len(values)
        ax.stairs(heights, edges, fill=True, color=PALETTE[0], alpha=0.75)
    ax.axvline(row["low"], color=PALETTE[1], label=interval)
    ax.axvline(row["high"], color=PALETTE[1])
    if not np.isnan(row["observed"]):
        ax.axvline(row["observed"], color=INK, linestyle="--", label="observed")


def _draw_intervals(ax: Axes, table: pd.DataFrame, centre: str) -> None:
    places = np.arange(len(table))
    ax.hlines(places, table["low"], table["high"], color=PALETTE[0], linewidth=2)
    ax.plot(table[centre], places, "o", color=PALETTE[0])
    if table["observed"].notna().any():
        ax.plot(table["observed"], places, "x", color=INK, label="observed")
    if table["low"].min() < 0 < table["high"].max():
        ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_yticks(places, _names(table.index))
    ax.set_ylim(len(table) - 0.5, -0.5)


def _names(labels: pd.Index[Any]) -> list[str]:
    def shown(level: Hashable, value: Any) -> str:
        text = f"{value:g}" if isinstance(value, float) else str(value)
        return text if level in (None, "variable") else f"{level} = {text}"

    rows = labels.to_frame(index=False).itertuples(index=False)
    return [literal(", ".join(map(shown, labels.names, row)), 50) for row in rows]
