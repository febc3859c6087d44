"""Falling back to the interpreter, reusing compiled code, and staying responsive."""

import _thread
import signal
import threading
import warnings

import numpy as np
import pytest
import scipy.special
from support import assert_same_history, model_of, run_both

import abm

BONUS = 1
STEPS = [1, 2]


class Keeper(abm.Agent):
    memory: dict = {}  # noqa: RUF012

    def step(self):
        self.memory[self.model.time] = self.random.random()


class Improviser(abm.Agent):
    def step(self):
        self.mood = self.random.random()


class Scientist(abm.Agent):
    x: float = 0.0

    def step(self):
        self.x = scipy.special.expit(self.random.random())


class Numpyist(abm.Agent):
    x: float = 0.0

    def step(self):
        self.x = self.rng.random()


@pytest.mark.parametrize(
    ("cls", "cause"),
    [(Keeper, "field memory"), (Improviser, "undeclared"), (Scientist, "expit"), (Numpyist, "self.random")],
)
def test_what_does_not_compile_runs_interpreted_with_one_notice(cls, cause):
    model_class = model_of(cls)
    model, reference = model_class(rng=1), model_class(rng=1, engine="python")
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        model.run_for(2)
        model.run_for(2)
    reference.run_for(4)
    [notice] = notices
    place = f"{__file__}:{cls.step.__code__.co_firstlineno + 1}"
    assert notice.category is abm.InterpretedWarning
    assert str(notice.message).startswith(place)
    assert cause in str(notice.message)
    assert model.engine == "python"
    assert_same_history(model, reference)

    with pytest.raises(abm.CompileError, match=cause) as refusal:
        model_class(engine="compiled").step()
    assert str(refusal.value).startswith(place)
    assert "\n" not in str(refusal.value)


def test_an_attribute_that_shadows_a_class_constant_is_noticed():
    class Runner(abm.Agent):
        distance: int = 0
        speed = 1

        def step(self):
            self.distance += self.speed

    model = model_of(Runner)(rng=1)
    model.step()
    model.agents[0].speed = 10
    with pytest.warns(abm.InterpretedWarning, match="speed"):
        model.step()
    assert model.column(Runner, "distance").tolist() == [11, 2, 2, 2]


def test_changes_between_runs_take_effect(monkeypatch):
    def doubled(x):
        return 2 * x

    class Base(abm.Agent):
        total: float = 0.0
        rate = 1

        def income(self):
            return 0

        def step(self):
            self.total = BONUS + self.rate + self.income() + doubled(STEPS[-1]) + self.model.level

    class Heir(Base):
        pass

    model = model_of(Heir, level=0)(engine="compiled")

    def total():
        model.step()
        return model.column(Base, "total")[0]

    assert total() == 6
    monkeypatch.setitem(globals(), "BONUS", 11)
    assert total() == 16
    Base.rate = 2
    assert total() == 17
    assert len(type(model)._kernels) == 1
    Heir.rate = 2.5
    assert total() == 17.5
    Heir.income = lambda self: 100
    assert total() == 117.5
    monkeypatch.setitem(globals(), "STEPS", [1, 2])
    assert total() == 117.5
    STEPS.append(3)
    assert total() == 119.5
    doubled.__code__ = (lambda x: 0).__code__
    assert total() == 113.5
    model.level = 1000
    assert total() == 1113.5


def test_one_compilation_serves_every_parameter_value():
    class Walker(abm.Agent):
        x: float = 0.0

        def step(self):
            self.x += self.model.pace * (2 if self.model.gait == "run" else 1) * self.model.onward

    class Rare(Walker):
        pass

    class Road(abm.Model):
        pace: float = abm.param(1.0)
        gait: str = abm.param("walk")
        onward: bool = abm.param(True)
        rare: int = abm.param(0)

        def setup(self):
            if self.rare:
                Rare.create_agents(self, self.rare)
            Walker(self)
            self.schedule = abm.Sequential()

    for options, x in ({}, 1), ({"pace": 3, "gait": "run"}, 6), ({"onward": False, "rare": 2}, 0):
        assert run_both(Road, until=1, **options).column(Walker, "x")[-1] == x
    assert len(Road._kernels) == 1


