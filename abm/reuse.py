"""Running `setup` once for all the replicates of a setting, where a model's class allows that."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from abm.model import Engine, Model
from abm.randomness import Random
from abm.rewinding import Bookmark, Unrepeatable

_MOST_BYTES = 2**28  # held in each process; one model is kept whatever its size
_MOST_SETTINGS = 10_000  # remembered, so that a sample of a million points costs no memory
_RUNS_BEFORE_KEEPING = 2  # keeping one costs two more builds


def is_reusable(cls: type) -> bool:
    """A subclass must allow it for itself, since what it adds to `setup` may differ from run to run."""
    return issubclass(cls, Model) and "setup_replicate" in vars(cls) and cls.__init__ is Model.__init__


class Template:
    """A model as `setup` left it. `parameters` gives a fresh copy of its parameters."""

    def __init__(self, cls: type[Model], parameters: Callable[[], Mapping[str, Any]], engine: Engine) -> None:
        shared_streams = _global_streams()
        self._model, twin = (_after_setup(cls, parameters(), engine) for _ in range(2))
        if _global_streams() != shared_streams:
            raise Unrepeatable
        self._bookmark = Bookmark(self._model, twin, exempt=[self._model._runner, self._model.random])
        self.size = self._bookmark.size

    def start(self, seed: int) -> Model:
        """The model, just as its constructor would give it for this seed. It must be rewound before the next."""
        self._model.reset_rng(seed)
        self._model.setup_replicate()
        return self._model

    def rewind(self) -> None:
        self._bookmark.rewind()


def _after_setup(cls: type[Model], parameters: Mapping[str, Any], engine: Engine) -> Model:
    model = object.__new__(cls)
    model._build(0, engine, 1, ..., dict(parameters))
    if model._seed_was_used or model._rng is not None or model.random.getstate() != Random(0).getstate():
        raise Unrepeatable
    return model


def _global_streams() -> Any:
    return random.getstate(), [np.asarray(part).tobytes() for part in np.random.get_state()]


class Templates:
    """The templates of those settings that come round often, as many as fit."""

    def __init__(self, cls: type[Model], engine: Engine | None) -> None:
        self._cls, self._engine = cls, engine or "auto"
        self._kept: dict[Hashable, Template] = {}
        self._runs: dict[Hashable, int] = {}
        self._bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Templates, (self._cls, self._engine)

    def find(self, setting: Hashable, parameters: Callable[[], Mapping[str, Any]]) -> Template | None:
        if setting in self._kept:
            return self._kept[setting]
        if self._bytes < _MOST_BYTES and (setting in self._runs or len(self._runs) < _MOST_SETTINGS):
            self._runs[setting] = runs = self._runs.get(setting, 0) + 1
            if runs == _RUNS_BEFORE_KEEPING + 1:
                try:
                    self._kept[setting] = Template(self._cls, parameters, self._engine)
                except Exception:  # the constructor serves as well, and raises again what is the model's own fault
                    return None
                self._bytes += self._kept[setting].size
        return self._kept.get(setting)
