"""The data that a model expects, before and after it has seen any."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.progress import progress_bar
from abm.stats.bayes.calls import check_signature, describe, each_row
from abm.stats.bayes.simulated import MOST_DRAWS, Simulated, check_room
from abm.stats.checks import check_count, check_level, seeded
from abm.stats.posterior import Posterior
from abm.stats.priors import Floats, Prior


@dataclass(repr=False, eq=False, kw_only=True)
class Predictive(Simulated):
    parameters: pd.DataFrame  # the values behind each row of `draws`


@dataclass(repr=False, eq=False, kw_only=True)
class PredictingPosterior(Posterior):
    def predict(self, simulate: Callable[..., Any], *, draws: int = 4000, rng: Any = None) -> Predictive:
        """The posterior predictive distribution of what `simulate(rng, **parameters)` returns."""
        seed, generator = seeded(rng)
        parameters = self.sample(check_count("draws", draws, MOST_DRAWS, 2), generator)
        outcomes = _outcomes(simulate, parameters, generator)
        return Predictive(
            what="Posterior predictive",
            draws=outcomes,
            parameters=parameters,
            level=self.level,
            seed=seed,
            source_ess=float(np.min(self.ess)),
            notes=[*self.notes, *_notes(outcomes)],
        )


def prior_predictive(
    simulate: Callable[..., Any], prior: Mapping[str, Any], *, draws: int = 10_000, level: float = 0.9, rng: Any = None
) -> Predictive:
    """Draws parameters from the prior, and then data from `simulate(rng, **parameters)`.

    `simulate` returns a number, an array, or a dict or Series of numbers.
    """
    checked, level = Prior(prior), check_level(level)
    seed, generator = seeded(rng)
    parameters = checked.table(checked.sample(check_count("draws", draws, MOST_DRAWS, 2), generator))
    outcomes = _outcomes(simulate, parameters, generator)
    return Predictive(
        what="Prior predictive", draws=outcomes, parameters=parameters, level=level, seed=seed, notes=_notes(outcomes)
    )


def _outcomes(simulate: Callable[..., Any], parameters: pd.DataFrame, generator: np.random.Generator) -> pd.DataFrame:
    check_signature("simulate", simulate, parameters.columns, "rng")
    with progress_bar("Simulating", len(parameters)) as progress:
        for i, row in enumerate(each_row(parameters)):
            returned = simulate(generator, **row)
            if i == 0:
                shape, labels = _numbers(returned).shape, _labels(returned)
                check_room(len(parameters), len(labels))
                table = np.empty((len(parameters), len(labels)))
            values = _numbers(returned)
            if values.shape != shape or not _has_labels(returned, labels):
                raise InputError(
                    f"simulate must return the same quantities each time, in the same order, but at {describe(row)} "
                    "they changed; return summaries of data whose size varies"
                )
            table[i] = values.ravel()
            if progress:
                progress(i + 1)
    return pd.DataFrame(table, columns=labels, copy=False)


def _numbers(returned: Any) -> Floats:
    try:
        values = np.asarray(list(returned.values()) if isinstance(returned, Mapping) else returned)
    except ValueError:  # parts of unequal length
        values = np.empty(0)
    if values.dtype.kind not in "fiub" or not values.size or (isinstance(returned, Mapping) and values.ndim > 1):
        raise InputError(f"simulate must return a number, an array or a dict of numbers; not {returned!r:.60}")
    return values


def _labels(returned: Any) -> pd.Index[Any]:
    if isinstance(returned, Mapping | pd.Series):
        return pd.Series(returned).index
    if isinstance(returned, pd.DataFrame):
        return pd.MultiIndex.from_product([list(returned.index), list(returned.columns)])
    shape = np.shape(returned)
    if len(shape) > 1:
        return pd.MultiIndex.from_product([range(size) for size in shape])
    return pd.RangeIndex(shape[0]) if shape else pd.Index(["outcome"])


def _has_labels(returned: Any, labels: pd.Index[Any]) -> bool:
    if isinstance(returned, Mapping):
        return list(returned) == labels.tolist()
    return not isinstance(returned, pd.Series) or returned.index.equals(labels)


def _notes(outcomes: pd.DataFrame) -> Sequence[str]:
    if spoilt := int((~np.isfinite(outcomes.to_numpy())).any(axis=1).sum()):
        return [f"{spoilt:,} of {len(outcomes):,} draws hold NaN or infinity; the summary leaves out each NaN."]
    return []
