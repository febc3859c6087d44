"""Random numbers from any distribution, for compiled rules, in a stream of their own."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abm.engine.markers import Component, Vector, interpreted, unchecked
from abm.errors import DefinitionError, InputError
from abm.replication.seeds import keyed_generator

_FIRST_BATCH, _LARGEST_BATCH, _GROWTH = 128, 2**16, 8


class Draws(Component):
    """`next()` gives a number from `source`, which is drawn in batches, with a generator seeded by `rng`.

    The source is a SciPy distribution, a sample to draw from with replacement, a function of a NumPy generator
    and a count, or one number. Without `rng`, it waits for `seed`.
    """

    def __init__(self, source: Any, rng: Any = None) -> None:
        self._sampler = _sampler(source)
        self._repeats = self._sampler is None
        self._batch: Vector = np.array([source] if self._repeats else [], np.float64).data
        self._taken = 0
        if rng is not None:
            self.seed(rng)

    def seed(self, rng: Any) -> None:
        """Start again, from a whole number, a tuple that holds one, or a NumPy generator."""
        self._taken = 0
        if not self._repeats:
            self._generator = rng if isinstance(rng, np.random.Generator) else keyed_generator(rng)
            self._draw(_FIRST_BATCH)

    @classmethod
    def replay(cls, values: ArrayLike) -> Self:
        """These values in their order, and then again."""
        draws = cls(0.0)
        draws._batch = _numbers(values).data
        return draws

    def _draw(self, count: int) -> None:
        assert self._sampler is not None
        self._batch = _numbers(self._sampler(self._generator, count)).data

    @interpreted
    def _refill(self) -> None:
        if not self._batch:
            raise DefinitionError("these Draws have no seed; give them rng=(self.seed, 1), or call their seed()")
        self._draw(min(_GROWTH * len(self._batch), _LARGEST_BATCH))

    @unchecked
    def next(self) -> float:
        if self._taken == len(self._batch):
            if not self._repeats:
                self._refill()
            self._taken = 0
        self._taken += 1
        return self._batch[self._taken - 1]  # type: ignore[no-any-return]


def _sampler(source: Any) -> Callable[[np.random.Generator, int], Any] | None:
    if isinstance(source, numbers.Real):
        return None
    if hasattr(source, "rvs") or hasattr(source, "icdf"):
        return partial(_from_scipy, source)
    return source if callable(source) else partial(_from_sample, _numbers(source))


def _from_scipy(distribution: Any, generator: np.random.Generator, count: int) -> Any:
    if hasattr(distribution, "rvs"):
        return distribution.rvs(size=count, random_state=generator)
    return distribution.sample(count, rng=generator)


def _from_sample(sample: NDArray[np.float64], generator: np.random.Generator, count: int) -> Any:
    return generator.choice(sample, count)


def _numbers(values: Any) -> NDArray[np.float64]:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.ndim != 1 or not len(array):
        raise InputError("draws come from a SciPy distribution, a number, or a flat list of one or more numbers")
    return array
