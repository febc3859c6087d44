"""Running an experiment: which runs are wanted, which are missing, and when there are enough."""

from __future__ import annotations

import hashlib
import math
import numbers
import os
import platform
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mesa
import numpy as np
import pyarrow as pa

from abm.declarations import MISSING
from abm.errors import InputError, InterpretedWarning, ParameterError
from abm.experiments.columns import FAILED, KEY, ORDER
from abm.experiments.designs import Crossed, Design, described, grid_axes
from abm.experiments.fingerprints import fingerprint
from abm.experiments.folder import RUNS, part_names, read_part
from abm.experiments.results import Results
from abm.experiments.sampling import Sample, Sampled
from abm.experiments.scenarios import scenario_axis
from abm.experiments.simulation import Rows, Simulation, Task
from abm.experiments.store import Store
from abm.loading import load_model
from abm.memory import require_memory
from abm.model import Engine
from abm.progress import progress_bar
from abm.replication.precision import next_count
from abm.replication.seeds import as_seed
from abm.replication.workers import Lost, Workers, check_workers
from abm.running import Constructor, Notice, check_running

_FIRST_LOOK = 30  # replicates before precision is judged; fewer may hide the spread
_SESSION_STRIDE = 2**48
_BYTES_FOR_A_RUN = 300  # in the table of results, while it is read
_code_before_runs: dict[str, str] = {}  # runs in this process may change the globals that a fingerprint covers


def experiment(
    model: type[mesa.Model] | str | os.PathLike[str],
    vary: Mapping[str, Iterable[Any]] | Sample | None = None,
    fixed: Mapping[str, Any] | None = None,
    *,
    scenarios: Any = None,
    until: float | None = None,
    every: float | None = MISSING,
    replicates: int | None = None,
    precision: Mapping[str, float] | None = None,
    max_replicates: int = 10_000,
    rng: Any = None,
    engine: Engine | None = None,
    workers: int | None = None,
    executor: Any = None,
    out: str | os.PathLike[str] | None = None,
    retry_failed: bool = False,
    progress: bool | Callable[[int, int], None] = True,
) -> Results:
    """Run a model at each setting of a design, `replicates` times or until means reach a `precision`.

    `vary` is a list of values for each parameter, or a sample such as `LatinHypercube`; `scenarios` is a table
    of settings. `precision` gives reporters the half-width that their 95% intervals must reach. With `out`,
    results go to that folder as they come, and the same call finishes or extends what is there.
    """
    cls = load_model(model) if isinstance(model, str | os.PathLike) else model
    if not (isinstance(cls, type) and issubclass(cls, mesa.Model)):
        raise InputError(f"an experiment takes a model's class or name, not {model!r}")
    first = _first_count(replicates, precision, max_replicates)
    check_running(cls, until, every, engine)
    check_workers(workers, executor)
    constructor = Constructor(cls)
    values = {name: constructor.parameter(name).check(value) for name, value in (fixed or {}).items()}
    root = as_seed(rng)
    design = _design(constructor, vary, scenarios, values, root)  # before the folder is made, so a slip leaves none
    require_memory(first * design.size, "runs", _BYTES_FOR_A_RUN)
    values = {name: value for name, value in values.items() if name not in design.names}
    code = fingerprint(cls)

    scratch = tempfile.TemporaryDirectory(prefix="abm-") if out is None else None
    folder = Path(scratch.name if scratch else os.path.expanduser(out or ".")).absolute()
    with Store(folder, durable=scratch is None) as store:
        recorded_code = code
        if store.manifest is not None:
            if _code_before_runs.get(code) == store.manifest["identity"].get("code"):
                recorded_code = _code_before_runs[code]
            if rng is None:
                root = store.manifest["seed"]
                design = Sampled(constructor, vary, root) if isinstance(vary, Sample) else design
        simulation = Simulation(constructor, design, values, root, until, every, engine, code)
        with Workers(simulation, workers, executor) as crew:
            simulation.code_checked = crew.in_process
            wanted = {"replicates": first, "precision": {k: float(v) for k, v in (precision or {}).items()}}
            session = {"design": design.description(), **wanted, "versions": _versions()}
            number = store.begin(_manifest(simulation, recorded_code), session)
            study = _Study(simulation, store, crew, number, retry_failed, progress)
            try:
                results = study.run(first, precision or {}, max_replicates)
            finally:
                simulation.reused = None  # the results keep the simulation, to replay a row
                if crew.in_process and scratch is None:
                    _code_before_runs[fingerprint(cls)] = recorded_code
    results._scratch = scratch
    if len(failures := results.failures):
        message = f"{len(failures):,} of {len(results):,} runs failed, the first with {failures['error'].iloc[0]}"
        warnings.warn(message, FailedRunsWarning, stacklevel=2)
    return results


