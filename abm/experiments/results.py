"""An experiment's results: its tables, and the questions that can be put to them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from abm.errors import InputError, suggest
from abm.experiments import bands, sensitivity, summaries
from abm.experiments.columns import (
    ERROR,
    FAILED,
    KEY,
    ORDER,
    RUN_COLUMNS,
    STOPPED,
    TRACEBACK,
    conformed,
    label,
    stacked,
)
from abm.experiments.folder import RUNS, SERIES, part_names, read_manifest, read_part

if TYPE_CHECKING:
    from abm.experiments.simulation import Simulation

Reporters = str | Sequence[str] | None
_NO_RUNS = {KEY: "int64", ORDER: "int64", "replicate": "int64", "seed": "int64", "status": "string", "time": "float64"}


def load_results(folder: str | os.PathLike[str]) -> Results:
    """All the runs in an experiment's folder, even while more are being written."""
    return Results(Path(os.path.expanduser(folder)).absolute())


class Results:
    """`runs` has a row for each run, `settings` one for each setting, and `failures` one for each run that raised.

    `parameters` and `reporters` name the columns of each sort, and `manifest` is the stored description.
    """

    def __init__(
        self, folder: Path, wanted: Mapping[int, int] | None = None, simulation: Simulation | None = None
    ) -> None:
        """`wanted` picks settings by key, in its order, each with its number of replicates."""
        self.manifest = read_manifest(folder)
        self.parameters: list[str] = simulation.design.columns() if simulation else self.manifest["columns"]
        self._simulation = simulation
        self._scratch: object = None  # a temporary folder, which lasts as long as this does
        names = part_names(folder)
        self._parts: list[Path | pa.Table] = [folder / SERIES / name for name in names]
        parts = [read_part(folder / RUNS / name) for name in names]
        empty = pa.schema(_NO_RUNS | dict.fromkeys([*self.parameters, ERROR, TRACEBACK], "null")).empty_table()
        table = stacked([empty, *parts])
        index = table.select([KEY, ORDER, "replicate"]).to_pandas()
        index["part"] = np.repeat(np.arange(len(parts)), [len(part) for part in parts]).astype(int)
        index = index.drop_duplicates([KEY, "replicate"], keep="last")  # a failed run that was tried again
        if wanted is None:
            self._keys = pd.Index(index.groupby(KEY)[ORDER].min().sort_values().index)
        else:
            self._keys = pd.Index(list(wanted), dtype=np.int64)
            index = index[index["replicate"] < index[KEY].map(wanted)]
        index = index.assign(setting=self._keys.get_indexer(index[KEY])).sort_values(["setting", "replicate"])
        table = table.take(index.index.to_numpy())
        self._setting: NDArray[np.intp] = index["setting"].to_numpy()
        self._part: NDArray[np.intp] = index["part"].to_numpy()
        self._places = pd.MultiIndex.from_frame(index[[KEY, "replicate"]])
        self.reporters: list[str] = [name for name in table.column_names if name not in empty.column_names]
        self._types = {name: table[name].type for name in self.reporters}
        self._runs: pd.DataFrame = table.select([*self.parameters, *RUN_COLUMNS, *self.reporters]).to_pandas()
        self.runs = self._runs.copy()  # the user's, to sort or change
        firsts = np.unique(self._setting, return_index=True)[1]
        self.settings = self._runs[self.parameters].iloc[firsts].reset_index(drop=True)
        failed = np.flatnonzero(self._runs["status"] == FAILED)
        texts = table.select([ERROR, TRACEBACK]).take(failed).rename_columns(["error", "traceback"]).to_pandas()
        self.failures = _beside(self._runs[[*self.parameters, "replicate", "seed"]].iloc[failed], texts)
        self.failures.index = pd.Index(failed)

    @property
    def seed(self) -> int:
        """The experiment's seed, from which every run's follows."""
        return int(self.manifest["seed"])

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        counts = f"{len(self):,} runs at {len(self.settings):,} settings, {len(self.failures):,} failed"
        return f"<Results of {self.manifest['model']}, seed {self.seed}: {counts}>"

    def __getstate__(self) -> dict[str, Any]:
        # The folder may be gone, and the model's class unknown, when this is unpickled.
        parts = [read_part(part) if isinstance(part, Path) else part for part in self._parts]
        return vars(self) | {"_parts": parts, "_scratch": None, "_simulation": None}

    # Series

    def _series_parts(self, reporters: Sequence[str]) -> Iterator[tuple[NDArray[np.intp], pa.Table]]:
        """Each part's records, and the row of `runs` that each belongs to. A run's are together, in order."""
        for number in np.unique(self._part).tolist():
            part, columns = self._parts[number], [KEY, "replicate", "time", *reporters]
            table = read_part(part, columns) if isinstance(part, Path) else part
            keys, replicates = table[KEY].to_numpy(), table["replicate"].to_numpy()
            starts = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(replicates, prepend=-1))
            rows = self._places.get_indexer(pd.MultiIndex.from_arrays([keys[starts], replicates[starts]]))
            rows = rows.repeat(np.diff(starts, append=len(keys)))
            table = conformed(table, self._series_schema(reporters))
            if (rows >= 0).any():
                yield rows[rows >= 0], table.filter(rows >= 0)

    def _series_schema(self, reporters: Sequence[str]) -> pa.Schema:
        return pa.schema({"time": pa.float64()} | {name: self._types[name] for name in reporters})

    def _series_frame(self, rows: NDArray[np.intp], table: pa.Table) -> pd.DataFrame:
        labels = self._runs[[*self.parameters, "replicate"]].iloc[rows].reset_index(drop=True)
        return pd.concat([labels, table.to_pandas()], axis=1)

    def iter_series(self) -> Iterator[pd.DataFrame]:
        """The series in pieces of whole runs, in no set order, for when they would not fit in memory."""
        return (self._series_frame(rows, table) for rows, table in self._series_parts(self.reporters))

    @cached_property
    def series(self) -> pd.DataFrame:
        """A row for each run and time. It is read when first asked for."""
        nothing = np.zeros(0, np.intp), self._series_schema(self.reporters).empty_table()
        row_lists, tables = zip(nothing, *self._series_parts(self.reporters), strict=True)
        rows = np.concatenate(row_lists)
        order = np.argsort(rows, kind="stable")
        return self._series_frame(rows[order], pa.concat_tables(tables).take(order))

    # Summaries

    def numeric_reporters(self, reporters: Reporters = None) -> list[str]:
        """These names, checked; by default, all reporters that are numbers. "time" is when a run ended."""
        numeric = [name for name, each in self._types.items() if each in (pa.bool_(), pa.int64(), pa.float64())]
        names = numeric if reporters is None else [reporters] if isinstance(reporters, str) else list(reporters)
        for name in names:
            if name not in (*numeric, "time"):
                raise InputError(f"there is no numeric reporter {name!r}; {suggest(name, numeric)}")
        return names

    def _values(self, reporter: str) -> NDArray[np.float64]:
        values = self._runs[reporter].astype(float).to_numpy()
        return np.where(self._runs["status"] == FAILED, np.nan, values)

    def is_share(self, reporter: str) -> bool:
        return bool(self._types.get(reporter) == pa.bool_())

    def _summarise(self, reporter: str, level: float, quantiles: Sequence[float]) -> pd.DataFrame:
        self.numeric_reporters(reporter)
        return summaries.describe(self._values(reporter), self._setting, level, quantiles, self.is_share(reporter))

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that is indexed by setting, with the parameters in front."""
        table = table.sort_index(kind="stable")
        return _beside(self.settings.iloc[table.index], table)

    def summary(
        self, reporters: Reporters = None, level: float = 0.95, quantiles: Sequence[float] = (0.05, 0.5, 0.95)
    ) -> pd.DataFrame:
        """For each setting and reporter: the mean final value, its Monte Carlo error and interval, and quantiles."""
        ends = pd.DataFrame({name: self._runs["status"] == name for name in (STOPPED, FAILED)})
        counts = ends.groupby(self._setting).sum()
        tables = []
        # Without reporters, as when every run failed, there are still failures to count.
        for name in self.numeric_reporters(reporters) or ["time"]:
            table = self._summarise(name, level, quantiles)
            missing = np.bincount(self._setting) - table["runs"] - counts[FAILED]
            table = table.join(counts).assign(missing=missing)
            table.insert(0, "reporter", name)
            tables.append(table)
        return self._labelled(pd.concat(tables))

    def setting_number(self, setting: Any) -> int:
        """The row of `settings` that these values pick. Where the first column is enough, its value will do."""
        if not isinstance(setting, Mapping):
            setting = dict.fromkeys(self.parameters[:1], setting)
        matches = np.ones(len(self.settings), bool)
        for name, value in setting.items():
            if name not in self.parameters:
                raise InputError(f"{name!r} was not varied; {suggest(name, self.parameters)}")
            matches &= summaries.equal_cells(self.settings[name], label(value))
        if matches.sum() != 1:
            shown = ", ".join(f"{name}={label(value)}" for name, value in setting.items())
            several = f"{matches.sum()} settings have {shown}; give a value for each of {', '.join(self.parameters)}"
            raise InputError(several if matches.any() else f"no setting has {shown}")
        return int(matches.argmax())

    def pairs(self, baseline: Any, other: Any, reporter: str) -> pd.DataFrame:
        """A reporter's final values at two settings, for each replicate that has both."""
        self.numeric_reporters(reporter)
        values = pd.Series(self._values(reporter), pd.Index(self._runs["replicate"]))
        sides = {"baseline": self.setting_number(baseline), "other": self.setting_number(other)}
        return pd.DataFrame({name: values[self._setting == number] for name, number in sides.items()}).dropna()

    def compare(self, baseline: Any, other: Any, reporters: Reporters = None, level: float = 0.95) -> pd.DataFrame:
        """For each reporter, the mean of `other - baseline` over replicates, which share their random numbers."""
        names = self.numeric_reporters(reporters)
        rows = [summaries.paired(self.pairs(baseline, other, name), level) for name in names]
        return pd.DataFrame(rows, pd.Index(names, name="reporter"))

    def bands(
        self,
        reporters: Reporters = None,
        level: float = 0.95,
        quantiles: Sequence[float] = (0.05, 0.5, 0.95),
        *,
        times: Sequence[float] | None = None,
        stopped: Literal["carry", "drop"] = "carry",
    ) -> pd.DataFrame:
        """The summary at each time. A run that stopped by itself keeps its last value, unless `stopped="drop"`."""
        if stopped not in ("carry", "drop"):
            raise InputError(f"stopped must be 'carry' or 'drop', not {stopped!r}")
        names = [name for name in self.numeric_reporters(reporters) if name != "time"]
        if not names or len(self.failures) == len(self):
            raise InputError("there are no numeric series to make bands of")
        ends = self._values("time")
        grid = bands.shared_times(self._series_parts([]), ends) if times is None else np.unique(np.array(times, float))
        carried = (self._runs["status"] == STOPPED).to_numpy() & (stopped == "carry")
        tables, settings = [], len(self.settings)
        for name in names:
            for some, values in bands.values_at(grid, partial(self._series_parts, [name]), ends, carried):
                groups = (np.arange(len(some))[:, None] * settings + self._setting).ravel()
                table = summaries.describe(values.ravel(), groups, level, quantiles, self.is_share(name))
                table["running"] = np.bincount(groups, (ends >= some[:, None]).ravel()).astype(int)
                table.insert(0, "time", some.repeat(settings))
                table.insert(0, "reporter", name)
                tables.append(table.set_axis(table.index % settings))
        return self._labelled(pd.concat(tables))

    def sensitivity(self, reporters: Reporters = None, level: float = 0.95) -> pd.DataFrame:
        """Sobol's indices after a `Saltelli` design, or Morris's effects after a `Morris` one."""
        sessions = [session["design"] for session in self.manifest["sessions"]]
        design = sessions[-1] if self._simulation else max(sessions, key=lambda each: each.get("size", 0))
        means = {name: self._summarise(name, level, ())["mean"] for name in self.numeric_reporters(reporters)}
        return sensitivity.analyse(design, pd.DataFrame(means), level, self.seed)

    def replay(self, row: int) -> Any:
        """Do the run with this label in `runs` again, here, and return its model. If it failed, it raises again."""
        if self._simulation is None:
            raise InputError("loaded results have no model; make it with the row's parameters, and its seed as rng")
        run = self._simulation.start((int(self._setting[row]), int(self._runs["replicate"].iloc[row])))
        run.run(self._simulation.until)
        return run.model


def _beside(labels: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    labels = labels.rename(columns=lambda name: f"{name} (parameter)" if name in table else name)
    return pd.concat([labels.reset_index(drop=True), table.reset_index(drop=True)], axis=1)
