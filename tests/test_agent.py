"""Declaring agents, and their fields in the interpreter."""

import enum

import mesa
import numpy as np
import pandas as pd
import pytest

import abm


class State(enum.Enum):
    WELL = "well"
    ILL = "ill"


class Person(abm.Agent):
    age: np.int8 = 30
    wealth: float = 1.0
    state: State = State.WELL
    name: str = ""
    home: tuple[int, int] = (0, 0)
    spouse: "Person | None" = None
    diary: list = []  # noqa: RUF012


class Child(Person):
    age = 5
    toys: int


@pytest.fixture
def model():
    return abm.Model(rng=1, engine="python")


def test_fields_read_as_python_values(model):
    child = Child(model, wealth=np.float32(2), name="Ann", home=[1, 2.0], state=State.ILL)
    values = [child.age, child.wealth, child.toys, child.name, child.home, child.state, child.spouse]
    assert values == [5, 2.0, 0, "Ann", (1, 2), State.ILL, None]
    assert [type(value) for value in values[:3]] == [int, float, int]
    assert isinstance(child, mesa.Agent)
    assert (child.unique_id, child.model) == (1, model)


def test_a_mutable_default_is_not_shared(model):
    first, second, third = Person(model), *Person.create_agents(model, 2)
    first.diary.append(1)
    second.diary.append(2)
    assert [first.diary, second.diary, third.diary, second.spawn().diary] == [[1], [2], [], [2]]


def test_create_agents_takes_one_value_or_one_each(model):
    spouse = Person(model)
    Person.create_agents(
        model,
        3,
        age=pd.Series([1, 2, 3]),
        name=["a", "b", "a"],
        spouse=spouse,
        home=np.arange(6).reshape(3, 2),
    )
    table = model.agent_table().loc[2:]
    assert table["age"].tolist() == [1, 2, 3]
    assert table["name"].tolist() == ["a", "b", "a"]
    assert table["spouse"].tolist() == [1, 1, 1]
    assert table["home"].tolist() == [(0, 1), (2, 3), (4, 5)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"age": 300}, "Person.age must be a whole number from -128 to 127, not 300"),
        ({"age": np.array([1, 1.5])}, "not 1.5"),
        ({"age": np.array([1, 200])}, "not 200"),
        ({"age": [1, 2, 3]}, "3 values for 2 agents"),
        ({"wealth": "much"}, "must be a number"),
        ({"state": "ill"}, "a member of State"),
        ({"welth": 1}, "did you mean 'wealth'"),
    ],
)
def test_a_bad_value_is_named_and_creates_nobody(model, fields, message):
    with pytest.raises(abm.FieldError, match=message):
        Person.create_agents(model, 2, **fields)
    with pytest.raises(abm.FieldError):
        Person(model, **fields)
    assert len(model.agents) == 0


def test_a_custom_constructor_is_run_for_each(model):
    class Trader(Person):
        def __init__(self, model, cash, label="x"):
            self.label = label
            super().__init__(model, wealth=2 * cash)

    traders = Trader.create_agents(model, 2, [1, 2], label="y")
    assert traders.get(["wealth", "label"]) == [[2, "y"], [4, "y"]]
    assert model.agent_table()["label"].tolist() == ["y", "y"]


def test_changing_a_default_affects_later_agents_only(model):
    class Saver(abm.Agent):
        rate: float = 0.1

    class Miser(Saver):
        pass

    early = Miser(model)
    Saver.rate = 0.5
    assert (early.rate, Miser(model).rate, Miser.rate) == (0.1, 0.5, 0.5)


@pytest.mark.parametrize(
    "name", ["model", "random", "unique_id", "neighbors", "remove", "step", "pos", "status", "replicate"]
)
def test_a_clashing_field_is_refused(name):
    with pytest.raises(abm.DefinitionError, match=name):
        type("Bad", (abm.Agent,), {"__annotations__": {name: int}})


def test_a_field_cannot_also_be_a_method():
    with pytest.raises(abm.DefinitionError, match="wealth"):
        type("Bad", (Person,), {"wealth": abm.reporter(lambda self: 1)})


def test_a_removed_agent_keeps_its_identity_through_tidying(model):
    widow, gone, forgotten = Person.create_agents(model, 3)
    widow.spouse = gone
    for agent in [gone, forgotten, *Person.create_agents(model, 5000)]:
        agent.remove()
    gone.remove()
    late = Child(model)
    model.schedule = abm.Sequential()
    model.step()
    assert model._population.rows == 4
    assert widow.spouse is gone
    assert (gone.is_removed, forgotten.is_removed, forgotten.unique_id) == (True, True, 3)
    assert list(model.agents) == [widow, late]
    assert late.age == 5
    with pytest.raises(abm.RemovedAgentError, match="Person 3"):
        _ = forgotten.age


def test_agents_and_models_of_plain_mesa_do_not_mix_with_ours(model):
    with pytest.raises(abm.DefinitionError, match=r"abm\.Agent"):
        mesa.Agent(model)
    with pytest.raises(TypeError, match=r"abm\.Model"):
        Person(mesa.Model())
    with pytest.raises(abm.FieldError, match="another model"):
        Person(model).spouse = Person(abm.Model())
