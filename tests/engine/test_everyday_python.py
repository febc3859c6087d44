"""Tables, keywords, records, map and filter, NumPy's scalar functions and fields that may be None."""

import dataclasses
import enum
import math
import operator
import pickle
import random
import warnings
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
import pytest
from support import ENGINES, assert_same, compiled, model_of, run_both

import abm
from abm.engine.operations.numpy_functions import GIVE_FLOATS, KEEP_INTS


class Colour(enum.Enum):
    RED = "r"
    GREEN = "g"


class Point(NamedTuple):
    x: float
    y: float = 0

    def norm(self):
        return abs(self.x) + abs(self.y)


@dataclasses.dataclass
class Offer:
    price: float
    quantity: int = 1

    @property
    def total(self):
        return self.price * self.quantity


@dataclasses.dataclass
class Checked(Offer):
    def __post_init__(self):
        self.price = abs(self.price)


@dataclasses.dataclass
class Doubled:
    price: float

    def __init__(self, price):
        self.price = 2 * price


RATES = {"S": 0.5, "I": 2, 3: None, Colour.RED: (1, 2), (0, 1): "north"}
PAYOFFS = {"C": {"C": 3, "D": 0}, "D": {"C": 5, "D": 1.5}}
ORIGIN = Point(1, 2.5)
BY_PRICE = attrgetter("price")


def test_dicts_are_read():
    def look_up(i, other):
        key = ("S", "I", "R", 3.0, True, Colour.RED, Colour.GREEN, (0, 1), None)[i]
        local = {i: "first", -1: other}
        pay = [(name, row[other]) for name, row in PAYOFFS.items()]
        pay += [("best", max(dict(a=1, b=i).items(), key=itemgetter(1))[1] + len(list(RATES.values())))]  # noqa: C408
        return key in RATES, RATES.get(key, -1), len(RATES), pay, list(PAYOFFS), local, PAYOFFS.keys(), RATES[key]

    assert_same(look_up, *((i, "D") for i in range(9)), (0, "C"), (0, "X"))
    with pytest.raises(ValueError, match="key -1 twice"):
        compiled(look_up)(-1, "C")


def test_a_change_to_a_table_takes_effect():
    table = {"a": 1}
    total = compiled(lambda: sum(table.values()))
    assert total() == 1
    table["b"] = 0.5
    assert total() == 1.5


def test_keywords_are_gathered_and_passed_on():
    def inner(a, b=2, *, scale=1):
        return (a + b) * scale

    def outer(*args, **kwargs):
        return inner(*args, **kwargs), kwargs.get("scale", 0), "b" in kwargs, len(kwargs)

    assert_same(lambda x: (outer(x), outer(x, scale=2.5), outer(1, b=x, **{"scale": 3})), (4,), (None,))


def test_records():
    def use(x):
        points = [Point(x), Point(y=3, x=1), ORIGIN._replace(y=x)]
        a, b = best = max(points, key=Point.norm)
        offers = [Offer(x, quantity=2), dataclasses.replace(Offer(4.5), quantity=3)]
        cheapest = min(offers, key=BY_PRICE) if x else None
        facts = best == (a, b), best[0], isinstance(best, Point), tuple(best), cheapest and cheapest.total
        return facts, sorted(points), cheapest, best.z if x == 7 else best.y

    assert_same(use, (0,), (2,), (-9,), (7,))


def test_map_filter_and_getters():
    def use(n, limit):
        calls = []

        def noted(i):
            calls.append(i)
            return i % 3

        found = []
        for i in filter(noted, range(n)):
            found.append((i, len(calls)))  # which shows that the filter is lazy
        roots = list(map(math.sqrt, filter(None, range(n))))
        first = next(filter(lambda i: i > limit, range(n)), None)
        pairs = [Point(i % 2, -i) for i in range(n)]
        ordered = sorted(pairs, key=itemgetter(1)), list(map(attrgetter("y", "x"), pairs))
        return found, roots, first, ordered, operator.truediv(1, max(map(noted, range(n)))), calls

    assert_same(use, (7, 2), (7, 9), (1, 0), (0, 0))


def test_numpy_functions_of_numbers():
    calls = [f"np.{name}({', '.join('xyz'[:count])})" for name, count in (GIVE_FLOATS | KEEP_INTS).items()]
    calls += ["-abs(np.sin(x))", "np.sin(x) ** y", "2 ** np.sin(x)", "round(np.sin(x), 2)", "np.sqrt(x) > 1"]
    calls += ["sum([0.1, y, 1e16, np.sin(x), -1e16, 0.3])"]
    every = eval(f"lambda x, y, z: ({', '.join(calls)})")
    stream, edges = random.Random(1), [0.0, -0.0, 1.0, -1.0, math.inf, math.nan]
    floats = [tuple(stream.uniform(-2, 2) for _ in range(3)) for _ in range(200)]
    floats += [(x, y, z) for x in edges for y in edges for z in edges]
    with warnings.catch_warnings(action="ignore"):
        assert_same(every, *floats, (5, 0, 3), (-2, -1, 3), (0, 0, 0), (0.5, 0, 1), (-0.0, 0, 1), (7, 0.5, 3))


