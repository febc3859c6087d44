"""The figure of distributions fitted to a sample."""

from __future__ import annotations

import itertools

import numpy as np
from matplotlib.figure import Figure

from abm.stats.checks import check_count
from abm.stats.simulation.fitting import DistributionFits
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.simulation_estimate import draw_histogram
from abm.visualizations.style import INK, PALETTE, literal

_POINTS = 300


def plot_fits(result: DistributionFits, best: int = 4, title: str | None = None) -> Figure:
    """The `best` few densities over the sample's histogram, and their quantiles against the sample's."""
    fits = list(itertools.islice(result.fits.values(), check_count("best", best, len(PALETTE))))
    figure, (left, right) = panel_grid(title or f"Fits to {len(result.sample):,} values", 2)
    edges = draw_histogram(left, result.sample)
    tallest = left.get_ylim()[1]
    grid = np.linspace(edges[0], edges[-1], _POINTS)
    ordered = np.sort(result.sample)
    ranks = np.unique(np.linspace(0, len(ordered) - 1, _POINTS).astype(int))
    for fit, color in reversed(list(zip(fits, PALETTE, strict=False))):
        label = f"{literal(fit.name)} (ΔAIC {fit.aic - fits[0].aic:,.1f})"
        if fit.family.discrete:
            whole = np.unique(np.round(grid[1:-1]))
            left.plot(whole, fit.distribution.pmf(whole), "o-" if len(whole) < 40 else "-", ms=4, c=color, label=label)
        else:
            left.plot(grid, fit.distribution.pdf(grid), color=color, label=label)
        expected = fit.distribution.ppf((ranks + 0.5) / len(ordered))
        right.scatter(ordered[ranks], expected, s=12, color=color, alpha=0.8, linewidths=0)
    left.set(xlabel=literal(result.label), ylabel="probability" if fits[0].family.discrete else "density")
    left.set_ylim(0, min(left.get_ylim()[1], 1.5 * tallest))  # some densities are infinite at 0
    left.legend(frameon=False, fontsize="small", reverse=True)
    right.plot(ordered[[0, -1]], ordered[[0, -1]], color=INK, linewidth=1, linestyle=":")
    right.set(xlabel="quantile of the sample", ylabel="quantile of the fit")
    if 0 < 100 * ordered[0] < ordered[-1] and fits[0].distribution.support()[0] >= 0:
        right.set(xscale="log", yscale="log", ylim=(ordered[0] / 5, 2 * ordered[-1]))
    return figure
