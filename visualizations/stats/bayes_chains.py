"""A sampled posterior: each parameter against its prior, beside the paths that show whether the chains mixed."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from abm.stats.bayes.mcmc import SampledPosterior
from abm.visualizations.figures import panel_grid
from abm.visualizations.stats.posterior import draw_marginals
from abm.visualizations.style import PALETTE, literal

_MOST_STEPS_SHOWN = 500
_INCHES_FOR_A_ROW = 1.8


def plot_chains(posterior: SampledPosterior, *, title: str = "Prior and posterior") -> Figure:
    count, steps = len(posterior.prior), posterior.chains.shape[2]
    figure, axes = panel_grid(title + ("" if posterior.converged else ": not converged"), 2 * count)
    figure.set_figheight(1.2 + _INCHES_FOR_A_ROW * count)
    draw_marginals(axes[::2], posterior)
    shown = np.arange(0, steps, -(-steps // _MOST_STEPS_SHOWN))
    for i, (ax, name) in enumerate(zip(axes[1::2], posterior.prior, strict=True)):
        for color, ensemble in zip(PALETTE, posterior.chains, strict=False):
            ax.plot(shown, ensemble[0, shown, i], color=color, linewidth=0.6, alpha=0.7)
        ax.set_title(f"R-hat {posterior.rhat[name]:.3f}, ESS {posterior.ess[name]:,.0f}", fontsize="small", loc="right")
        ax.set_ylabel(literal(name))
    axes[-1].set_xlabel("step of one walker from each ensemble")
    return figure
