"""Curves that grow as a model runs."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator

from abm.visualizations.coloring import Coloring
from abm.visualizations.curves import draw_curves, group_by_scale, numeric_reporters
from abm.visualizations.style import INK

_HEADROOM = 0.3  # of the range of the values, so that the axes, which are slow to draw, seldom change
_LABEL_WIDTH = 52  # characters; a wider legend would squeeze the curves
_FIRST_RECORDS = 10  # how many the time axis has room for at first


class LiveCurves:
    """A panel for each group of reporters. `table` gives the records, if not the model's own.

    `theory` gives, for some times, what reporters should be, which is drawn dashed beside them.
    """

    def __init__(
        self,
        model: Any,
        figure: Figure,
        coloring: Coloring | None = None,
        table: Callable[[], pd.DataFrame] | None = None,
        theory: Callable[[Any, Any], pd.DataFrame] | None = None,
    ) -> None:
        self.model, self.figure, self._coloring, self._table = model, figure, coloring, table
        self._theory = theory
        self._expected: dict[str, Line2D] = {}
        self._span: tuple[float, float] | None = None
        self._groups: list[list[str]] | None = None
        self._panels: dict[Axes, dict[str, Line2D]] = {}
        self._ranges: dict[Axes, tuple[float, float]] = {}
        self.update()

    def update(self) -> None:
        table = numeric_reporters(self.model, None if self._table is None else self._table())
        if (groups := group_by_scale(table, self._coloring) if not table.empty else []) != self._groups:
            self._groups = groups
            self._draw_panels(table, groups)
        times = table.index.to_numpy(float)
        if self._panels and (span := _time_span(times)) != self._span:
            self._extend(span)
        for ax, lines in self._panels.items():
            columns = [table[name].to_numpy(float, na_value=np.nan) for name in lines]
            for line, values in zip(lines.values(), columns, strict=True):
                line.set_data(times, values)
            expected = [self._expected[name].get_ydata() for name in lines if name in self._expected]
            self._make_room(ax, np.concatenate([*columns, *expected]))

    def _extend(self, span: tuple[float, float]) -> None:
        self._span = span
        theory = pd.DataFrame() if self._theory is None else self._theory(self.model, np.linspace(*span, 200))
        for ax, lines in self._panels.items():
            ax.set_xlim(span)
            for name in lines.keys() & set(theory):
                if name not in self._expected:
                    (self._expected[name],) = ax.plot([], [], "--", color=lines[name].get_color(), linewidth=1)
                self._expected[name].set_data(theory.index.to_numpy(), theory[name].to_numpy())

    def _draw_panels(self, table: pd.DataFrame, groups: list[list[str]]) -> None:
        self.figure.clear()
        self._panels, self._ranges, self._expected, self._span = {}, {}, {}, None
        if not groups:
            self.figure.text(0.5, 0.5, "No numeric reporter has a value yet.", ha="center", color=INK)
            return
        for ax, names in zip(self.figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0], groups, strict=True):
            self._panels[ax] = draw_curves(self.model, ax, names, table=table, coloring=self._coloring)
            for line in self._panels[ax].values():
                line.set(marker="o", markevery=[-1], clip_on=False)
            for label in ax.legend_.get_texts() if ax.legend_ else ():
                label.set_text(textwrap.fill(label.get_text(), _LABEL_WIDTH))
            ax.xaxis.set_major_locator(AutoLocator())
            ax.label_outer()

    def _make_room(self, ax: Axes, values: Any) -> None:
        finite = values[np.isfinite(values)]
        if not len(finite):
            return
        low, high = float(finite.min()), float(finite.max())
        bottom, top = self._ranges.get(ax, (math.inf, -math.inf))
        if bottom <= low and high <= top:
            return
        margin = _HEADROOM * ((high - low) or abs(high) / 4 or 1)
        bottom, top = max(low - margin, 0) if low >= 0 else low - margin, high + margin
        # Values that are all alike say nothing yet of the scale.
        self._ranges[ax] = (bottom, top) if low < high else (low, high)
        ax.set_ylim(bottom - 0.03 * (top - bottom), top)


def _time_span(times: Any) -> tuple[float, float]:
    """From the first record to a time that doubles whenever it is reached."""
    start = float(times[0])
    least = _FIRST_RECORDS * (float(times[1]) - start if len(times) > 1 else 1.0)
    return start, start + least * 2 ** math.ceil(math.log2(max((times[-1] - start) / least, 1)))
