"""The replicates of a simulation study: make data, and give it to each estimator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from abm.errors import InputError, suggest
from abm.stats.priors import Marginal
from abm.stats.simulation.blocks import stream
from abm.stats.simulation.measures import Floats
from abm.stats.simulation.readings import FIELDS, UNNAMED, Reading, read
from abm.stats.simulation.signatures import names_taken, takes_any_name

COLUMNS = "replicate", "truth", *FIELDS
Task = tuple[dict[str, Any], range]  # a setting, and a block of its replicates
Failure = tuple[str, int, str]  # estimator, replicate, cause

_LONGEST_CAUSE = 200


class Outcome(NamedTuple):
    tables: dict[tuple[str, Hashable], Floats]  # COLUMNS for each estimator and target
    failures: list[Failure]


class Trials:
    """Every setting has the same random numbers, and each estimator has its own."""

    def __init__(
        self,
        generate: Callable[..., Any],
        estimators: Mapping[str, Callable[..., Any]],
        truth: Any,
        names: Collection[str],
        prior: Mapping[str, Marginal],
        level: float,
        seed: int,
    ) -> None:
        self.generate, self.estimators, self.truth, self.prior = generate, estimators, truth, prior
        self.level, self.seed = level, seed
        known = [*names, *prior]
        self.for_generator = names_taken("the generator", generate, known, positional=1)
        if takes_any_name(generate):
            self.for_generator = known
        self.for_estimator = {
            name: names_taken(f"estimator {name!r}", estimator, [*names, "rng", "level"], positional=1)
            for name, estimator in estimators.items()
        }
        self.truths = {} if truth is None else _by_target(truth)
        self.for_truth = {target: _truth_needs(each, known) for target, each in self.truths.items()}
        used = set(self.for_generator).union(*self.for_estimator.values(), *self.for_truth.values())
        for name in known:
            if name not in used:
                raise InputError(f"neither the generator nor an estimator takes {name!r}")

    def datasets(self, setting: dict[str, Any], block: range) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Each replicate's data, with the setting and the values drawn from the prior."""
        rng = stream(self.seed, "data", block.start)
        # Quantiles of uniform numbers, so that a block cut short starts with the same values.
        drawn = {}
        for name, prior in self.prior.items():
            column = prior.quantile(stream(self.seed, f"prior {name}", block.start).random(len(block)))
            drawn[name] = column.astype(int if prior.whole else float).tolist()
        values = setting
        arguments = {name: setting.get(name) for name in self.for_generator}
        for place in range(len(block)):
            if drawn:
                values = setting | {name: column[place] for name, column in drawn.items()}
                arguments = {name: values[name] for name in self.for_generator}
            yield self.generate(rng, **arguments), values

    def __call__(self, task: Task) -> Outcome:
        setting, block = task
        calls: list[tuple[str, Callable[..., Any], dict[str, Any], list[dict[Hashable, Reading]]]]
        calls = [(name, self.estimators[name], self._arguments(name, task), []) for name in self.estimators]
        last = calls[-1][0]
        truths: list[dict[Hashable, Any]] = []
        varies = bool(self.prior) or any("data" in needs for needs in self.for_truth.values())
        failures: list[Failure] = []
        for replicate, (data, values) in zip(block, self.datasets(setting, block), strict=True):
            truths.append(self._true_values(values, data) if varies or not truths else truths[0])
            for name, estimator, arguments, readings in calls:
                returned = False
                try:
                    result = estimator(data if name is last else _copy(data), **arguments)
                    returned = True
                    readings.append(read(result, self.level))
                except Exception as error:
                    if returned and isinstance(error, InputError):
                        raise InputError(f"{name}: {error}") from None
                    readings.append({})
                    failures.append((name, replicate, f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]))
        tables = {}
        for name, _, _, readings in calls:
            for target, rows in self._rows(name, block, readings, truths).items():
                tables[name, target], faults = self._table(name, target, rows)
                failures += faults
        return Outcome(tables, failures)

    def _arguments(self, estimator: str, task: Task) -> dict[str, Any]:
        offered = task[0] | {"level": self.level}
        if "rng" in self.for_estimator[estimator]:
            offered["rng"] = stream(self.seed, f"estimator {estimator}", task[1].start)
        return {name: offered[name] for name in self.for_estimator[estimator]}

    def _true_values(self, values: dict[str, Any], data: Any) -> dict[Hashable, Any]:
        found: dict[Hashable, Any] = {}
        for target, truth in self.truths.items():
            if isinstance(truth, str):
                truth = values[truth]
            elif callable(truth):
                truth = truth(**{name: data if name == "data" else values[name] for name in self.for_truth[target]})
            found |= _by_target(truth) if target == UNNAMED else {target: truth}
        return found

    def _rows(
        self, name: str, block: range, readings: list[dict[Hashable, Reading]], truths: list[dict[Hashable, Any]]
    ) -> dict[Hashable, list[Reading]]:
        rows = defaultdict(list)
        for replicate, found, true in zip(block, readings, truths, strict=True):
            if true and found and true.keys().isdisjoint(found):
                # A lone estimate is of the lone true value, whichever of them has a name.
                if not (len(true) == len(found) == 1 and (UNNAMED in true or UNNAMED in found)):
                    raise InputError(_mismatch(name, found, true))
                found = dict(zip(true, found.values(), strict=True))
            for target, reading in found.items():
                if not true or target in true:
                    rows[target].append((replicate, true.get(target), *reading))
        return rows

    def _table(self, name: str, target: Hashable, rows: list[Reading]) -> tuple[Floats, list[Failure]]:
        try:
            table = np.array(rows, float)
        except (TypeError, ValueError):
            raise InputError(f"{name}: each estimate, error, bound and true value must be one number") from None
        replicate, truth, estimate, se, low, high, _ = table.T
        if self.truths and not np.isfinite(truth).all():
            raise InputError("the truth must be a finite number")
        if (se < 0).any() or (low > high).any():
            raise InputError(f"{name}: a tuple is (estimate, se) or (estimate, low, high); several targets need a dict")
        empty = np.isnan(table[:, -len(FIELDS) :]).all(axis=1)
        given = [value is not None for value in rows[empty.argmin()]]
        failed = empty | np.isnan(table[:, given]).any(axis=1) | np.isinf(estimate) | np.isinf(se)
        if given[COLUMNS.index("se")] and not given[COLUMNS.index("low")]:
            with np.errstate(invalid="ignore"):
                reach = special.ndtri((1 + self.level) / 2) * se
                low[:], high[:] = estimate - reach, estimate + reach
        cause = "a result that is not finite" + (f" for {target}" if target != UNNAMED else "")
        return table[~failed], [(name, int(number), cause) for number in replicate[failed]]


