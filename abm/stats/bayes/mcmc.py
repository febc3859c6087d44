"""A posterior by Markov chain Monte Carlo, with checks of convergence."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.extras import import_extra
from abm.progress import progress_bar
from abm.replication.seeds import as_seed, nth_seed
from abm.stats.bayes.calls import LogLikelihood
from abm.stats.bayes.ensemble import Ensemble
from abm.stats.bayes.predictive import PredictingPosterior
from abm.stats.bayes.simulated import MOST_DRAWS, check_room
from abm.stats.checks import check_count, check_level
from abm.stats.priors import Floats, Prior

# The limits of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
_MOST_RHAT = 1.01
_LEAST_ESS = 400

_FIRST_STEPS = 500
_MOST_STEPS = 4000
_MOST_PARAMETERS = 100


@dataclass(repr=False, eq=False, kw_only=True)
class SampledPosterior(PredictingPosterior):
    chains: Floats  # by ensemble, walker, step and parameter
    diagnostics: pd.DataFrame
    seed: int
    calls: int  # of the likelihood, warm-up included

    _figure = "bayes_chains:plot_chains"

    @property
    def rhat(self) -> pd.Series[float]:
        return self.diagnostics["rhat"]

    @property
    def ess(self) -> pd.Series[float]:
        return self.diagnostics["ess"]

    @property
    def mcse(self) -> pd.Series[float]:
        return self.diagnostics["mcse"]

    @property
    def converged(self) -> bool:
        return not _unconverged(self.diagnostics)

    def summary(self) -> pd.DataFrame:
        return super().summary().assign(rhat=self.rhat)

    def _share_errors(self, name: str, sums: pd.DataFrame) -> pd.Series[float]:
        chains = self.chains[..., list(self.prior).index(name)]
        return pd.Series([_mcse(chains == value) for value in sums.index], sums.index)

    def _heading(self) -> str:
        ensembles, walkers, steps, _ = self.chains.shape
        return (
            f"Posterior by MCMC{'' if self.converged else ', NOT CONVERGED'}: {ensembles} ensembles of {walkers} "
            f"walkers, {steps:,} steps, {self.level * 100:g}% intervals, seed {self.seed}"
        )


def sample_posterior(
    log_likelihood: Callable[..., Any],
    prior: Mapping[str, Any],
    *,
    steps: int | None = None,
    ensembles: int = 4,
    walkers: int | None = None,
    vectorized: bool = False,
    level: float = 0.9,
    rng: Any = None,
) -> SampledPosterior:
    """Draws from the posterior, by independent ensembles of emcee's walkers.

    `log_likelihood(**parameters)` returns a number, or one for each observation. Each walker takes `steps` steps after
    its warm-up. By default a run that has not converged becomes warm-up for one twice as long, up to 4,000 steps.
    """
    checked, level, seed = Prior(prior), check_level(level), as_seed(rng)
    if len(checked) > _MOST_PARAMETERS:
        raise InputError(f"sample_posterior takes at most {_MOST_PARAMETERS} parameters, not {len(checked):,}")
    likelihood = LogLikelihood(log_likelihood, checked, vectorized)
    ensembles = check_count("ensembles", ensembles, 1000, 2)
    fewest = 2 * len(checked) + 2
    walkers = check_count("walkers", max(12, fewest) if walkers is None else walkers, 2000, fewest)
    length = _FIRST_STEPS if steps is None else check_count("steps", steps, MOST_DRAWS, 10)
    longest = _MOST_STEPS if steps is None else length
    check_room(ensembles * walkers * longest, len(checked))

    with progress_bar("Likelihoods", math.inf) as progress:

        def on_step() -> None:
            if progress:
                progress(likelihood.calls)

        group = [Ensemble(likelihood, checked, walkers, nth_seed(seed, "mcmc", i), on_step) for i in range(ensembles)]
        for ensemble in group:
            ensemble.warm_up()
        while True:
            chains = np.stack([ensemble.run(length) for ensemble in group])
            diagnostics = pd.DataFrame([_diagnose(chains[..., i]) for i in range(len(checked))], list(checked))
            if length >= longest or not _unconverged(diagnostics):
                break
            length *= 2

    draws = checked.table(chains)
    return SampledPosterior(
        prior=checked,
        draws=draws,
        weights=np.full(len(draws), 1 / len(draws)),
        level=level,
        notes=_notes(diagnostics, length),
        chains=chains,
        diagnostics=diagnostics,
        seed=seed,
        calls=likelihood.calls,
    )


def _arviz() -> Any:
    return import_extra("arviz_stats.base", "stats").array_stats


def _diagnose(chains: Floats) -> dict[str, float]:
    """Of one parameter, by ensemble, walker and step.

    R-hat takes every walker of every ensemble as a chain. One ensemble's walkers can agree on a wrong answer, and
    ensembles can agree with each other while their walkers are stuck apart; this sees both.
    """
    if chains.min() == chains.max():  # a discrete parameter that the data leave in no doubt
        return {"rhat": 1.0, "ess": chains.size, "mcse": 0.0}
    scaled = (chains - chains.mean()) / chains.std()
    by_walker = scaled.reshape(-1, chains.shape[-1])
    with np.errstate(invalid="ignore", divide="ignore"):
        rhat, bulk = float(_arviz().rhat(by_walker)), float(_arviz().ess(by_walker))
    ess = min(bulk, _mcse(scaled) ** -2)
    return {"rhat": rhat, "ess": ess, "mcse": chains.std() / math.sqrt(ess)}


def _mcse(chains: Any) -> float:
    """Walkers steer by each other, so the independent chains are the ensembles' means."""
    return float(_arviz().mcse(chains.mean(axis=1)))


def _unconverged(diagnostics: pd.DataFrame) -> list[str]:
    return list(diagnostics.index[~((diagnostics["rhat"] <= _MOST_RHAT) & (diagnostics["ess"] >= _LEAST_ESS))])


def _notes(diagnostics: pd.DataFrame, steps: int) -> list[str]:
    if not (names := _unconverged(diagnostics)):
        return []
    return [
        f"The chains have not converged for {', '.join(names)}, so do not trust these figures. R-hat is up to "
        f"{diagnostics['rhat'].max():.3f} (it should be at most {_MOST_RHAT}), and the effective sample size is down "
        f"to {diagnostics['ess'].min():,.0f} (at least {_LEAST_ESS}). Try steps={4 * steps}, and look at plot() for "
        "separate modes or parameters that the data cannot tell apart."
    ]
