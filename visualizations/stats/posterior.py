"""Each parameter's prior against its posterior."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abm.stats.posterior import Posterior
from abm.stats.priors import Floats, Marginal
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.histograms import MOST_BARS, bar_edges
from abm.visualizations.style import INK, OTHER, PALETTE, literal

_WIDEST_VIEW = 6  # in widths of the posterior: a vague prior must not squeeze it into a line


def plot_posterior(posterior: Posterior, *, title: str = "Prior and posterior") -> Figure:
    count = len(posterior.prior)
    figure, axes = panel_grid(title, count, across=2 if count in (2, 4) else 3)
    draw_marginals(axes, posterior)
    return figure


def draw_marginals(axes: list[Axes], posterior: Posterior) -> None:
    """One parameter on each of the first axes."""
    for ax, name in zip(axes, posterior.prior, strict=False):
        _draw_marginal(ax, posterior, posterior.prior[name])
    axes[0].legend(frameon=False, fontsize="small")


def _draw_marginal(ax: Axes, posterior: Posterior, prior: Marginal) -> None:
    values, weights = posterior.draws[prior.name].to_numpy(float), posterior.weights
    left, right = prior.quantile([0.001, 0.999])
    if len(values):
        low, high = posterior.quantile([0.001, 0.999])[prior.name]
        margin = max((high - low) * (_WIDEST_VIEW - 1) / 2, 5 * prior.whole) or right - left
        left, right = min(low, max(left, low - margin)), max(high, min(right, high + margin))
    else:
        low, high = left, right

    if prior.discrete and (not prior.whole or right - left < MOST_BARS):
        points = np.arange(left, right + 1) if prior.whole else np.unique(prior.quantile(np.linspace(0, 1, 2001)))
        width = 0.7 * (np.diff(points).min() if len(points) > 1 else 1)
        shares = posterior.probabilities(prior.name)["probability"].reindex(points, fill_value=0)
        ax.bar(points, shares, width, color=PALETTE[0], alpha=0.75, label="posterior")
        heights = np.exp(prior.log_density(points))
        ax.hlines(heights, points - width / 1.6, points + width / 1.6, color=INK, label="prior")
        ax.xaxis.set_major_locator(MaxNLocator(integer=prior.whole))
        ax.set_ylabel("probability")
    else:
        if len(values):
            edges = histogram_edges(values, weights, low, high, (right - left) / 200)
            heights = np.histogram(values, edges, weights=weights)[0] / np.diff(edges)
            ax.stairs(heights, edges, fill=True, color=PALETTE[0], alpha=0.75, label="posterior")
        points = np.linspace(left, right, 400)
        points = np.unique(np.round(points)) if prior.whole else points
        ax.plot(points, np.exp(prior.log_density(points)), color=INK, label="prior")
        ax.set_ylabel("density")
        if len(values):
            ax.set_ylim(0, min(ax.get_ylim()[1], 3 * heights.max()))  # a prior's density may be unbounded

    if not len(values):
        ax.text(0.5, 0.5, "no draws", transform=ax.transAxes, ha="center", color=OTHER)
    elif not prior.discrete or right - left >= MOST_BARS:
        ends, label = posterior.interval().loc[prior.name].to_numpy(), f"{posterior.level * 100:g}% interval"
        ax.plot(
            ends, [0, 0], color=PALETTE[1], linewidth=5, solid_capstyle="butt", clip_on=False, zorder=5, label=label
        )
    ax.set_ylim(bottom=0)
    ax.set_xlabel(literal(prior.name))


def histogram_edges(values: Floats, weights: Floats, low: float, high: float, narrowest: float) -> Floats:
    """Bins as fine as the draws can fill."""
    bars = np.clip(2 * np.sum(weights**2) ** (-1 / 3), 8, MOST_BARS)
    if high - low < narrowest:
        return np.linspace((low + high - narrowest) / 2, (low + high + narrowest) / 2, 2)
    return bar_edges(values, low, high, min(bars, (high - low) / narrowest) if narrowest else bars)
