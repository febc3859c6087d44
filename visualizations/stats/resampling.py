"""Figures of the bootstrap, the jackknife, permutation tests and cross-validation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from abm.stats.resampling.results import to_precision
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.histograms import MOST_BARS, bar_edges
from abm.visualizations.style import INK, PALETTE, literal

if TYPE_CHECKING:
    from abm.stats import Bootstrap, CrossValidation, Jackknife, PermutationTest

_MOST_PANELS, _MOST_ROWS = 6, 60
_BARS, _MARK = PALETTE[4], PALETTE[5]
_METHODS = {"bca": "BCa"}


def plot_bootstrap(fit: Bootstrap, title: str | None = None) -> Figure:
    """The draws of each component with its interval; or for many components, the intervals alone."""
    table, level = fit.summary(), f"{100 * fit.level:g}%"
    title = title or f"Bootstrap of the {fit.statistic}"
    if len(table) > _MOST_PANELS:
        figure, (ax,) = panel_grid(title)
        _draw_intervals(figure, ax, table["estimate"], table["low"], table["high"])
        ax.set_xlabel(literal(f"{fit.statistic}, with its {level} interval"))
        return figure
    figure, axes = panel_grid(title, len(table), across=2 if len(table) in (2, 4) else 3)
    if table.index.name is not None:  # groups of one quantity, which are to be compared
        for ax in axes[1:]:
            ax.sharex(axes[0])
    columns = fit.draws.reshape(fit.resamples, -1).T
    for ax, (label, row), draws in zip(axes, table.iterrows(), columns, strict=True):
        ax.set(title=_label(label) if len(table) > 1 else "", xlabel=literal(fit.statistic))
        if row["method"] == "none":
            ax.text(0.5, 0.5, "no interval", transform=ax.transAxes, ha="center", color=INK)
            ax.set_yticks([])
            continue
        _draw_shares(ax, draws, "resamples")
        low, estimate, high = to_precision([row["low"], row["estimate"], row["high"]], row["se"])
        name = f"{level} {_METHODS.get(row['method'], row['method'])}: {low} to {high}"
        ax.axvline(row["estimate"], color=INK, label=f"estimate {estimate}")
        ax.axvline(row["low"], color=_MARK, linestyle="--", label=name)
        ax.axvline(row["high"], color=_MARK, linestyle="--")
        _legend(ax)
    return figure


def plot_jackknife(fit: Jackknife, title: str | None = None) -> Figure:
    """The statistic without each part of the data, which shows the parts that sway it."""
    table = fit.summary()
    shown = table.iloc[:_MOST_PANELS]
    part = f" (the first {len(shown)} of {len(table):,})" * (len(shown) < len(table))
    figure, axes = panel_grid(title or f"Jackknife of the {fit.statistic}{part}", len(shown))
    columns = fit.values.reshape(len(fit.values), -1).T
    for ax, (label, row), values in zip(axes, shown.iterrows(), columns, strict=False):
        ax.plot(fit.left_out, values, ".", color=PALETTE[0], rasterized=len(values) > 5000)
        estimate, se = to_precision([row["estimate"], row["se"]], row["se"])
        ax.axhline(row["estimate"], color=INK, label=f"all the data: {estimate}, standard error {se}")
        place = "row left out" if fit.unit == "row" else f"first row of the {fit.unit} left out"
        ax.set(xlabel=place, ylabel=_label(label))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        _legend(ax)
    return figure


def plot_permutation_test(test: PermutationTest, title: str | None = None) -> Figure:
    figure, (ax,) = panel_grid(title or f"Permutation test of the {test.statistic}")
    _draw_shares(ax, test.draws, "permutations")
    ax.axvline(
        test.estimate, color=_MARK, label=f"the data: {test.estimate:.4g}, p = {test.p_value:.3g} ({test.alternative})"
    )
    ax.set_xlabel(literal(test.statistic))
    _legend(ax)
    return figure


def plot_cross_validation(fit: CrossValidation, title: str | None = None) -> Figure:
    figure, (ax,) = panel_grid(title or f"Cross-validation in {fit.folds:,} folds")
    table = fit.summary()
    _draw_intervals(figure, ax, table["estimate"], table["estimate"] - table["se"], table["estimate"] + table["se"])
    if len(table) > 1:
        ax.axvline(table["estimate"].min(), color=_MARK, linestyle="--", label=f"least: {_label(fit.best)}")
        _legend(ax)
    ax.set_xlabel(literal(f"mean {fit.loss} loss on held-out rows, ± one standard error"))
    return figure


def _draw_shares(ax: Axes, draws: Any, of: str) -> None:
    draws = draws[np.isfinite(draws)]
    spread = np.ptp(draws)
    # Rounding can split one value into several.
    _, firsts, counts = np.unique(np.round((draws - draws.min()) / (spread or 1), 9), True, return_counts=True)
    values = draws[firsts]
    if spread <= 1e-13 * abs(values[0]):
        ax.vlines(values[0], 0, 1, color=_BARS, linewidth=12)
    elif len(values) <= MOST_BARS:
        ax.bar(values, counts / len(draws), max(0.7 * np.diff(values).min(), spread / 100), color=_BARS)
    else:
        ax.hist(
            draws,
            bar_edges(draws, draws.min(), draws.max()).tolist(),
            weights=np.full(len(draws), 1 / len(draws)),
            color=_BARS,
        )
    ax.set_ylabel(f"share of {of}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.xaxis.set_major_locator(MaxNLocator(6))


def _draw_intervals(figure: Figure, ax: Axes, estimate: pd.Series[Any], low: Any, high: Any) -> None:
    places, labelled = np.arange(len(estimate)), len(estimate) <= _MOST_ROWS
    ax.hlines(places, low, high, color=PALETTE[0], linewidth=2 if labelled else 0.5)
    ax.plot(estimate.to_numpy(), places, "o", color=INK, markersize=5 if labelled else 1)
    if labelled:
        ax.set_yticks(places, [_label(label) for label in estimate.index])
    else:
        ax.set_ylabel("row of the summary")
    ax.set_ylim(len(places) - 0.5, -0.5)
    figure.set_figheight(1.8 + 0.22 * min(max(len(places), 6), _MOST_ROWS))


def _legend(ax: Axes) -> None:
    """Above the data, where it hides none, and under any title."""
    legend = ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0, fontsize="small")
    ax.set_title(ax.get_title(), pad=6 + 13 * len(legend.get_texts()))


def _label(label: Any) -> str:
    return literal(", ".join(map(str, label)) if isinstance(label, tuple) else label, 40)