def _by_target(truth: Any) -> dict[Hashable, Any]:
    if isinstance(truth, float | int | str):
        return {UNNAMED: truth}
    if isinstance(truth, Mapping | pd.Series):
        return dict(truth.items())
    return dict(enumerate(truth)) if isinstance(truth, list | tuple) or np.ndim(truth) else {UNNAMED: truth}


def _truth_needs(truth: Any, known: list[str]) -> list[str]:
    if isinstance(truth, str):
        if truth not in known:
            raise InputError(f"the truth {truth!r} is not in vary, fixed or prior; {suggest(truth, known)}")
        return [truth]
    return names_taken("the truth", truth, [*known, "data"]) if callable(truth) else []


def _mismatch(estimator: str, found: Collection[Hashable], true: Collection[Hashable]) -> str:
    def listed(targets: Collection[Hashable]) -> str:
        return "one number" if UNNAMED in targets else ", ".join(map(repr, targets))

    return f"{estimator} estimates {listed(found)}, but the truth is of {listed(true)}; give both the same names"


def _copy(data: Any) -> Any:
    """So that an estimator which sorts or edits its data does not change the next one's."""
    if isinstance(data, np.ndarray | list | pd.DataFrame | pd.Series):
        return data.copy()
    if type(data) is tuple:
        return tuple(map(_copy, data))
    return {key: _copy(value) for key, value in data.items()} if type(data) is dict else data
