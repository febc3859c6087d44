"""Building and running any model in one way: an abm.Model, one with its own `__init__`, or plain Mesa."""

from __future__ import annotations

import copy
import dataclasses
import importlib
import inspect
import math
import numbers
import pickle
import secrets
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import mesa
import numpy as np
import pandas as pd

from abm.collection import Series
from abm.declarations import MISSING
from abm.discovery import agent_classes_of
from abm.engine.runner import ENGINES
from abm.errors import InputError, InterpretedWarning, ParameterError
from abm.model import Engine, Model, Progress
from abm.parameters import Parameter, unknown_parameter
from abm.replication.graphs import plain_tables
from abm.replication.parcels import global_generator

Notice = tuple[str, type[Warning]]
_ATOMS = (type(None), bool, int, float, str)
_SUPPLIED_BY_RUN = ("rng", "seed", "scenario", "simulator", "engine", "collect_every", "collect_agents_every")


@dataclasses.dataclass(frozen=True)
class Keyword(Parameter):
    """A parameter known only from a constructor's signature. Its default is MISSING if it is required."""

    annotation: Any = MISSING

    @cached_property
    def hint(self) -> Any:
        if self.annotation is not MISSING and not isinstance(self.annotation, str):
            return self.annotation
        # `speed=1` does not say that 1.5 is wrong, so a number's type is left open.
        return type(self.default) if isinstance(self.default, bool | str) else object

    def check(self, value: Any) -> Any:
        if self.hint is object and isinstance(self.default, numbers.Real) and isinstance(value, str):
            raise ParameterError(f"{self.name} must be a number, not {value!r}")
        return super().check(value)


class Constructor:
    """What a model class takes, and how to hand it over."""

    def __init__(self, cls: type[mesa.Model]) -> None:
        self.cls = cls
        self.keywords: dict[str, inspect.Parameter] = {}
        self.forwards = True  # whether other keywords reach the base class, through **kwargs
        for base in cls.__mro__:
            if base in Model.__mro__ or not self.forwards:
                break
            if "__init__" in vars(base):
                arguments = _arguments(vars(base)["__init__"])
                named = {a.name: a for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY)}
                # A base's required argument is taken to be supplied by the subclass.
                inherited = vars(base)["__init__"] is not cls.__init__
                for name, argument in named.items():
                    if not (inherited and argument.default is MISSING):
                        self.keywords.setdefault(name, argument)
                self.forwards = any(a.kind is a.VAR_KEYWORD for a in arguments)
        self.scenario = _scenario_class(cls) if "scenario" in self.keywords else None

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found: dict[str, Parameter] = dict(self.cls.parameters) if issubclass(self.cls, Model) else {}
        for name, argument in self.keywords.items():
            if name in found:
                found[name] = dataclasses.replace(found[name], default=argument.default)
            elif name not in _SUPPLIED_BY_RUN:
                found[name] = Keyword(argument.default, name, annotation=argument.annotation)
        for base in reversed(self.scenario.__mro__ if self.scenario else ()):
            for name, annotation in inspect.get_annotations(base).items():
                if not name.startswith("_") and name not in (*_SUPPLIED_BY_RUN, *self.keywords):
                    found[name] = Keyword(getattr(self.scenario, name, MISSING), name, annotation=annotation)
        return found

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown_parameter(self.cls.__name__, name, list(self.parameters))
        return self.parameters[name]

    def settle_kinds(self) -> None:
        """Before it goes to a worker, which gets the classes without their module, and their members out of order."""
        fields: list[Any] = list(self.parameters.values())
        if issubclass(self.cls, Model):
            fields += self.cls._fields.values()
            fields += [each for agent in agent_classes_of(self.cls) for each in agent._fields.values()]
        for each in fields:
            _ = each.kind

    @cached_property
    def seed_keyword(self) -> str | None:
        named = next((name for name in ("rng", "seed") if name in self.keywords), None)
        return named or ("rng" if self.forwards or self.scenario else None)

    def took_seed(self, model: mesa.Model, seed: int) -> bool:
        """A constructor may accept any keyword, and yet pass none on."""
        if self.seed_keyword in self.keywords or self.scenario:
            return True
        kept = model.seed if isinstance(model, Model) else getattr(model, "_seed", seed)
        return self.forwards and kept == seed

    def build(self, parameters: Mapping[str, Any], seed: int, supplied: Mapping[str, Any]) -> mesa.Model:
        values = {name: self.parameter(name).check(value) for name, value in parameters.items()}
        for name, parameter in self.parameters.items():
            if parameter.default is MISSING and name not in values:
                raise ParameterError(f"{self.cls.__name__} needs a value for {name!r}")
        if self.seed_keyword:
            values[self.seed_keyword] = seed
        others = {name: value for name, value in values.items() if name not in self.keywords}
        named = {name: value for name, value in values.items() if name in self.keywords} | dict(supplied)
        if self.scenario:
            return self.cls(**named, scenario=self.scenario(**others | {"rng": seed}))
        if self.forwards or not others:
            return self.cls(**named, **others)
        # Declared parameters that a custom `__init__` does not pass on; abm.Model keeps what is already set.
        model = object.__new__(self.cls)
        for name, value in others.items():
            setattr(model, name, value)
        model.__init__(**named)
        return model


