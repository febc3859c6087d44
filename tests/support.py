"""Helpers for comparing the two engines."""

import struct

import pandas as pd

import abm
from abm.engine.markers import Component

ENGINES = ["python", "compiled"]


class Returned(Exception):
    pass


class Call(Component):
    """A driver that hands a function's result back inside an exception."""

    def __init__(self, function, arguments):
        self.function, self.arguments, self.budget = function, arguments, 0

    def _run(self):
        raise Returned(self.function(*self.arguments))


def compiled(function):
    """The function as the engine compiles it, for arguments of any types that compile."""
    model = type("Host", (abm.Model,), {})(engine="compiled", rng=0)

    def call(*arguments):
        try:
            model._runner.run(Call(function, arguments))
        except Returned as returned:
            return returned.args[0]

    return call


def exactly(value):
    """A form in which 1, 1.0 and True differ, as do 0.0 and -0.0, and NaN equals NaN."""
    if isinstance(value, tuple | list):
        return type(value), [exactly(item) for item in value]
    if isinstance(value, float):
        return "nan" if value != value else struct.pack("d", value)
    return type(value), value


def outcome(function, *arguments):
    """What a call returns or raises."""
    try:
        return exactly(function(*arguments))
    except abm.CompileError:
        raise
    except Exception as error:
        return type(error), str(error)


def assert_same(function, *calls):
    fast = compiled(function)
    for arguments in calls or [()]:
        assert outcome(fast, *arguments) == outcome(function, *arguments), arguments


def assert_same_history(a, b):
    assert (a.time, a.running) == (b.time, b.running)
    assert a.random.getstate() == b.random.getstate()
    pd.testing.assert_frame_equal(a.agent_table(), b.agent_table(), check_exact=True)
    tables = (model.datacollector.get_model_vars_dataframe() for model in (a, b))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def run_both(model_class, until=5, **options):
    """Run a model in each engine, and check that they agree. Returns the compiled one."""
    slow, fast = (model_class(engine=engine, **{"rng": 1, **options}) for engine in ENGINES)
    slow.run_until(until)
    fast.run_until(until)
    assert fast.engine == "compiled"
    assert_same_history(slow, fast)
    return fast


def model_of(*agent_classes, count=4, **attributes):
    """A model class with a few agents of each class on a small torus, in random order."""

    def setup(self):
        self.space = abm.Grid(5, 5, torus=True)
        for cls in agent_classes:
            self.space.scatter(cls.create_agents(self, count))
        self.schedule = abm.RandomOrder()

    return type("Sandbox", (abm.Model,), {"setup": setup, **attributes})
