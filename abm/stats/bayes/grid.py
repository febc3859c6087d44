"""A posterior and its evidence, by summing over a grid. All of it is done in logs, so nothing underflows."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, special

from abm.errors import InputError, suggest
from abm.progress import progress_bar
from abm.stats.bayes.axes import MOST_POINTS, Axis, Cells, Window, axis_for, check_size
from abm.stats.bayes.calls import LogLikelihood
from abm.stats.bayes.predictive import PredictingPosterior
from abm.stats.checks import check_count, check_level
from abm.stats.priors import Floats, Prior

_POINTS = {0: 0, 1: 1001, 2: 101, 3: 41, 4: 25}  # to a side, by the number of sides that are ours to choose
_SEARCH_SHARE = 0.6  # of those, while the posterior is being looked for
_MOST_SEARCHES = 60
_NEGLIGIBLE = 16.0  # a cell this far below the best, in logs, does not matter
_TOLERANCE = 0.05  # in the log evidence, and in posterior standard deviations
_POINTS_BETWEEN_UPDATES = 1024


@dataclass(repr=False, eq=False, kw_only=True)
class GridPosterior(PredictingPosterior):
    """`draws` holds every point of the grid, and `weights` its posterior probability."""

    cells: dict[str, Cells]
    log_likelihood: Floats  # an axis for each parameter
    log_evidence: float

    _figure = "bayes_grid:plot_grid"

    @property
    def evidence(self) -> float:
        """The probability of the data. With many observations it is too small for a float: use `log_evidence`."""
        return float(np.exp(self.log_evidence))

    @property
    def grid(self) -> dict[str, Floats]:
        return {name: cells.values for name, cells in self.cells.items()}

    @property
    def peak(self) -> pd.Series[float]:
        """The point of the grid with the highest likelihood."""
        return self.draws.iloc[int(self.log_likelihood.argmax())].rename("peak")

    @property
    def ess(self) -> float:
        return math.inf

    @property
    def mcse(self) -> pd.Series[float]:
        return 0.0 * self.mean  # nothing is random

    def marginal(self, *names: str) -> Floats:
        """The probability of each cell, summed over the parameters that are not named."""
        places = [list(self.cells).index(_known(name, self.prior)) for name in names]
        weights = self.weights.reshape(self.log_likelihood.shape)
        return np.asarray(np.einsum(weights, range(weights.ndim), places))

    def quantile(self, shares: ArrayLike) -> pd.DataFrame:
        table = super().quantile(shares)
        for name, cells in self.cells.items():
            if cells.edges is not None:  # a cell's probability is spread across it
                table[name] = np.interp(table.index, np.append(0, self.marginal(name).cumsum()), cells.edges)
        return table

    def summary(self) -> pd.DataFrame:
        return super().summary().drop(columns=["mcse", "ess"]).assign(peak=self.peak)

    def _share_errors(self, name: str, sums: pd.DataFrame) -> pd.Series[float]:
        return 0.0 * sums["plain"]

    def _heading(self) -> str:
        sides = " x ".join(f"{side:,}" for side in self.log_likelihood.shape)
        evidence = f"evidence {self.evidence:.5g}, " if abs(self.log_evidence) < 20 else ""
        return (
            f"Posterior on a grid of {sides} points: {evidence}log evidence {self.log_evidence:.7g}, "
            f"{self.level * 100:g}% intervals"
        )


def grid_posterior(
    log_likelihood: Callable[..., Any],
    prior: Mapping[str, Any],
    *,
    points: int | None = None,
    grid: Mapping[str, ArrayLike] | None = None,
    vectorized: bool = False,
    level: float = 0.9,
) -> GridPosterior:
    """The posterior of a few parameters, and the evidence, without sampling.

    `log_likelihood(**parameters)` returns a number, or one for each observation. A discrete parameter takes each of
    its values. A continuous one takes `points` values, placed where the posterior is, unless `grid` lists them.
    """
    checked, level = Prior(prior), check_level(level)
    likelihood = LogLikelihood(log_likelihood, checked, vectorized)
    if not isinstance(grid, Mapping | None):
        raise InputError("grid must be a dict that gives parameters their values; for a number of values, use points")
    given = {_known(name, checked): values for name, values in (grid or {}).items()}
    axes = [axis_for(marginal, given.get(name)) for name, marginal in checked.items()]
    free = sum(isinstance(axis, Window) for axis in axes)
    if points is None and free not in _POINTS:
        raise InputError(f"{free} continuous parameters are too many for a grid; use sample_posterior")
    count = _POINTS[free] if points is None else check_count("points", points, MOST_POINTS, 20)
    check_size(count**free)
    check_size(math.prod(len(axis.cells(count).values) for axis in axes))

    evaluate = functools.partial(_evaluate, likelihood, checked, axes, level)
    for _ in range(_MOST_SEARCHES):
        rough, log_joint = evaluate(round(_SEARCH_SHARE * count))
        matters = _cells_that_matter(log_joint)
        moved = [
            axis.follow(np.moveaxis(matters, i, 0).reshape(matters.shape[i], -1).any(axis=1))
            for i, axis in enumerate(axes)
        ]
        if not any(moved):
            break
    posterior = evaluate(count)[0] if free else rough
    posterior.notes = [*_cut_off(posterior, [axis for axis in axes if axis.prior.name in given])]
    if any(moved) or not _agree(rough, posterior):
        posterior.notes.append(
            "The grid is too coarse for this posterior, so do not trust these figures. "
            "Raise points, centre any predictors, or use sample_posterior."
        )
    return posterior


def _known(name: str, prior: Prior) -> str:
    if name not in prior:
        raise InputError(f"the prior has no parameter {name!r}; {suggest(str(name), prior)}")
    return name


def _evaluate(
    likelihood: LogLikelihood, prior: Prior, axes: Sequence[Axis], level: float, count: int
) -> tuple[GridPosterior, Floats]:
    cells = {axis.prior.name: axis.cells(count) for axis in axes}
    check_size(math.prod(len(side.values) for side in cells.values()))
    log_prior = functools.reduce(np.add.outer, [side.log_mass for side in cells.values()])
    points = np.stack(np.meshgrid(*(side.values for side in cells.values()), indexing="ij"), -1).reshape(-1, len(axes))
    surface = np.full(log_prior.shape, -np.inf)
    possible = np.flatnonzero(log_prior > -np.inf)
    with progress_bar("Grid", len(possible)) as progress:
        for start in range(0, len(possible), _POINTS_BETWEEN_UPDATES):
            some = possible[start : start + _POINTS_BETWEEN_UPDATES]
            surface.flat[some] = likelihood(points[some])
            if progress:
                progress(start)
    log_joint = log_prior + surface
    if log_joint.max() == -np.inf:
        raise InputError(
            "the data are impossible at every point of the grid; if log_likelihood takes the log of a product, "
            "which underflows, add up logs instead"
        )
    posterior = GridPosterior(
        prior=prior,
        draws=prior.table(points),
        weights=special.softmax(log_joint.ravel()),
        level=level,
        cells=cells,
        log_likelihood=surface,
        log_evidence=float(special.logsumexp(log_joint)),
    )
    return posterior, log_joint


def _cells_that_matter(log_joint: Floats) -> NDArray[np.bool_]:
    """Those near the best, and each local peak so sharp that its top, between the points, might be."""
    # A parabola rises above its best point by at most an eighth of its second difference. Allow twice that.
    bends = [ndimage.correlate1d(log_joint, [-1, 2, -1], axis, mode="nearest") for axis in range(log_joint.ndim)]
    hidden = sum(np.nan_to_num(bend, nan=0, posinf=0, neginf=0) for bend in bends) / 4
    is_peak = log_joint == ndimage.maximum_filter(log_joint, 3, mode="nearest")
    return np.asarray(log_joint + np.where(is_peak, hidden, 0) >= log_joint.max() - _NEGLIGIBLE)


def _agree(rough: GridPosterior, fine: GridPosterior) -> bool:
    allowed = _TOLERANCE * fine.sd + 1e-12 * fine.mean.abs()
    moments = ((rough.mean - fine.mean).abs() <= allowed) & ((rough.sd - fine.sd).abs() <= allowed)
    return abs(rough.log_evidence - fine.log_evidence) <= _TOLERANCE and bool(moments.all())


def _cut_off(posterior: GridPosterior, chosen: Sequence[Axis]) -> Iterator[str]:
    """What is wrong with the values that the user chose."""
    for axis in chosen:
        prior = axis.prior
        values, shares = posterior.grid[prior.name], posterior.marginal(prior.name)
        gaps = np.array([values[0] - prior.low, prior.high - values[-1]])
        step = 0 if prior.discrete else np.diff(values).max()
        if np.any((gaps > step) & (shares[[0, -1]] > 0.005 * shares.max())):
            yield f"The posterior of {prior.name} runs past the end of its grid, and is cut off there. Widen the grid."
        if not prior.discrete and shares.max() > 0.4:
            yield f"One cell holds {shares.max():.0%} of the posterior of {prior.name}. Use a finer grid."