def _arguments(function: Any) -> list[inspect.Parameter]:
    try:
        signature = inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, TypeError, SyntaxError):  # annotations meant only for type checkers
        signature = inspect.signature(function)
    return list(signature.parameters.values())[1:]


def _scenario_class(cls: type) -> type | None:
    """The Scenario subclass beside a model, in which Mesa 3.5 keeps its parameters and seed."""
    base = getattr(sys.modules.get("mesa.experimental.scenarios"), "Scenario", None)
    if base is None or issubclass(cls, Model):
        return None
    scope = getattr(inspect.unwrap(cls.__init__), "__globals__", {})
    found = {value for value in scope.values() if isinstance(value, type) and base in value.__mro__[1:]}
    hint = next((a.annotation for a in _arguments(cls.__init__) if a.name == "scenario"), None)
    found = found.intersection(getattr(hint, "__args__", [hint])) or found
    return found.pop() if len(found) == 1 else None


def parameters_of(cls: type[mesa.Model]) -> dict[str, Parameter]:
    """A model's declared parameters, and the keywords of its constructor."""
    return Constructor(cls).parameters


def parse_parameters(cls: type[mesa.Model], texts: Mapping[str, str]) -> dict[str, Any]:
    """The checked values that these texts from a command line mean."""
    constructor = Constructor(cls)
    return {name: constructor.parameter(name).parse(text) for name, text in texts.items()}


def private_copy(parameters: dict[str, Any]) -> dict[str, Any]:
    """A run that changes a list or a graph must not change it for the next."""
    if all(type(value) in _ATOMS for value in parameters.values()):
        return parameters
    copies = {id(shared): shared for shared in map(global_generator, (0, 1))}
    tables = [table for value in parameters.values() for table in plain_tables(value).values()]
    copies.update(zip(map(id, tables), pickle.loads(pickle.dumps(tables)), strict=True))
    return copy.deepcopy(parameters, copies)


def check_running(cls: type, until: float | None, every: float | None, engine: str | None) -> None:
    """What would fail every run of a study alike."""
    if until is not None and not (isinstance(until, numbers.Real) and until >= 0):
        raise InputError(f"until must be 0 or more, not {until!r}")
    if every is not MISSING and every is not None:
        Series("every", every)
    if engine is not None and engine not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if engine == "compiled" and not issubclass(cls, Model):
        raise InputError(f"{cls.__name__} is a plain Mesa model; only an abm.Model can be compiled")


def mesa_collector(model: mesa.Model) -> mesa.DataCollector | None:
    """The model's stock Mesa collector, under whatever name, if it has one that records model reporters."""
    candidates = [getattr(model, "datacollector", None), *vars(model).values()]
    return next((c for c in candidates if isinstance(c, mesa.DataCollector) and c.model_reporters), None)


