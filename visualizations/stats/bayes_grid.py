"""A posterior on a grid: each parameter against its prior, and the surface of a pair."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.stats.bayes.grid import GridPosterior
from abm.stats.posterior import Posterior
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.posterior import draw_marginals
from abm.visualizations.style import COLORMAP, PALETTE, literal

_DEPTH = 12  # how far below its peak the log-likelihood is shaded
_QUANTILES = 20_000


class _Marginals(Posterior):
    def _heading(self) -> str:
        return "Evenly spaced quantiles of each parameter"


def plot_grid(posterior: GridPosterior, *, title: str = "Prior and posterior") -> Figure:
    count = len(posterior.prior)
    has_surface = count == 2 and min(posterior.log_likelihood.shape) > 1
    figure, axes = panel_grid(title, count + has_surface, across=3)
    # Bars of the grid's own points would hold unequal numbers of them, and look ragged.
    even = posterior.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    weights = np.full(_QUANTILES, 1 / _QUANTILES)
    draw_marginals(axes, _Marginals(prior=posterior.prior, draws=even, weights=weights, level=posterior.level))
    if has_surface:
        _draw_surface(figure, axes[-1], posterior)
    return figure


def _draw_surface(figure: Figure, ax: Axes, posterior: GridPosterior) -> None:
    (first, across), (second, up) = posterior.grid.items()
    drop = np.maximum(posterior.log_likelihood - posterior.log_likelihood.max(), -_DEPTH)
    shading = ax.contourf(across, up, drop.T, np.arange(-_DEPTH, 1), cmap=COLORMAP)
    figure.colorbar(shading, ax=ax, label="log-likelihood, less its peak")
    ax.plot(*posterior.peak, "+", color=PALETTE[5], markersize=9)
    ax.set(xlabel=literal(first), ylabel=literal(second))