class FailedRunsWarning(UserWarning):
    """Some runs raised. `Results.failures` has their seeds and tracebacks."""


def _first_count(replicates: int | None, precision: Mapping[str, float] | None, most: int) -> int:
    for name, count in (("replicates", replicates), ("max_replicates", most)):
        if count is not None and not (isinstance(count, numbers.Integral) and 1 <= count < 2**32):
            raise InputError(f"{name} must be a whole number from 1 to {2**32 - 1:,}, not {count!r}")
    if not precision:
        return int(replicates or 1)
    if not (isinstance(precision, Mapping) and all(isinstance(v, numbers.Real) and v > 0 for v in precision.values())):
        raise InputError(f"precision takes a half-width above 0 for a reporter, as in share=0.01; not {precision!r}")
    if replicates == 1:
        raise InputError("precision cannot be judged from 1 replicate; start with more")
    return int(replicates or min(_FIRST_LOOK, most))


def _design(constructor: Constructor, vary: Any, scenarios: Any, fixed: dict[str, Any], root: int) -> Design:
    if not (vary is None or isinstance(vary, Mapping | Sample)):
        raise InputError("vary takes a dict of lists, or a sample; a table of settings goes in scenarios")
    for name in fixed.keys() & (vary.ranges if isinstance(vary, Sample) else vary or {}):
        raise InputError(f"{name} is both varied and fixed")
    design: Design
    if isinstance(vary, Sample):
        if scenarios is not None:
            raise InputError("a sample cannot be crossed with scenarios; give one")
        design = Sampled(constructor, vary, root)
    else:
        table = [] if scenarios is None else [scenario_axis(constructor, scenarios, fixed)]
        design = Crossed([*table, *grid_axes(constructor, vary or {})])
    for name, parameter in constructor.parameters.items():
        if parameter.default is MISSING and name not in (*fixed, *design.names):
            raise ParameterError(f"{constructor.cls.__name__} needs a value for {name!r}")
    return design


def _versions() -> dict[str, str]:
    packages = ("abm-sim", "mesa", "numpy", "scipy", "numba")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _manifest(simulation: Simulation, code: str) -> dict[str, Any]:
    def time(value: float | None) -> Any:
        return None if value is None else described(float(value))

    defaults = [parameter.default for parameter in simulation.constructor.parameters.values()]
    files = {}
    for value in (*defaults, *simulation.fixed.values(), *simulation.design.listed_values()):
        if isinstance(value, str | os.PathLike) and os.fspath(value) not in files and os.path.isfile(value):
            with open(value, "rb") as file:
                files[os.fspath(value)] = hashlib.file_digest(file, "sha256").hexdigest()
    identity = {
        "design": simulation.design.identity(),
        "fixed": {name: described(value) for name, value in simulation.fixed.items()},
        "until": time(simulation.until),
        "every": "the model's" if simulation.every is MISSING else time(simulation.every),
        "code": code,
    }
    return {
        "model": simulation.constructor.cls.__name__,
        "seed": simulation.root,
        "columns": simulation.design.columns(),
        "identity": identity,
        "files": files,
    }