class Run:
    """One run of a model. `every` is the interval between records: None for the first and last state only.

    `engine` and `every` are left to the model unless given. `seed` is None if the model cannot be seeded,
    which is an error if a seed is given, unless `must_seed` is false.
    """

    def __init__(
        self,
        cls: type[mesa.Model] | Constructor,
        parameters: Mapping[str, Any] | None = None,
        *,
        seed: int | None = None,
        engine: Engine | None = None,
        every: float | None = MISSING,
        must_seed: bool = True,
    ) -> None:
        constructor = cls if isinstance(cls, Constructor) else Constructor(cls)
        cls = constructor.cls
        if seed is not None and not (isinstance(seed, (int, numbers.Integral)) and seed >= 0):
            raise ParameterError(f"the seed must be a whole number from 0 up, not {seed!r}")
        check_running(cls, None, every, engine)
        self._every = None if every is MISSING else math.inf if every is None else float(every)
        # 32 bits, because a plain model may hand its seed to np.random.seed.
        chosen = secrets.randbits(32) if seed is None else int(seed)

        supplied: dict[str, Any] = {}
        if "simulator" in constructor.keywords and not issubclass(cls, Model):
            supplied["simulator"] = importlib.import_module("mesa.experimental.devs").ABMSimulator()
        if engine and cls.__init__ is Model.__init__:
            supplied["engine"] = engine
        self._simulator = supplied.get("simulator")
        self.model = model = constructor.build(parameters or {}, chosen, supplied)
        self.seed = chosen if constructor.took_seed(model, chosen) else None
        if must_seed and seed is not None and self.seed is None:
            raise ParameterError(f"{cls.__name__} cannot be seeded; its __init__ must take rng and pass it to super()")
        self._steps = 0
        self._times: list[float] = []  # of the rows of a Mesa collector, which does not keep them

        if isinstance(model, Model):
            if engine and "engine" not in supplied:
                model.engine = engine
            if self._every is not None:
                model._collector._totals.every = self._every
            model._collector._agents.every = math.inf  # a run's table has no use for them
            model._record_due(model.time)
        self._stock = mesa_collector(model)
        self._date_new_rows()

    @property
    def time(self) -> float:
        return self.model.time if isinstance(self.model, Model) else float(self._steps)

    @property
    def engine(self) -> str:
        return self.model.engine if isinstance(self.model, Model) else "python"

    @property
    def horizon(self) -> float:
        """Where `run` ends, unless the model stops first."""
        return max(self.time, self.model.horizon if isinstance(self.model, Model) else Model.horizon)

    @property
    def stopped(self) -> bool:
        """Whether the model has stopped by itself."""
        return not getattr(self.model, "running", True)

    def run(self, until: float | None = None, progress: Progress | None = None) -> None:
        """Run to this time, by default the horizon, or until the model stops."""
        if until is not None and not until >= self.time:
            raise InputError(f"cannot run until {until:g}, as the time is already {self.time:g}")

        if isinstance(self.model, Model):
            self._run_own_clock(
                self.model, until, progress if self._stock is None else partial(self._advanced, progress)
            )
            return
        end = self.horizon if until is None else until
        while not self.stopped and self._steps + 1 <= end:
            if self._simulator is None:
                self.model.step()
            else:
                self._simulator.run_for(1)
            self._steps += 1
            self._advanced(progress, self.time)

    def _advanced(self, progress: Progress | None, time: float) -> None:
        self._date_new_rows()
        if progress is not None:
            progress(time)

    def _run_own_clock(self, model: Model, until: float | None, progress: Progress | None) -> None:
        if until is not None:
            model.run_until(until, progress)
        elif progress is not None and "progress" in inspect.signature(model.run).parameters:
            model.run(progress=progress)
        else:
            model.run()
        self._date_new_rows()
        if self._stock is not None and type(model).step is Model.step and self._times[-1:] != [self.time]:
            model._observe(self._stock.collect, self.time)
            self._date_new_rows()

    def _date_new_rows(self) -> None:
        if self._stock is not None:
            rows = len(next(iter(self._stock.model_vars.values())))
            self._times += [self.time] * (rows - len(self._times))

    def warnings(self) -> list[Notice]:
        """What a study must pass on from its workers: that the model ran interpreted, or cannot be seeded."""
        causes = self.model._runner._noticed if isinstance(self.model, Model) else ()
        found: list[Notice] = [(cause, InterpretedWarning) for cause in causes]
        if self.seed is None:
            found.append((f"{type(self.model).__name__} takes no rng, so its runs cannot be replayed", UserWarning))
        return found

    def records(self) -> tuple[list[float], dict[Any, list[Any]]]:
        """The times and columns of `table`, which for a short run costs more to make than the run."""
        if isinstance(self.model, Model) and self._stock is None:
            columns = self.model._collector.model_vars
            return self.model._collector._totals.times.copy(), columns
        table = self.table()
        return table.index.tolist(), {name: column.tolist() for name, column in table.items()}

    def table(self) -> pd.DataFrame:
        """The reporters, indexed by time."""
        own = self.model._collector.get_model_vars_dataframe() if isinstance(self.model, Model) else None
        if self._stock is None or not self._times:
            return pd.DataFrame(index=pd.Index(sorted({0.0, self.time}), name="time")) if own is None else own
        table: pd.DataFrame = self._stock.get_model_vars_dataframe()
        table.index = pd.Index(self._times, float, name="time")
        table = table[~table.index.duplicated(keep="last")].rename(columns={"time": "reported time"})
        if self._every is not None:
            periods = np.floor(table.index.to_numpy() / self._every + 1e-9)
            wanted = np.diff(periods, prepend=-1) != 0
            wanted[-1] = True
            table = table[wanted]
        return table if own is None or own.columns.empty else own.join(table, how="outer", rsuffix=" (Mesa)")
