"""The figure of a simulation study."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import special

from abm.errors import InputError, suggest
from abm.stats.simulation.measures import MEASURES
from abm.stats.simulation.study import SimulationStudy
from abm.visualizations.figures import panel_grid
from abm.visualizations.style import INK, PALETTE, literal

_USUAL = "mean", "bias", "rmse", "coverage", "power", "risk"
_NAMES = {"rmse": "RMSE", "empirical_se": "empirical SE", "model_se": "model SE"}
_MARKERS = "osD^v"
_MOST_NAMED = 20


def plot_study(study: SimulationStudy, measures: str | Sequence[str] | None = None, title: str | None = None) -> Figure:
    """Each measure with its 95% Monte Carlo interval, against the first thing varied or else the estimators."""
    summary = study.summary()
    available = [name for name in MEASURES if name in summary]
    if measures is None:
        measures = [name for name in _USUAL if name in available]
    chosen = [measures] if isinstance(measures, str) else list(measures)
    for name in chosen:
        if name not in available:
            raise InputError(f"the study has no measure {name!r}; {suggest(name, available)}")
    cells = summary.index.to_frame(index=False)
    across, *others = [name for name in cells if cells[name].nunique() > 1] or ["estimator"]
    numeric = across in study.varied and cells[across].dtype.kind in "iuf"
    places, ticks = (cells[across].to_numpy(), None) if numeric else pd.factorize(cells[across].map(str))
    names = [
        ", ".join(f"{name}={row[name]}" if name in study.varied else str(row[name]) for name in others)
        for row in cells.to_dict("records")
    ]
    lines, legend = pd.factorize(pd.Series(names))

    title = title or f"{study.replicates:,} replicates, with 95% Monte Carlo intervals"
    figure, axes = panel_grid(title, len(chosen), across=3 if len(chosen) in (3, 5, 6) else 2)
    for ax, measure in zip(axes, chosen, strict=True):
        values, reach = summary[measure].to_numpy(), special.ndtri(0.975) * summary[f"{measure}_mcse"].to_numpy()
        for line, label in enumerate(legend):
            rows = np.flatnonzero(lines == line)
            rows = rows[np.argsort(places[rows], kind="stable")]
            shift = 0 if numeric else 0.5 * (line + 0.5) / len(legend) - 0.25
            lap, color = divmod(line, len(PALETTE))
            style = _MARKERS[(lap + color) % len(_MARKERS)] + "-" * numeric
            look: dict[str, Any] = {"ms": 4, "capsize": 3, "color": PALETTE[color], "label": literal(label, 50)}
            ax.errorbar(places[rows] + shift, values[rows], reach[rows], fmt=style, **look)
        if measure in ("bias", "coverage"):
            ax.axhline(study.level if measure == "coverage" else 0, color=INK, linewidth=1, linestyle=":")
        if ticks is not None:
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, ticks)) > 30 else {}
            ax.set_xticks(range(len(ticks)), [literal(tick, 24) for tick in ticks], **slant)
            ax.set_xlim(-0.5, len(ticks) - 0.5)
        ax.set(xlabel=literal(across) if across in study.varied else "", ylabel=_NAMES.get(measure, measure))
    if 1 < len(legend) <= _MOST_NAMED:
        columns = max(1, int(11 * figure.get_figwidth()) // (min(50, max(map(len, legend))) + 8))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False)
    return figure
