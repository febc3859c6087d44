"""A faulty rule raises the same exception in both engines, and points at the same line."""

import enum
import math
import traceback

import numpy as np
import pytest
from support import ENGINES, assert_same_history

import abm


class Side(enum.IntEnum):
    LEFT = 0
    RIGHT = 2


class Other(abm.Agent):
    pass


class Subject(abm.Agent):
    whole: int = 0
    tiny: np.int8 = 0
    narrow: np.float32 = 0.0
    flag: bool = False
    side: Side = Side.LEFT
    name: str = ""
    pair: tuple[int, float] = (0, 0.0)
    friend: "Subject | None" = None

    @property
    def fixed(self):
        return 1


def removed(s):
    other = s.spawn((2, 2))
    other.remove()
    return other


FAULTS = {
    "1 / s.whole": ZeroDivisionError,
    "1.5 % s.whole": ZeroDivisionError,
    "math.sqrt(s.whole - 1)": ValueError,
    "math.log(s.whole)": ValueError,
    "math.exp(1000 + s.whole)": OverflowError,
    "s.whole = 1.5": abm.FieldError,
    "s.whole = 1e30": abm.FieldError,
    "s.whole = None": abm.FieldError,
    "s.tiny = 300": abm.FieldError,
    "s.narrow = 1e300": abm.FieldError,
    "s.flag = 2": abm.FieldError,
    "s.side = 1": abm.FieldError,
    "s.name = 1": abm.FieldError,
    "s.pair = (0.5, 1)": abm.FieldError,
    "s.pair = (1, 2, 3)": abm.FieldError,
    "s.friend = Other(s.model)": abm.FieldError,
    "s.fixed = 2": AttributeError,
    "s.friend.whole": AttributeError,
    "s.friend.whole = 1": AttributeError,
    "s.friend.remove()": AttributeError,
    "s.random_neighbor().unique_id": AttributeError,
    "Other(s.model).whole": AttributeError,
    "s.model.missing": AttributeError,
    "removed(s).whole": abm.RemovedAgentError,
    "removed(s).whole = 1": abm.RemovedAgentError,
    "removed(s).neighbors()": abm.RemovedAgentError,
    "removed(s).pos = (1, 1)": abm.RemovedAgentError,
    "s.friend = removed(s); s.friend.spawn()": abm.RemovedAgentError,
    "s.neighbors()[0]": IndexError,
    "s.random.choice(s.neighbors())": IndexError,
    "s.model.table[3, 0]": IndexError,
    "s.model.table[0, -4] = 1": IndexError,
    "s.model.table[0.5, 0]": IndexError,
    "s.model.table[0, 0] = 200": abm.FieldError,
    "1 // s.model.table[0, 0]": ZeroDivisionError,
    "s.model.rate = 2": abm.ParameterError,
    "s.model.tally = 0.5": abm.FieldError,
    "s.pos = (3, 0)": abm.SpaceError,
    "s.pos = (0.5, 0)": TypeError,
    "s.spawn()": abm.SpaceError,
    "s.pos = None; s.neighbors()": abm.SpaceError,
    "Subject(s.model, hole=1)": abm.FieldError,
    "s.random.randrange(s.whole)": ValueError,
    "max(n.whole for n in s.neighbors())": ValueError,
    "Side(1)": ValueError,
}


@pytest.mark.parametrize(("statement", "expected"), FAULTS.items(), ids=FAULTS)
def test_the_same_error(statement, expected):
    scope = {"math": math, "removed": removed, "Other": Other, "Subject": Subject, "Side": Side}
    exec(compile(f"def step(s):\n    s.tiny += 1\n    {statement}\n", "rule.py", "exec"), scope)
    faulty = type("Faulty", (Subject,), {"step": scope["step"]})

    class Room(abm.Model):
        rate: float = abm.param(0.5, max=1)
        tally: int = 0

        def setup(self):
            self.space = abm.Grid(3, 3, capacity=1)
            self.table = np.zeros((3, 3), np.int8)
            faulty(self, pos=(0, 0))
            self.schedule = abm.Sequential(faulty)

    reports = []
    for engine in ENGINES:
        model = Room(engine=engine, rng=1)
        with pytest.raises(expected) as caught:
            model.step()
        frames = [(f.filename, f.lineno, f.name) for f in traceback.extract_tb(caught.tb)]
        assert ("rule.py", 3, "step") in frames
        # IPython's tracebacks loop for ever on a frame that has no instruction.
        assert all(entry._rawentry.tb_lasti >= 0 for entry in caught.traceback)
        assert model.column(faulty, "tiny")[0] == 1
        reports.append((caught.type, str(caught.value), model.time))
    assert reports[0] == reports[1]


def test_integers_past_64_bits_raise_when_compiled():
    class Doubler(abm.Agent):
        n: int = 2**62

        def step(self):
            self.n = self.n * 4 // 4

    model = abm.Model(engine="compiled")
    Doubler(model)
    with pytest.raises(OverflowError, match="64 bits"):
        model.agents.do("step")
    assert model.column(Doubler, "n").tolist() == [2**62]


@pytest.mark.parametrize("scheduler", [abm.RandomOrder, abm.PoissonClocks])
def test_a_run_goes_on_alike_after_an_error(scheduler):
    class Clumsy(abm.Agent):
        n: int = 0

        def step(self):
            self.n += 1
            if self.unique_id == 3 and self.n == 2:
                raise RuntimeError(f"{self} fell at {self.model.time:.3f}")

    models, messages = [abm.Model(engine=engine, rng=5) for engine in ENGINES], []
    for model in models:
        Clumsy.create_agents(model, 6)
        model.schedule = scheduler()
        with pytest.raises(RuntimeError, match="Clumsy 3 fell") as caught:
            model.run_until(20)
        messages.append((str(caught.value), model.time))
        model.run_until(20)
    assert messages[0] == messages[1]
    assert_same_history(*models)
