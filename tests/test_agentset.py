"""An AgentSet answers as Mesa's does for the same agents, though it reads and writes whole columns."""

import copy
import enum

import mesa
import numpy as np
import pytest

import abm


class Mood(enum.IntEnum):
    CALM = 3
    CROSS = 7


class Person(abm.Agent):
    age: int = 0
    weight: np.float32 = 0.1
    awake: bool = True
    name: str = ""
    mood: Mood = Mood.CALM
    home: tuple[int, float] = (1, 2.0)
    friend: "Person | None" = None

    @property
    def decade(self):
        return self.age // 10


class Child(Person):
    toys: int = 2


class Tree(abm.Agent):
    age: float = 0.5


def village():
    model = abm.Model(rng=1)
    for cls in Person, Child, Person:
        ages, moods = model.rng.integers(0, 30, 9), model.rng.choice([3, 7], 9)
        cls.create_agents(model, 9, age=ages, mood=moods, name=list("abcabcabc"))
    model.agents[4].remove()
    return model


SETS = {
    "all": lambda model: model.agents,
    "one class": lambda model: model.agents_by_type[Child],
    "listed": lambda model: model.agents.shuffle(),
    "empty": lambda model: model.agents.select(lambda agent: False),
}
NAMES = ["age", "weight", "awake", "name", "mood", "home", "friend", "decade", "unique_id"]


@pytest.fixture(params=SETS)
def twins(request):
    ours = SETS[request.param](village())
    return ours, mesa.agent.AgentSet(list(ours), ours.random)


def test_values_and_their_types(twins):
    ours, theirs = twins
    for names in *NAMES, NAMES, NAMES[:5], []:
        assert repr(ours.get(names)) == repr(theirs.get(names))
    assert ours.get("toys", "default", -1) == theirs.get("toys", "default", -1)


def test_sorting_and_grouping(twins):
    ours, theirs = twins
    for key in "age", "name", "mood", "decade", lambda agent: -agent.age:
        for ascending in True, False:
            assert list(ours.sort(key, ascending)) == list(theirs.sort(key, ascending))
        assert [(k, list(group)) for k, group in ours.groupby(key)] == list(theirs.groupby(key, "list"))


@pytest.mark.parametrize("at_most", [float("inf"), 3, 0.25])
def test_selecting(twins, at_most):
    ours, theirs = twins
    for agent_type in None, Person, Child, Tree, (Child, Tree):
        for wanted in None, lambda agent: agent.age > 9:
            chosen = ours.select(wanted, at_most, agent_type=agent_type)
            assert list(chosen) == list(theirs.select(wanted, at_most, agent_type=agent_type))
    assert list(ours) == list(theirs)


def test_a_selection_loses_the_removed_and_gains_no_newborns():
    model = village()
    children, everyone = model.agents.select(agent_type=Child), copy.copy(model.agents)
    assert (len(children), len(everyone)) == (9, 26)
    children[0].remove()
    newborn = Child(model)
    assert (len(children), len(everyone), newborn in children, newborn in everyone) == (8, 25, False, False)
    children.add(newborn)
    assert (len(children), children[-1], model._population.reordered) == (9, newborn, False)
    newborn.remove()
    assert newborn not in children
    with pytest.raises(KeyError):
        children.remove(newborn)


def test_setting_checks_the_value_and_touches_only_members():
    model = village()
    children = model.agents_by_type[Child]
    children.set("name", "young").set("mood", 7).set("age", 4.0).set("nickname", "kid")
    assert {(agent.name, agent.mood, agent.age, agent.nickname) for agent in children} == {("young", 7, 4, "kid")}
    assert model.agents.get("name").count("young") == 9
    with pytest.raises(abm.FieldError, match="age"):
        children.set("age", 1.5)


def test_a_classs_own_setattr_is_called():
    class Capped(Person):
        def __setattr__(self, name, value):
            super().__setattr__(name, min(value, 9) if name == "age" else value)

    model = abm.Model(rng=1)
    Capped.create_agents(model, 2)
    assert model.agents.set("age", 50).get("age") == [9, 9]


def test_fields_of_one_name_in_different_columns_or_models():
    model, other = village(), village()
    Tree(model)
    assert model.agents.get("age") == [agent.age for agent in model.agents]
    with pytest.raises(AttributeError):
        model.agents.get("name")
    other.agents.set("age", 99)
    assert (model.agents.select(at_most=1) | other.agents.select(at_most=1)).get("age") == [model.agents[0].age, 99]
