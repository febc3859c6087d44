"""The job that workers do: runs of one model, turned into rows."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from abm.experiments.columns import ERROR, FAILED, FINISHED, KEY, ORDER, RUN_COLUMNS, STOPPED, TRACEBACK, column
from abm.experiments.designs import Design
from abm.experiments.fingerprints import fingerprint, is_installed
from abm.model import Engine
from abm.reuse import ReusedRuns, is_reusable
from abm.running import Constructor, Notice, Run, private_copy

Task = tuple[int, int]  # a setting's position, and a replicate
MOST_ROWS = 100_000  # of series, after which a batch ends and is stored


class Rows(NamedTuple):
    runs: pa.Table
    series: pa.Table
    notices: frozenset[Notice] = frozenset()


@dataclass(slots=True)
class _Outcome:
    task: Task
    seed: int | None
    status: str = FAILED
    time: float | None = None
    times: Sequence[float] = ()
    records: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    error: str | None = None
    traceback: str | None = None


@dataclass
class Simulation:
    constructor: Constructor
    design: Design
    fixed: dict[str, Any]
    root: int
    until: float | None
    every: float | None
    engine: Engine | None
    code: str
    code_checked: bool = False

    def __post_init__(self) -> None:
        self.constructor.settle_kinds()
        cls = self.constructor.cls
        self.reused = ReusedRuns(cls, self.engine, self.every) if is_reusable(cls) else None

    def _parameters(self, position: int) -> dict[str, Any]:
        return private_copy(self.fixed | self.design.setting(position))

    def start(self, task: Task) -> Run:
        values, seed = self._parameters(task[0]), self.design.seed(self.root, *task)
        return Run(self.constructor, values, seed=seed, engine=self.engine, every=self.every, must_seed=False)

    def __call__(self, tasks: Iterable[Task]) -> Rows:
        outcomes, notices, rows = [], self._code_notices(), 0
        for task in tasks:
            outcomes.append(outcome := self._run(task, notices))
            if (rows := rows + len(outcome.times)) >= MOST_ROWS:
                break
        return self._tabulate(outcomes)._replace(notices=frozenset(notices))

    def _code_notices(self) -> set[Notice]:
        """An installed model is not sent to workers, which import their own."""
        cls, checked, self.code_checked = self.constructor.cls, self.code_checked, True
        if checked or not is_installed(cls.__module__) or fingerprint(cls) == self.code:
            return set()
        message = f"a worker's {cls.__name__} differs from this process's; subclass an installed model to change it"
        return {(message, UserWarning)}

    def _run(self, task: Task, notices: set[Notice]) -> _Outcome:
        run = None
        reused = self.reused and self.reused.find(task[0], self._parameters)
        try:
            run = reused.start(self.design.seed(self.root, *task)) if reused else self.start(task)
            run.run(self.until)
            times, records = run.records()
        except (Exception, SystemExit) as error:
            message = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
            text = "".join(traceback.format_exception(error))
            seed = self.design.seed(self.root, *task)
            return _Outcome(task, seed, FAILED, run.time if run else None, error=message, traceback=text)
        else:
            notices.update(run.warnings())
            return _Outcome(task, run.seed, STOPPED if run.stopped else FINISHED, run.time, times, records)
        finally:
            if reused:
                reused.rewind()

    def lost(self, task: Task) -> Rows:
        message = "its process died: it crashed, exited, or was killed for want of memory"
        return self._tabulate([_Outcome(task, self.design.seed(self.root, *task), error=message, traceback="")])

    def _tabulate(self, outcomes: list[_Outcome]) -> Rows:
        positions, replicates = np.array([outcome.task for outcome in outcomes], np.int64).T
        distinct, places = np.unique(positions, return_inverse=True)
        keys = np.array([self.design.key(position) for position in distinct.tolist()], np.int64)[places]
        labels = zip(*(self.design.labels(position) for position in distinct.tolist()), strict=True)
        runs = {KEY: keys, ORDER: positions}
        runs |= {name: column(cells).take(places) for name, cells in zip(self.design.columns(), labels, strict=True)}
        runs |= {
            "replicate": replicates,
            "seed": pa.array([outcome.seed for outcome in outcomes], pa.int64()),
            "status": pa.array([outcome.status for outcome in outcomes], pa.string()),
            "time": pa.array([outcome.time for outcome in outcomes], pa.float64()),
            ERROR: column([outcome.error for outcome in outcomes]),
            TRACEBACK: column([outcome.traceback for outcome in outcomes]),
        }
        lengths = np.array([len(outcome.times) for outcome in outcomes])
        series = {
            KEY: keys.repeat(lengths),
            "replicate": replicates.repeat(lengths),
            "time": np.array([time for outcome in outcomes for time in outcome.times], np.float64),
        }
        lasts = pa.array(lengths.cumsum() - 1, mask=lengths == 0)
        taken = {*runs, *RUN_COLUMNS}
        for name in dict.fromkeys(name for outcome in outcomes for name in outcome.records):
            values: list[Any] = []
            for outcome in outcomes:
                values += outcome.records.get(name) or [None] * len(outcome.times)
            heading = f"{name} (reporter)" if name in taken else str(name)
            series[heading] = column(values)
            runs[heading] = series[heading].take(lasts)  # so both tables have one type for it
        return Rows(pa.table(runs), pa.table(series))
