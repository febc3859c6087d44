"""The random stream that rules draw from: the standard library's interface, the same in both engines."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from abm.engine.markers import unchecked

T = TypeVar("T")
_SMALL = 2**31


class Stream:
    """NumPy's SFC64, drawn in batches. Compiled code steps the same four words of state inline."""

    def __init__(self, seed: Callable[[], np.random.SeedSequence] | list[int]) -> None:
        self._source = seed  # the state before the present batch, or how to make it
        self._generator: np.random.SFC64 | None = None
        self._batch_size = 0
        self.batch: list[int] = []

    def _start(self) -> np.random.SFC64:
        if self._generator is None:
            self._generator = np.random.SFC64(self._source() if callable(self._source) else 0)
        if not callable(self._source):
            words = {"state": np.array(self._source, np.uint64)}
            self._generator.state = {"bit_generator": "SFC64", "state": words, "has_uint32": 0, "uinteger": 0}
        return self._generator

    def refill(self) -> None:
        self.get_state()
        # Batches start small, because compiled code may take over at any moment.
        self._batch_size = min(4096, 2 * self._batch_size + 16)
        self.batch = (self._start().random_raw(self._batch_size)[::-1] >> np.uint64(1)).tolist()

    def get_state(self) -> list[int]:
        if self._batch_size or callable(self._source):
            generator = self._start() if self.batch or not self._batch_size else self._generator
            assert generator is not None
            if self.batch:
                generator.random_raw(self._batch_size - len(self.batch))
                self.batch, self._batch_size = [], 0
            self._source = generator.state["state"]["state"].tolist()
        assert not callable(self._source)
        return self._source

    def set_state(self, state: list[int]) -> None:
        self._source, self.batch, self._batch_size = state, [], 0


class Random(random.Random):
    """A `random.Random`. The distributions that are not written here are inherited, and compile as they are."""

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, a: Any = None, version: int = 2) -> None:
        self._stream = Stream(lambda: np.random.SeedSequence(a, spawn_key=(1,)))

    def getstate(self) -> tuple[int, ...]:
        return tuple(self._stream.get_state())

    def setstate(self, state: tuple[int, ...]) -> None:
        self._stream = Stream(list(state))

    @contextmanager
    def diverted(self, seed: Callable[[], np.random.SeedSequence]) -> Iterator[None]:
        """Draw from another stream for a while, leaving this one untouched."""
        own, self._stream = self._stream, Stream(seed)
        try:
            yield
        finally:
            self._stream = own

    def _bits(self) -> int:
        """63 random bits."""
        try:
            return self._stream.batch.pop()
        except IndexError:
            self._stream.refill()
            return self._stream.batch.pop()

    @unchecked
    def _below(self, n: int) -> int:
        """Exactly uniform on range(n), for 0 < n <= 2**31, by Lemire's multiply-and-reject (2019)."""
        while True:
            product = (self._bits() >> 31) * n
            low = product & 0xFFFFFFFF
            if low >= n or low >= 0x100000000 % n:
                return product >> 32

    def _randbelow(self, n: int) -> int:
        if n <= _SMALL:
            return self._below(n)
        width = n.bit_length()
        while (drawn := self.getrandbits(width)) >= n:
            pass
        return drawn

    def getrandbits(self, k: int) -> int:
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        drawn = 0
        while k > 0:
            taken = min(k, 63)
            drawn = drawn << taken | self._bits() >> (63 - taken)
            k -= taken
        return drawn

    def random(self) -> float:
        return (self._bits() >> 10) * 2.0**-53

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        first = 0 if stop is None else operator.index(start)
        end = operator.index(start if stop is None else stop)
        count = -((first - end) // operator.index(step))
        if count <= 0:
            raise ValueError(f"empty range in randrange({first}, {end}, {step})")
        return first + step * self._randbelow(count)

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[T]) -> T:  # type: ignore[override]
        count = len(seq)
        if count == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._randbelow(count)]

    def choices(  # type: ignore[override]
        self,
        population: Sequence[T],
        weights: Sequence[float] | None = None,
        *,
        cum_weights: Sequence[float] | None = None,
        k: int = 1,
    ) -> list[T]:
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        totals = [0.0]
        for weight in weights if cum_weights is None else cum_weights:  # type: ignore[union-attr]
            totals.append(float(weight) + (totals[-1] if cum_weights is None else 0.0))
            if totals[-1] < totals[-2]:
                raise ValueError("Weights must not be negative")
        if len(totals) != len(population) + 1:
            raise ValueError("The number of weights does not match the population")
        if not 0.0 < totals[-1] < math.inf:
            raise ValueError("Total of weights must be finite and greater than zero")
        return [population[_interval(totals, self.random() * totals[-1])] for _ in range(k)]

    def sample(self, population: Sequence[T], k: int, *, counts: Any = None) -> list[T]:  # type: ignore[override]
        count = len(population)
        if counts is not None:
            return self.sample([population[i] for i in range(count) for _ in range(counts[i])], k)
        if not 0 <= k <= count:
            raise ValueError("Sample larger than population or is negative")
        if k * k < count:  # few enough that checking for repeats beats listing the population
            picks = [self._randbelow(count) for _ in range(min(k, 1))]
            while len(picks) < k:
                if (pick := self._randbelow(count)) not in picks:
                    picks.append(pick)
        else:
            picks = list(range(count))
            self._shuffle(picks, count)
        return [population[picks[i]] for i in range(k)]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        self._shuffle(x, len(x))

    @unchecked
    def _shuffle(self, items: Any, count: int) -> None:
        for i in range(count - 1, 0, -1):
            j = self._below(i + 1)
            items[i], items[j] = items[j], items[i]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        # The inherited one keeps a spare value between calls, outside the stream's state.
        return self.normalvariate(mu, sigma)

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        u = self.random()
        if high == low:
            return float(low)
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if u <= peak:
            return low + (high - low) * math.sqrt(u * peak)
        return high - (high - low) * math.sqrt((1.0 - u) * (1.0 - peak))


def _interval(totals: list[float], value: float) -> int:
    """The last i with totals[i] <= value, short of the end. `bisect` does not compile."""
    low, high = 0, len(totals) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if totals[middle] <= value:
            low = middle
        else:
            high = middle
    return low
