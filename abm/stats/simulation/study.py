"""Judging estimators on data whose truth is known."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count, check_level
from abm.stats.priors import Prior
from abm.stats.report import Report
from abm.stats.simulation.blocks import blocks, runner
from abm.stats.simulation.measures import MEASURES, Floats, Loss, performance, squared_error
from abm.stats.simulation.readings import UNNAMED
from abm.stats.simulation.trials import COLUMNS, Failure, Trials

MOST_ESTIMATES, MOST_SETTINGS = 10_000_000, 10_000
_LARGEST_BLOCK = 1024
_RESERVED = {"rng", "level", "data", "estimator", "target", "cause", *COLUMNS}

Cell = tuple[int, str, Hashable]  # setting, estimator, target


def simulation_study(
    generate: Callable[..., Any],
    estimators: Callable[..., Any] | Mapping[str, Callable[..., Any]],
    truth: Any = None,
    *,
    vary: Mapping[str, Iterable[Any]] | pd.DataFrame | None = None,
    fixed: Mapping[str, Any] | None = None,
    prior: Mapping[str, Any] | None = None,
    replicates: int = 1000,
    level: float = 0.95,
    null: float = 0.0,
    loss: Loss | None = None,
    rng: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> SimulationStudy:
    """Give each estimator the data of `generate(rng, **setting)`, `replicates` times at each setting.

    `vary` is a list of values for each name, crossed, or a table with a row for each setting. `prior` has a SciPy
    distribution for each value to draw afresh in every replicate. `truth` is a number, the name of one of these
    values, a function of them or of `data`, or a dict of such for several targets.

    An estimator takes the data, and by name any of the setting, `rng` and `level`. It returns a number,
    (estimate, se), (estimate, low, high), a statsmodels fit, a result with `estimate` or `p_value`, or a dict of
    these by target. If it raises, or gives NaN, that is counted as a failure.
    """
    named = estimators if isinstance(estimators, Mapping) else {_name_of(estimators): estimators}
    if not named:
        raise InputError("there are no estimators")
    fixed, prior = dict(fixed or {}), dict(Prior(prior)) if prior else {}
    settings = _settings(vary)
    _check_names([*settings[0], *fixed, *prior])
    if truth is None and prior:
        truth = next(iter(prior)) if len(prior) == 1 else {name: name for name in prior}
    replicates = check_count("replicates", replicates, MOST_ESTIMATES // (len(settings) * len(named)), least=2)
    trials = Trials(generate, named, truth, [*settings[0], *fixed], prior, check_level(level), as_seed(rng))

    parts: dict[Cell, list[Floats]] = defaultdict(list)
    failures: list[tuple[int, Failure]] = []
    # Every setting's first block comes first, so that a slip in any of them shows at once.
    places = list(itertools.product(blocks(replicates, 1, _LARGEST_BLOCK), range(len(settings))))
    tasks = [(fixed | settings[setting], block) for block, setting in places]
    with runner(trials, "Simulation study", replicates * len(settings), workers, executor, progress) as run:
        for (_, setting), outcome in zip(places, run(tasks, lambda task: len(task[1])), strict=True):
            for (estimator, target), table in outcome.tables.items():
                parts[setting, estimator, target].append(table)
            failures += [(setting, failure) for failure in outcome.failures]
            if len(parts) * replicates > MOST_ESTIMATES:
                raise InputError(f"a study keeps up to {MOST_ESTIMATES:,} estimates; use fewer targets or replicates")
    if not any(len(table) for tables in parts.values() for table in tables):
        first = f", the first with {failures[0][1][2]}" if failures else ""
        raise InputError(f"every estimate failed{first}")
    tables = {cell: np.concatenate(parts.pop(cell)) for cell in list(parts)}
    loss = loss or (squared_error if prior else None)
    return SimulationStudy(trials, settings, fixed, replicates, tables, failures, float(null), loss)


class SimulationStudy(Report):
    """`summary()` has the measures, `estimates` every replicate's result, and `failures` what went wrong."""

    _figure = "simulation_study:plot_study"

    def __init__(
        self,
        trials: Trials,
        settings: list[dict[str, Any]],
        fixed: dict[str, Any],
        replicates: int,
        tables: dict[Cell, Floats],
        failures: list[tuple[int, Failure]],
        null: float,
        loss: Loss | None,
    ) -> None:
        self.seed, self.level, self.replicates, self.varied = trials.seed, trials.level, replicates, list(settings[0])
        self._trials, self._settings, self._fixed = trials, settings, fixed
        self._labels = pd.DataFrame([{name: _label(v) for name, v in each.items()} for each in settings])
        targets: dict[str, dict[Hashable, None]] = defaultdict(dict)
        for _, estimator, target in tables:
            targets[estimator][target] = None
        self._tables = {
            (setting, estimator, target): tables.get((setting, estimator, target), np.empty((0, len(COLUMNS))))
            for setting in range(len(settings))
            for estimator in trials.estimators
            for target in targets[estimator] or [UNNAMED]
        }
        self._summary = self._measure(null, loss)
        causes = pd.DataFrame([failure for _, failure in failures], columns=["estimator", "replicate", "cause"])
        self.failures = self._with_settings([setting for setting, _ in failures], causes)
        self.notes = [*self._failure_notes(), *self._target_notes()]

    def summary(self) -> pd.DataFrame:
        """A row for each setting, estimator and target. Each measure has its Monte Carlo error in NAME_mcse."""
        return self._summary.copy()

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each estimate that did not fail."""
        lengths = [len(table) for table in self._tables.values()]
        cells = self._cells().iloc[np.repeat(np.arange(len(lengths)), lengths)].reset_index(drop=True)
        values = pd.DataFrame(np.concatenate(list(self._tables.values())), columns=COLUMNS)
        return pd.concat([cells, values.astype({"replicate": int}).dropna(axis=1, how="all")], axis=1)

    def dataset(self, replicate: int, **setting: Any) -> Any:
        """The data of one replicate, made again. `setting` gives the values that were varied."""
        check_count("replicate", replicate, self.replicates - 1, least=0)
        wanted = {name: _label(value) for name, value in setting.items()}
        found = [each for each in self._settings if wanted == {name: _label(v) for name, v in each.items()}]
        if not found:
            raise InputError(f"no setting is {setting}; the first is {self._settings[0]}")
        block = next(block for block in blocks(self.replicates, 1, _LARGEST_BLOCK) if replicate in block)
        datasets = self._trials.datasets(self._fixed | found[0], block)
        return next(itertools.islice(datasets, int(replicate) - block.start, None))[0]

    def _with_settings(self, settings: list[int], table: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([self._labels.iloc[settings].reset_index(drop=True), table], axis=1)

    def _cells(self) -> pd.DataFrame:
        cells = pd.DataFrame(list(self._tables), columns=["setting", "estimator", "target"])
        kept = ["estimator"] if (cells["target"] == UNNAMED).all() else ["estimator", "target"]
        return self._with_settings(cells["setting"].tolist(), cells[kept])

    def _measure(self, null: float, loss: Loss | None) -> pd.DataFrame:
        rows = [
            performance(dict(zip(COLUMNS, table.T, strict=True)), self.level, null, loss)
            | {"failures": self.replicates - len(table)}
            for table in self._tables.values()
        ]
        table = pd.DataFrame(rows).set_index([column for _, column in self._cells().items()])
        return table[[*(name + end for name in MEASURES if name in table for end in ("", "_mcse")), "failures"]]

    def _failure_notes(self) -> Iterable[str]:
        for estimator, rows in self.failures.groupby("estimator", sort=False):
            count = len(rows.drop_duplicates([*self.varied, "replicate"]))
            yield (
                f"{estimator} failed on {count:,} of {self.replicates * len(self._settings):,} data sets, most often "
                f"with {rows['cause'].mode()[0]}. Its measures leave those out, and may flatter it."
            )

    def _target_notes(self) -> Iterable[str]:
        failed = set(self.failures["estimator"])
        short = [cell[1:] for cell, table in self._tables.items() if len(table) < self.replicates]
        for estimator, target in dict.fromkeys(cell for cell in short if cell[0] not in failed):
            yield f"{estimator} did not always give {target!r}; each gap counts as a failure."
        estimated = {target for _, _, target in self._tables}
        for target in self._trials.truths:
            if target not in estimated and target != UNNAMED:
                yield f"No estimator gave {target!r}."

    def _heading(self) -> str:
        each = f" at each of {len(self._settings):,} settings" if self.varied else ""
        return f"Simulation study: {self.replicates:,} replicates{each}, seed {self.seed} (Monte Carlo errors)"

    def _printed_table(self) -> pd.DataFrame:
        table = self._summary
        shown = {name: map(_with_error, table[name], table[f"{name}_mcse"]) for name in MEASURES if name in table}
        printed = pd.DataFrame({name: list(cells) for name, cells in shown.items()}, table.index)
        return printed.assign(failures=table["failures"].to_numpy()) if table["failures"].any() else printed


def _with_error(value: float, error: float) -> str:
    if not 1e-7 < error < 1e7:
        return "" if math.isnan(value) else f"{value:.4g} ({error:.1g})"
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{decimals}f} ({error:.{decimals}f})"


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", "estimator")).replace("<lambda>", "estimator")


def _label(value: Any) -> Any:
    if isinstance(value, int | float | str | np.generic):
        return value
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        arguments = [*map(str, value.args), *(f"{name}={each}" for name, each in value.kwds.items())]
        return f"{value.dist.name}({', '.join(arguments)})"
    return getattr(value, "__name__", None) or str(value)


def _settings(vary: Any) -> list[dict[str, Any]]:
    if isinstance(vary, pd.DataFrame):
        check_count("the number of settings", len(vary), MOST_SETTINGS)
        settings = [{str(name): value for name, value in row.items()} for row in vary.to_dict("records")]
    elif vary is None or isinstance(vary, Mapping):
        axes = {}
        for name, values in (vary or {}).items():
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise InputError(f"vary takes a list of values for {name}, not {values!r}; one value belongs in fixed")
            axes[name] = list(itertools.islice(values, MOST_SETTINGS + 1))
        check_count("the number of settings", math.prod(map(len, axes.values())), MOST_SETTINGS)
        settings = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    else:
        raise InputError(f"vary takes a dict of lists, or a table with a row for each setting; not {vary!r}")
    seen = set()
    for setting in settings:
        if (labels := tuple(map(_label, setting.values()))) in seen:
            raise InputError(f"two settings are both called {', '.join(map(str, labels))}; tell them apart")
        seen.add(labels)
    return settings


def _check_names(names: list[str]) -> None:
    for name in names:
        if name in _RESERVED:
            raise InputError(f"a study uses the name {name!r} itself; choose another")
        if names.count(name) > 1:
            raise InputError(f"{name} is in more than one of vary, fixed and prior")
