"""How much each part of the data moves a statistic: the basis of the jackknife, and of BCa's acceleration."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from abm.stats.resampling.estimators import Estimator
from abm.stats.resampling.samples import Floats, Positions


class Influence(NamedTuple):
    values: Floats  # the statistic without each group
    first_rows: Positions  # of each group, counting on from one sample to the next
    se: Floats
    bias: Floats
    acceleration: Floats
    grouped: bool  # whether some groups hold several units, chosen at random


def influence(estimator: Estimator, rng: np.random.Generator, most: int) -> Influence:
    """Leaves out each unit in turn; or about `most` groups of them, where that would take quadratic time."""
    values, effects, variance, bias, grouped = [], [], 0.0, 0.0, False
    first_rows, rows = [], 0
    for place, scheme in enumerate(estimator.schemes):
        groups = scheme.groups(rng, math.inf if estimator.leaves_out_quickly else most)
        grouped |= len(groups.edges) <= scheme.independent
        values.append(estimator.without(place, groups))
        first_rows.append(rows + scheme.order[scheme.starts[groups.order[groups.edges[:-1]]]])
        rows += scheme.rows
        counts, sizes = np.diff(groups.strata), np.diff(groups.edges)
        shares = (sizes / np.diff(groups.edges[groups.strata]).repeat(counts))[:, None]
        raw = np.where(shares < 1, (1 - shares) * (estimator.estimate - values[-1]), 0)
        totals = np.add.reduceat(raw, groups.strata[:-1])
        effects.append(raw - shares * totals.repeat(counts, axis=0))
        variance += (counts / np.maximum(counts - 1, 1)).repeat(counts) @ effects[-1] ** 2
        bias -= totals.sum(axis=0)
    effect = np.vstack(effects)
    effect /= np.abs(effect).max(axis=0)  # so that its cube cannot overflow
    squares = effect * effect
    acceleration = (squares * effect).sum(axis=0) / (6 * squares.sum(axis=0) ** 1.5)
    return Influence(
        np.vstack(values), np.hstack(first_rows), np.sqrt(variance), np.asarray(bias), acceleration, grouped
    )
