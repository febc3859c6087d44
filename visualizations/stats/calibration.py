"""A fitted model: each parameter's prior and posterior, and each reporter's predictions over the data."""

from __future__ import annotations

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from abm.calibration.fitting import Calibration
from abm.visualizations.stats.approximate import Panel, draw_series, lay_out, value_panels


def plot_calibration(fit: Calibration, *, show: str = "both", title: str | None = None) -> Figure:
    """`show` is "posterior", "predictions" or "both"."""
    index = fit.observed.index
    if index.nlevels == 1 or len(index.unique("time")) == 1:
        return lay_out(fit, value_panels(fit), show, title)
    names, times = index.unique("reporter"), index.unique("time").to_numpy()
    observed = np.asarray(fit.observed, float).reshape(len(names), len(times))
    predictions = np.split(fit.predictions.to_numpy(), len(names), axis=1)
    panels: list[Panel] = [
        partial(draw_series, "time", name, times, values, predicted, fit.level)
        for name, values, predicted in zip(names, observed, predictions, strict=True)
    ]
    return lay_out(fit, panels, show, title)
