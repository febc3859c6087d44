"""Parameters, the clock and tables."""

import gc
import runpy
import tracemalloc
import weakref
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from support import ENGINES, run_both

import abm

TOWN = Path(__file__).parents[1] / "examples" / "town.py"


class Tick(abm.Agent):
    ticks: int = 0

    def step(self):
        self.ticks += 1
        if self.ticks == self.model.limit:
            self.model.running = False


class Clock(abm.Model):
    limit: int = abm.param(1000, min=1, max=5000, help="Ticks before it stops")
    rate: float = abm.param(1.0, min=0)
    mode: Literal["a", "b"] = abm.param("a")
    cap: int | None = abm.param(None)
    loud = abm.param(False)

    def setup(self):
        Tick.create_agents(self, 2)
        self.schedule = abm.Sequential()

    @abm.reporter
    def total(self):
        return self.column(Tick, "ticks").sum()


def test_town_runs_as_written(capsys):
    town = runpy.run_path(str(TOWN), run_name="__main__")
    assert town["model"].engine == "compiled"
    assert "[501 rows x 1 columns]" in capsys.readouterr().out
    run_both(town["Town"], size=20)


def test_parameters_are_checked_and_converted():
    model = Clock(limit=np.int64(5), rate=2, cap=3.0)
    assert [(v, type(v)) for v in (model.limit, model.rate, model.cap)] == [(5, int), (2, float), (3, int)]
    assert (Clock.limit, Clock.parameters["limit"].help) == (1000, "Ticks before it stops")
    with pytest.raises(abm.ParameterError, match="at least 0"):
        model.rate = -1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limt": 1}, "no parameter 'limt'; did you mean 'limit'"),
        ({"limit": 0}, "limit must be from 1 to 5000, not 0"),
        ({"limit": 1.5}, "whole number"),
        ({"limit": None}, "not None"),
        ({"rate": float("nan")}, "not nan"),
        ({"mode": "c"}, "one of a, b"),
        ({"loud": "yes"}, "True or False"),
        ({"engine": "fast"}, "auto, compiled, python"),
        ({"collect_every": 0}, "above 0"),
        ({"rng": -1}, "seed"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(abm.ParameterError, match=message):
        Clock(**options)


def test_a_subclass_changes_a_default_and_keeps_the_limits():
    class Short(Clock):
        limit = 3

    assert (Short().limit, Clock().limit) == (3, 1000)
    with pytest.raises(abm.ParameterError):
        Short(limit=0)


@pytest.mark.parametrize("name", ["time", "seed", "engine", "rng", "agents", "run", "column", "replicate", "status"])
def test_reserved_names_are_refused(name):
    for body in {name: abm.param(1)}, {name: abm.reporter(lambda self: 1)}, {"__annotations__": {name: int}}:
        with pytest.raises(abm.DefinitionError, match=name):
            type("Bad", (abm.Model,), body)


def test_a_parameter_and_a_reporter_cannot_share_a_name():
    for body in {"limit": abm.reporter(lambda self: 1)}, {"total": abm.param(1)}:
        with pytest.raises(abm.DefinitionError, match="clashes"):
            type("Bad", (Clock,), body)
    with pytest.raises(abm.DefinitionError, match="reporter"):

        class Twice(abm.Model):
            share: float = abm.param(0.5)

            @abm.reporter
            def share(self):  # noqa: F811
                return 1


@pytest.mark.parametrize("engine", ENGINES)
def test_the_clock(engine):
    model = Clock(engine=engine, limit=7)
    for _ in range(10):
        model.run_for(0.1)
    assert (model.time, model.total()) == (1, 2)
    model.step()
    model.run_until(2.5)
    assert (model.time, model.steps, model.total()) == (2.5, 2, 4)
    with pytest.raises(ValueError, match="already"):
        model.run_until(1)
    model.run()
    assert (model.time, model.running, model.total()) == (7, False, 14)
    model.run_for(5)
    assert model.time == 7


def test_run_ends_at_the_horizon():
    model = Clock(engine="python")
    model.run()
    assert (model.time, model.running) == (Clock.horizon, True)


def test_a_column_is_a_read_only_copy():
    model = Clock(engine="python")
    before = model.column(Tick, "ticks")
    model.step()
    assert before.tolist() == [0, 0]
    with pytest.raises(ValueError, match="read-only"):
        before[0] = 1
    with pytest.raises(abm.FieldError, match="did you mean 'ticks'"):
        model.column(Tick, "tick")


def test_a_column_whose_type_a_subclass_changes():
    class Fine(Tick):
        ticks: float = 0.5

    model = Clock()
    Fine(model)
    assert model.column(Tick, "ticks").tolist() == [0, 0, 0.5]


@pytest.mark.parametrize("scheduler", [abm.RandomOrder, abm.PoissonClocks])
def test_memory_follows_the_living(scheduler):
    class Mayfly(abm.Agent):
        parent: "Mayfly | None" = None

        def step(self):
            self.spawn().parent = self
            self.remove()

    model = abm.Model(rng=1, engine="compiled", collect_every=None)
    model.space = abm.Grid(5, 5)
    model.space.scatter(Mayfly.create_agents(model, 100))
    model.schedule = scheduler()
    model.step()
    tracemalloc.start()
    model.run_for(20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model.agents) == 100
    assert model.agent_table().index.max() > 1_900_000
    assert peak < 2_000_000


def test_compiled_code_does_not_keep_a_model_alive():
    model = type("Fresh", (Clock,), {})(engine="compiled")
    model.step()
    cls, reference = type(model), weakref.ref(model)
    del model
    gc.collect()
    assert cls._kernels
    assert reference() is None
