"""A fit by simulation: each parameter's prior and posterior, and the posterior's predictions over the data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.stats.approximate.result import ApproximatePosterior
from abm.stats.priors import Floats
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.posterior import draw_marginals, histogram_edges
from abm.visualizations.style import PALETTE, literal

Panel = Callable[[Axes], None]

_MOST_HISTOGRAMS = 6
_MOST_MARKERS = 100
_PREDICTED = PALETTE[2]


def plot_fit(fit: ApproximatePosterior, *, show: str = "both", title: str | None = None) -> Figure:
    """`show` is "posterior", "predictions" or "both"."""
    panels: list[Panel]
    if len(fit.observed) <= _MOST_HISTOGRAMS:
        panels = value_panels(fit)
    else:
        places, predictions = np.arange(len(fit.observed), dtype=float), fit.predictions.to_numpy()
        panels = [
            partial(draw_series, "place", "value", places, np.asarray(fit.observed, float), predictions, fit.level)
        ]
    return lay_out(fit, panels, show, title)


def lay_out(fit: ApproximatePosterior, panels: Sequence[Panel], show: str, title: str | None) -> Figure:
    if show not in ("both", "posterior", "predictions"):
        raise InputError(f"show must be 'posterior', 'predictions' or 'both', not {show!r}")
    marginals = 0 if show == "predictions" else len(fit.prior)
    panels = () if show == "posterior" else panels
    count = marginals + len(panels)
    figure, axes = panel_grid(title or fit.method, count, 2 if count == 4 else max(3, math.ceil(count**0.5)))
    if marginals:
        draw_marginals(axes, fit)
    for ax, panel in zip(axes[marginals:], panels, strict=True):
        panel(ax)
    if panels:
        axes[marginals].legend(frameon=False, fontsize="small")
    if not fit.reaches_data:
        figure.supxlabel("The model cannot come near the data.", color=PALETTE[5], fontweight="bold")
    return figure


def value_panels(fit: ApproximatePosterior) -> list[Panel]:
    return [
        partial(_draw_value, str(name), value, fit.predictions.iloc[:, place].to_numpy())
        for place, (name, value) in enumerate(zip(fit.observed.index.get_level_values(0), fit.observed, strict=True))
    ]


def draw_series(
    across: str, name: str, places: Floats, observed: Floats, predictions: Floats, level: float, ax: Axes
) -> None:
    table = pd.DataFrame(np.where(np.isfinite(predictions), predictions, np.nan))
    if len(table):
        for share, alpha in ((level, 0.2), (0.5, 0.4)):
            low, high = table.quantile([(1 - share) / 2, (1 + share) / 2]).to_numpy()
            label = f"{share * 100:g}% of predictions"
            ax.fill_between(places, low, high, color=_PREDICTED, alpha=alpha, linewidth=0, label=label)
        ax.plot(places, table.median(), color=_PREDICTED, label="their median")
    ax.plot(places, observed, "o", color="black", markersize=4 if len(places) <= _MOST_MARKERS else 1, label="observed")
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=bool(np.all(places % 1 == 0))))
    ax.set(xlabel=across, ylabel=literal(name))


def _draw_value(name: str, observed: float, predictions: Floats, ax: Axes) -> None:
    values = predictions[np.isfinite(predictions)]
    if len(values):
        weights = np.full(len(values), 1 / len(values))
        low, high = np.quantile(values, [0.005, 0.995], method="inverted_cdf")
        edges = histogram_edges(values, weights, low, high, max(abs(low), 1) / 100 if low == high else 0)
        shares = np.histogram(values, edges, weights=weights)[0]
        ax.stairs(shares, edges, fill=True, color=_PREDICTED, alpha=0.5, label="predictions")
    ax.axvline(observed, color="black", label="observed")
    ax.set(xlabel=literal(name), ylabel="share of runs")
