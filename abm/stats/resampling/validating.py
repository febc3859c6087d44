"""Cross-validation of any way of fitting and predicting."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count
from abm.stats.report import Report
from abm.stats.resampling.drawing import generator, run_chunks
from abm.stats.resampling.samples import Floats, Missing, Positions, Sample, check_choice, read_samples
from abm.stats.resampling.schemes import Scheme

_MOST_REPEATS = 10_000
_MOST_LOSSES = 100_000_000


def _log_loss(seen: Any, chance: Any) -> Any:
    if not np.isin(seen, (0, 1)).all():
        raise InputError("the log loss needs a target of 0 and 1")
    return -np.log(np.where((chance < 0) | (chance > 1), np.nan, np.where(seen == 1, chance, 1 - chance)))


_LOSSES: dict[str, Callable[[Any, Any], Any]] = {
    "squared": lambda seen, predicted: np.subtract(seen, predicted, dtype=float) ** 2,
    "absolute": lambda seen, predicted: np.abs(np.subtract(seen, predicted, dtype=float)),
    "log": _log_loss,
    "misclassified": lambda seen, predicted: np.where(pd.isna(predicted), np.nan, seen != predicted),
}


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Report):
    """`estimate` is the mean held-out loss: a number for one model, or a Series for several.

    `losses` has each row's loss under each model, averaged over the repeats. `se` is from their spread, and
    `mcse` from that between repeats: how much another seed would move the estimate.
    """

    _figure = "resampling:plot_cross_validation"

    estimate: Any
    se: Any
    mcse: Any
    best: Any
    losses: pd.DataFrame
    loss: str
    folds: int
    repeats: int
    seed: int
    notes: Sequence[str]
    _table: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """`excess` is a model's loss above the best one's; its error is small, because they meet the same rows."""
        return self._table.copy()

    def _heading(self) -> str:
        repeats = f", repeated {self.repeats:,} times" * (self.repeats > 1)
        done = f"{len(self.losses):,} rows in {self.folds:,} folds{repeats}, seed {self.seed}"
        return f"Cross-validation, {self.loss} loss: {done}"


def cross_validate(
    data: Any,
    models: Callable[..., Any] | Mapping[Any, Callable[..., Any]],
    target: Any = None,
    *,
    loss: str | Callable[[Any, Any], Any] = "squared",
    folds: int = 10,
    repeats: int = 5,
    strata: Any = None,
    clusters: Any = None,
    missing: Missing = "raise",
    rng: Any = None,
    workers: int | None = 1,
) -> CrossValidation:
    """The error of predictions for rows that a model was not fitted to.

    `data` is a DataFrame with a `target` column, or a tuple `(x, y)`. A model is a function of the training rows,
    `fit(rows)` or `fit(x, y)`, that returns a function of new rows, or an object with a `predict` method.
    A dict of models compares them on the same folds. `loss` is "squared", "absolute", "log", "misclassified",
    or a function of the seen and predicted arrays that gives a loss for each row.
    Each of the `strata` is spread evenly over the folds, and each of the `clusters` stays within one.
    """
    named = dict(models) if isinstance(models, Mapping) else {getattr(models, "__name__", "model"): models}
    if not named or not all(map(callable, named.values())):
        raise InputError("models must be a function that fits the training rows, or a dict of such functions")
    if not callable(loss):
        check_choice("loss", loss, tuple(_LOSSES))
    samples, notes = _read(data, target, missing, strata, clusters)
    scheme, seed = Scheme(samples[0]), as_seed(rng)
    if scheme.units < 2:
        raise InputError(f"cross-validation needs at least two {scheme.unit}s")
    folds = min(check_count("folds", folds, _MOST_LOSSES, least=2), scheme.units)
    repeats = check_count("repeats", repeats, min(_MOST_REPEATS, max(1, _MOST_LOSSES // (scheme.rows * len(named)))))
    if folds == scheme.units:
        repeats = 1  # leaving out one at a time involves no chance

    job = _Folds(samples, target, named, loss if callable(loss) else _LOSSES[loss], scheme, folds, seed)
    losses = np.empty((repeats, scheme.rows, len(named)))
    for chunk, (rows, held_out) in run_chunks(job, repeats * folds, workers, "Fitting"):
        losses[chunk // folds, rows] = held_out
    by_row = pd.DataFrame(losses.mean(axis=0), getattr(samples[0].rows, "index", None), pd.Index(list(named)))
    table = _tabulate(by_row, losses.mean(axis=1), scheme, by_chance=folds < scheme.units)
    if np.isinf(losses).any():
        notes.append("Some losses are infinite, as when a model rules out an outcome that then happens.")
    if folds < scheme.units and repeats == 1:
        notes.append("One repeat cannot show the Monte Carlo error.")
    figures = {name: table[name] for name in ("estimate", "se", "mcse")}
    shaped = figures if isinstance(models, Mapping) else {name: float(each.iloc[0]) for name, each in figures.items()}
    name = loss if isinstance(loss, str) else getattr(loss, "__name__", "own").replace("<lambda>", "own")
    rest: dict[str, Any] = {"folds": folds, "repeats": repeats, "seed": seed, "notes": tuple(notes), "_table": table}
    return CrossValidation(best=table["estimate"].idxmin(), losses=by_row, loss=name, **shaped, **rest)


def _read(data: Any, target: Any, missing: Missing, strata: Any, clusters: Any) -> tuple[list[Sample], list[str]]:
    is_table = isinstance(data, pd.DataFrame) and target is not None
    if not (is_table or (isinstance(data, tuple) and len(data) == 2 and target is None)):
        raise InputError("the data must be a DataFrame, with the name of its target column; or a tuple (x, y)")
    if is_table:
        check_choice("target", target, tuple(data.columns))
    samples, notes = read_samples(data, True, missing, strata=strata, clusters=clusters)
    if not is_table and (len(samples) != 2 or samples[1].rows.ndim != 1):
        raise InputError("in (x, y), y must be one column")
    return samples, notes


@dataclass(frozen=True)
class _Folds:
    """Each chunk of work is one fold of one repeat."""

    samples: list[Sample]
    target: Any
    models: dict[Any, Callable[..., Any]]
    loss: Callable[[Any, Any], Any]
    scheme: Scheme
    count: int
    seed: int

    def __call__(self, chunk: int) -> tuple[Positions, Floats]:
        repeat, fold = divmod(chunk, self.count)
        # Units are dealt to the folds in turn, stratum by stratum.
        dealt = self.scheme.shuffled(generator(self.seed, "folds", repeat))
        held = np.zeros(self.scheme.rows, bool)
        held[self.scheme.rows_of(dealt[fold :: self.count])] = True
        test, train = np.flatnonzero(held), np.flatnonzero(~held)
        return test, np.transpose(list(self._losses(train, test, f"fold {fold + 1} of repeat {repeat + 1}")))

    def _losses(self, train: Positions, test: Positions, fold: str) -> Iterator[Floats]:
        for name, fit in self.models.items():
            new, seen = (self.samples[place].rows.take(test, axis=0) for place in (0, -1))
            if self.target is not None:
                new, seen = new.drop(columns=[self.target]), seen[self.target]  # so that no model can look
            try:
                fitted = fit(*(sample.rows.take(train, axis=0) for sample in self.samples))
                predicted = np.asarray(getattr(fitted, "predict", fitted)(new))
            except Exception as error:
                error.add_note(f"In cross-validating the model {name!r}, on {fold}.")
                raise
            if predicted.ndim and predicted.size != len(test):
                raise InputError(f"the model {name!r} gave {predicted.size:,} predictions for {len(test):,} rows")
            losses = np.asarray(self.loss(np.asarray(seen), np.resize(predicted, len(test))), float)
            if losses.shape != test.shape:
                raise InputError("the loss must give a number for each row, not their mean")
            if count := np.count_nonzero(np.isnan(losses)):
                raise InputError(f"the model {name!r} has no valid prediction for {count:,} of the rows in {fold}")
            yield losses


def _tabulate(by_row: pd.DataFrame, by_repeat: Floats, scheme: Scheme, by_chance: bool) -> pd.DataFrame:
    def error(losses: Floats) -> Any:
        totals = scheme.unit_totals((losses - losses.mean(axis=0)).T)
        return totals.std(axis=1, ddof=1) * math.sqrt(scheme.units) / scheme.rows

    losses, repeats = by_row.to_numpy(), len(by_repeat)
    with np.errstate(all="ignore"):
        table = pd.DataFrame({"estimate": losses.mean(axis=0), "se": error(losses)}, by_row.columns)
        table["mcse"] = pd.DataFrame(by_repeat).std().to_numpy() / math.sqrt(repeats) if by_chance else 0.0
        if len(table) > 1:
            excess = losses - losses[:, [int(table["estimate"].argmin())]]
            table["excess"], table["excess_se"] = excess.mean(axis=0), error(excess)
    return table
