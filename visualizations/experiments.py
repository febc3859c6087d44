"""Figures of an experiment: means with their intervals, bands over time, comparisons and sensitivity."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.experiments.designs import POINT, SCENARIO
from abm.experiments.results import Reporters, Results
from abm.visualizations.figures import panel_grid
from abm.visualizations.style import COLORMAP, INK, PALETTE, literal

_MOST_NAMED = 20  # settings in a legend
_MOST_TICKS = 12


def plot_summary(results: Results, reporters: Reporters = None, level: float = 0.95) -> Figure:
    """Each reporter's mean and interval against the first parameter; after a sample, against each parameter."""
    names = _reporters(results, reporters)
    settings = results.settings
    if results.manifest["identity"]["design"]["kind"] != "grid":
        return _plot_sample(results, names)
    figure, axes = _panels(results, f"means with {100 * level:g}% intervals", len(names))
    across, *others = [SCENARIO] if _named_scenarios(results) else results.parameters or [""]
    cells = settings[across] if across else pd.Series(["all runs"])
    numeric = cells.dtype.kind in "iuf" and bool(np.isfinite(cells).all())
    places, ticks = (cells.to_numpy(), None) if numeric else pd.factorize(cells.map(_shown))
    lines, legend = pd.factorize(pd.Series(_setting_names(settings[others])))
    for ax, name in zip(axes, names, strict=True):
        summary = results.summary(name, level)
        for line, color in enumerate(_colors(len(legend))):
            rows = np.flatnonzero(lines == line)
            rows = rows[np.argsort(places[rows], kind="stable")]
            mean, low, high = (summary[column].to_numpy()[rows] for column in ("mean", "low", "high"))
            shift = 0 if numeric else 0.5 * (line + 0.5) / len(legend) - 0.25
            reach = np.abs([mean - low, high - mean])
            ax.errorbar(
                places[rows] + shift,
                mean,
                reach,
                fmt="o-" if numeric else "o",
                ms=4,
                capsize=3,
                color=color,
                label=legend[line],
            )
        if ticks is not None:
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, ticks)) > 45 else {}
            ax.set_xticks(range(len(ticks)), [literal(tick, 24) for tick in ticks], **slant)
            ax.set_xlim(-0.5, len(ticks) - 0.5)
        elif cells.dtype.kind != "f":
            ax.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS // 2, integer=True, steps=[1, 2, 5, 10]))
        ax.set(xlabel=literal(across), ylabel=literal(name))
    _legend(figure, axes[0], len(legend))
    return figure


def _plot_sample(results: Results, names: list[str]) -> Figure:
    varied = [name for name in results.parameters if name != POINT]
    figure, axes = _panels(results, "the mean at each point", len(names) * len(varied), len(varied))
    for row, name in enumerate(names):
        means = results.summary(name, quantiles=())["mean"]
        for ax, parameter in zip(axes[row * len(varied) :], varied, strict=False):
            alpha = max(0.1, min(0.8, 20 / math.sqrt(len(means))))
            ax.scatter(results.settings[parameter], means, s=12, color=PALETTE[0], alpha=alpha, linewidths=0)
            ax.set(xlabel=literal(parameter), ylabel=literal(name))
    return figure


def plot_bands(
    results: Results,
    reporters: Reporters = None,
    level: float = 0.95,
    spread: float = 0.9,
    stopped: Literal["carry", "drop"] = "carry",
) -> Figure:
    """Each setting's mean over time, with its interval, inside a paler band that holds `spread` of the runs."""
    names = [name for name in _reporters(results, reporters) if name != "time"]
    labels = _labels(results)
    note = f"means, {100 * level:g}% intervals, and {100 * spread:g}% of runs"
    shaded = len(labels) <= len(PALETTE)
    figure, axes = _panels(results, note if shaded else "means", len(names))
    outer = (1 - spread) / 2, (1 + spread) / 2
    for ax, name in zip(axes, names, strict=True):
        table = results.bands(name, level, outer, stopped=stopped)
        count = len(table) // len(labels)  # every setting has the same times
        for number, color in enumerate(_colors(len(labels))):
            band = table.iloc[number * count : (number + 1) * count]
            ax.plot(band["time"], band["mean"], color=color, label=labels[number], linewidth=1.5 if shaded else 0.8)
            if shaded:
                if not results.is_share(name):  # whose runs are all at 0 or 1
                    lower, upper = (band[f"{100 * quantile:g}%"] for quantile in outer)
                    ax.fill_between(band["time"], lower, upper, color=color, alpha=0.12, linewidth=0)
                ax.fill_between(band["time"], band["low"], band["high"], color=color, alpha=0.35, linewidth=0)
        ax.set(xlabel="time", ylabel=literal(name))
    _legend(figure, axes[0], len(labels))
    return figure