class _Study:
    def __init__(
        self,
        simulation: Simulation,
        store: Store,
        crew: Workers[Task, Rows],
        session: int,
        retry_failed: bool,
        progress: bool | Callable[[int, int], None],
    ) -> None:
        self.simulation, self.design, self.store, self.crew = simulation, simulation.design, store, crew
        self.progress = progress
        # Settings that a later session adds come after the earlier ones. A sample's points have fixed places.
        self.first_order = session * _SESSION_STRIDE if self.design.shares_seeds else 0
        self.noticed: set[Notice] = set()
        by_key: dict[int, set[int]] = {}
        for name in part_names(store.folder):
            part = read_part(store.folder / RUNS / name, [KEY, "replicate", "status"])
            for key, replicate, status in zip(*part.to_pydict().values(), strict=True):
                if not (retry_failed and status == FAILED):
                    by_key.setdefault(key, set()).add(replicate)
        positions = range(self.design.size if by_key else 0)
        self.stored = {position: by_key[key] for position in positions if (key := self.design.key(position)) in by_key}

    def run(self, first: int, precision: Mapping[str, float], most: int) -> Results:
        self._complete(lambda position: range(first), range(self.design.size), first * self.design.size)
        keys = [self.design.key(position) for position in range(self.design.size)]
        counts = [first] * len(keys)
        while True:
            # Only the first `counts` replicates are judged, so the end does not depend on what else is stored.
            results = Results(self.store.folder, dict(zip(keys, counts, strict=True)), self.simulation)
            if not precision or len(results.failures) == len(results):
                return results
            needed, unknown = np.array(counts), False
            for reporter, wanted in precision.items():
                summary = results._summarise(reporter, 0.95, ())
                widths = ((summary["high"] - summary["low"]) / 2).tolist()
                unknown |= any(map(math.isnan, widths))
                needed = np.maximum(needed, [next_count(*pair, wanted) for pair in zip(counts, widths, strict=True)])
            capped = np.maximum(np.minimum(needed, most), counts).tolist()
            more = {i: range(have, want) for i, (have, want) in enumerate(zip(counts, capped, strict=True))}
            if not any(more.values()):
                if short := int((needed > counts).sum()):
                    warnings.warn(f"{short:,} settings fell short of the precision at max_replicates", stacklevel=3)
                if unknown:
                    warnings.warn("some settings have too few finite values to judge precision by", stacklevel=3)
                return results
            self._complete(more.__getitem__, [i for i in more if more[i]], sum(map(len, more.values())))
            counts = capped

    def _complete(self, wanted: Callable[[int], range], positions: range | list[int], total: int) -> None:
        """Do those of each position's wanted replicates that are not stored."""

        def missing() -> Iterator[Task]:
            # A replicate of every setting before the next, so that a study cut short is still balanced.
            offset, unfinished = 0, True
            while unfinished:
                unfinished = False
                for position in positions:
                    if offset < len(replicates := wanted(position)):
                        unfinished = True
                        if replicates[offset] not in self.stored.get(position, ()):
                            yield position, replicates[offset]
                offset += 1

        done = sum(replicate in wanted(i) for i, stored in self.stored.items() for replicate in stored)
        name = self.simulation.constructor.cls.__name__
        with progress_bar(name, total) if self.progress is True else nullcontext() as bar:
            for result in self.crew.run(missing(), total - done):
                if result is not None:
                    done += self._keep(self.simulation.lost(result.item) if isinstance(result, Lost) else result)
                if self.crew.in_process:  # nothing can be written until the next batch ends, however long that takes
                    self.store.flush()
                self.store.flush_if_due()
                if bar is not None:
                    bar(done)
                elif callable(self.progress) and result is not None:
                    self.progress(done, total)
        self.store.flush()

    def _keep(self, rows: Rows) -> int:
        order = pa.array(rows.runs[ORDER].to_numpy() + self.first_order)
        self.store.add(rows._replace(runs=rows.runs.set_column(rows.runs.column_names.index(ORDER), ORDER, order)))
        for message, category in rows.notices - self.noticed:
            if not (self.crew.in_process and category is InterpretedWarning):  # the engine has said it already
                warnings.warn(message, category, stacklevel=1)
        self.noticed |= rows.notices
        return len(rows.runs)
