"""The base class of agents."""

from __future__ import annotations

import builtins
import inspect
import operator
from abc import ABCMeta
from typing import TYPE_CHECKING, Any, ClassVar, Self

import mesa
import numpy as np

from abm.agentset import AgentSet
from abm.declarations import MISSING, class_attribute, declared_names, refuse_clash, refuse_method_clash
from abm.engine.markers import unchecked
from abm.errors import DefinitionError, FieldError, RemovedAgentError, suggest
from abm.fields import Field, is_per_agent
from abm.memory import require_memory
from abm.population import Classes, Population
from abm.reporters import Reported, reporter_names
from abm.timers import HasTimers

if TYPE_CHECKING:
    from abm.randomness import Random

_RESERVED = {"agent_class", "rng", "step", "advance"}
_BYTES_FOR_AN_OBJECT = 300


class AgentMeta(ABCMeta):
    """Turns annotations into fields, and gives an agent its row before `__init__` runs."""

    _fields: dict[str, Field]
    _reporters: tuple[str, ...]

    # ABCMeta's checks are slow, and count virtual subclasses, which compiled code would not.
    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        if not any(isinstance(base, AgentMeta) for base in bases):
            cls._fields, cls._reporters = {}, ()
            return
        reserved = _RESERVED.union(vars(Agent), vars(HasTimers))
        fields: dict[str, Field] = {}
        for base in reversed(cls.__mro__):
            if base not in Agent.__mro__:
                _read_fields(base, fields)
        for field in fields.values():
            refuse_clash(cls, field.name, "field", reserved)
            refuse_method_clash(cls, field.name, "field")
            if field.name in namespace or not isinstance(class_attribute(cls, field.name), Field):
                type.__setattr__(cls, field.name, field)
        for key, value in namespace.items():
            if isinstance(value, Reported) and key not in fields:
                raise DefinitionError(f"{name}.{key} needs a type, as in `{key}: float = abm.reported(0.0)`")
        cls._link_fields(list(fields))
        cls._reporters = reporter_names(cls, reserved)

    def _link_fields(cls, names: list[str]) -> None:
        type.__setattr__(cls, "_fields", {name: class_attribute(cls, name) for name in names})

    def __setattr__(cls, name: str, value: Any) -> None:
        field = vars(cls).get("_fields", {}).get(name)
        if field is None or isinstance(value, Field):  # the latter, as a class is unpickled
            super().__setattr__(name, value)
            return
        # Assigning to a field on the class changes its default.
        field = Field(name, field.owner, field.kind.fit(value, field.where), field.recorded)
        field.prepare()
        super().__setattr__(name, field)
        family: list[Any] = [cls]
        for member in family:
            member._link_fields(list(member._fields))
            family += member.__subclasses__()

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        population = _population_of(cls, (*args, *kwargs.values()))
        agent = population.agents[population.add(population.enrol(cls))]  # type: ignore[arg-type]
        try:
            for field in cls._fields.values():
                Agent.__setattr__(agent, field.name, field.fresh_default())
            agent.__init__(*args, **kwargs)
        except BaseException:
            population.remove(agent._row)
            raise
        return agent


def _read_fields(base: type, fields: dict[str, Field]) -> None:
    """Add the fields that one class body declares, or gives new defaults."""
    annotated = declared_names(base)
    for name in [*annotated, *(name for name in fields if name in vars(base))]:
        earlier = fields.get(name)
        value = vars(base).get(name, earlier.declared_default if earlier else MISSING)
        if isinstance(value, Field):
            fields[name] = value
        elif name == "model" and value is MISSING and not _is_builtin(inspect.get_annotations(base)[name]):
            continue  # `model: Town` only tells type checkers which model this is
        else:
            recorded = isinstance(value, Reported) or (earlier is not None and earlier.recorded)
            owner = earlier.owner if earlier and name not in annotated else base
            fields[name] = Field(name, owner, value.default if isinstance(value, Reported) else value, recorded)


def _is_builtin(hint: Any) -> bool:
    return hasattr(builtins, getattr(hint, "__name__", str(hint)))


def _population_of(cls: type, arguments: tuple[Any, ...]) -> Population:
    if abstract := getattr(cls, "__abstractmethods__", None):
        raise TypeError(f"{cls.__name__} is abstract: it does not define {', '.join(sorted(abstract))}")
    for argument in arguments:
        if isinstance(argument, mesa.Model) and "_population" in vars(argument):
            return vars(argument)["_population"]  # type: ignore[no-any-return]
    raise TypeError(
        f"{cls.__name__} needs an abm.Model as an argument; a model with its own __init__ calls "
        "super().__init__() before it makes agents"
    )


