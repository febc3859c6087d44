"""Running `setup` once for all the replicates of a setting, where a model's class allows that."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from abm.declarations import MISSING
from abm.model import Engine, Model
from abm.randomness import Random
from abm.rewinding import Bookmark, Unrepeatable
from abm.running import Run, mesa_collector

_MOST_BYTES = 2**28  # held in each process; one model is kept whatever its size
_MOST_SETTINGS = 10_000  # remembered, so that a sample of a million points costs no memory
_RUNS_BEFORE_KEEPING = 2  # keeping one costs two more builds


def is_reusable(cls: type) -> bool:
    """A subclass must allow it for itself, since what it adds to `setup` may differ from run to run."""
    return issubclass(cls, Model) and "setup_replicate" in vars(cls) and cls.__init__ is Model.__init__


class ReusedRun(Run):
    """Runs of one setting, from a model as `setup` left it. `parameters` gives a fresh copy of its parameters."""

    model: Model

    def __init__(
        self, cls: type[Model], parameters: Callable[[], dict[str, Any]], engine: Engine, every: float | None
    ) -> None:
        shared_streams = _global_streams()
        self.model, twin = (_after_setup(cls, parameters(), engine, every) for _ in range(2))
        bookmark = Bookmark(self.model, twin, exempt=[self.model._runner, self.model.random])
        if _global_streams() != shared_streams:
            raise Unrepeatable
        twin.setup_replicate()
        self._stock = mesa_collector(twin)
        if self._stock is not None:
            raise Unrepeatable
        self.size, self.rewind = bookmark.size, bookmark.rewind

    def start(self, seed: int) -> Run:
        """This run, just as a new one would be for this seed. It must be rewound before the next."""
        self.seed, model = seed, self.model
        model.reset_rng(seed)
        model.setup_replicate()
        model._record_due(model.time)
        return self


def _after_setup(cls: type[Model], parameters: dict[str, Any], engine: Engine, every: float | None) -> Model:
    model = object.__new__(cls)
    model._build(0, engine, every, None, parameters)
    if model._seed_was_used or model._rng is not None or model.random.getstate() != Random(0).getstate():
        raise Unrepeatable
    return model


def _global_streams() -> Any:
    return random.getstate(), [np.asarray(part).tobytes() for part in np.random.get_state()]


class ReusedRuns:
    """Those of the settings that come round often, as many as fit. Settings are known by their positions."""

    def __init__(self, cls: type[Model], engine: Engine | None, every: float | None) -> None:
        self._cls, self._engine, self._every = cls, engine, every
        self._kept: dict[int, ReusedRun] = {}
        self._counts: dict[int, int] = {}
        self._bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return ReusedRuns, (self._cls, self._engine, self._every)

    def find(self, setting: int, parameters: Callable[[int], dict[str, Any]]) -> ReusedRun | None:
        if setting in self._kept:
            return self._kept[setting]
        if self._bytes < _MOST_BYTES and (setting in self._counts or len(self._counts) < _MOST_SETTINGS):
            self._counts[setting] = count = self._counts.get(setting, 0) + 1
            if count == _RUNS_BEFORE_KEEPING + 1:
                every = 1 if self._every is MISSING else self._every
                try:
                    run = ReusedRun(self._cls, partial(parameters, setting), self._engine or "auto", every)
                except Exception:  # the constructor serves as well, and raises again what is the model's own fault
                    return None
                self._kept[setting] = run
                self._bytes += run.size
        return self._kept.get(setting)
