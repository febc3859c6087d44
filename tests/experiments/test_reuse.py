"""A model that is rewound between replicates gives what a new one would."""

import random

import numpy as np
import pandas as pd
import pytest

import abm
from abm.running import Run

BUILT, SEEN = [], []
SHARED = np.zeros(1)


class Cell(abm.Agent):
    age: int = 0
    parent: "Cell | None" = None

    def step(self):
        self.age += 1
        self.move_to_adjacent()
        if self.random.random() < 0.3:
            self.spawn().parent = self
        if self.random.random() < 0.3:
            self.remove()


class Dish(abm.Model):
    cells: int = abm.param(5)

    def setup(self):
        BUILT.append(self.cells)
        self.space = abm.Grid(4, 4)
        self.first = Cell(self)
        Cell.create_agents(self, self.cells)
        self.notes, self.order, self.marks = [], {"a": 1, "b": 2}, {1}
        self.total, self.seen, self.shared = np.zeros(2), SEEN, SHARED
        self.schedule = abm.RandomOrder(Cell)

    def setup_replicate(self):
        self.space.scatter(self.agents)
        self.seen.append(self.seed)
        self.shared += 1

    def step(self):
        super().step()
        self.notes.append(self.rng.random())
        self.order["a"] = self.order.pop("a")
        self.marks.add(len(self.agents))
        self.total += 1
        self.late = self.first.pet = "here"
        if self.seed % 7 == 0:
            raise RuntimeError("unlucky")

    @abm.reporter
    def state(self):
        ages = [(cell.unique_id, cell.age, cell.pos) for cell in self.agents]
        extras = hasattr(self, "late"), hasattr(self.first, "pet"), self.random.random()
        return repr((ages, self.notes, self.order, sorted(self.marks), self.total.tolist(), extras))


def assert_as_if_built_anew(cls, results, until, **options):
    for row in results.runs.query("status != 'failed'").itertuples():
        fixed = {name: getattr(row, name) for name in results.parameters}
        run = Run(cls, fixed, seed=row.seed, **options)
        run.run(until)
        series = results.series.query(
            " and ".join([f"replicate == {row.replicate}", *(f"{k} == {v}" for k, v in fixed.items())])
        )
        pd.testing.assert_frame_equal(series.set_index("time")[list(cls.reporters)], run.table(), check_dtype=False)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_setup_runs_a_few_times_for_each_setting_and_nothing_carries_over(engine):
    del BUILT[:], SEEN[:]
    SHARED[:] = 0
    with pytest.warns(UserWarning, match="unlucky"):
        results = abm.experiment(Dish, {"cells": [3, 300]}, until=4, replicates=15, rng=1, workers=1, engine=engine)
    assert BUILT.count(3) == BUILT.count(300) == 4
    # What the model shares with the rest of the program is not its own to rewind.
    assert set(results.runs["seed"]) <= set(SEEN)
    assert SHARED[0] == len(SEEN)
    assert_as_if_built_anew(Dish, results, 4, engine=engine)


@pytest.mark.parametrize("fixed", [{}, {"customers": 40_000, "patience": 3.0, "priorities": [0.5, 0.5]}])
def test_the_queue(fixed):
    cls = abm.load_model("queue")
    results = abm.experiment(cls, fixed=fixed, replicates=6, every=None, rng=1, workers=1)
    for row in results.runs.itertuples():
        model = cls(rng=row.seed, collect_every=None, **fixed)
        model.run()
        assert (model.time, model.mean_wait(), model.utilization()) == (row.time, row.mean_wait, row.utilization)


@pytest.mark.parametrize(
    "draw",
    [
        lambda model: model.seed % 2,
        lambda model: model.rng.integers(2),
        lambda model: model.random.randrange(2),
        lambda model: random.randrange(2),
        lambda model: np.random.randint(2),
        lambda model: len(BUILT),
    ],
)
def test_a_setup_that_differs_between_runs_is_never_reused(draw):
    class Drawn(abm.Model):
        def setup(self):
            BUILT.append(None)
            self.drawn = draw(self)

        def setup_replicate(self):
            pass

        @abm.reporter
        def value(self):
            return self.drawn

    random.seed(1)
    np.random.seed(1)
    results = abm.experiment(Drawn, until=0, replicates=20, rng=1, workers=1)
    assert results.runs["value"][3:].nunique() > 1


def test_hidden_state_and_subclasses_are_built_anew():
    class Counting(abm.Model):
        def setup(self):
            self.numbers = iter(range(100))

        def setup_replicate(self):
            self.number = next(self.numbers)

        @abm.reporter
        def value(self):
            return self.number

    class Larger(Dish):
        def step(self):
            pass

    assert set(abm.experiment(Counting, until=0, replicates=6, rng=1, workers=1).runs["value"]) == {0}
    BUILT.clear()
    abm.experiment(Larger, until=0, replicates=6, rng=1, workers=1)
    assert len(BUILT) == 6
