"""Spending a budget of simulations, on any workers, each with a seed that depends only on its number."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.errors import InputError, InterpretedWarning
from abm.replication.seeds import nth_seed
from abm.replication.workers import Lost, Workers
from abm.stats.priors import Floats

Notice = tuple[str, type[Warning]]

_TRIAL_RUNS = 50  # if these all fail, the rest of the budget is not spent on finding the same
_DIED = "its process died: it crashed, exited, or was killed for want of memory"


class MismatchError(InputError):
    """The simulator's output cannot be set beside the data. Every run would do the same, so the first ends the fit."""


class FailedSimulationsWarning(UserWarning):
    """Some runs raised. The result's `failures` has their parameters, seeds and tracebacks."""


class Simulator:
    """Turns parameters and a seed into numbers to compare with `observed`."""

    name: str
    observed: pd.Series[float]
    block: int | None = None  # how many draws one call takes, as arrays; None for one draw, as numbers

    def summaries(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> Floats:
        raise NotImplementedError

    def prediction(self, parameters: dict[str, Any], seed: int, notices: set[Notice]) -> Floats:
        """The numbers to draw over the data."""
        return self.summaries(parameters, seed, notices)

    @property
    def units(self) -> NDArray[np.intp]:
        """A number for each observed value. Neighbours with the same number are measured alike, and scaled alike."""
        return np.arange(len(self.observed))

    @property
    def prediction_size(self) -> int:
        return len(self.observed)


class Call(NamedTuple):
    first: int  # the number of its first draw
    size: int
    parameters: dict[str, Any]
    predicts: bool


class Failure(NamedTuple):
    call: Call
    error: str
    traceback: str = ""
    bad_input: bool = False


@dataclass
class Outcomes:
    numbers: list[int] = field(default_factory=list)
    rows: list[Floats] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notices: set[Notice] = field(default_factory=set)


@dataclass(frozen=True)
class Job:
    """What the workers do."""

    simulator: Simulator
    root: int

    def seed(self, call: Call) -> int:
        return nth_seed(self.root, "draws", call.first)

    def __call__(self, calls: Iterable[Call]) -> Outcomes:
        outcomes = Outcomes()
        for call in calls:
            simulate = self.simulator.prediction if call.predicts else self.simulator.summaries
            try:
                outcomes.rows.append(simulate(call.parameters, self.seed(call), outcomes.notices))
            except MismatchError:
                raise
            except (Exception, SystemExit) as error:
                message = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
                text = "".join(traceback.format_exception(error))
                outcomes.failures.append(Failure(call, message, text, isinstance(error, InputError)))
            else:
                outcomes.numbers += range(call.first, call.first + call.size)
        return outcomes


class Runs:
    """The runs of one fit. `report` is told how many are done."""

    def __init__(self, job: Job, crew: Workers[Call, Outcomes], report: Callable[[int], None]) -> None:
        self._job, self._crew, self._report = job, crew, report
        self._failures: list[Failure] = []
        self._noticed: set[Notice] = set()
        self.done = self.failed = self.undefined = 0

    def simulate(self, draws: pd.DataFrame, predicts: bool = False) -> Floats:
        """A row of numbers for each row of parameters. Those of a run that failed are NaN."""
        simulator = self._job.simulator
        rows = np.full((len(draws), simulator.prediction_size if predicts else len(simulator.observed)), np.nan)
        trial, failed_before = 0 if self.done else _TRIAL_RUNS, self.failed
        self._fill(rows[:trial], draws.iloc[:trial], predicts)
        if self.failed == self.done > 0:
            raise self._hopeless()
        self._fill(rows[trial:], draws.iloc[trial:], predicts)
        if not predicts:
            self.undefined += int(np.sum(~np.isfinite(rows).all(axis=1))) - (self.failed - failed_before)
        return rows

    def failures(self) -> pd.DataFrame:
        """A row for each call that failed, in the order in which they were drawn."""
        rows = [
            {"parameters": each.call.parameters, "seed": self._job.seed(each.call)}
            | {"error": each.error, "traceback": each.traceback}
            for each in sorted(self._failures, key=lambda failure: failure.call.first)
        ]
        return pd.DataFrame(rows, columns=["parameters", "seed", "error", "traceback"])

    def first_failure(self) -> str:
        first = min(self._failures, key=lambda failure: failure.call.first)
        values = [f"{name}={value:.6g}" for name, value in first.call.parameters.items() if np.ndim(value) == 0]
        return f"{', '.join([*values, f'seed {self._job.seed(first.call)}'])}, with {first.error}"

    def _hopeless(self) -> Exception:
        first = min(self._failures, key=lambda failure: failure.call.first)
        message = f"the first {self.done} runs all failed; the first at {self.first_failure()}"
        if first.bad_input:
            return InputError(message)
        error = RuntimeError(message)
        error.add_note(first.traceback.rstrip())
        return error

    def _fill(self, rows: Floats, draws: pd.DataFrame, predicts: bool) -> None:
        start, block = self.done, self._job.simulator.block
        for result in self._crew.run(self._calls(draws, start, predicts), len(draws) / (block or 1)):
            if result is None:
                continue
            outcomes = Outcomes(failures=[Failure(result.item, _DIED)]) if isinstance(result, Lost) else result
            if outcomes.rows:
                rows[np.array(outcomes.numbers) - start] = np.concatenate(outcomes.rows).reshape(-1, rows.shape[1])
            failed = sum(failure.call.size for failure in outcomes.failures)
            self._failures += outcomes.failures
            self.failed += failed
            self.done += failed + len(outcomes.numbers)
            for message, category in outcomes.notices - self._noticed:
                if not (self._crew.in_process and category is InterpretedWarning):  # the engine has said it already
                    warnings.warn(message, category, stacklevel=1)
            self._noticed |= outcomes.notices
            self._report(self.done)

    def _calls(self, draws: pd.DataFrame, start: int, predicts: bool) -> Iterator[Call]:
        columns = {str(name): column.to_numpy() for name, column in draws.items()}
        if block := self._job.simulator.block:
            for at in range(0, len(draws), block):
                parameters = {name: column[at : at + block].copy() for name, column in columns.items()}
                yield Call(start + at, min(block, len(draws) - at), parameters, predicts)
        else:
            for number, values in enumerate(zip(*(c.tolist() for c in columns.values()), strict=True), start):
                yield Call(number, 1, dict(zip(columns, values, strict=True)), predicts)