def plot_comparison(
    results: Results, baseline: Any, other: Any, reporters: Reporters = None, level: float = 0.95
) -> Figure:
    """The differences between two settings, replicate by replicate, with their mean and its interval."""
    names = _reporters(results, reporters)
    labels = _labels(results)
    first, second = (labels[results.setting_number(setting)] for setting in (baseline, other))
    figure, axes = _panels(results, f"({second}) minus ({first})", len(names))
    for ax, (name, row) in zip(axes, results.compare(baseline, other, names, level).iterrows(), strict=True):
        pairs = results.pairs(baseline, other, str(name))
        differences = (pairs["other"] - pairs["baseline"]).to_numpy()
        differences = differences[np.isfinite(differences)]
        if len(differences) and np.allclose(differences, differences[0], rtol=1e-9, atol=0):
            differences = np.full_like(differences, differences[0])  # rounding errors alone span no bins
        ax.hist(differences, bins="sturges", color=PALETTE[4], edgecolor="white")
        ax.axvline(0, color=INK, linewidth=1, linestyle=":")
        if np.isfinite([row["low"], row["high"]]).all():
            ax.axvspan(row["low"], row["high"], color=PALETTE[5], alpha=0.3, linewidth=0)
            ax.axvline(row["difference"], color=PALETTE[5])
        interval = f"{100 * level:g}% interval {row['low']:.3g} to {row['high']:.3g}"
        ax.set_title(f"mean {row['difference']:.3g}, {interval}", fontsize="medium")
        ax.set(xlabel=literal(f"difference in {name}"), ylabel="replicates")
    return figure


def plot_sensitivity(results: Results, reporters: Reporters = None, level: float = 0.95) -> Figure:
    """Sobol's first-order and total indices, or the size and spread of Morris's effects."""
    table = results.sensitivity(reporters, level)
    sobol = "S1" in table
    bars = {"S1": "alone (S1)", "ST": "in all (ST)"} if sobol else {"mu_star": "mean size (μ*)", "sigma": "spread"}
    groups = table.groupby("reporter", sort=False)
    figure, axes = _panels(results, f"sensitivity, with {100 * level:g}% intervals", len(groups))
    for ax, (name, rows) in zip(axes, groups, strict=True):
        places = np.arange(len(rows))
        for i, (measure, label) in enumerate(bars.items()):
            reach = rows.get(f"{measure}_conf")
            ax.barh(places + 0.4 * i - 0.2, rows[measure], 0.38, xerr=reach, color=PALETTE[i], ecolor=INK, label=label)
        ax.set_yticks(places, [literal(parameter) for parameter in rows["parameter"]])
        ax.invert_yaxis()
        ax.set_xlabel(literal(f"share of the variance of {name}" if sobol else f"effect on {name} over the range"))
    _legend(figure, axes[0], len(bars))
    return figure


def _reporters(results: Results, reporters: Reporters) -> list[str]:
    if not (names := results.numeric_reporters(reporters)):
        raise InputError("there are no numeric reporters to draw")
    return names


def _named_scenarios(results: Results) -> bool:
    return SCENARIO in results.parameters and results.settings[SCENARIO].is_unique


def _labels(results: Results) -> list[str]:
    return _setting_names(results.settings[[SCENARIO] if _named_scenarios(results) else results.parameters])


def _shown(cell: Any) -> str:
    return "None" if pd.isna(cell) else f"{cell:.6g}" if isinstance(cell, float) else str(cell)


def _setting_names(settings: pd.DataFrame) -> list[str]:
    def part(name: Any, cell: Any) -> str:
        return _shown(cell) if name == SCENARIO else f"{name}={_shown(cell)}"

    rows = settings.to_dict("records") or [{}] * len(settings)
    return [", ".join(part(name, cell) for name, cell in row.items()) for row in rows]


def _colors(count: int) -> list[Any]:
    return list(PALETTE[:count] if count <= len(PALETTE) else colormaps[COLORMAP](np.linspace(0, 0.95, count)))


def _panels(results: Results, subject: str, count: int, across: int = 2) -> tuple[Figure, list[Axes]]:
    return panel_grid(f"{results.manifest['model']}: {subject}", count, across)


def _legend(figure: Figure, ax: Axes, count: int) -> None:
    if 1 < count <= _MOST_NAMED:
        handles, labels = ax.get_legend_handles_labels()
        labels = [literal(label, 60) for label in labels]
        columns = max(1, int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
