"""Random numbers from any distribution, for compiled rules, in a stream of their own."""

from __future__ import annotations

import hashlib
import numbers
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abm.engine.markers import Component, Vector, interpreted, unchecked
from abm.errors import DefinitionError, InputError
from abm.replication.seeds import as_seed

_FIRST_BATCH, _LARGEST_BATCH, _GROWTH = 128, 2**16, 8
_PLAIN = frozenset([int, str])
# Setting a generator's state is far quicker than making one, so each batch borrows one.
_spare_generators: list[np.random.Generator] = []


class Draws(Component):
    """`next()` gives a number from `source`, which is drawn in batches, with a generator seeded by `rng`.

    The source is a SciPy distribution, a sample to draw from with replacement, a function of a NumPy generator
    and a count, or one number. Without `rng`, it waits for `seed`.
    """

    def __init__(self, source: Any, rng: Any = None) -> None:
        self._sampler = _sampler(source)
        self._repeats = self._sampler is None
        self._key: tuple[Any, ...] = ()
        self._batches = 0
        self._batch: Vector = np.array([source] if self._repeats else [], np.float64).data
        self._taken = 0
        if rng is not None:
            self.seed(rng)

    def seed(self, rng: Any) -> None:
        """Start again, from a whole number, a tuple that holds one, or a NumPy generator."""
        self._taken = self._batches = 0
        if not self._repeats:
            self._key = key = rng if type(rng) is tuple else (rng,)
            if not _PLAIN.issuperset(map(type, key)):
                self._key = tuple(part if isinstance(part, str) else as_seed(part) for part in key)
            self._draw(_FIRST_BATCH)

    @classmethod
    def replay(cls, values: ArrayLike) -> Self:
        """These values in their order, and then again."""
        draws = cls(0.0)
        draws._batch = _numbers(values).data
        return draws

    def _draw(self, count: int) -> None:
        assert self._sampler is not None
        try:
            generator = _spare_generators.pop()
        except IndexError:
            generator = np.random.Generator(np.random.PCG64(0))
        # A hash gives each batch of each stream an unrelated state.
        bits = int.from_bytes(hashlib.blake2s(repr((self._key, self._batches)).encode()).digest(), "big")
        state = {"state": bits >> 128, "inc": bits & (2**128 - 1) | 1}
        generator.bit_generator.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
        self._batch = _numbers(self._sampler(generator, count)).data
        self._batches += 1
        _spare_generators.append(generator)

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
