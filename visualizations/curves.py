"""Drawing reporters over time."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError, suggest
from abm.model import Model
from abm.running import mesa_collector
from abm.visualizations.coloring import Coloring
from abm.visualizations.style import INK, PALETTE, literal

_WIDEST_RATIO = 20  # a curve this much smaller than another would lie flat beside it
_MOST_MARKED_RECORDS = 20
_LEGEND_WIDTH = 76  # characters


def numeric_reporters(model: Any, table: pd.DataFrame | None = None) -> pd.DataFrame:
    """The columns that can be drawn, of this table or else of all that the model has recorded."""
    if table is None:
        if (stock := mesa_collector(model)) is not None:
            table = stock.get_model_vars_dataframe().rename_axis("record")
        else:
            table = model._collector.get_model_vars_dataframe() if isinstance(model, Model) else pd.DataFrame()
    columns = {}
    for name, column in table.items():
        if column.dtype == object and all(isinstance(v, numbers.Real | np.bool_) for v in column.dropna()):
            column = column.astype(float)
        if column.dtype.kind in "biuf" and column.notna().any():
            columns[str(name)] = column
    return pd.DataFrame(columns, index=table.index)


def group_by_scale(table: pd.DataFrame, coloring: Coloring | None = None) -> list[list[str]]:
    """The reporters for each panel, in the table's order. Counts and other numbers never share one."""
    peaks = table.astype(float).abs().replace(np.inf, np.nan).max().fillna(0)
    counts = [name for name in table.columns if table[name].dtype.kind in "iu"]
    # Counts of the categories on the map belong together, however small one of them stays.
    categories = [name for name in counts if coloring and coloring.color_named(name)]
    peaks[categories] = peaks[categories].max()
    panels: list[list[str]] = []
    for name in sorted(table.columns, key=lambda name: -peaks[name]):
        for panel in panels:
            alike = (name in counts) == (panel[0] in counts)
            if alike and (peaks[name] == 0 or peaks[name] * _WIDEST_RATIO >= peaks[panel[0]]):
                panel.append(name)
                break
        else:
            panels.append([name])
    place = list(table.columns).index
    return sorted((sorted(panel, key=place) for panel in panels), key=lambda panel: place(panel[0]))


def draw_curves(
    model: Any,
    ax: Axes,
    reporters: Sequence[str] | None = None,
    *,
    table: pd.DataFrame | None = None,
    coloring: Coloring | None = None,
) -> dict[str, Line2D]:
    """Draw these reporters (by default, all that are numbers) on one scale, and return the line for each."""
    table = numeric_reporters(model, table)
    names = list(table.columns if reporters is None else reporters)
    for name in names:
        if name not in table:
            raise InputError(f"there is no numeric reporter {name!r}; {suggest(name, table.columns)}")
    if coloring is None and isinstance(model, Model):
        coloring = Coloring(model)
        coloring.agent_colors(model)

    marker = "o" if len(table) <= _MOST_MARKED_RECORDS else ""
    lines = {}
    for name, (color, dashes) in _styles(names, coloring).items():
        values = table[name].astype(float).to_numpy()
        (lines[name],) = ax.plot(table.index, values, color=color, linestyle=dashes, marker=marker, markersize=4)
    if all(table[name].dtype.kind in "biu" for name in names):
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if len(table) == 1:
        ax.set_xticks(table.index)
    ax.yaxis.set_major_formatter("{x:,.12g}")  # a shared exponent would collide with the legend
    ax.set_xlabel(literal(table.index.name or "time"))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if names:
        labels = [_label(model, name) for name in names]
        ax.legend(
            lines.values(),
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            borderaxespad=0.2,
            ncols=max(1, _LEGEND_WIDTH // (max(map(len, labels)) + 6)),
            frameon=False,
        )
    return lines


def _styles(names: list[str], coloring: Coloring | None) -> dict[str, tuple[str, str]]:
    """A reporter named after a category has its colour, and no other reporter has a colour of the map."""
    taken = coloring.legend.values() if coloring and coloring.limits is None else ()
    free = [color for color in PALETTE if color not in taken]
    if len(names) == 1 or not free:
        free = [INK]
    spare = ((color, dashes) for dashes in itertools.cycle(["-", "--", ":", "-."]) for color in free)
    named = {name: coloring.color_named(name) if coloring else None for name in names}
    return {name: (color, "-") if color else next(spare) for name, color in named.items()}


def _label(model: Any, name: str) -> str:
    """A reporter's name, and the first line of its docstring."""
    described = isinstance(model, Model) and name in model.reporters
    meaning = (getattr(model, name).__doc__ or "").strip().partition("\n")[0] if described else ""
    return literal(f"{name}: {meaning}" if meaning else name, _LEGEND_WIDTH - 6)
