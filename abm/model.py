"""The base class of models."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from types import EllipsisType
from typing import Any, ClassVar, Literal, NoReturn, TypeAlias, TypeVar

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm import kinds
from abm.agent import Agent
from abm.agentset import AgentsByType, AgentSet
from abm.arrays import with_python_numbers
from abm.clock import snapped
from abm.collection import Collector
from abm.declarations import MISSING
from abm.discovery import agent_classes_of, names_used_by
from abm.engine.runner import Runner
from abm.errors import DefinitionError, ParameterError
from abm.model_fields import assigned_list, read_model_fields
from abm.parameters import ModelField, Parameter, unknown_parameter
from abm.population import Population, row_numbers
from abm.randomness import Random
from abm.replication.seeds import as_seed
from abm.reporters import reporter_names
from abm.schedulers.base import Scheduler
from abm.schedulers.events import EventQueue, SideTimers
from abm.snapshots import agent_frame, take_snapshot
from abm.spaces.base import Space
from abm.timers import HasTimers

T = TypeVar("T")
Engine: TypeAlias = Literal["auto", "compiled", "python"]
Progress: TypeAlias = Callable[[float], None]

_SET_ON_EACH_MODEL = {"random", "running", "datacollector", "collect_every", "collect_agents_every"}


class Model(HasTimers, mesa.Model):
    """A model. Declare parameters with `abm.param`, build it in `setup`, and mark reporters."""

    horizon: float = 100.0  # where `run()` stops, if the model has not stopped itself
    color_by: ClassVar[str | None] = None  # the field that pictures colour agents by; None for their class
    palette: ClassVar[Mapping[Any, Any]] = {}  # colours for that field's values, or for classes
    parameters: ClassVar[dict[str, Parameter]] = {}
    reporters: ClassVar[tuple[str, ...]] = ()
    _fields: ClassVar[dict[str, ModelField]] = {}
    space: Any = None
    schedule: Any = None
    _timers: SideTimers | None = None  # unless the schedule is an EventQueue, which has its own
    running: bool
    datacollector: Collector
    _seed: int
    _seed_was_used: bool
    _rng: np.random.Generator | None
    _rng_seed: Any
    _time: float
    _stepped_to: float
    _population: Population
    _all_agents: AgentSet
    _by_type: AgentsByType
    _runner: Runner
    _collector: Collector

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        reserved = _SET_ON_EACH_MODEL.union(vars(Model), vars(HasTimers)) - {"horizon"}
        cls._fields = read_model_fields(cls, Model, reserved)
        cls.parameters = {name: field for name, field in cls._fields.items() if isinstance(field, Parameter)}
        cls.reporters = reporter_names(cls, reserved)

    def __init__(
        self,
        *,
        rng: Any = None,
        engine: Engine = "auto",
        collect_every: float | None = 1,
        collect_agents_every: float | EllipsisType | None = ...,  # SolaraViz would take MISSING for no default
        **kwargs: Any,
    ) -> None:
        # The SolaraViz of Mesa 3.3 passes parameters only to an argument named `kwargs`.
        self._build(rng, engine, collect_every, collect_agents_every, kwargs)
        self.setup_replicate()

    def _build(
        self,
        rng: Any,
        engine: Engine,
        every: float | None,
        agents_every: float | EllipsisType | None,
        parameters: dict[str, Any],
    ) -> None:
        # Mesa's own constructor is passed over: it builds a clock and a registry that this class replaces.
        super(mesa.Model, self).__init__()
        if "seed" in parameters:  # Mesa's older name for it
            if rng is not None:
                raise ParameterError("give rng or seed, not both")
            rng = parameters.pop("seed")
        if parameters.get("scenario", MISSING) is None:  # SolaraViz passes it to every model
            del parameters["scenario"]
        for name in parameters:
            if name not in self.parameters:
                raise unknown_parameter(type(self).__name__, name, list(self.parameters))

        seed = as_seed(rng)
        self.random = Random(seed)
        # These need none of the checks of `__setattr__`, which a short run would feel.
        state = self.__dict__
        state.update(
            running=True, _seed=seed, _seed_was_used=False, _rng=None, _rng_seed=seed, _time=0.0, _stepped_to=0.0
        )
        state["_population"] = population = Population(self, Space())
        state["_all_agents"] = AgentSet.of(population, Agent)
        state["_by_type"] = AgentsByType()
        self._by_type.population = population
        state["_runner"] = Runner(self, engine)
        agents_every = every if agents_every is ... else agents_every
        state["_collector"] = state["datacollector"] = Collector(self, every, agents_every)
        # Shadows the class's `step`, which then stays free for a subclass to override, as in Mesa.
        state["step"] = self._step_once

        for name, field in self._fields.items():
            if name in parameters:
                setattr(self, name, parameters[name])
            elif name not in state and (hasattr(type(self), name) or field.kind is not kinds.OBJECT):
                default = getattr(type(self), name, field.kind.zero)
                setattr(self, name, copy.copy(default) if isinstance(default, _MUTABLE) else default)
            elif field.is_list:
                setattr(self, name, list(state[name]))
        for cls in agent_classes_of(type(self)):
            population.enrol(cls)
        if _sets_timers(type(self)) and "EventQueue" not in names_used_by(type(self)):
            self._keep_timers()
        self.setup()

    def setup(self) -> None:
        """Make the space, the agents and the schedule. The parameters are already set."""

    def setup_replicate(self) -> None:
        """Called after `setup`, for all that is random. Experiments can then reuse one `setup` for many runs."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fields:
            field = self._fields[name]
            value = assigned_list(field, self.__dict__, value) if field.is_list else field.check(value)
        if isinstance(value, _FROM_NUMPY):
            value = with_python_numbers(value)
        elif isinstance(value, Space):
            value._attach(self)
            if name == "space":
                self._population.space = value
        elif name == "schedule" and value is not None:
            if not isinstance(value, Scheduler):
                raise DefinitionError(f"schedule must be a scheduler, such as abm.RandomOrder(); not {value!r}")
            self._time = self.time
            self._take_schedule(value)
        object.__setattr__(self, name, value)

    def _take_schedule(self, schedule: Scheduler) -> None:
        schedule._attach(self)
        if isinstance(schedule, EventQueue):
            self.__dict__.pop("_timers", None)
        elif self._timers is None:
            if isinstance(self.schedule, EventQueue) or any(map(_sets_timers, (type(self), *self._population.classes))):
                self._keep_timers()

    # Randomness

    @property
    def seed(self) -> int:
        """The number that replays this run."""
        if not self._seed_was_used:
            self._seed_was_used = True
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._seed, self._seed_was_used = seed, True

    @property
    def rng(self) -> np.random.Generator:
        """A NumPy generator, for setting up and for interpreted code. Compiled rules use `random`."""
        if self._rng is None:
            self._rng = np.random.default_rng(self._rng_seed)
        return self._rng

    @rng.setter
    def rng(self, generator: np.random.Generator) -> None:
        self._rng = generator

    def reset_rng(self, rng: Any = None) -> None:
        """Restart both random streams, from a new seed or the model's own."""
        seed = self._seed if rng is None else as_seed(rng)
        self.__dict__.update(_seed=seed, _seed_was_used=True, _rng=None, _rng_seed=seed)
        self.random.seed(seed)

    reset_randomizer = reset_rng

    def _observe(self, observer: Callable[[Any], T], time: float) -> T:
        """Call it on this model, with random numbers of its own, which depend only on the seed and the time."""
        state, stream = self.__dict__, self.random.__dict__
        own = state["_rng"], state["_rng_seed"], stream.copy()
        state["_rng"], state["_rng_seed"] = None, (self._seed, *time.as_integer_ratio())
        self.random.seed(state["_rng_seed"])
        try:
            return observer(self)
        finally:
            state["_rng"], state["_rng_seed"] = own[:2]
            stream.update(own[2])

    # Running

    @property
    def engine(self) -> str:
        """The engine in use, "compiled" or "python". Assign "auto", "compiled" or "python" to change it."""
        return self._runner.engine_in_use()

    @engine.setter
    def engine(self, engine: Engine) -> None:
        self._runner = Runner(self, engine)

    @property
    def time(self) -> float:
        return self._time if self.schedule is None else self.schedule._now()

    @property
    def steps(self) -> int:
        """The whole units of time that have passed."""
        return int(self.time)

    def step(self) -> None:
        """Advance one unit of time. An override is called once per unit, and `super().step()` runs the schedule."""
        if self.schedule is not None:
            self.schedule.step()

    def run_for(self, duration: float, progress: Progress | None = None) -> None:
        """Run for this long, or until the model stops. `progress` is told the time now and then."""
        if not duration >= 0:
            raise ValueError(f"cannot run for a time of {duration}")
        self.run_until(snapped(self.time + duration) if duration else self.time, progress)

    def run_until(self, end_time: float, progress: Progress | None = None) -> None:
        """Run up to and including this time, or until the model stops."""
        if not end_time >= (time := self.time):
            raise ValueError(f"cannot run until {end_time}: the time is already {time:g}")
        advance = self._advance_schedule if type(self).step is Model.step else self._advance_own_steps
        next_due = self._record_due(time)
        if next_due < end_time:
            self._collector.check_room(end_time)
        while self.running and time < end_time:
            advance(min(float(end_time), next_due), progress)
            next_due = self._record_due(time := self.time)
            if progress is not None:
                progress(time)
        self._collector.record_latest(time)

    def run(self, progress: Progress | None = None) -> None:
        """Run until the model stops, or to its `horizon`."""
        self.run_until(max(self.horizon, self.time), progress)

    def run_model(self) -> None:
        """Run until the model stops, however long that takes."""
        self.run_until(math.inf)

    def _step_once(self, *args: Any, **kwargs: Any) -> None:
        if type(self).step is Model.step:
            self.run_for(1)
        else:
            self._record_due(self.time)
            self._call_own_step(*args, **kwargs)
            self._record_due(time := self.time)
            self._collector.record_latest(time)

    def _driver(self) -> Scheduler | None:
        """What the engine runs when the schedule does."""
        schedule: Scheduler | None = self.schedule
        return schedule if self._timers is None or schedule is None else self._timers.lead(schedule)

    def _advance_schedule(self, until: float, progress: Progress | None = None) -> None:
        if (driver := self._timers or self.schedule) is not None:
            driver._advance(until, progress)
        if self.running and math.isinf(until):
            self.running = False  # nothing is left to happen
        if self.running:
            self.__dict__.update(_time=until, _stepped_to=float(math.floor(until)))

    def _advance_own_steps(self, until: float, progress: Progress | None) -> None:
        while self.running and self._stepped_to + 1 <= until:
            self._call_own_step()
            if progress is not None:
                progress(self.time)
        if self._timers is not None and self.schedule is None:
            self._timers.advance_alone(until)
        if self.running:
            self._time = max(self.time, until)

    def _call_own_step(self, *args: Any, **kwargs: Any) -> None:
        # Without a schedule the clock moves first, as in Mesa; with one, the schedule moves it.
        due = self._stepped_to + 1
        if self._timers is not None and self.schedule is None:
            self._timers.advance_alone(math.nextafter(due, 0))
            if not self.running:
                return
        self._time = due if self.schedule is None else self._stepped_to
        type(self).step(self, *args, **kwargs)
        overtaken = self.time < due  # the step did not run the schedule
        if self._timers is not None:
            self._timers.advance_alone(due)
        if overtaken and self.running:
            self._time = due
            self.schedule._interrupt()
        self._stepped_to = max(self._stepped_to, due)
        if self._population.is_untidy():
            self._population.tidy()

    def _event_queue(self) -> EventQueue:
        if isinstance(self.schedule, EventQueue):
            return self.schedule
        return self._unforeseen_timers() if self._timers is None else self._timers

    def _unforeseen_timers(self) -> SideTimers:
        """For a timer that the model's code gave no sign of, such as one that is set from a script."""
        if self.running and self.schedule is not None and self.schedule.until > self.time:
            raise DefinitionError("the model's classes gave no sign of this timer; set or cancel one in setup first")
        return self._keep_timers()

    def _keep_timers(self) -> SideTimers:
        timers = SideTimers()
        timers._attach(self)
        self._timers = timers
        return timers

    def _record_due(self, time: float) -> float:
        """Returns when the next record is due."""
        collector = self._collector
        if self.datacollector is not collector and type(self).step is Model.step and collector.is_due(time):
            # With no `step` of its own, the model has nowhere to call a Mesa DataCollector from.
            self._observe(self.datacollector.collect, time)
        return collector.record_due(time)

    # Agents

    @property
    def agents(self) -> AgentSet:
        return self._all_agents

    @agents.setter
    def agents(self, agents: Any) -> None:
        raise AttributeError("model.agents is the set of all agents; keep your own under another name")

    @property
    def agents_by_type(self) -> dict[type, AgentSet]:
        population = self._population
        for tag, cls in enumerate(population.classes, 1):
            if population.counts[tag] and cls not in self._by_type:
                self._by_type[cls] = AgentSet.of(population, cls, exact=True)
        return self._by_type

    @property
    def agent_types(self) -> list[type]:
        return list(self.agents_by_type)

    def remove_all_agents(self) -> None:
        for agent in self.agents:
            agent.remove()

    def count_agents(self, cls: type = Agent) -> int:
        """How many agents of this class, subclasses included, there are."""
        return self._population.count(cls)

    def random_agent(self, cls: type = Agent) -> Any:
        """One agent of this class, each as likely as another, or None if there is none."""
        population = self._population
        if population.count(cls) == 0:
            return None
        while True:
            row = 1 + self.random._below(population.rows - 1)
            if population.holds(row, cls):
                return population.agents[row]

    def column(self, cls: type[Agent], field: str) -> NDArray[Any]:
        """A read-only copy of a field, for the agents of a class and its subclasses, in order of creation."""
        population = self._population
        declared = cls._field(field)
        rows = population.select(cls)
        family = [other for other in population.classes if issubclass(other, cls)]
        if family and all(other._fields[field].key == declared.key for other in family):
            values = declared.read(population, rows)
        else:  # no agents yet, or a subclass gives the field another type
            each = [getattr(population.agents[row], field) for row in row_numbers(rows).tolist()]
            values = np.array(each, None if each else declared.kind.dtype)
        values.flags.writeable = False
        return values

    def agent_table(self) -> pd.DataFrame:
        """A row for each agent, indexed by `unique_id`: its class, its fields and its position."""
        population = self._population
        placed = ["pos"] if population.spaces else []

        def names(cls: type[Agent]) -> list[str]:
            undeclared = sorted(name for owner, name in population.undeclared if owner is cls)
            return [*cls._fields, *undeclared, *placed, "unique_id"]

        return agent_frame(take_snapshot(population, names)).set_index("unique_id").sort_index()

    # Parts of Mesa that would otherwise fail obscurely

    def register_agent(self, agent: Any) -> NoReturn:
        raise DefinitionError(f"{type(agent).__name__} must derive from abm.Agent to live in an abm.Model")

    def deregister_agent(self, agent: Agent) -> None:
        self._population.remove(agent._row)

    def schedule_event(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise DefinitionError("an abm.Model keeps its own clock, and does not run Mesa's events")

    schedule_recurring = schedule_event

    @property
    def scenario(self) -> None:
        return None


def _sets_timers(cls: type) -> bool:
    return not names_used_by(cls).isdisjoint(("set_timer", "set_timer_at", "cancel_timer"))


_MUTABLE = (list, dict, set, np.ndarray)
_FROM_NUMPY = (np.ndarray, np.generic)