def test_numpy_mean_adds_in_numpys_order():
    def mean(n):
        return np.mean([math.sin(i) * 10.0 ** (i % 9) for i in range(n)]), np.mean([i % 3 == 0 for i in range(n)])

    with warnings.catch_warnings(action="ignore"):
        assert_same(mean, *((n,) for n in [*range(20), 127, 128, 129, 1000, 8193, 20_000]))


def change_a_dict():
    RATES["S"] = 1


def change_a_record():
    Offer(1.0).price = 2.0


def move_the_bar():
    bar = 0
    for i in filter(lambda i: i > bar, range(9)):
        bar = 2 * i


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (change_a_dict, "changes a dict"),
        (lambda: RATES.pop("S"), "changes a dict"),
        (lambda: RATES[[1]], "uses a list as a dict's key"),
        (change_a_record, "changes the price of an Offer"),
        (lambda: Checked(-1.0), "has its own __post_init__"),
        (lambda: Doubled(1.0), "has its own __init__"),
        (lambda: Offer(1.0) is Offer(1.0), "with `is`"),
        (move_the_bar, "a lambda whose variables change"),
        (lambda: list(filter(None, map(abs, range(3)))), "filters a map"),
        (lambda: np.exp([1.0]), "single ints and floats"),
        (lambda: np.sum([1.0]), "use Python's own sum"),
        (lambda: sorted(map(Offer, range(2))), "<lambda> compares an Offer"),
    ],
)
def test_what_would_differ_is_refused(function, cause):
    with pytest.raises(abm.CompileError, match=cause):
        compiled(function)()


def test_a_rule_that_changes_a_global_dict_gets_one_notice():
    seen = {}

    class Teller(abm.Agent):
        def step(self):
            seen[self.model.time] = 1

    with pytest.warns(abm.InterpretedWarning, match="changes a dict") as notices:
        model_of(Teller)().run_for(20)
    assert (len(notices), len(seen)) == (1, 20)


class Walker(abm.Agent):
    since: float | None = None
    count: np.int8 | None = 3
    keen: bool | None = None
    word: str | None = None
    colour: Colour | None = None
    target: tuple[int, int] | None = None

    def __init__(self, model, colour=None, **kwargs):
        super().__init__(model, **kwargs)
        self.colour = colour

    def step(self):
        model, chance = self.model, self.random.random()
        self.since = model.time * model.wind.x if self.since is None else None if chance < 0.5 else -0.0
        self.count = self.count - 1 if self.count else None
        self.keen = None if self.keen else chance < 0.5
        self.word = "calm" if self.word != "calm" else None
        self.target = self.pos if self.target is None else (self.target[0] + 1, 0) if chance < 0.7 else None
        model.last = self.since if model.last is None or chance < 0.5 else model.last + 1
        if chance < 0.1:
            Walker(model, Colour.GREEN if self.colour is None else None, pos=self.pos, since=2)


class Walk(model_of(Walker)):
    last: float | None = None
    speed: float = abm.param(1.5)

    def setup(self):
        super().setup()
        self.wind = Point(self.speed, 0)

    @abm.reporter
    def latest(self):
        return self.last


def test_fields_that_may_be_none_and_a_named_tuple_on_the_model():
    model = run_both(Walk, until=12)
    table = model.agent_table()
    for name in "since", "keen", "word", "colour", "target":
        assert 0 < table[name].isna().sum() < len(table), name
    assert pickle.loads(pickle.dumps(model)).agent_table().equals(table)
    run_both(Walk, speed=4.0)
    assert len(Walk._kernels) == 1


class Pilgrim(abm.Agent):
    age: int | None = None
    target: tuple[int, int] | None = None

    def step(self):
        if self.unique_id == 1:
            self.age = 1.5
        self.target = (1, None)


@pytest.mark.parametrize("engine", ENGINES)
def test_fields_that_may_be_none_are_checked(engine, Road=model_of(Pilgrim, count=0)):  # noqa: B008
    model = Road(engine=engine)
    first, second = Pilgrim.create_agents(model, 2, age=[None, 4], target=[(1, 2), None])
    assert [(one.age, one.target) for one in (first, second)] == [(None, (1, 2)), (4, None)]
    with pytest.raises(abm.FieldError, match=r"age must be a whole number .*, or None, not 1\.5"):
        model.agents.do("step")
    first.remove()
    with pytest.raises(abm.FieldError, match=r"target\[1\] must be a whole number"):
        model.agents.do("step")
    assert second.target is None
