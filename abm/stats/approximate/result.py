"""The result of a fit by simulation."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from abm.stats.posterior import Posterior


@dataclass(repr=False, eq=False, kw_only=True)
class ApproximatePosterior(Posterior):
    method: str
    seed: int
    runs: int  # simulations in all, which is never more than the budget
    distance: str
    tolerance: float  # the distance of the furthest run that could be accepted
    reaches_data: bool
    evidence: float | None  # the probability of the summaries under the prior, if they were matched exactly
    evidence_error: float | None
    observed: pd.Series[float]
    predictions: pd.DataFrame  # a row for each fresh run from the posterior, and a column for each observed value
    generations: pd.DataFrame
    failures: pd.DataFrame
    leverage: float  # the error of the regressions at the data, as a share of the posterior's variance

    _figure = "approximate:plot_fit"

    @property
    def mcse(self) -> pd.Series[float]:
        return (super().mcse ** 2 + self.leverage * self.sd**2) ** 0.5

    def _heading(self) -> str:
        if self.evidence is not None:
            how = f"matched exactly; evidence {self.evidence:.4g} ± {self.evidence_error:.2g}"
        elif self.distance == "learned":
            how = "accepted by a learned distance, and adjusted"
        else:
            how = f"within {self.tolerance:.4g} ({self.distance} distance)"
        counts = f"{len(self.draws):,} of {self.runs:,} runs"
        return f"{self.method}: {counts} {how}; {self.level * 100:g}% intervals; seed {self.seed}"