class Agent(HasTimers, mesa.Agent, metaclass=AgentMeta):
    """An agent. Annotated attributes are its fields; methods are its rules."""

    __slots__ = ("_population", "_row", "model", "unique_id")

    _fields: ClassVar[dict[str, Field]]
    _reporters: ClassVar[tuple[str, ...]]
    _population: Population
    _row: int
    model: Any
    unique_id: int

    def __init__(self, model: Any, **fields: Any) -> None:
        for name, value in fields.items():
            if name != "pos":
                self._field(name)
            setattr(self, name, value)

    @classmethod
    def _field(cls, name: str) -> Field:
        if name not in cls._fields:
            raise FieldError(f"{cls.__name__} has no field {name!r}; {suggest(name, cls._fields)}")
        return cls._fields[name]

    @classmethod
    def create_agents(cls, model: Any, n: int, *args: Any, **kwargs: Any) -> AgentSet:
        """Make `n` agents. Each argument is one value for all of them, or a sequence with one for each."""
        population = _population_of(cls, (model,))
        if (n := operator.index(n)) < 0:
            raise ValueError(f"cannot create {n} agents of class {cls.__name__}")
        if args or cls.__init__ is not Agent.__init__:
            require_memory(n, "agents", _BYTES_FOR_AN_OBJECT)
            each = {
                key: list(value) if is_per_agent(value) and len(value) == n else [value] * n
                for key, value in [*enumerate(args), *kwargs.items()]
            }
            made = [
                cls(model, *(each[j][i] for j in range(len(args))), **{key: each[key][i] for key in kwargs})
                for i in range(n)
            ]
            return AgentSet(made, model.random)

        tag, first_id = population.enrol(cls), population.next_id
        population.reserve(n)  # first, so that too many are refused before their values are made
        positions = kwargs.pop("pos", None)
        contents: dict[str, Any] = {}
        for name, value in kwargs.items():
            contents |= cls._field(name).encode_for(n, value, population)
        for name, field in cls._fields.items():
            if name not in kwargs:
                contents |= field.defaults_for(n, population)
        rows = population.add_many(tag, n)
        for key, codes in contents.items():
            np.asarray(population.columns[key].values)[rows] = codes
        agents = AgentSet.of(population, cls, ids=(first_id, population.next_id))
        if positions is not None:
            try:
                population.space.place(agents, positions)
            except BaseException:
                for row in range(rows.start, rows.stop):
                    population.remove(row)
                raise
        return agents

    def __setattr__(self, name: str, value: Any) -> None:
        field = self._fields.get(name)
        population = self._population
        if field is not None and type(value) is field._ready and population.tags[self._row] > 0:
            try:
                population.columns[field._key].values[self._row] = value
                return
            except ValueError:
                pass  # out of range, which the field puts into words
        object.__setattr__(self, name, value)
        if field is None and name in self.__dict__:
            population.undeclared.add((type(self), name))

    def __setstate__(self, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        for name, value in {**(state[0] or {}), **state[1]}.items():
            object.__setattr__(self, name, value)

    def __str__(self) -> str:
        return f"{type(self).__name__} {self.unique_id}"

    def __repr__(self) -> str:
        if self.is_removed:
            return f"<{self}, removed>"
        values = {name: getattr(self, name) for name in self._fields}
        shown = "".join(f", {k}={v if isinstance(v, Agent) else repr(v)}" for k, v in values.items())
        return f"<{self}{shown}>"

    @property
    def random(self) -> Random:
        """The model's random stream, with the methods of the standard library's `random`."""
        return self.model.random  # type: ignore[no-any-return]

    @property
    @unchecked
    def is_removed(self) -> bool:
        return self._population.tags[self._row] <= 0  # type: ignore[no-any-return]

    def _require_present(self) -> None:
        if self.is_removed:
            raise RemovedAgentError(f"{self} has been removed")

    def _living_row(self) -> int:
        self._require_present()
        return self._row

    def remove(self) -> None:
        """Leave the model and its spaces for good. Removing twice does nothing more."""
        self._population.remove(self._row)

    def spawn(self, pos: Any = None) -> Self:
        """Give birth to an agent with this one's class and field values, at `pos` or else in the same place."""
        self._require_present()
        population = self._population
        child: Self = population.agents[population.add_copy(self._row)]
        if pos is None:
            population.space._place_beside(child, self)
        else:
            child.pos = pos
        return child

    @property
    def pos(self) -> Any:
        """Where this agent is in the model's space, or None. Assign to it to move."""
        return self._population.space.position(self)

    @pos.setter
    def pos(self, pos: Any) -> None:
        self._population.space.move(self, pos)

    def neighbors(self, radius: float | None = None, cls: Classes | None = None) -> list[Any]:
        """A list of the agents in the places round this one; given a class, only its members."""
        return self._population.space.neighbors(self, radius, cls)

    def random_neighbor(self) -> Any:
        """One of `neighbors()`, each as likely as another, or None if there is none."""
        return self._population.space.random_neighbor(self)

    def cellmates(self, cls: Classes | None = None) -> list[Any]:
        """A list of the other agents in the same place; given a class, only its members."""
        return self._population.space.cellmates(self, cls)

    def move_to_adjacent(self) -> bool:
        """Move to a random adjacent place that has room. Returns False, and stays, if there is none."""
        return self._population.space.move_to_adjacent(self)

    def move_to_empty(self) -> bool:
        """Move to a random empty place, anywhere. Returns False, and stays, if there is none."""
        return self._population.space.move_to_empty(self)