def test_a_redefined_class_of_the_same_name_gets_its_own_code():
    def define(dtype, gain):
        class Twin(abm.Agent):
            value: dtype = 0

            def step(self):
                self.value += gain

        return Twin

    for cls, expected in (define(np.int8, 1), 3), (define(float, 0.5), 1.5):
        model = abm.Model(engine="compiled")
        cls.create_agents(model, 1000)
        model.schedule = abm.Sequential()
        model.run_for(3)
        assert set(model.column(cls, "value")) == {expected}


def test_an_array_that_is_replaced_between_runs_is_followed():
    class Reader(abm.Agent):
        seen: float = 0.0

        def step(self):
            self.seen = self.model.values[-1]

    model = model_of(Reader)(engine="compiled")
    for values in np.array([1.0]), np.arange(500.0), np.arange(7, dtype=np.int16):
        model.values = values
        model.step()
        assert model.agents[0].seen == values[-1]


class Spinner(abm.Agent):
    def step(self):
        self.model.turns += 1
        while self.model.stuck:
            pass


def spinning(stuck):
    model = model_of(Spinner, __annotations__={"turns": int, "stuck": bool})(engine="compiled", collect_every=None)
    model.step()
    model.stuck = stuck
    return model


@pytest.mark.parametrize("stuck", [False, True], ids=["long run", "endless rule"])
def test_ctrl_c_stops_compiled_code(stuck, request):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    model = spinning(stuck)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.run_until(1e15)
    timer.join()
    assert model.turns > 4


def test_progress_is_reported_during_a_single_stretch():
    class Enough(Exception):
        pass

    times = []

    def progress(time):
        times.append(time)
        if len(times) == 4:
            raise Enough

    with pytest.raises(Enough):
        spinning(False).run_until(1e15, progress)
    assert times == sorted(set(times))


def test_other_threads_run_while_compiled_code_does():
    class Waiter(abm.Agent):
        def step(self):
            self.model.signal[0] = 1
            spins = 0
            while spins < 500_000:  # too few for the engine to take the GIL and look for Ctrl-C
                spins += 1
                for _ in range(20_000):
                    self.random.random()
                if self.model.signal[1]:
                    self.model.signal[2] = 1
                    return

    model = model_of(Waiter, count=1)(engine="compiled")
    model.signal = signal = np.zeros(3, int)
    worker = threading.Thread(target=model.step)
    worker.start()
    while worker.is_alive() and not signal[0]:
        pass
    signal[1] = 1
    worker.join()
    assert signal[2] == 1


def test_numba_is_left_as_it_was():
    import numba

    run_both(model_of(Spinner, __annotations__={"turns": int, "stuck": bool}))
    assert numba.njit(lambda x: x * 4)(2**62) == 0  # its own integers still wrap


def test_it_gives_up_compiling_what_changes_at_every_step(monkeypatch):
    monkeypatch.setitem(globals(), "STEPS", [])

    class Counting(abm.Agent):
        seen: int = 0

        def step(self):
            self.seen = len(STEPS)

    def step(model):
        STEPS.append(0)
        model.agents.do("step")

    model = model_of(Counting, step=step)()
    model.schedule = None
    with pytest.warns(abm.InterpretedWarning, match="at every step"):
        model.run_for(30)
    assert (model.engine, model.agents[0].seen, len(type(model)._kernels)) == ("python", 30, 8)


def test_the_engine_is_not_called_compiled_when_nothing_is():
    model = model_of(Improviser, step=lambda model: [agent.step() for agent in model.agents])(engine="compiled")
    model.schedule = None
    model.step()
    assert model.engine == "python"
